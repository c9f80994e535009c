"""Decide, from a page's static HTML, whether running JavaScript gains text or links.

`Gate` decides a page that you have downloaded. `Reader` goes from a URL to its content, and renders the page only
if the gate says so. This file exports those two with their results and errors. CONTRIBUTING.md has a map of the
other folders.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from jsgate.decision import Action, Decision, Failure, Page
from jsgate.errors import InputError, JsgateError, LimitError, MissingExtraError, ModelError
from jsgate.version import __version__ as __version__

if TYPE_CHECKING:
    from jsgate.gate import Gate
    from jsgate.serving.reader import AsyncReader, Reader, ReadPage

__all__ = [
    "Action",
    "AsyncReader",
    "Decision",
    "Failure",
    "Gate",
    "InputError",
    "JsgateError",
    "LimitError",
    "MissingExtraError",
    "ModelError",
    "Page",
    "ReadPage",
    "Reader",
]

# These names are imported on first use, so that `--help` and the service's client need not load the extractor.
_LAZY = {
    "Gate": "jsgate.gate",
    **dict.fromkeys(("AsyncReader", "ReadPage", "Reader"), "jsgate.serving.reader"),
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'jsgate' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
