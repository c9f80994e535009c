"""The options that turn site memory on, spelled the same in every command."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click
from click.core import ParameterSource

from jsgate.cli.gate_options import declared_options
from jsgate.options import MemoryOptions


def memory_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds `--memory` and the options that go with it, and refuses those without it."""

    @declared_options(MemoryOptions)
    @wraps(command)
    def checked(**options: Any) -> Any:
        context = click.get_current_context()
        for name, *_ in MemoryOptions.options():
            if options["memory"] is None and context.get_parameter_source(name) != ParameterSource.DEFAULT:
                raise click.UsageError(f"--{name.replace('_', '-')} needs --memory")
        return command(**options)

    return checked
