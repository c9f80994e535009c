"""The `jsgate` command."""

import sys
from importlib import import_module

import click

from jsgate.cli.terminal import printable
from jsgate.errors import JsgateError

_BY_FOLDER = {
    "crawling": ("read", "crawl", "search", "communities"),
    "deciding": ("check", "score", "serve", "bento", "memory"),
    "learning": ("sample", "collect", "label", "review", "train", "evaluate", "promote"),
}
COMMANDS = {name: f"jsgate.cli.{folder}.{name}" for folder, names in _BY_FOLDER.items() for name in names}
"""The module of each command."""


class LazyGroup(click.Group):
    """Imports a command's module only when that command is wanted."""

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
