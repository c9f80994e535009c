"""One Chromium and its Playwright driver, from their start until they die or have rendered enough."""

import asyncio
import os
from contextlib import aclosing, suppress
from dataclasses import replace

from playwright.async_api import Browser, CDPSession, Playwright, async_playwright
from playwright.async_api import Error as PlaywrightError

from jsgate.web.browser.cache_folder import cache_folder
from jsgate.web.browser.launch import find_browser, is_endpoint, launch_options
from jsgate.web.browser.settling import READ_TIMEOUT
from jsgate.web.engines.chromium.remote import connect
from jsgate.web.engines.chromium.tab import SCREENSHOT_TIMEOUT, SiteTab, tab_key
from jsgate.web.engines.light.cache import ResponseCache
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import BrowserError, RenderError, Rendering, RenderSettings

_MOST_PAGES = 500
"""A browser is replaced after this many pages, because its memory grows slowly even when every context is closed."""
_BROWSER_TIMEOUT = 20.0
"""For opening and closing a page, beyond the page's own deadline."""
_CHECK_EVERY = 2.0
_RECONNECT_PAUSES = (1, 2, 4, 8)
"""Seconds between tries at a remote browser that has dropped, and may be restarting."""


async def _start_driver() -> Playwright:
    """Compiling its own code is much of the driver's start, so Node is told to keep the result."""
    if "NODE_COMPILE_CACHE" in os.environ:
        return await async_playwright().start()
    os.environ["NODE_COMPILE_CACHE"] = str(cache_folder() / "driver")  # Playwright takes no environment.
    try:
        return await async_playwright().start()
    finally:
        os.environ.pop("NODE_COMPILE_CACHE", None)


