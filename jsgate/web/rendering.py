"""How a page's scripts are to be run and what that gives, whichever engine ran them."""

from dataclasses import dataclass, field
from typing import Any

from jsgate.decision import EngineName
from jsgate.errors import JsgateError
from jsgate.web.fetch.fetched import is_passing

SETTLE_TIMEOUT = 20.0
"""Seconds that a page gets by default."""
SKIPPED = ("images", "fonts", "media", "trackers")
"""What a render does not load unless it is asked to."""


@dataclass(frozen=True, slots=True)
class RenderSettings:
    """The user's choices for every render of a run."""

    browser: str | None = field(default=None, repr=False)
    """The Chromium program, or a remote one's endpoint, which may hold a token. None finds one."""
    timeout: float = SETTLE_TIMEOUT
    """Seconds that a page gets to settle."""
    screenshots: bool = False
    load: frozenset[str] = frozenset()
    """Which of `SKIPPED` to load all the same."""
    expand: bool = False
    """Whether to press "load more" and "show all", and to open tabs."""
    frames: bool = False
    """Whether to write the content of each same-site frame in its place."""


class BrowserError(JsgateError):
    """No browser could be started or reached."""

    code = "no_browser"


class RenderError(JsgateError):
    """A page could not be rendered. `jsgate.codes.RENDER_FAILURES` lists the codes."""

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
    """The address at which the engine ended up, before any scrolling changed it."""
    settled: bool
    """False when the deadline came first, or the page still asks its visitor to wait."""
    refused: tuple[tuple[str, str], ...]
    """The type and URL of each request that got no answer, or an error status other than 404 or 410."""
    missing: tuple[tuple[str, str], ...]
    """The type and URL of each request that was answered with 404 or 410."""
    errors: tuple[str, ...]
    """The messages of the page's uncaught exceptions."""
    passing_failure: str | None = None
    """Why this is not the page, though a later try may get it: `deadline`, `failed_request` and so on."""
    status: int | None = None
    """The HTTP status of the document on which the engine ended up."""
    partial: str | None = None
    """Why the page holds more than `html` does, such as `deadline`."""
    engine: EngineName = "chromium"
    """The engine that ran the page."""
    own_data_failed: bool = False
    """Whether the page asked its own site for data, and got a server error or a broken connection."""
    asked_for_data: bool = False
    """Whether the page's scripts asked a server for data. Only the light engine reports it."""
    screenshots: dict[str, bytes] = field(default_factory=dict, repr=False)
    """PNG images named `static-screenshot` and `rendered-screenshot`, if they were asked for."""

    def metadata(self) -> dict[str, Any]:
        """The fields of a capture's `metadata` record."""
        return {
            name: getattr(self, name) for name in ("final_url", "settled", "refused", "missing", "errors")
        }
