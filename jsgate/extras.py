"""Turns a missing optional dependency into the command that installs it."""

from collections.abc import Iterator
from contextlib import contextmanager

from jsgate.errors import MissingExtraError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports that the extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").startswith("jsgate"):
            raise
        raise MissingExtraError(
            f"this needs jsgate's '{extra}' extra ({error.name} is not installed). "
            f'In a jsgate checkout, run: pip install ".[{extra}]"'
        ) from error
