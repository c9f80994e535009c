"""Several browsers behind one call, each started when it is first needed."""

import asyncio
from contextlib import suppress
from typing import Self

from playwright.async_api import Playwright, async_playwright

from jsgate.web.browser.renderer import Renderer, RenderSettings
from jsgate.web.browser.settling import Rendering
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.fetch.settings import FetchSettings


class BrowserPool:
    """Renders up to `workers` pages at once. Use it as `async with`, on one event loop."""

    def __init__(self, fetching: FetchSettings, settings: RenderSettings, workers: int = 4) -> None:
        self._fetching = fetching
        self._settings = settings
        self._slots = asyncio.Semaphore(workers)
        self._playwright: asyncio.Task[Playwright] | None = None
        self._idle: list[Renderer] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    async def render(self, fetched: Fetched, named_url: str) -> tuple[Rendering, dict[str, bytes]]:
        """As `Renderer.render`."""
        self._playwright = self._playwright or asyncio.create_task(async_playwright().start())
        playwright = await asyncio.shield(self._playwright)
        async with self._slots:
            renderer = self._take(playwright, fetched)
            try:
                return await renderer.render(fetched, named_url)
            finally:
                self._idle.append(renderer)

    def _take(self, playwright: Playwright, fetched: Fetched) -> Renderer:
        """An idle browser, if possible one that has the site open, or else a new one."""
        if not self._idle:
            return Renderer(playwright, self._fetching, self._settings)
        renderer = next((idle for idle in reversed(self._idle) if idle.has_tab_for(fetched)), self._idle[0])
        self._idle.remove(renderer)
        return renderer

    async def aclose(self) -> None:
        starting, self._playwright = self._playwright, None
        while self._idle:
            await self._idle.pop().aclose()
        if starting:
            with suppress(Exception):  # Its driver may be dead, which a render has then reported.
                await (await starting).stop()
