"""Renders fetched pages one at a time in a Chromium of its own, and replaces it when it fails."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from playwright.async_api import Browser, Page, Playwright
from playwright.async_api import Error as PlaywrightError

from jsgate.web.browser.launch import SETTLE_TIMEOUT, BrowserError, launch_options
from jsgate.web.browser.proxy import guarded_context
from jsgate.web.browser.settling import READ_TIMEOUT, PageWatch, RenderError, Rendering, prepare_page
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.fetch.settings import FetchSettings

_PAGES_PER_BROWSER = 200
"""Chromium grows slowly even when every context is closed."""
_SCREENSHOT_TIMEOUT = 10.0
_BROWSER_TIMEOUT = 20.0
"""For opening and closing a page, beyond the page's own deadline."""


@dataclass(frozen=True, slots=True)
class RenderSettings:
    browser: str | None = None
    timeout: float = SETTLE_TIMEOUT
    screenshots: bool = False


class Renderer:
    """Gives each page a new context, so that no cookie or cache passes from one to the next."""

    def __init__(self, playwright: Playwright, fetching: FetchSettings, settings: RenderSettings) -> None:
        self._playwright = playwright
        self._fetching = fetching
        self._settings = settings
        self._browser: Browser | None = None
        self._pages = 0

    async def render(self, fetched: Fetched, named_url: str) -> tuple[Rendering, dict[str, bytes]]:
        """The rendered page and its screenshots by name. After `BrowserError` no other page will work."""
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

    async def _attempt(self, fetched: Fetched, named_url: str) -> tuple[Rendering, dict[str, bytes]]:
        browser = await self._running_browser()
        limit = self._settings.timeout + READ_TIMEOUT + _BROWSER_TIMEOUT
        try:
            async with asyncio.timeout(limit + 3 * _SCREENSHOT_TIMEOUT * self._settings.screenshots):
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
        try:
            self._browser = self._browser or await self._playwright.chromium.launch(
                **launch_options(self._settings.browser)
            )
        except PlaywrightError as error:
            await self._drop_browser()
            cause = error.message.partition("\n")[0]
            raise BrowserError(
                f"cannot start Chromium ({cause}). Run `playwright install chromium-headless-shell`,"
                " or name a browser with --browser"
            ) from error
        return self._browser

    async def _render(
        self, browser: Browser, fetched: Fetched, named_url: str
    ) -> tuple[Rendering, dict[str, bytes]]:
        screenshots: dict[str, bytes] = {}
        async with self._open(browser, fetched, named_url, scripts=True) as (page, watch):
            rendering = await watch.settle(self._settings.timeout)
            if not self._settings.screenshots:
                return rendering, screenshots
            with suppress(PlaywrightError):  # A missing picture does not spoil the capture.
                await page.evaluate("scrollTo({top: 0, behavior: 'instant'})")
                screenshots["rendered-screenshot"] = await page.screenshot()
        with suppress(PlaywrightError):
            async with self._open(browser, fetched, named_url, scripts=False) as (page, _):
                await page.wait_for_load_state()
                screenshots["static-screenshot"] = await page.screenshot()
        return rendering, screenshots

    @asynccontextmanager
    async def _open(
        self, browser: Browser, fetched: Fetched, named_url: str, *, scripts: bool
    ) -> AsyncIterator[tuple[Page, PageWatch]]:
        watch: PageWatch | None = None
        guard = guarded_context(self._fetching, lambda: bool(watch and watch.requests.allow_private))
        async with guard as options:
            context = await browser.new_context(**options, java_script_enabled=scripts)
            try:
                context.set_default_timeout(_SCREENSHOT_TIMEOUT * 1000)
                page = await context.new_page()
                watch = await prepare_page(page, named_url, self._fetching, allow_private=fetched.private)
                # Both sides then start from the same bytes, so whatever differs is the scripts' doing.
                watch.requests.replay = fetched
                await page.goto(fetched.final_url, wait_until="commit", timeout=0)
                yield page, watch
            finally:
                with suppress(PlaywrightError, TimeoutError):
                    await asyncio.wait_for(context.close(), READ_TIMEOUT)
