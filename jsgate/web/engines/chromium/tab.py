"""A browser context with one page, which serves one site's pages in turn."""

import asyncio
from contextlib import AsyncExitStack, suppress

from playwright.async_api import Browser, Page
from playwright.async_api import Error as PlaywrightError

from jsgate.web.browser.cookie_loan import CookieLoan
from jsgate.web.browser.request_filter import RequestFilter
from jsgate.web.browser.settling import READ_TIMEOUT, PageWatch, prepare_page
from jsgate.web.engines.chromium.relay import NO_NETWORK, Relay
from jsgate.web.engines.light.cache import ResponseCache
from jsgate.web.engines.proxy import context_options, guarded_context
from jsgate.web.fetch.cookies import session_of
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import Rendering, RenderSettings

SCREENSHOT_TIMEOUT = 10.0

_LEAVING_TIMEOUT = 2.0


def tab_key(fetched: Fetched) -> object:
    """Pages may share a tab if they share cookies, and have the same right to private addresses."""
    return session_of(fetched.final_url), fetched.private


class SiteTab:
    """A site keeps its tab, since a new one costs more than most renders and has no scripts cached."""

    page: Page
    _watch: PageWatch

    def __init__(
        self,
        first: Fetched,
        fetching: FetchSettings,
        settings: RenderSettings,
        relay_cache: ResponseCache | None,
    ) -> None:
        """`relay_cache` is given for a remote browser, whose requests are made from here."""
        self.key = tab_key(first)
        self._url = first.final_url
        self._private = first.private
        self._fetching = fetching
        self._settings = settings
        self._filter: RequestFilter | None = None
        self._loan: CookieLoan | None = None
        self._relay = Relay(fetching, relay_cache, self.key, self._allows_private) if relay_cache else None
        self._resources = AsyncExitStack()

    async def open(self, browser: Browser, *, scripts: bool) -> None:
        """Call `aclose` even if this fails."""
        if self._relay:
            self._resources.push_async_callback(self._relay.aclose)
            options = context_options(self._fetching, NO_NETWORK)
        else:
            guard = guarded_context(self._fetching, self._allows_private)
            options = await self._resources.enter_async_context(guard)
        context = await browser.new_context(**options, java_script_enabled=scripts)
        self._resources.push_async_callback(lambda: asyncio.wait_for(context.close(), READ_TIMEOUT))
        context.set_default_timeout(SCREENSHOT_TIMEOUT * 1000)
        self.page = await context.new_page()
        if self._relay:  # It replaces WebSocket, which the page's script has to find in place.
            await self._relay.attach(self.page)
        self._watch = await prepare_page(
            self.page,
            self._url,
            self._fetching,
            allow_private=self._private,
            load=self._settings.load,
            expand=self._settings.expand,
            frames=self._settings.frames,
        )
        self._filter = self._watch.requests
        if self._filter and self._relay:
            self._filter.relay = self._relay.answer

    def _allows_private(self) -> bool:
        return bool(self._filter and self._filter.allow_private)

    async def show(self, fetched: Fetched, named_url: str) -> None:
        """Load the bytes that were fetched, so that whatever differs from them is the scripts' doing."""
        assert self._filter
        if fetched.cookies:
            self._loan = CookieLoan(fetched.cookies.jar, self.page.context, fetched.final_url)
            await self._loan.lend()
        self._filter.expect(fetched, named_url)
        self._watch.begin(fetched.body)
        await self.page.goto(fetched.final_url, wait_until="commit", timeout=0)

    async def settle(self, fetched: Fetched) -> Rendering:
        rendering = await self._watch.settle(self._settings.timeout)
        if fetched.cookies and self._loan:
            await self._loan.take_back()
            fetched.cookies.trim()
        return rendering

    async def leave(self, fetched: Fetched) -> bool:
        """End the page's scripts and requests. False if the tab is not fit for the site's next page."""
        assert self._filter
        stayed = session_of(self.page.url) == session_of(fetched.final_url)
        if not stayed or self._filter.allow_private != fetched.private:
            return False
        try:
            await self.page.goto("about:blank", wait_until="commit", timeout=_LEAVING_TIMEOUT * 1000)
        except PlaywrightError:
            return False
        if self._relay:
            await self._relay.end_requests()
        return self._filter.allow_private == fetched.private

    async def aclose(self) -> bool:
        """Whether the browser did close it."""
        with suppress(Exception):  # A dead driver raises a bare Exception.
            await self._resources.aclose()
            return True
        return False
