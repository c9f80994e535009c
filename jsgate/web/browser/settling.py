"""Waits until a page has settled, and reads its DOM. Every Chromium render goes through here.

Call `prepare_page`, navigate (waiting for "commit" is enough), then await the watch's `settle`.

A page has settled when none of these is pending, so a page with nothing pending is read at once:

- Its documents, scripts, styles and data requests. The body of a `fetch` gets only 5 s, since it may be a stream,
  unless the page awaits all of it from its own site.
- Timers of up to 2 s, changes to the DOM and animations that a script runs or awaits, within 2 s of the last progress.
  Progress is more text, more links or a new response, so clocks, carousels and polling do not hold a page up.
- A new WebSocket, event source or worker, for 2 s.
- A blank page, a spinner or a line such as "Loading…", for 5 s from the last progress. An empty page that shows
  such a line gets until the deadline, unless a request or a script has failed.
- Scrolling, until it brings nothing more.
"""

import asyncio
import re
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any

from playwright.async_api import CDPSession, Page, Response
from playwright.async_api import Error as PlaywrightError

from jsgate.features.html.limits import MAX_BYTES, check_size
from jsgate.features.html.sites import site_of
from jsgate.web.browser.page_requests import PageTraffic
from jsgate.web.browser.page_script import Frame, PageDocument, page_script
from jsgate.web.browser.request_filter import RequestFilter
from jsgate.web.browser.request_rules import MOST_NOTES
from jsgate.web.browser.snapshot import Snapshot
from jsgate.web.fetch.fetched import is_passing
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import SETTLE_TIMEOUT, RenderError, Rendering

READ_TIMEOUT = 5.0
"""Seconds past the deadline in which a page must hand over its DOM."""

_PATIENCE = 3.0
"""Seconds after which a slow request no longer holds up scrolling. It still holds up the reading."""
_SIZE_LIMIT = MAX_BYTES + 1
_DECLARES_CLOSED_ROOT = re.compile(rb"""shadowrootmode\s*=\s*["']?closed""", re.IGNORECASE)


async def prepare_page(
    page: Page,
    url: str,
    settings: FetchSettings,
    *,
    allow_private: bool = False,
    load: Collection[str] = (),
    expand: bool = False,
    frames: bool = False,
) -> "PageWatch":
    """Call it before the page goes to `url`.

    `allow_private` says that `url` is on a private address, and the rest are as in `RenderSettings`.
    """
    session = await page.context.new_cdp_session(page)
    requests = RequestFilter(session, url, settings, allow_private, load)
    await requests.start()
    await page.add_init_script(page_script(expand=expand, frames=frames, skips_images="images" not in load))
    watch = PageWatch(page, session, requests, frames=frames)
    page.on("popup", watch.close_popup)
    return watch


