"""Renders pages in one Chromium, which is started for the first of them and replaced when it fails."""

import asyncio
from contextlib import nullcontext
from typing import Self

from jsgate.web.engines.chromium.running_browser import RunningBrowser
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import RenderError, Rendering, RenderSettings

_TRIES_IF_PAGE_CRASHES = 2
_TRIES_IF_BROWSER_DIES = 4
"""A page gets more tries when the whole browser dies, since it is seldom to blame."""
_KEPT_TABS_PER_WORKER = 3


class ChromiumEngine:
    """Renders up to `workers` pages at once. Use it as `async with`, on one event loop."""

    def __init__(self, fetching: FetchSettings, settings: RenderSettings, workers: int = 4) -> None:
        self._fetching = fetching
        self._settings = settings
        self._kept_tabs = _KEPT_TABS_PER_WORKER * workers
        self._workers = asyncio.Semaphore(workers)
        # Pages are tried again one by one, so that a page which kills the browser takes no other with it twice.
        self._trying_again = asyncio.Lock()
        self._browsers: list[RunningBrowser] = []
        """New pages go to the last. Any other is finishing its own."""
        self._has_had_browser = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    async def start(self) -> None:
        """Start the browser before a page needs it. Raises `BrowserError` if that fails."""
        await self._current_browser().started()

    async def render(self, fetched: Fetched, named_url: str) -> Rendering:
        """Raises `RenderError` for this page's failure, and `BrowserError` if no browser can be started."""
        async with self._workers:
            tries = 0
            while True:
                async with self._trying_again if tries else nullcontext():
                    browser = self._current_browser()
                    tries += 1
                    try:
                        return await browser.render(fetched, named_url)
                    except RenderError as error:
                        most = _TRIES_IF_PAGE_CRASHES if browser.takes_pages else _TRIES_IF_BROWSER_DIES
                        if error.code != "crashed" or tries >= most:
                            raise
                    finally:
                        if browser.is_done and browser in self._browsers:
                            await self._close(browser)

    async def aclose(self) -> None:
        while self._browsers:
            await self._close(self._browsers[0])

    def _current_browser(self) -> RunningBrowser:
        if not (self._browsers and self._browsers[-1].takes_pages):
            self._browsers.append(
                RunningBrowser(
                    self._fetching, self._settings, self._kept_tabs, replaces=self._has_had_browser
                )
            )
            self._has_had_browser = True
        return self._browsers[-1]

    async def _close(self, browser: RunningBrowser) -> None:
        await browser.aclose()
        # The browser is forgotten only after it has closed. If closing is cancelled, the engine will close it
        # later.
        self._browsers = [other for other in self._browsers if other is not browser]
