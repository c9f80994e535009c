"""Takes one page through the light engine: shows it, runs it until it has settled, and reads its DOM."""

import asyncio
import json
import time
from collections.abc import Coroutine
from contextlib import suppress
from importlib.resources import files
from typing import TypeVar

from jsgate.features.html.limits import MAX_BYTES, check_size
from jsgate.web.engines.light.devtools import Message
from jsgate.web.engines.light.network import PageNetwork
from jsgate.web.engines.light.process import MOST_MEMORY, LightProcess
from jsgate.web.engines.light.reading import Reading
from jsgate.web.engines.light.traffic import COOKIE_URL, Traffic
from jsgate.web.fetch.fetched import is_passing
from jsgate.web.rendering import RenderError, Rendering

MOST_CPU = 2.0
"""Seconds of the engine's CPU for one page."""

_T = TypeVar("_T")

_READ_CPU = 0.3
_READ_TIMEOUT = 5.0
"""The CPU and the time in which a page that was cut short must hand over its DOM."""
_WATCH_PAUSE = 0.2
_RETRY_PAUSE = 0.02
_MOST_MISSES = 50
"""A page is given up after this many steps that find no document, as happens when it moves to a download."""
_NETWORK_PAUSE = 0.25
"""The page's clock stands still for this long at a time while a request is under way."""
_VIEWPORT = {"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": False}
"""It is the same as in Chromium, so that a responsive page shows the same content."""
_FAILURES = {
    "deadline": ("hung", "the page did not respond in time"),
    "cpu_limit": ("cpu_limit", f"the page's scripts ran for more than {MOST_CPU:g} s of CPU"),
    "memory_limit": ("memory_limit", f"the page took more than {MOST_MEMORY // 2**20} MB"),
}
_PARTS = ("clock", "scrolling", "missing_apis", "reading", "gaps", "settling")
"""The files in page/. They share one scope, and run before the page's own scripts."""
_SCRIPT = "(() => {{ if (window !== top || window.__jsgate) return; const COOKIE_URL = {};\n{}}})()".format(
    json.dumps(COOKIE_URL),
    "".join(files(__package__).joinpath("page", f"{part}.js").read_text("utf-8") for part in _PARTS),
)


