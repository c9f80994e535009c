"""The thresholds of the label, spelled the same in `label` and `review`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from jsgate.cli.options.numbers import SHARE

F = TypeVar("F", bound=Callable[..., Any])

_HELP = {
    "text_gain": "The share of new words that, with --new-words, means render.",
    "new_words": "The number of new words that --text-gain needs.",
    "shell_gain": "The higher share of new words that, with --shell-words, means render.",
    "shell_words": "The number of new words that --shell-gain needs.",
    "link_gain": "The share of new links that, with --new-links, means render.",
    "new_links": "The number of new links that --link-gain needs.",
    "main_gain": "The share of new words in the main content that, with --main-words, means render.",
    "main_words": "The number of new words in the main content that --main-gain needs.",
}


def rule_options(command: F) -> F:
    """Adds an option for each field of `LabelRule`."""
    from jsgate.features.content.diff import LabelRule

    for name, text in reversed(_HELP.items()):
        kind = SHARE if name.endswith("gain") else click.IntRange(0)
        flag = f"--{name.replace('_', '-')}"
        command = click.option(flag, type=kind, default=getattr(LabelRule(), name), help=text)(command)
    return command
