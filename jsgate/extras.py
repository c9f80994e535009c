"""Turns a missing optional dependency into the command that installs it."""

from collections.abc import Iterator
from contextlib import contextmanager

from jsgate.errors import MissingExtraError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put this around the imports that an extra provides.

    Where such blocks are nested, the message names the outer extra, since installing it brings the inner one too.
    """
    try:
        yield
    except (ModuleNotFoundError, MissingExtraError) as error:
        missing = error if isinstance(error, ModuleNotFoundError) else error.__cause__
        if not isinstance(missing, ModuleNotFoundError) or (missing.name or "").startswith("jsgate"):
            raise
        raise MissingExtraError(
            f"this needs jsgate's '{extra}' extra ({missing.name} is not installed). "
            f'In a jsgate checkout, run: pip install ".[{extra}]"'
        ) from missing
