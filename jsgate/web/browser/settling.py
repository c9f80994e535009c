"""Waits until a page has settled and reads its DOM. Every render goes through here, whoever made the page.

Call `prepare_page`, navigate (waiting for "commit" is enough), then await the watch's `settle`.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from math import inf
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import CDPSession, Page, Request, Response
from playwright.async_api import Error as PlaywrightError

from jsgate.errors import JsgateError
from jsgate.features.html.limits import MAX_BYTES, check_size
from jsgate.web.browser.launch import SETTLE_TIMEOUT
from jsgate.web.browser.request_filter import RequestFilter
from jsgate.web.fetch.fetched import is_passing
from jsgate.web.fetch.settings import FetchSettings

READ_TIMEOUT = 5.0
"""Seconds past the deadline in which a page must hand over its DOM."""

_SCRIPT = files("jsgate.web.browser").joinpath("settling.js").read_text("utf-8")
_AWAITED_TYPES = frozenset({"document", "script", "stylesheet", "xhr", "fetch"})
_FETCH_BODY_TIMEOUT = 5.0
_POLL = 0.02
_MOST_NOTES = 100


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
    """The DOM, with open shadow roots as `<template shadowrootmode>`."""
    final_url: str
    settled: bool
    """False when the deadline came first."""
    refused: tuple[tuple[str, str], ...]
    """The type and URL of each request that got no answer."""
    missing: tuple[tuple[str, str], ...]
    """Those answered with 404 or 410. Other error statuses count as refused."""
    errors: tuple[str, ...]
    """Uncaught exceptions."""
    passing_failure: str | None = None
    """Why this is not the page, though a later try may get it: `failed_request`, `still_loading` or a status."""

    def metadata(self) -> dict[str, Any]:
        """The fields of a capture's `metadata` record."""
        return {
            name: getattr(self, name) for name in ("final_url", "settled", "refused", "missing", "errors")
        }


async def prepare_page(
    page: Page, url: str, settings: FetchSettings, *, allow_private: bool = False
) -> "PageWatch":
    """Call it before the page goes to `url`. `allow_private` says that `url` is on a private address."""
    session = await page.context.new_cdp_session(page)
    requests = RequestFilter(session, url, settings, allow_private)
    await requests.start()
    await page.add_init_script(_SCRIPT)
    return PageWatch(page, session, requests)


class PageWatch:
    """Follows what one page is waiting for: its requests here, its timers and DOM in settling.js."""

    def __init__(self, page: Page, session: CDPSession, requests: RequestFilter) -> None:
        self.requests = requests
        self._page = page
        self._session = session
        self._pending: dict[Request, float] = {}  # With the time at which each is given up on.
        self._requests_seen = 0
        self._refused: list[tuple[str, str]] = []
        self._missing: list[tuple[str, str]] = []
        self._errors: list[str] = []
        self._untrusted: str | None = None
        self._gone = asyncio.Event()
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("requestfinished", self._forget)
        page.on("requestfailed", self._on_failure)
        page.on("pageerror", lambda error: _note(self._errors, error.message[:300]))
        page.on("crash", lambda _: self._gone.set())
        page.on("close", lambda _: self._gone.set())

    async def settle(self, timeout: float = SETTLE_TIMEOUT) -> Rendering:
        """Wait at most `timeout` seconds for the page to settle, then read it.

        Raises `RenderError`, or `LimitError` for a DOM past the size limit.
        """
        # Calls to a crashed page never return, so its end is awaited beside them.
        reading = asyncio.create_task(self._settle_and_read(timeout))
        gone = asyncio.create_task(self._gone.wait())
        try:
            await asyncio.wait((reading, gone), timeout=timeout + READ_TIMEOUT, return_when="FIRST_COMPLETED")
            if reading.done():
                return reading.result()
            if gone.done():
                raise RenderError("crashed", "the page or its browser crashed")
            raise RenderError("hung", f"the page did not respond in {timeout + READ_TIMEOUT:g} s")
        finally:
            reading.cancel()
            gone.cancel()

    async def _settle_and_read(self, timeout: float) -> Rendering:
        settled = False
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._wait_until_settled()
                settled = True
        if not settled:
            for request in self._awaited():
                self._on_failure(request)
            await self._send("Page.stopLoading")  # A navigation under way would hold up the reading.
        if self._untrusted:
            raise RenderError("tls", f"Chromium does not trust the site's certificate ({self._untrusted})")
        html = await self._call(f"serialise({MAX_BYTES + 1})")
        if not self._page.url.startswith("http") or not isinstance(html, str):
            raise RenderError("navigation", "the page left for an address that was refused or did not answer")
        check_size(html)
        return Rendering(
            html, self._page.url, settled, tuple(self._refused), tuple(self._missing), tuple(self._errors)
        )

    async def _wait_until_settled(self) -> None:
        while True:
            while self._awaited():
                await asyncio.sleep(_POLL)
            seen = self._requests_seen
            await self._call("idle()")
            if seen == self._requests_seen and not await self._call("scrollOnce()"):
                return

    async def _call(self, call: str) -> object:
        return await self._send(
            "Runtime.evaluate", expression=f"__jsgate.{call}", awaitPromise=True, returnByValue=True
        )

    async def _send(self, method: str, **params: object) -> object:
        """Send a command, and again for as long as navigations cut it short."""
        while True:
            with suppress(PlaywrightError):
                return (await self._session.send(method, params)).get("result", {}).get("value")
            await asyncio.sleep(_POLL)

    def _awaited(self) -> list[Request]:
        now = time.monotonic()
        return [request for request, limit in self._pending.items() if limit > now]

    def _on_request(self, request: Request) -> None:
        # Frames are not part of the DOM that is read. A popup's first request has no frame yet.
        with suppress(PlaywrightError):
            if request.resource_type in _AWAITED_TYPES and request.frame is self._page.main_frame:
                self._pending[request] = inf
                self._requests_seen += 1

    def _on_response(self, response: Response) -> None:
        request = response.request
        if request not in self._pending:
            return
        if request.is_navigation_request():
            # The last document's requests end without a word.
            self._pending = {request: inf}
        elif response.status >= 400:
            self._forget(request)
            _note(self._missing if response.status in (404, 410) else self._refused, _describe(request))
        elif request.resource_type == "fetch":
            # It never finishes if it is a stream, or if the page does not read its body.
            self._pending[request] = time.monotonic() + _FETCH_BODY_TIMEOUT

    def _on_failure(self, request: Request) -> None:
        # Aborted means that the page withdrew the request, or that it was a download.
        if request in self._pending and request.failure != "net::ERR_ABORTED":
            _note(self._refused, _describe(request))
            # A replayed page arrives without Chromium's check, and would pass for one that needs no scripts.
            own = urlsplit(request.url).netloc == urlsplit(self._page.url).netloc
            if own and "net::ERR_CERT_" in (request.failure or ""):
                self._untrusted = request.failure
        self._forget(request)

    def _forget(self, request: Request) -> None:
        self._pending.pop(request, None)


def _describe(request: Request) -> tuple[str, str]:
    """Without the query, which often holds a key."""
    return request.resource_type, request.url.partition("?")[0][:2000]


def _note(notes: list[Any], note: object) -> None:
    if len(notes) < _MOST_NOTES:
        notes.append(note)
