"""The options that configure the gate, spelled the same in every command."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from jsgate.cli.options.numbers import SHARE
from jsgate.options import Kind, OptionGroup, TradeoffOptions

F = TypeVar("F", bound=Callable[..., Any])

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


def declared_options(group: type[OptionGroup], on_by_default: str | None = None) -> Callable[[F], F]:
    """Adds a flag for each option of the group. The one named `on_by_default` also gets a `--no-` flag."""

    def add(command: F) -> F:
        for name, kind, default, meaning in reversed(group.options()):
            flag = f"--{name.replace('_', '-')}"
            switch = name == on_by_default
            command = click.option(
                f"{flag}/--no-{flag[2:]}" if switch else flag,
                default=switch or default,
                help=meaning,
                **_KINDS[kind],
            )(command)
        return command

    return add


def tradeoff_options(command: F) -> F:
    return declared_options(TradeoffOptions)(command)
