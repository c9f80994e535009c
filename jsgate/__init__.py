"""Decide, from a page's static HTML, whether running JavaScript gains text or links."""

from typing import TYPE_CHECKING

from jsgate.decision import Action, Decision, Failure, Page
from jsgate.errors import InputError, JsgateError, LimitError, MissingExtraError, ModelError
from jsgate.version import __version__ as __version__

if TYPE_CHECKING:
    from jsgate.gate import Gate

__all__ = [
    "Action",
    "Decision",
    "Failure",
    "Gate",
    "InputError",
    "JsgateError",
    "LimitError",
    "MissingExtraError",
    "ModelError",
    "Page",
]


def __getattr__(name: str) -> object:
    """`Gate` loads on first use, so that `--help` and the service's client start without the extractor."""
    if name != "Gate":
        raise AttributeError(f"module 'jsgate' has no attribute {name!r}")
    from jsgate.gate import Gate

    return Gate
