"""What running a page's scripts gives, whichever engine ran them."""

from dataclasses import dataclass
from typing import Any

from jsgate.decision import EngineName
from jsgate.errors import JsgateError
from jsgate.web.fetch.fetched import is_passing


class RenderError(JsgateError):
    """A page could not be rendered. docs/collecting.md lists the codes."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    @property
    def passing_failure(self) -> str | None:
        """The code, if a later try may work."""
        return self.code if is_passing(self.code) else None


@dataclass(frozen=True, slots=True)
class Rendering:
    """A page after its scripts have run."""

    html: str
    """The DOM, with shadow roots as `<template shadowrootmode>`."""
    final_url: str
    settled: bool
    """False when the deadline came first, or the page still asks its visitor to wait."""
    refused: tuple[tuple[str, str], ...]
    """The type and URL of each request that got no answer."""
    missing: tuple[tuple[str, str], ...]
    """Those answered with 404 or 410. Other error statuses count as refused."""
    errors: tuple[str, ...]
    """Uncaught exceptions."""
    passing_failure: str | None = None
    """Why this is not the page, though a later try may get it: `failed_request`, `still_loading` or a status."""
    status: int | None = None
    """Of the document that the browser ended on."""
    partial: str | None = None
    """Why the page holds more than `html` does, such as `deadline`."""
    engine: EngineName = "chromium"

    def metadata(self) -> dict[str, Any]:
        """The fields of a capture's `metadata` record."""
        return {
            name: getattr(self, name) for name in ("final_url", "settled", "refused", "missing", "errors")
        }
