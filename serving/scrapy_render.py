"""Renders one Scrapy request through scrapy-playwright, with its cookies, credentials and proxy."""

import asyncio
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.cookiejar import CookieJar
from inspect import isawaitable
from typing import Any
from uuid import uuid4

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page, Route
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from scrapy_playwright.headers import use_scrapy_headers
from scrapy_playwright.page import PageMethod

from jsgate.visit.settings import GateSettings
from jsgate.web.browser.cookie_loan import CookieLoan
from jsgate.web.browser.settling import PageWatch, prepare_page
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import RenderError, Rendering

PUBLIC_HEADERS = frozenset({"user-agent", "accept", "accept-language"})
"""Any other header may be a credential."""
# These belong to Scrapy's own download. The browser writes its own versions of them.
_FIRST_REQUEST_HEADERS = frozenset({
    "accept-encoding", "connection", "host", "if-modified-since", "if-none-match",
    "proxy-authorization", "range", "referer",
})  # fmt: skip


def is_set_up(settings: BaseSettings) -> bool:
    """Whether the project downloads through scrapy-playwright, or through a handler of its own that may."""
    return any(settings.getdict("DOWNLOAD_HANDLERS").get(scheme) for scheme in ("http", "https"))


async def render(crawler: Crawler, request: Request, status: int, settings: GateSettings) -> Rendering:
    """Render the request outside Scrapy's scheduler, so that the static response is still there if this fails."""
    tab = _Tab(crawler, request, settings)
    try:
        answer = await crawler.engine.download_async(tab.request)
    finally:
        await tab.close()
    if tab.rendering is None:
        raise RenderError("no_handler", "scrapy-playwright is not in DOWNLOAD_HANDLERS")
    if answer.status >= 400 and answer.status != status:
        raise RenderError("http_status", f"the browser was answered with {answer.status}")
    return tab.rendering


