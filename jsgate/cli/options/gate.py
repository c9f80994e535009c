"""The options that configure the gate, spelled the same in every command."""

from collections.abc import Callable
from typing import Any

import click

from jsgate.cli.options.numbers import SHARE
from jsgate.options import Kind, OptionGroup, TradeoffOptions

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

_KINDS: dict[Kind, dict[str, Any]] = {
    "share": {"type": SHARE},
    "flag": {"is_flag": True},
    "file": {"type": click.Path(dir_okay=False)},
    "folder": {"type": click.Path(file_okay=False)},
}

model_option = click.option(
    "--model", metavar="FOLDER_OR_URI", help="A model folder or MLflow URI.  [default: the shipped model]"
)
explain_option = click.option("--explain", is_flag=True, help="Give the main reasons in plain words.")
require_option = click.option(
    "--require",
    metavar="SELECTOR",
    multiple=True,
    help="Render a page unless this CSS or XPath selector matches content in it."
    " Write '/products/ => .price' to require it of some pages only. Repeatable.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")


def together(*options: Decorator) -> Decorator:
    """One decorator that adds all of these options, which the help then lists in this order."""

    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def declared_options(group: type[OptionGroup], on_by_default: str | None = None) -> Decorator:
    """Adds a flag for each option of the group. The one named `on_by_default` also gets a `--no-` flag."""
    options = []
    for name, kind, default, meaning in group.options():
        flag = f"--{name.replace('_', '-')}"
        if name == on_by_default:
            flag, default = f"{flag}/--no-{flag[2:]}", True
        options.append(click.option(flag, default=default, help=meaning, **_KINDS[kind]))
    return together(*options)


tradeoff_options = declared_options(TradeoffOptions)
