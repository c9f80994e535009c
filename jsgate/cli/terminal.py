"""What every command prints with: escaped text, warnings, tables and progress bars."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import click

T = TypeVar("T")


def printable(text: str, *, keep_lines: bool = False) -> str:
    """Escape control characters, so that crawled text cannot send commands to the terminal."""
    return "".join(
        char if char.isprintable() or (keep_lines and char == "\n") else ascii(char)[1:-1] for char in text
    )


def warn(message: str) -> None:
    click.echo(printable(f"Warning: {message}"), err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, err: bool = False) -> None:
    """Print aligned columns, never wrapped or cut, so that the output can be searched and piped."""
    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip(), err=err)


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a bar on standard error, if that is a terminal. Yields a function that advances it."""
    if not sys.stderr.isatty():
        yield lambda steps: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(task, steps)


def counted(description: str, items: Iterable[T]) -> Iterator[T]:
    """Yield the items, and show their number in a progress bar."""
    with progress(description) as advance:
        for item in items:
            yield item
            advance(1)