class RunningBrowser:
    """Renders each page in a tab that belongs to its site, and keeps the most recently used tabs open."""

    _browser: Browser
    _session: CDPSession

    def __init__(
        self, fetching: FetchSettings, settings: RenderSettings, kept_tabs: int, *, replaces: bool
    ) -> None:
        """`replaces` is true when this browser follows an earlier one of the same engine."""
        self.takes_pages = True
        self._pauses = _RECONNECT_PAUSES if replaces else ()
        self._relay_cache: ResponseCache | None = None
        """Only a remote browser has one."""
        self._fetching = fetching
        self._settings = settings
        self._kept_tabs = kept_tabs
        self._idle_tabs: list[SiteTab] = []
        self._pages = self._under_way = 0
        self._playwright: Playwright | None = None
        self._starting = asyncio.create_task(self._start())
        self._stopping: asyncio.Task[None] | None = None

    @property
    def is_done(self) -> bool:
        return not (self.takes_pages or self._under_way)

    async def started(self) -> None:
        """Wait until the browser is ready. Raises `BrowserError` if it cannot be started or reached."""
        await asyncio.shield(self._starting)

    async def render(self, fetched: Fetched, named_url: str) -> Rendering:
        self._pages += 1
        self.takes_pages &= self._pages < _MOST_PAGES
        self._under_way += 1
        try:
            await self.started()
            return await self._render_while_alive(fetched, named_url)
        finally:
            self._under_way -= 1

    async def aclose(self) -> None:
        self.takes_pages = False
        self._stopping = self._stopping or asyncio.create_task(self._stop())
        await asyncio.shield(self._stopping)

    async def _start(self) -> None:
        try:
            browser = find_browser(self._settings.browser)
            if browser and is_endpoint(browser):
                await self._connect(browser)
                return
            options = await asyncio.to_thread(
                launch_options, self._settings.browser, pixels=self._settings.screenshots
            )
            for _ in range(2):  # Something may kill the driver or the browser while it starts.
                try:
                    self._playwright = await _start_driver()
                    self._browser = await self._playwright.chromium.launch(**options)
                    self._session = await self._browser.new_browser_cdp_session()
                    return
                except Exception as error:  # A dead driver raises a bare Exception.
                    cause = str(error).partition("\n")[0]
                    await self._stop_driver()
            raise BrowserError(
                f"cannot start Chromium ({cause}). Run `playwright install chromium-headless-shell`,"
                " or name a browser with --browser"
            )
        except Exception:
            self.takes_pages = False
            raise

    async def _connect(self, endpoint: str) -> None:
        self._relay_cache = ResponseCache()
        for pause in (*self._pauses, None):
            try:
                self._playwright = await _start_driver()
                self._browser = await connect(self._playwright, endpoint)
                self._session = await self._browser.new_browser_cdp_session()
                return
            except Exception as error:
                cause = str(error).partition("\n")[0]
                await self._stop_driver()
            if pause is None or not self.takes_pages:
                raise BrowserError(cause)
            await asyncio.sleep(pause)

    async def _stop(self) -> None:
        with suppress(Exception):  # The pages that waited for the start have been told of its failure.
            await self._starting
        if not self._relay_cache:  # That is the quickest end for our own. A remote one outlives the driver.
            await self._stop_driver()
        await asyncio.gather(*(tab.aclose() for tab in self._idle_tabs))
        await self._stop_driver()

    async def _stop_driver(self) -> None:
        """Stopping the driver also ends a browser that it launched. From a remote browser it only disconnects."""
        playwright, self._playwright = self._playwright, None
        if playwright:
            with suppress(Exception):
                await asyncio.wait_for(playwright.stop(), _BROWSER_TIMEOUT)

    async def _is_alive(self) -> bool:
        try:
            await asyncio.wait_for(self._session.send("Browser.getVersion"), _BROWSER_TIMEOUT)
        except Exception:
            self.takes_pages = False
            return False
        return True

    async def _render_while_alive(self, fetched: Fetched, named_url: str) -> Rendering:
        """Check on the browser while a page is slow, since Playwright does not report its driver's death."""
        limit = self._settings.timeout + READ_TIMEOUT + _BROWSER_TIMEOUT
        rendering = asyncio.create_task(self._render(fetched, named_url))
        try:
            async with asyncio.timeout(limit + 3 * SCREENSHOT_TIMEOUT * self._settings.screenshots):
                while not (await asyncio.wait([rendering], timeout=_CHECK_EVERY))[0]:
                    if not await self._is_alive():
                        break
                else:
                    if not rendering.exception() or await self._is_alive():
                        return rendering.result()
            raise RenderError("crashed", "the browser or Playwright's driver died")
        except TimeoutError:
            self.takes_pages = False
            raise RenderError("hung", "the browser stopped responding") from None
        except PlaywrightError as error:
            cause = error.message.partition("\n")[0]
            if "Download is starting" in cause:
                raise RenderError("download", "the browser takes the response for a download") from None
            raise RenderError("navigation" if "net::ERR_" in cause else "crashed", cause) from None
        finally:
            rendering.cancel()
            await asyncio.gather(rendering, return_exceptions=True)

    async def _render(self, fetched: Fetched, named_url: str) -> Rendering:
        kept = next((tab for tab in reversed(self._idle_tabs) if tab.key == tab_key(fetched)), None)
        if kept:
            self._idle_tabs.remove(kept)
        tab = kept or self._new_tab(fetched)
        try:
            if not kept:
                await tab.open(self._browser, scripts=True)
            await tab.show(fetched, named_url)
            rendering = await tab.settle(fetched)
            if self._settings.screenshots:
                rendering = replace(rendering, screenshots=await self._screenshots(tab, fetched, named_url))
            # After a failure the cache or the site's storage may hold something broken.
            if self._fetching.keep_cookies and not rendering.passing_failure and await tab.leave(fetched):
                self._idle_tabs.append(tab)
        finally:
            if tab not in self._idle_tabs:
                await self._close(tab)
        if len(self._idle_tabs) > self._kept_tabs:
            await self._close(self._idle_tabs.pop(0))
        return rendering

    def _new_tab(self, fetched: Fetched) -> SiteTab:
        return SiteTab(fetched, self._fetching, self._settings, self._relay_cache)

    async def _close(self, tab: SiteTab) -> None:
        """Close a tab. If it will not close, the whole browser is given up, since the tab would go on using the CPU."""
        if not await tab.aclose():
            self.takes_pages = False

    async def _screenshots(self, rendered: SiteTab, fetched: Fetched, named_url: str) -> dict[str, bytes]:
        """A missing picture does not spoil the capture."""
        screenshots: dict[str, bytes] = {}
        with suppress(PlaywrightError):
            await rendered.page.evaluate("scrollTo({top: 0, behavior: 'instant'})")
            screenshots["rendered-screenshot"] = await rendered.page.screenshot()
        with suppress(PlaywrightError):
            async with aclosing(self._new_tab(fetched)) as static:
                await static.open(self._browser, scripts=False)
                await static.show(fetched, named_url)
                await static.page.wait_for_load_state()
                screenshots["static-screenshot"] = await static.page.screenshot()
        return screenshots