class Tab:
    """Each page gets a new browser context, so nothing but our own cookies and cache passes to the next."""

    def __init__(self, process: LightProcess, network: PageNetwork) -> None:
        self.closed_cleanly = False
        """Whether the process is left ready for another page."""
        self._process = process
        self._devtools = process.devtools
        self._network = network
        self._traffic = Traffic(process, network)
        self._context = self._main_frame = ""
        self._cpu_before = process.usage()[0]

    @property
    def was_opened(self) -> bool:
        return bool(self._main_frame)

    async def render(self, url: str, timeout: float) -> Rendering:
        try:
            reading, cut_short = await self._within_caps(self._run(url), timeout, MOST_CPU)
            lacks_data = self._traffic.give_up()
            if cut_short:
                reading, _ = await self._within_caps(self._read(), _READ_TIMEOUT, MOST_CPU + _READ_CPU)
            if reading is None:
                raise RenderError(*_FAILURES[cut_short or "deadline"])
            if cut_short in (None, "deadline"):
                await self._within_caps(self._close(), _READ_TIMEOUT, MOST_CPU + 2 * _READ_CPU)
            return self._rendering(reading, cut_short, lacks_data and cut_short == "deadline")
        finally:
            self._devtools.listener = None
            await self._traffic.aclose()

    async def _within_caps(
        self, work: Coroutine[None, None, _T], seconds: float, cpu: float
    ) -> tuple[_T | None, str | None]:
        """Return the work's result and None, or None and the name of the limit that stopped it."""
        task = asyncio.create_task(work)
        end = time.monotonic() + seconds
        try:
            while (left := end - time.monotonic()) > 0:
                if (await asyncio.wait([task], timeout=min(left, _WATCH_PAUSE)))[0]:
                    return task.result(), None
                used, memory = self._process.usage()
                if memory > MOST_MEMORY:
                    return None, "memory_limit"
                if used - self._cpu_before > cpu:
                    return None, "cpu_limit"
            return None, "deadline"
        finally:
            task.cancel()

    async def _run(self, url: str) -> Reading:
        await self._open(url)
        while True:
            await self._settle()
            reading = await self._read()
            snapshot = reading.snapshot
            if not (snapshot.notices and await self._call("outlast", snapshot.is_loading_screen)):
                return reading

    async def _open(self, url: str) -> None:
        devtools = self._devtools
        devtools.session = None
        try:
            self._context = (await devtools.call("Target.createBrowserContext"))["browserContextId"]
            target = await devtools.call(
                "Target.createTarget", url="about:blank", browserContextId=self._context
            )
            self._main_frame = target["targetId"]
            attached = await devtools.call("Target.attachToTarget", **target, flatten=True)
            devtools.session, devtools.listener = attached["sessionId"], self._on_event
        except KeyError:
            raise RenderError("crashed", "the light engine opened no page") from None
        await devtools.post("Fetch.enable")
        await devtools.post("Emulation.setDeviceMetricsOverride", **_VIEWPORT)
        await devtools.post("Page.addScriptToEvaluateOnNewDocument", source=_SCRIPT)
        await devtools.call("Page.navigate", url=url)

    async def _settle(self) -> None:
        """Move the page's clock on, a step at a time, until neither it nor the network has more to give."""
        traffic, news, misses = self._traffic, 0, 0
        while misses < _MOST_MISSES and not traffic.lost_document:
            await traffic.quiet(_NETWORK_PAUSE)
            seen, is_busy = traffic.seen, traffic.is_busy
            has_news, news = traffic.news != news, traffic.news
            step = await self._call("step", has_news, 1000 * _NETWORK_PAUSE * is_busy, traffic.refresh)
            match None if traffic.navigating else step:
                case {"done": True} if seen == traffic.seen and not traffic.is_busy:
                    return
                case {"skipped": int(skipped), "listens": listens}:
                    if not is_busy and (traffic.polls or listens):
                        await asyncio.sleep(skipped / 1000)  # The server's clock cannot be moved on.
                case _ if not is_busy:  # The page is between two documents.
                    misses += 1
                    await asyncio.sleep(_RETRY_PAUSE)

    async def _read(self) -> Reading:
        fields = await self._call("read", MAX_BYTES + 1)
        if self._traffic.lost_document or self._traffic.navigating:
            raise RenderError("navigation", "the page left for an address that was refused or gave no page")
        return Reading.of(fields)

    async def _close(self) -> None:
        self._devtools.session = None
        with suppress(RenderError):
            await self._devtools.call("Target.disposeBrowserContext", browserContextId=self._context)
            self.closed_cleanly = True

    def _rendering(self, reading: Reading, cut_short: str | None, lacks_data: bool) -> Rendering:
        traffic, snapshot = self._traffic, reading.snapshot
        check_size(snapshot.html)
        passing_failure = None
        if is_passing(cause := f"status_{traffic.status}"):
            passing_failure = cause
        elif lacks_data:
            passing_failure = "deadline"
        elif traffic.failed.lost_content(reading.url, snapshot.is_empty):
            passing_failure = "failed_request"
        elif snapshot.is_loading_screen:
            passing_failure = "still_loading"
        # A script that did not arrive causes the same errors as a missing API, and would do so in Chromium too.
        lacks_api = reading.may_lack_api and not traffic.failed.lacks_script
        return Rendering(
            html=snapshot.html,
            final_url=reading.url,
            settled=not cut_short and not snapshot.notices,
            refused=reading.with_true_types(traffic.failed.refused),
            missing=reading.with_true_types(traffic.failed.missing),
            errors=reading.errors,
            passing_failure=passing_failure,
            status=traffic.status,
            partial=cut_short
            or traffic.partial
            or reading.partial
            or ("missing_feature" if lacks_api else None),
            engine="light",
            own_data_failed=traffic.failed.own_data_failed(reading.url),
            asked_for_data=traffic.asked_for_data,
        )

    def _on_event(self, method: str, event: Message) -> None:
        if method == "Fetch.requestPaused":
            self._traffic.on_request(event, self._main_frame)
        elif method == "Page.frameNavigated" and event["frame"]["id"] == self._main_frame:
            self._traffic.on_new_document()

    async def _call(self, name: str, *arguments: object) -> object:
        call = f"__jsgate.{name}(...{json.dumps(arguments)})"
        answer = await self._devtools.call(
            "Runtime.evaluate", expression=call, awaitPromise=True, returnByValue=True
        )
        return None if "exceptionDetails" in answer else answer.get("result", {}).get("value")
