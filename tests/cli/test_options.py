import click
import pytest

from jsgate.cli.main import COMMANDS, main


def params(command):
    return main.get_command(None, command).params


@pytest.mark.parametrize("command", COMMANDS)
def test_no_option_takes_nan_for_a_number(command):
    for param in params(command):
        if isinstance(param.type, click.types.FloatParamType):
            with pytest.raises(click.BadParameter, match="not a number"):
                param.type.convert("nan", param, None)


def test_a_seed_that_one_command_takes_suits_them_all():
    seeds = [param for command in COMMANDS for param in params(command) if param.name == "seed"]
    assert len({(repr(seed.type), seed.default) for seed in seeds}) == 1
