import click
import pytest
from click.testing import CliRunner

from jsgate.cli.main import COMMANDS, main


def params(command):
    return main.get_command(None, command).params


@pytest.mark.parametrize("command", COMMANDS)
def test_no_option_takes_nan_for_a_number(command):
    for param in params(command):
        if isinstance(param.type, click.types.FloatParamType):
            with pytest.raises(click.BadParameter, match="not a number"):
                param.type.convert("nan", param, None)


def test_review_does_not_take_an_empty_host_for_every_address(tmp_path):
    assert "'--host': it is empty" in CliRunner().invoke(main, ["review", str(tmp_path), "--host", ""]).stderr


def test_a_seed_that_one_command_takes_suits_them_all():
    seeds = [param for command in COMMANDS for param in params(command) if param.name == "seed"]
    assert len({(repr(seed.type), seed.default) for seed in seeds}) == 1
