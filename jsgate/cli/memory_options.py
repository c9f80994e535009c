"""The options that turn site memory on, spelled the same in every command."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click
from click.core import ParameterSource

from jsgate.cli.number_options import SHARE
from jsgate.memory import DEFAULT_AUDIT_SHARE


def memory_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds `memory`, `audit_share` and `save_audits`, and refuses the last two without the first."""

    @click.option(
        "--memory", type=click.Path(dir_okay=False), help="Learn from renders, and keep that in this file."
    )
    @click.option(
        "--audit-share",
        type=SHARE,
        default=DEFAULT_AUDIT_SHARE,
        help="With --memory, render this share of the static pages as a check.",
    )
    @click.option(
        "--save-audits",
        type=click.Path(file_okay=False),
        help="With --memory, save the audited pages in this folder as WARC.",
    )
    @wraps(command)
    def checked(**options: Any) -> Any:
        context = click.get_current_context()
        for name in ("audit_share", "save_audits"):
            if options["memory"] is None and context.get_parameter_source(name) != ParameterSource.DEFAULT:
                raise click.UsageError(f"--{name.replace('_', '-')} needs --memory")
        return command(**options)

    return checked
