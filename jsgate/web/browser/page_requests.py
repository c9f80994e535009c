"""The requests that one render waits for, and what came of them."""

import asyncio
import time
from contextlib import suppress
from math import inf
from typing import NamedTuple
from urllib.parse import urlsplit

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page, Request, Response

from jsgate.features.content.unanswered import went_unanswered
from jsgate.features.html.sites import site_of
from jsgate.web.fetch.fetched import is_passing

MOST_NOTES = 100

_AWAITED_TYPES = frozenset({"document", "script", "stylesheet", "xhr", "fetch"})
_FETCH_BODY_TIMEOUT = 5.0
_OVERLOADED = frozenset({429, 502, 503, 504})
_SKIPPED = "net::ERR_BLOCKED_BY_CLIENT"
_FORBIDDEN = ("net::ERR_ACCESS_DENIED", "csp", "mixed-content")
_BROKEN = ("net::ERR_CONNECTION", "net::ERR_EMPTY", "net::ERR_CONTENT_LENGTH", "net::ERR_INCOMPLETE")


class Setback(NamedTuple):
    """A request that failed in a way that may not last."""

    kind: str
    url: str
    status: int | None = None
    error: str = ""


class PageTraffic:
    """Follows the main frame only, since other frames are not part of the DOM that is read."""

    def __init__(self, page: Page) -> None:
        self.seen = 0
        self.refused: list[tuple[str, str]] = []
        self.missing: list[tuple[str, str]] = []
        self.untrusted: str | None = None
        """Chromium's objection to the certificate of the page's own host."""
        self.document: Response | None = None
        self._page = page
        self._pending: dict[Request, float] = {}  # With the time at which each is given up on.
        self._setbacks: dict[str, Setback] = {}
        self._changed = asyncio.Event()

    async def quiet(self) -> None:
        """Wait until no request is awaited."""
        while (left := max(self._pending.values(), default=0) - time.monotonic()) > 0:
            self._changed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(min(left, _FETCH_BODY_TIMEOUT)):
                    await self._changed.wait()

    def give_up(self) -> None:
        """Count what is still awaited as unanswered."""
        now = time.monotonic()
        for request in [request for request, limit in self._pending.items() if limit > now]:
            self.on_failure(request)

    def lost_content(self, page_is_empty: bool) -> bool:
        """Whether a setback has probably cost the page content.

        Many whole pages have a dead widget or a broken side request. So a page with content of its own is
        blamed only for its own site's scripts, and for data that its own site was too busy to give.
        """
        site = site_of(self._page.url)

        def matters(setback: Setback) -> bool:
            script_broke = setback.kind == "script" and (setback.status or setback.error.startswith(_BROKEN))
            return site_of(setback.url) == site and bool(script_broke or setback.status in _OVERLOADED)

        setbacks = [setback for setback in self._setbacks.values() if page_is_empty or matters(setback)]
        return went_unanswered([(setback.kind, setback.url) for setback in setbacks], (), words=0)

    def on_request(self, request: Request) -> None:
        with suppress(PlaywrightError):  # A popup's first request has no frame yet.
            if request.resource_type in _AWAITED_TYPES and request.frame is self._page.main_frame:
                self._pending[request] = inf
                self.seen += 1

    def on_response(self, response: Response) -> None:
        request, status = response.request, response.status
        if request not in self._pending:
            return
        if request.is_navigation_request():
            # The last document's requests end without a word, and no longer matter.
            self._pending, self._setbacks, self.document = {request: inf}, {}, response
        elif status >= 400:
            self.on_finish(request)
            _note(self.missing if status in (404, 410) else self.refused, request)
            if is_passing(f"status_{status}"):
                self._set_back(Setback(*_describe(request), status))
        else:
            self._setbacks.pop(_describe(request)[1], None)  # The page asked again, and was answered.
            if request.resource_type == "fetch":
                # It never finishes if it is a stream, or if the page does not read its body.
                self._pending[request] = time.monotonic() + _FETCH_BODY_TIMEOUT
        self._changed.set()

    def on_failure(self, request: Request) -> None:
        error = request.failure or ""
        # Aborted means that the page withdrew the request, or that it was a download.
        if request in self._pending and not error.startswith(("net::ERR_ABORTED", _SKIPPED)):
            _note(self.refused, request)
            if not error.startswith(_FORBIDDEN):
                self._set_back(Setback(*_describe(request), error=error))
            # A replayed page arrives without Chromium's check, and would pass for one that needs no scripts.
            if "net::ERR_CERT_" in error and urlsplit(request.url).netloc == urlsplit(self._page.url).netloc:
                self.untrusted = error
        self.on_finish(request)

    def on_finish(self, request: Request) -> None:
        self._pending.pop(request, None)
        self._changed.set()

    def _set_back(self, setback: Setback) -> None:
        if len(self._setbacks) < MOST_NOTES:
            self._setbacks[setback.url] = setback


def _describe(request: Request) -> tuple[str, str]:
    """Without the query, which often holds a key."""
    return request.resource_type, request.url.partition("?")[0][:2000]


def _note(notes: list[tuple[str, str]], request: Request) -> None:
    if len(notes) < MOST_NOTES:
        notes.append(_describe(request))
