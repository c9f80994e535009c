"""Takes one page through the light engine: shows it, runs it until it has settled, and reads its DOM."""

import asyncio
import json
import time
from contextlib import suppress
from importlib.resources import files
from typing import Any

from jsgate.features.html.limits import MAX_BYTES, check_size
from jsgate.web.browser.snapshot import Snapshot
from jsgate.web.engines.light.devtools import Message
from jsgate.web.engines.light.network import PageNetwork
from jsgate.web.engines.light.process import MOST_MEMORY, LightProcess
from jsgate.web.engines.light.traffic import COOKIE_URL, Traffic
from jsgate.web.fetch.fetched import is_passing
from jsgate.web.rendering import RenderError, Rendering

MOST_CPU = 2.0
"""Seconds of the engine's CPU for one page."""

_READ_CPU = 0.3
_READ_TIMEOUT = 5.0
"""The CPU and the time in which a page that was cut short must hand over its DOM."""
_WATCH_PAUSE = 0.2
_NETWORK_PAUSE = 0.25
"""The page's clock stands still for this long at a time while a request is under way."""
_VIEWPORT = {"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": False}
"""As in Chromium, so that a page picks the same variant of itself."""
_FAILURES = {
    None: ("navigation", "the page left for an address that was refused or did not answer"),
    "deadline": ("hung", "the page did not respond in time"),
    "cpu_limit": ("cpu_limit", f"the page's scripts ran for more than {MOST_CPU:g} s of CPU"),
    "memory_limit": ("memory_limit", f"the page took more than {MOST_MEMORY // 2**20} MB"),
}
_PARTS = ("clock", "scrolling", "missing_apis", "reading", "settling")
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

    async def render(self, url: str, timeout: float) -> Rendering:
        try:
            fields, cut_short = await self._within_caps(self._run(url), timeout, MOST_CPU)
            if cut_short:
                self._traffic.give_up()
                fields, _ = await self._within_caps(self._read(), _READ_TIMEOUT, MOST_CPU + _READ_CPU)
            if fields is None:
                raise RenderError(*_FAILURES[cut_short])
            if cut_short in (None, "deadline"):
                await self._within_caps(self._close(), _READ_TIMEOUT, MOST_CPU + 2 * _READ_CPU)
            return self._rendering(fields, cut_short)
        finally:
            self._devtools.listener = None
            await self._traffic.aclose()

    async def _within_caps(self, work: Any, seconds: float, cpu: float) -> tuple[Any, str | None]:
        """The work's result, or else the name of the cap that it ran into."""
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

    async def _run(self, url: str) -> Message | None:
        await self._open(url)
        while True:
            await self._settle()
            fields = await self._read()
            if not (fields and (snapshot := _snapshot(fields)).notices):
                return fields
            if not await self._call("outlast", snapshot.is_loading_screen):
                return fields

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
        traffic, news = self._traffic, 0
        while True:
            await traffic.quiet(_NETWORK_PAUSE)
            seen, is_busy = traffic.seen, traffic.is_busy
            has_news, news = traffic.news != news, traffic.news
            step = await self._call("step", has_news, 1000 * _NETWORK_PAUSE * is_busy, traffic.refresh)
            if traffic.navigating or not isinstance(step, dict):  # The page is between two documents.
                if self._lost_document():
                    return
                await asyncio.sleep(0.02)
            elif step["done"] and seen == traffic.seen and not traffic.is_busy:
                return
            elif not is_busy and (traffic.polls or step["listens"]):
                await asyncio.sleep(step["skipped"] / 1000)  # The server's clock cannot be moved on.

    async def _read(self) -> Message | None:
        fields = await self._call("read", MAX_BYTES + 1)
        return fields if isinstance(fields, dict) and not self._lost_document() else None

    async def _close(self) -> None:
        self._devtools.session = None
        with suppress(RenderError):
            await self._devtools.call("Target.disposeBrowserContext", browserContextId=self._context)
            self.closed_cleanly = True

    def _lost_document(self) -> bool:
        return any(kind == "document" for kind, _ in self._traffic.failures)

    def _rendering(self, fields: Message, cut_short: str | None) -> Rendering:
        traffic, snapshot = self._traffic, _snapshot(fields)
        check_size(snapshot.html)
        passing_failure = None
        if is_passing(cause := f"status_{traffic.status}"):
            passing_failure = cause
        elif traffic.lost_content(snapshot.is_empty):
            passing_failure = "failed_request"
        elif snapshot.is_loading_screen:
            passing_failure = "still_loading"
        asked_too_much = "request_limit" if "request_limit" in traffic.failures.values() else None
        return Rendering(
            html=snapshot.html,
            final_url=fields["url"],
            settled=not cut_short and not snapshot.notices,
            refused=tuple(traffic.refused),
            missing=tuple(traffic.missing),
            errors=tuple(fields["errors"]),
            passing_failure=passing_failure,
            status=traffic.status,
            partial=cut_short or asked_too_much or fields["partial"],
            engine="light",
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


def _snapshot(fields: Message) -> Snapshot:
    return Snapshot(fields["html"], fields["own_length"], fields["short_lines"], fields["short_lines"])
