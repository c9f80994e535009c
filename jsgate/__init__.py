"""Decide, from a page's static HTML, whether running JavaScript gains text or links."""

from jsgate.decision import Action, Decision, Failure, Page
from jsgate.errors import InputError, JsgateError, LimitError, MissingExtraError, ModelError

__all__ = [
    "Action",
    "Decision",
    "Failure",
    "InputError",
    "JsgateError",
    "LimitError",
    "MissingExtraError",
    "ModelError",
    "Page",
]
