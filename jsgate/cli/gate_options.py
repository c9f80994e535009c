"""The options that configure the gate, spelled the same in every command."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from jsgate.cli.number_options import SHARE

F = TypeVar("F", bound=Callable[..., Any])

model_option = click.option(
    "--model", metavar="FOLDER_OR_URI", help="A model folder or MLflow URI.  [default: the shipped model]"
)
explain_option = click.option("--explain", is_flag=True, help="Give the main reasons in plain words.")
require_option = click.option(
    "--require",
    metavar="SELECTOR",
    multiple=True,
    help="CSS or XPath that must match content in the static page, or the answer is render. Repeatable.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")


def tradeoff_options(command: F) -> F:
    """Adds `threshold`, `recall` and `budget`, of which the gate takes at most one."""
    for name, text in (
        ("--budget", "Render at most this share of the pages, the likeliest first."),
        ("--recall", "Aim to find this share of the pages that need a browser."),
        ("--threshold", "Render from this probability up.  [default: the model's own]"),
    ):
        command = click.option(name, type=SHARE, help=text)(command)
    return command
