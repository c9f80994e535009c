"""Waits until a page has settled and reads its DOM. Every render goes through here, whoever made the page.

Call `prepare_page`, navigate (waiting for "commit" is enough), then await the watch's `settle`.
"""

import asyncio
import json
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from typing import Any

from playwright.async_api import CDPSession, Page, Response
from playwright.async_api import Error as PlaywrightError

from jsgate.features.html.limits import MAX_BYTES, check_size
from jsgate.web.browser.launch import SETTLE_TIMEOUT
from jsgate.web.browser.page_requests import MOST_NOTES, PageTraffic
from jsgate.web.browser.request_filter import RequestFilter
from jsgate.web.browser.snapshot import Snapshot
from jsgate.web.fetch.fetched import is_passing
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import RenderError, Rendering

READ_TIMEOUT = 5.0
"""Seconds past the deadline in which a page must hand over its DOM."""
SCRIPT = files("jsgate.web.browser").joinpath("settling.js").read_text("utf-8")

_RESEND_PAUSE = 0.02
_DECLARES_CLOSED_ROOT = re.compile(rb"""shadowrootmode\s*=\s*["']?closed""", re.IGNORECASE)


async def prepare_page(
    page: Page, url: str, settings: FetchSettings, *, allow_private: bool = False, load: Collection[str] = ()
) -> "PageWatch":
    """Call it before the page goes to `url`.

    `allow_private` says that `url` is on a private address, and `load` names what not to skip.
    """
    session = await page.context.new_cdp_session(page)
    requests = RequestFilter(session, url, settings, allow_private, load)
    await requests.start()
    await page.add_init_script(SCRIPT)
    return PageWatch(page, session, requests)


class PageWatch:
    """Follows what a page waits for: its requests in `PageTraffic`, its timers and DOM in settling.js."""

    def __init__(self, page: Page, session: CDPSession, requests: RequestFilter | None = None) -> None:
        self.requests = requests
        self._page = page
        self._session = session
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
        self._traffic = PageTraffic(self._page)
        self._errors: list[str] = []
        self._source = source

    async def detach(self) -> None:
        for event, listener in self._listeners.items():
            self._page.remove_listener(event, listener)
        await self._session.detach()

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
        traffic = self._traffic
        try:
            async with asyncio.timeout(timeout):
                snapshot, in_time = await self._settled_snapshot(), True
        except TimeoutError:
            traffic.give_up()
            await self._send("Page.stopLoading")  # A navigation under way would hold up the reading.
            snapshot, in_time = await self._snapshot(), False
        if traffic.untrusted:
            raise RenderError("tls", f"Chromium does not trust the site's certificate ({traffic.untrusted})")
        if not self._page.url.startswith("http") or snapshot is None:
            raise RenderError("navigation", "the page left for an address that was refused or did not answer")
        check_size(snapshot.html)
        if in_time:
            snapshot = await self._with_declared_roots(snapshot)
        return Rendering(
            html=snapshot.html,
            final_url=self._page.url,
            settled=in_time and not snapshot.notices,
            refused=tuple(traffic.refused),
            missing=tuple(traffic.missing),
            errors=tuple(self._errors),
            passing_failure=self._passing_failure(snapshot),
            status=traffic.document.status if traffic.document else None,
        )

    async def _settled_snapshot(self) -> Snapshot | None:
        traffic = self._traffic
        while True:
            await traffic.quiet()
            seen = traffic.seen
            await self._call("idle")
            if seen != traffic.seen or await self._call("scrollOnce"):
                continue
            snapshot = await self._snapshot()
            if not (snapshot and snapshot.notices):
                return snapshot
            # A loading screen gets all the time there is, unless something has gone wrong behind it.
            went_wrong = self._errors or traffic.lost_content(page_is_empty=True) or traffic.missing
            await_deadline = snapshot.is_loading_screen and not went_wrong
            if not await self._call("outlast", snapshot.notices, await_deadline) and seen == traffic.seen:
                return await self._snapshot()

    def _passing_failure(self, snapshot: Snapshot) -> str | None:
        document = self._traffic.document
        if document and is_passing(cause := f"status_{document.status}"):
            return cause
        if self._traffic.lost_content(snapshot.is_empty):
            return "failed_request"
        return "still_loading" if snapshot.is_loading_screen else None

    async def _snapshot(self) -> Snapshot | None:
        """None on one of Chromium's error pages."""
        fields = await self._call("read", MAX_BYTES + 1)
        return Snapshot(**fields) if isinstance(fields, dict) else None

    async def _with_declared_roots(self, snapshot: Snapshot) -> Snapshot:
        """Script cannot reach a closed root that the markup declares, but a recent Chromium's DevTools can."""
        with suppress(PlaywrightError):
            document = self._traffic.document
            source = self._source or (await self._body_of(document) if document else b"")
            if _DECLARES_CLOSED_ROOT.search(source):
                root = await self._send("Runtime.evaluate", expression="document.documentElement")
                request = {"objectId": root["result"].get("objectId"), "includeShadowDOM": True}
                html = (await self._session.send("DOM.getOuterHTML", request))["outerHTML"]
                if 'shadowrootmode="closed"' in html:
                    html = "<!DOCTYPE html>" + html.encode("utf-8", "replace").decode()
                    check_size(html)
                    return replace(snapshot, html=html)
        return snapshot

    async def _body_of(self, response: Response) -> bytes:
        return await response.body()

    async def _call(self, name: str, *arguments: object) -> object:
        call = f"__jsgate.{name}(...{json.dumps(arguments)})"
        answer = await self._send("Runtime.evaluate", expression=call, awaitPromise=True, returnByValue=True)
        return None if "exceptionDetails" in answer else answer["result"].get("value")

    async def _send(self, method: str, **params: object) -> dict[str, Any]:
        """Send a command, and again for as long as navigations cut it short."""
        while True:
            with suppress(PlaywrightError):
                return await self._session.send(method, params)
            await asyncio.sleep(_RESEND_PAUSE)

    def _note_error(self, message: str) -> None:
        if len(self._errors) < MOST_NOTES:
            self._errors.append(message[:300])
