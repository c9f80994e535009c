"""The requests that one render waits for, and what came of them."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from urllib.parse import urlsplit

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page, Request, Response

from jsgate.features.content.unanswered import went_unanswered
from jsgate.features.html.sites import site_of
from jsgate.web.browser.request_rules import FailedRequests, without_query
from jsgate.web.browser.snapshot import Snapshot

_AWAITED_TYPES = frozenset({"document", "script", "stylesheet", "xhr", "fetch"})
_FETCH_BODY_TIMEOUT = 5.0
# Maps the start of Chromium's error message to a cause, and the first match wins. None means that nothing failed:
# we skipped the request, the page withdrew it, or it was a download.
_CAUSES = (
    (("net::ERR_ABORTED", "net::ERR_BLOCKED_BY_CLIENT"), None),
    (("net::ERR_ACCESS_DENIED", "csp", "mixed-content"), "forbidden"),
    (
        ("net::ERR_CONNECTION", "net::ERR_EMPTY", "net::ERR_CONTENT_LENGTH", "net::ERR_INCOMPLETE"),
        "connection",
    ),
    (("net::ERR_PROXY", "net::ERR_INVALID_AUTH", "net::ERR_UNEXPECTED_PROXY_AUTH"), "proxy"),
    (("",), "dns"),
)
_LONG_POLL = re.compile(
    r"(?<![a-z])(?:(?:long.?)?poll(?:ing)?|cometd?|socket\.io|sockjs|signalr|subscribe|listen|heartbeat|wait"
    r"|keep.?alive|notifications?|presence|sse|stream|updates|message.bus)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(slots=True)
class _Pending:
    since: float
    until: float = inf
    """When it is no longer awaited."""
    is_stream: bool = False


class PageTraffic:
    """Follows the main frame, and with `frames` those of the same site, whose content is read too."""

    def __init__(self, page: Page, frames: bool) -> None:
        self.seen = 0
        self.failed = FailedRequests()
        self.untrusted: str | None = None
        """Chromium's objection to the certificate of the page's own host."""
        self.proxy_refused = False
        """Whether a proxy stopped the page's navigation, as by asking for a login."""
        self.document: Response | None = None
        self._page = page
        self._frames = frames
        self._following = True
        self._pending: dict[Request, _Pending] = {}
        self._answered: set[str] = set()
        self._changed = asyncio.Event()

    @property
    def is_busy(self) -> bool:
        return any(pending.until > time.monotonic() for pending in self._pending.values())

    @property
    def is_navigating(self) -> bool:
        """Whether the main frame waits for the start of another document."""
        arrived = self.document and self.document.request
        return any(self._is_main_navigation(request) and request is not arrived for request in self._pending)

    def stop_following(self) -> None:
        """Ignore further events, so that the requests' state does not change while the page is being read."""
        self._following = False

    async def quiet(self, patience: float = inf) -> None:
        """Wait until no request is awaited, or all that are have taken `patience` seconds."""
        while True:
            ends = [min(each.until, each.since + patience) for each in self._pending.values()]
            if (left := max(ends, default=0) - time.monotonic()) <= 0:
                return
            await self.change(left)

    async def change(self, seconds: float = inf) -> None:
        """Wait until any request makes progress, or for `seconds`."""
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(min(seconds, _FETCH_BODY_TIMEOUT)):
                await self._changed.wait()

    def keep_waiting_for(self, urls: list[str]) -> None:
        """Lift the time limit on these requests. The page awaits their whole bodies, so they are not streams."""
        for request, pending in self._pending.items():
            if request.url in urls and site_of(request.url) == site_of(self._page.url):
                pending.until, pending.is_stream = inf, False

    def give_up(self, snapshot: Snapshot, explored_at: float) -> bool:
        """Count the pending requests as unanswered, and return whether that probably cost the page content.

        A long poll looks like any other slow request, so the answer also depends on whether the page shows signs of
        waiting. Requests made after `explored_at` were started by a scroll or a press.
        """
        site, now, needed = site_of(self._page.url), time.monotonic(), []
        for request, pending in self._pending.items():
            if pending.until <= now:
                continue
            kind, address = request.resource_type, without_query(request.url)
            self.failed.note_failure(kind, address, "deadline")
            if site_of(address) != site:
                is_needed = snapshot.shows_waiting
            elif pending.is_stream or _LONG_POLL.search(urlsplit(address).path):
                is_needed = bool(snapshot.notices)
            elif request.url in self._answered:  # The page polls.
                is_needed = snapshot.shows_waiting
            else:
                is_certain = kind in ("script", "document") or pending.since >= explored_at
                is_needed = is_certain or snapshot.shows_waiting or snapshot.has_room
            if is_needed or snapshot.is_empty:
                needed.append((kind, address))
        self._pending.clear()
        return went_unanswered(needed, (), words=0)

    def on_request(self, request: Request) -> None:
        with suppress(PlaywrightError):  # A popup's first request has no frame yet.
            if self._following and request.resource_type in _AWAITED_TYPES and self._is_followed(request):
                self._pending[request] = _Pending(time.monotonic())
                self.seen += 1

    def on_response(self, response: Response) -> None:
        request, status = response.request, response.status
        if not (self._following and (pending := self._pending.get(request))):
            return
        if self._is_main_navigation(request):
            # Chromium reports no end for the previous document's requests, and they no longer matter.
            self._pending, self.document = {request: pending}, response
            self.failed.causes.clear()
            self.proxy_refused = status == 407
        elif status >= 400:
            cause = "proxy" if status == 407 else f"status_{status}"
            self.failed.note_failure(request.resource_type, request.url, cause)
            self.on_finish(request)
        else:
            self.failed.note_answer(request.resource_type, request.url)
            headers = response.headers
            is_whole_json = headers.get("content-type", "").startswith("application/json")
            is_data = request.resource_type in ("xhr", "fetch")
            pending.is_stream = is_data and "content-length" not in headers and not is_whole_json
            if request.resource_type == "fetch":
                # It never finishes if it is a stream, or if the page does not read its body.
                pending.until = time.monotonic() + _FETCH_BODY_TIMEOUT
        self._changed.set()

    def on_failure(self, request: Request) -> None:
        error = request.failure or ""
        cause = next(cause for beginnings, cause in _CAUSES if error.startswith(beginnings))
        if self._following and request in self._pending and cause:
            self.proxy_refused |= cause == "proxy" and self._is_main_navigation(request)
            self.failed.note_failure(request.resource_type, request.url, cause)
            # We hand Chromium the page, so it never checks that certificate. If it then refuses the site's scripts,
            # the page would wrongly look static.
            if "net::ERR_CERT_" in error and urlsplit(request.url).netloc == urlsplit(self._page.url).netloc:
                self.untrusted = error
        self.on_finish(request)

    def on_finish(self, request: Request) -> None:
        if self._following and self._pending.pop(request, None) is not None:
            self._answered.add(request.url)
        self._changed.set()

    def _is_main_navigation(self, request: Request) -> bool:
        return request.is_navigation_request() and request.frame is self._page.main_frame

    def _is_followed(self, request: Request) -> bool:
        if request.frame is self._page.main_frame:
            return True
        address = request.url if request.is_navigation_request() else request.frame.url
        return self._frames and (address.startswith("about:") or site_of(address) == site_of(self._page.url))