class PageWatch:
    """Follows what a page waits for: its requests in `PageTraffic`, its timers and DOM in the page's script."""

    def __init__(
        self, page: Page, session: CDPSession, requests: RequestFilter | None = None, *, frames: bool = False
    ) -> None:
        self.requests = requests
        self._page = page
        self._session = session
        self._top = PageDocument(session)
        self._reads_frames = frames
        self._gone = asyncio.Event()
        self.begin()
        self._listeners: dict[Any, Callable[[Any], None]] = {
            "request": lambda request: self._traffic.on_request(request),
            "response": lambda response: self._traffic.on_response(response),
            "requestfinished": lambda request: self._traffic.on_finish(request),
            "requestfailed": lambda request: self._traffic.on_failure(request),
            "pageerror": lambda error: self._note_error(error.message),
            "crash": lambda _: self._gone.set(),
            "close": lambda _: self._gone.set(),
        }
        for event, listener in self._listeners.items():
            page.on(event, listener)

    def begin(self, source: bytes | None = None) -> None:
        """Forget the last render. `source` is the next page's HTML, where that is known."""
        self._traffic = PageTraffic(self._page, self._reads_frames)
        self._explored_at = inf
        self._is_read = False
        self._errors: list[str] = []
        self._source = source

    async def close_popup(self, popup: Page) -> None:
        """Close a popup that opens during a render, since no filter guards it. A handler's own popups stay open."""
        if not self._is_read:
            with suppress(PlaywrightError):
                await popup.close()

    async def detach(self) -> None:
        for event, listener in self._listeners.items():
            self._page.remove_listener(event, listener)
        await self._session.detach()

    async def settle(self, timeout: float = SETTLE_TIMEOUT) -> Rendering:
        """Wait at most `timeout` seconds for the page to settle, then read it.

        Raises `RenderError`, or `LimitError` for a DOM past the size limit.
        """
        # A call to a crashed page never returns, so we wait for the crash as well as for the call.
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
            self._is_read = True

    async def _settle_and_read(self, timeout: float) -> Rendering:
        traffic = self._traffic
        try:
            async with asyncio.timeout(timeout):
                snapshot, in_time, lacks_data = await self._settled_snapshot(), True, False
        except TimeoutError:
            snapshot, in_time = await self._late_snapshot(), False
            lacks_data = bool(
                snapshot and traffic.give_up(snapshot, self._explored_at) and not snapshot.cut_short
            )
        if traffic.untrusted:
            raise RenderError("tls", f"Chromium does not trust the site's certificate ({traffic.untrusted})")
        if traffic.proxy_refused:
            raise RenderError("proxy", "the proxy refused the page, or asks for a login")
        if not self._page.url.startswith("http") or snapshot is None:
            raise RenderError("navigation", "the page left for an address that was refused or did not answer")
        check_size(snapshot.html)
        if in_time:
            snapshot = await self._with_declared_roots(snapshot)
        return Rendering(
            html=snapshot.html,
            final_url=snapshot.address or self._page.url,
            settled=in_time and not snapshot.notices,
            refused=tuple(traffic.failed.refused),
            missing=tuple(traffic.failed.missing),
            errors=tuple(self._errors),
            passing_failure=self._passing_failure(snapshot, lacks_data),
            status=traffic.document.status if traffic.document else None,
            partial="deadline" if lacks_data else "scroll_limit" if snapshot.cut_short else None,
            own_data_failed=traffic.failed.own_data_failed(self._page.url),
        )

    async def _settled_snapshot(self) -> Snapshot | None:
        traffic = self._traffic
        while True:
            await traffic.quiet(_PATIENCE)
            seen = traffic.seen
            documents = [self._top, *(frame.document for frame in await self._frames())]
            for awaited_bodies in await asyncio.gather(*(each.call("idle") for each in documents)):
                traffic.keep_waiting_for(awaited_bodies or [])
            if seen != traffic.seen or await self._explore(documents):
                continue
            if traffic.is_busy:
                await traffic.change()
                continue
            snapshot = await self._snapshot()
            if not (snapshot and snapshot.notices):
                return snapshot
            # A loading screen gets until the deadline, unless a request or a script has failed.
            failed = traffic.failed
            went_wrong = (
                self._errors or failed.missing or failed.lost_content(self._page.url, page_is_empty=True)
            )
            await_deadline = snapshot.is_loading_screen and not went_wrong
            if not await self._top.call("outlast", snapshot.notices, await_deadline) and seen == traffic.seen:
                return await self._snapshot()

    async def _explore(self, documents: list[PageDocument]) -> bool:
        """Scroll and press until the page has to settle again. False if there was nothing left to do."""
        for document in documents:
            while True:
                started = time.monotonic()
                if not (wait_for := await document.call("explore", _SIZE_LIMIT)):
                    break
                self._explored_at = min(self._explored_at, started)
                if wait_for == "settle":
                    return True
                await self._traffic.quiet(_PATIENCE)
        return False

    def _passing_failure(self, snapshot: Snapshot, lacks_data: bool) -> str | None:
        document = self._traffic.document
        if document and is_passing(cause := f"status_{document.status}"):
            return cause
        if lacks_data:
            return "deadline"
        if self._traffic.failed.lost_content(self._page.url, snapshot.is_empty):
            return "failed_request"
        return "still_loading" if snapshot.is_loading_screen else None

    async def _frames(self) -> list[Frame]:
        return await self._top.frames(site_of(self._page.url)) if self._reads_frames else []

    async def _late_snapshot(self) -> Snapshot | None:
        """Read a page that is past its deadline. Its loading is stopped afterwards, since that may show an error."""
        self._traffic.stop_following()
        if self._traffic.is_navigating:  # That would hold up the reading.
            await self._top.send("Page.stopLoading")
        snapshot = await self._snapshot(late=True)
        await self._top.send("Page.stopLoading")
        return snapshot

    async def _snapshot(self, *, late: bool = False) -> Snapshot | None:
        """None on one of Chromium's error pages."""
        cut_short = False
        for frame in reversed(await self._frames()):
            await frame.write_in_place(_SIZE_LIMIT)
            cut_short |= bool(await frame.document.call("isCutShort"))
        if not (fields := await self._top.call("read", _SIZE_LIMIT, late)):
            return None
        return Snapshot(**fields | {"cut_short": cut_short or fields["cut_short"]})

    async def _with_declared_roots(self, snapshot: Snapshot) -> Snapshot:
        """Script cannot reach a closed root that the markup declares, but a recent Chromium's DevTools can."""
        with suppress(PlaywrightError):
            document = self._traffic.document
            source = self._source or (await self._body_of(document) if document else b"")
            if _DECLARES_CLOSED_ROOT.search(source):
                root = await self._top.send("Runtime.evaluate", expression="document.documentElement")
                request = {"objectId": root["result"].get("objectId"), "includeShadowDOM": True}
                html = (await self._session.send("DOM.getOuterHTML", request))["outerHTML"]
                if 'shadowrootmode="closed"' in html:
                    html = "<!DOCTYPE html>" + html.encode("utf-8", "replace").decode()
                    check_size(html)
                    return replace(snapshot, html=html)
        return snapshot

    async def _body_of(self, response: Response) -> bytes:
        return await response.body()

    def _note_error(self, message: str) -> None:
        if len(self._errors) < MOST_NOTES:
            self._errors.append(message[:300])
