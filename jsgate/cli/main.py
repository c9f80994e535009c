"""The `jsgate` command."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Any

import click

from jsgate.cli.terminal import printable
from jsgate.errors import JsgateError

_BY_FOLDER = {
    "crawling": ("read", "crawl", "search", "communities"),
    "deciding": ("check", "score", "serve", "bento", "memory"),
    "learning": ("sample", "collect", "label", "review", "train", "evaluate", "promote", "retrain"),
}
COMMANDS = {name: f"jsgate.cli.{folder}.{name}" for folder, names in _BY_FOLDER.items() for name in names}
"""The module of each command."""


_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def _spare_the_process() -> None:
    """Skip work at the start and the end that no command needs, since it is much of a short run's CPU time."""
    # NumPy would start a thread on every core, and each of those uses CPU while it waits for work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # httpx imports its own command line, with rich and Pygments. This makes that optional import fail.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # Collecting garbage finds nothing during imports, and is needless at exit, when the system frees all memory.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


class LazyGroup(click.Group):
    """Imports a command's module only when that command is wanted."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as a program. Tests call `main` on the group instead, so their own process is left unchanged."""
        _spare_the_process()
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(COMMANDS[cmd_name]), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe leaves.
        except (JsgateError, OSError) as error:
            raise click.ClickException(printable(str(error), keep_lines=True)) from error
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(130)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="jsgate")
def main() -> None:
    """Decide, from a page's static HTML, whether running JavaScript gains text or links.

    \b
    Example:
      jsgate check https://example.com/ saved-page.html
    """
