"""Renders fetched pages one at a time in a Chromium of its own, and replaces it when it fails."""

import asyncio
from contextlib import aclosing, suppress
from dataclasses import replace

from playwright.async_api import Browser, Playwright
from playwright.async_api import Error as PlaywrightError

from jsgate.web.browser.launch import LEAN_SWITCHES, BrowserError, launch_options
from jsgate.web.browser.settling import READ_TIMEOUT
from jsgate.web.engines.chromium.tab import SCREENSHOT_TIMEOUT, SiteTab, tab_key
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import RenderError, Rendering, RenderSettings

__all__ = ["RenderSettings", "Renderer"]

_PAGES_PER_BROWSER = 200
"""Chromium grows slowly even when every context is closed."""
_KEPT_TABS = 3
"""Each holds a process of its own."""
_BROWSER_TIMEOUT = 20.0
"""For opening and closing a page, beyond the page's own deadline."""


class Renderer:
    """Gives each site a context of its own, and keeps those of the sites that it rendered last."""

    def __init__(self, playwright: Playwright, fetching: FetchSettings, settings: RenderSettings) -> None:
        self._playwright = playwright
        self._fetching = fetching
        self._settings = settings
        self._browser: Browser | None = None
        self._pages = 0
        self._tabs: dict[object, SiteTab] = {}

    def has_tab_for(self, fetched: Fetched) -> bool:
        return tab_key(fetched) in self._tabs

    async def render(self, fetched: Fetched, named_url: str) -> Rendering:
        """After `BrowserError` no other page will work."""
        try:
            return await self._attempt(fetched, named_url)
        except RenderError as error:
            if error.code != "crashed":
                raise
        # Something else may have killed the browser, so the page gets one more try.
        return await self._attempt(fetched, named_url)

    async def aclose(self) -> None:
        browser, self._browser, self._pages = self._browser, None, 0
        if browser:
            with suppress(PlaywrightError):
                await browser.close()
        while self._tabs:
            await self._tabs.popitem()[1].aclose()

    async def _attempt(self, fetched: Fetched, named_url: str) -> Rendering:
        browser = await self._running_browser()
        limit = self._settings.timeout + READ_TIMEOUT + _BROWSER_TIMEOUT
        try:
            async with asyncio.timeout(limit + 3 * SCREENSHOT_TIMEOUT * self._settings.screenshots):
                return await self._render(browser, fetched, named_url)
        except RenderError as error:
            if error.code in ("hung", "crashed"):
                await self._drop_browser()
            raise
        except TimeoutError:
            await self._drop_browser()
            raise RenderError("hung", "the browser stopped responding") from None
        except PlaywrightError as error:
            cause = error.message.partition("\n")[0]
            if "Download is starting" in cause:
                raise RenderError("download", "the browser takes the response for a download") from None
            if "net::ERR_" in cause and browser.is_connected():
                raise RenderError("navigation", cause) from None
            await self._drop_browser()
            raise RenderError("crashed", cause) from None

    async def _drop_browser(self) -> None:
        """After a fault that may be the browser's, which the next page would pay for."""
        await self.aclose()
        # Playwright does not announce its driver's death, for which every page would get the blame.
        try:
            await (await self._playwright.request.new_context()).dispose()
        except PlaywrightError:
            raise BrowserError(
                "Playwright's driver process died; run the same command again to resume"
            ) from None

    async def _running_browser(self) -> Browser:
        if self._browser and (self._pages >= _PAGES_PER_BROWSER or not self._browser.is_connected()):
            await self.aclose()
        self._pages += 1
        if self._browser:
            return self._browser
        options = launch_options(self._settings.browser)
        if not self._settings.screenshots:
            options["args"] += LEAN_SWITCHES
        try:
            self._browser = await self._playwright.chromium.launch(**options)
        except PlaywrightError as error:
            await self._drop_browser()
            cause = error.message.partition("\n")[0]
            raise BrowserError(
                f"cannot start Chromium ({cause}). Run `playwright install chromium-headless-shell`,"
                " or name a browser with --browser"
            ) from error
        return self._browser

    async def _render(self, browser: Browser, fetched: Fetched, named_url: str) -> Rendering:
        key, load = tab_key(fetched), self._settings.load
        kept = self._tabs.pop(key, None)
        tab = kept or SiteTab()
        try:
            if not kept:
                await tab.open(browser, fetched, self._fetching, load, scripts=True)
            await tab.show(fetched, named_url)
            rendering = await tab.settle(fetched, self._settings.timeout)
            screenshots = await self._screenshots(browser, tab, fetched, named_url)
            # After a failure the cache or the site's storage may hold something broken.
            if self._fetching.keep_cookies and not rendering.passing_failure and await tab.leave(fetched):
                self._tabs[key] = tab
        finally:
            if key not in self._tabs:
                await tab.aclose()
        if len(self._tabs) > _KEPT_TABS:
            await self._tabs.pop(next(iter(self._tabs))).aclose()
        return replace(rendering, screenshots=screenshots)

    async def _screenshots(
        self, browser: Browser, rendered: SiteTab, fetched: Fetched, named_url: str
    ) -> dict[str, bytes]:
        """A missing picture does not spoil the capture."""
        screenshots: dict[str, bytes] = {}
        if not self._settings.screenshots:
            return screenshots
        with suppress(PlaywrightError):
            await rendered.page.evaluate("scrollTo({top: 0, behavior: 'instant'})")
            screenshots["rendered-screenshot"] = await rendered.page.screenshot()
        with suppress(PlaywrightError):
            async with aclosing(SiteTab()) as static:
                await static.open(browser, fetched, self._fetching, self._settings.load, scripts=False)
                await static.show(fetched, named_url)
                await static.page.wait_for_load_state()
                screenshots["static-screenshot"] = await static.page.screenshot()
        return screenshots
