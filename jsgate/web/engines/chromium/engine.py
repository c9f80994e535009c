"""Several browsers behind one call, each started when it is first needed."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from playwright.async_api import Playwright, async_playwright

from jsgate.web.engines.chromium.renderer import Renderer
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import Rendering, RenderSettings

_MOST_OVERTAKES = 32


@dataclass(slots=True, eq=False)
class _WaitingPage:
    fetched: Fetched
    turn: asyncio.Future[Renderer]
    overtaken: int = 0


class ChromiumEngine:
    """Renders up to `workers` pages at once. Use it as `async with`, on one event loop."""

    def __init__(self, fetching: FetchSettings, settings: RenderSettings, workers: int = 4) -> None:
        self._fetching = fetching
        self._settings = settings
        self._workers = workers
        self._playwright: asyncio.Task[Playwright] | None = None
        self._renderers: list[Renderer] = []
        self._idle: list[Renderer] = []
        self._waiting: list[_WaitingPage] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    async def render(self, fetched: Fetched, named_url: str) -> Rendering:
        """As `Renderer.render`."""
        self._playwright = self._playwright or asyncio.create_task(async_playwright().start())
        playwright = await asyncio.shield(self._playwright)
        renderer = self._take(playwright, fetched) or await self._wait(fetched)
        try:
            return await renderer.render(fetched, named_url)
        finally:
            self._pass_on(renderer)

    def _take(self, playwright: Playwright, fetched: Fetched) -> Renderer | None:
        """An idle browser, if possible one that has the site open, or else a new one."""
        if self._idle:
            renderer = next(
                (idle for idle in reversed(self._idle) if idle.has_tab_for(fetched)), self._idle[0]
            )
            self._idle.remove(renderer)
            return renderer
        if len(self._renderers) < self._workers:
            self._renderers.append(Renderer(playwright, self._fetching, self._settings))
            return self._renderers[-1]
        return None

    async def _wait(self, fetched: Fetched) -> Renderer:
        page = _WaitingPage(fetched, asyncio.get_running_loop().create_future())
        self._waiting.append(page)
        try:
            return await page.turn
        except asyncio.CancelledError:
            if not page.turn.cancelled():  # Its turn came at the same moment.
                self._pass_on(page.turn.result())
            raise

    def _pass_on(self, renderer: Renderer) -> None:
        """A page of a site that this browser has open may jump the queue, but holds nobody up for long."""
        self._waiting = [page for page in self._waiting if not page.turn.cancelled()]
        if not self._waiting:
            self._idle.append(renderer)
            return
        place = 0
        if self._waiting[0].overtaken < _MOST_OVERTAKES:
            place = next(
                (at for at, page in enumerate(self._waiting) if renderer.has_tab_for(page.fetched)), 0
            )
        for page in self._waiting[:place]:
            page.overtaken += 1
        self._waiting.pop(place).turn.set_result(renderer)

    async def aclose(self) -> None:
        starting, self._playwright = self._playwright, None
        renderers, self._renderers, self._idle = self._renderers, [], []
        for renderer in renderers:
            await renderer.aclose()
        if starting:
            with suppress(Exception):  # Its driver may be dead, which a render has then reported.
                await (await starting).stop()