class _Tab:
    """The second request for a page, with the callbacks through which scrapy-playwright lends us its tab."""

    def __init__(self, crawler: Crawler, original: Request, settings: GateSettings) -> None:
        self.rendering: Rendering | None = None
        self._timeout, self._expand = settings.render_timeout, settings.expand
        self._proxy: str | None = original.meta.get("proxy")
        self._jar = jar_of(crawler, original)
        self._own_context = _own_context(crawler, original)
        self._settings = crawler.settings
        self._page: Page | None = None
        self._watch: PageWatch | None = None
        self._loan: CookieLoan | None = None
        self._watchdog: asyncio.Task[None] | None = None
        referer = headers_of(original).get("referer")
        meta = {
            **original.meta,
            "playwright": True,
            "playwright_include_page": False,
            "playwright_page_init_callback": self._prepare,
            "playwright_page_goto_kwargs": {
                "wait_until": "commit",
                "timeout": self._timeout * 1000,
                "referer": referer,
            },
            "playwright_page_methods": [PageMethod(self._settle)],
            "dont_cache": True,
            "dont_merge_cookies": True,
            "dont_redirect": True,
            "dont_retry": True,
        }
        if self._own_context is not None:
            meta |= {"playwright_context": uuid4().hex, "playwright_context_kwargs": self._own_context}
        if self._proxy:
            meta["proxy"] = None
        self.request = original.replace(meta=meta, dont_filter=True)
        if self._jar is not None:
            self.request.headers.pop("Cookie", None)

    async def close(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()
        if self._own_context is not None and self._page:
            with suppress(PlaywrightError):
                await self._page.context.close()

    async def _prepare(self, page: Page, request: Request) -> None:
        """scrapy-playwright navigates even if this fails, so a failure closes the page."""
        self._page, self._watch = page, None
        try:
            self._watch = await self._watched(page, request)
        except Exception:
            await page.close()
            raise

    async def _watched(self, page: Page, request: Request) -> PageWatch:
        headers = await _take_over_headers(page, request, self._settings)
        if self._jar is not None:
            self._loan = CookieLoan(self._jar, page.context, request.url)
            await self._loan.lend()
        settings = FetchSettings(headers=headers, proxy=self._proxy)
        # The spider chose this address, so it may be private. If it is public, it may not lead to a private one.
        return await prepare_page(page, request.url, settings, allow_private=True, expand=self._expand)

    async def _settle(self, page: Page) -> None:
        if self._watch is None:
            raise RenderError("crashed", "the page could not be prepared")
        try:
            self.rendering = await self._watch.settle(self._timeout)
        finally:
            # The cookies go back even if the render failed, since the site may have renewed the session.
            with suppress(PlaywrightError):
                if self._loan:
                    await self._loan.take_back()
        # Next, scrapy-playwright waits for a load event that may never come, and reads the page with no deadline.
        # So we leave a page that has not loaded, and close the tab if the reading takes too long.
        try:
            await page.wait_for_load_state(timeout=100)
        except PlaywrightError:
            await page.goto("about:blank")
        self._watchdog = asyncio.create_task(self._close_later(page))

    async def _close_later(self, page: Page) -> None:
        await asyncio.sleep(self._timeout)
        await page.close()


async def _take_over_headers(
    page: Page, request: Request, settings: BaseSettings
) -> tuple[tuple[str, str], ...]:
    """Stop scrapy-playwright from setting headers, and return those that only the request's origin may get.

    scrapy-playwright would send them to every frame, and Playwright would repeat them after a redirect to any
    origin.
    """
    processor = settings.get("PLAYWRIGHT_PROCESS_REQUEST_HEADERS")
    if processor and load_object(processor) is not use_scrapy_headers:
        return ()  # The user's own function says where each header goes.
    await page.unroute("**")
    if should_abort := settings.get("PLAYWRIGHT_ABORT_REQUEST"):
        await page.route("**", partial(_abort_or_continue, load_object(should_abort)))
    if processor or "PLAYWRIGHT_PROCESS_REQUEST_HEADERS" not in settings:
        await _identify(page, headers_of(request), request.meta.get("playwright_context_kwargs") or {})
    return credentials_of(request)


def headers_of(request: Request) -> dict[str, str]:
    return {str(name).lower(): str(value) for name, value in request.headers.to_unicode_dict().items()}


def credentials_of(request: Request) -> tuple[tuple[str, str], ...]:
    """Return the request's headers that may go only to its own origin."""
    return tuple(
        (name, value)
        for name, value in headers_of(request).items()
        if name not in PUBLIC_HEADERS | _FIRST_REQUEST_HEADERS and not name.startswith(("sec-", "content-"))
    )


def proxy_login(request: Request) -> tuple[str, str]:
    """Return the proxy's user name and password, which Scrapy has moved from its address to a header.

    Both are empty if the spider set the header to something else, such as a token, which no engine can send.
    """
    scheme, _, encoded = (request.headers.get("Proxy-Authorization") or b"").partition(b" ")
    login = b""
    with suppress(ValueError):
        login = b64decode(encoded) if scheme.lower() == b"basic" else b""
    username, _, password = login.decode("latin-1").partition(":")
    return username, password


async def _identify(page: Page, headers: dict[str, str], context_keywords: dict[str, Any]) -> None:
    """The browser takes the request's user agent and language, unless its context was given its own."""
    if "user-agent" in headers and "user_agent" not in context_keywords:
        session = await page.context.new_cdp_session(page)
        locale = {"acceptLanguage": context_keywords["locale"]} if context_keywords.get("locale") else {}
        await session.send("Emulation.setUserAgentOverride", {"userAgent": headers["user-agent"], **locale})
    if "accept-language" in headers and "locale" not in context_keywords:
        await page.set_extra_http_headers({"accept-language": headers["accept-language"]})


async def _abort_or_continue(should_abort: Callable[[Any], Any], route: Route) -> None:
    answer = should_abort(route.request)
    with suppress(PlaywrightError):  # The page may be gone by now.
        await (route.abort() if (await answer if isawaitable(answer) else answer) else route.fallback())


def jar_of(crawler: Crawler, request: Request) -> CookieJar | None:
    middleware = crawler.get_downloader_middleware(CookiesMiddleware)
    if middleware is None or request.meta.get("dont_merge_cookies"):
        return None
    return middleware.jars[request.meta.get("cookiejar")].jar


def _own_context(crawler: Crawler, request: Request) -> dict[str, Any] | None:
    """Return the keywords for a browser context of this request's own, or None if it needs none.

    The default context is shared, so it cannot take one request's proxy, session or keywords.
    """
    meta = request.meta
    given = meta.get("playwright_context_kwargs") or {}
    is_named = "playwright_context" in meta or "user_data_dir" in given
    stands_apart = given or meta.get("cookiejar") is not None or meta.get("dont_merge_cookies")
    if not meta.get("proxy") and (is_named or not stands_apart):
        return None
    configured = crawler.settings.getdict("PLAYWRIGHT_CONTEXTS").get(
        meta.get("playwright_context", "default")
    )
    keywords = {**(configured or {}), **_proxy_keywords(request), **given}
    keywords.pop("user_data_dir", None)  # Only one browser can have a profile open.
    return keywords


def _proxy_keywords(request: Request) -> dict[str, Any]:
    """scrapy-playwright ignores a request's `proxy`. It would connect directly, and send the site the proxy's login."""
    if not (server := request.meta.get("proxy")):
        return {}
    username, password = proxy_login(request)
    return {"proxy": {"server": server, "username": username, "password": password}}
