"""`--config FILE`: a TOML file whose keys are a command's flags."""

import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click

_QUOTING = "Text needs quotes, and text with a backslash needs single ones."


def _load(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    """Make the file's values the command's defaults, so that a flag on the command line overrides its key."""
    if path is None:
        return
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise click.BadParameter(f"{path} is not UTF-8, which TOML requires; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise click.BadParameter(f"{path} is not valid TOML: {error}. {_QUOTING}") from None
    params = {_key(param.opts[-1]): param for param in context.command.params if param.expose_value}
    defaults = {}
    for written, value in _entries(table):
        if not (param := params.get(_key(written))):
            guesses = "".join(f"; did you mean {key}?" for key in get_close_matches(_key(written), params, 1))
            raise click.BadParameter(f"{path}: unknown key {written!r}{guesses}")
        if param.name in defaults:
            raise click.BadParameter(f"{path}: {written} is given twice")
        try:
            defaults[param.name] = _as_typed(param, value)
            typed = param.type_cast_value(context, defaults[param.name])
            if param.callback:
                param.callback(context, param, typed)
        except click.BadParameter as error:
            raise click.BadParameter(f"{path}: {written}: {error.message}") from None
    context.default_map = {str(name): value for name, value in defaults.items()}


def _key(name: str) -> str:
    return name.lstrip("-").lower().replace("-", "_")


def _entries(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Every key with its value. A `[heading]` only groups keys for the reader, and is ignored."""
    for key, value in table.items():
        yield from _entries(value) if isinstance(value, dict) else [(key, value)]


def _as_typed(param: click.Parameter, value: object) -> str | list[str]:
    """The value as text, as it would be typed, so that click refuses 1.5 or true where it needs a whole number."""
    values = value if isinstance(value, list) else [value]
    if any(isinstance(item, list | dict) for item in values):
        raise click.BadParameter("a list may hold only strings and numbers")
    if "" in values:
        raise click.BadParameter("is empty; give it a value or remove it")
    if param.multiple or param.nargs == -1:
        return list(map(str, values))
    if isinstance(value, list):
        raise click.BadParameter("takes one value, not a list")
    # With no shell to expand it, "~/crawl" would make a folder named "~".
    is_home = isinstance(param.type, click.Path) and str(value).startswith("~/")
    return str(Path(str(value)).expanduser() if is_home else value)


config_option = click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    is_eager=True,
    expose_value=False,
    callback=_load,
    help="Read options from this TOML file; max_pages = 50 is --max-pages 50. Flags override it.",
)
