"""The options that turn site memory on, spelled the same in every command."""

from functools import wraps
from typing import Any

import click
from click.core import ParameterSource

from jsgate.cli.options.gate import Command, declared_options
from jsgate.options import MemoryOptions


def memory_options(command: Command) -> Command:
    """Add the options of site memory. Those that need memory are refused unless another turns it on."""

    @declared_options(MemoryOptions)
    @wraps(command)
    def checked(**options: Any) -> Any:
        if not MemoryOptions(**{name: options[name] for name, *_ in MemoryOptions.options()}).memory_on:
            _refuse_given_options("needs --memory or --learn")
        return command(**options)

    return checked


def default_memory_options(command: Command) -> Command:
    """The same options for a command that learns unless it is given `--no-learn`."""

    @declared_options(MemoryOptions, on_by_default="learn")
    @wraps(command)
    def checked(**options: Any) -> Any:
        if not options["learn"]:
            _refuse_given_options("needs site memory, which --no-learn turns off")
        return command(**options)

    return checked


def _refuse_given_options(why: str) -> None:
    context = click.get_current_context()
    for name, *_ in MemoryOptions.options():
        given = context.get_parameter_source(name) != ParameterSource.DEFAULT
        if given and context.params[name] is not False:
            raise click.UsageError(f"--{name.replace('_', '-')} {why}")
