"""Turns a missing optional dependency into the command that installs it."""

from collections.abc import Iterator
from contextlib import contextmanager

from jsgate.errors import MissingExtraError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports that the extra provides. Where blocks nest, the outer extra is named: it holds the inner."""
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
