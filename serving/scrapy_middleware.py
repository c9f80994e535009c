"""A Scrapy downloader middleware that sends a page to scrapy-playwright only when it needs JavaScript."""

import asyncio
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from typing import Any, Self
from uuid import uuid4

from jsgate.extras import needs_extra

with needs_extra("scrapy"):
    from playwright.async_api import Error as PlaywrightError
    from playwright.async_api import Page as BrowserPage
    from scrapy import Request, signals
    from scrapy.crawler import Crawler
    from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
    from scrapy.http import HtmlResponse, Response
    from scrapy.http.request import NO_CALLBACK
    from scrapy.settings import BaseSettings
    from scrapy_playwright.page import PageMethod

from jsgate.decision import Page
from jsgate.errors import InputError
from jsgate.serving.crawler_gate import CrawlerGate, GateSettings
from jsgate.web.browser.settling import PageWatch, RenderError, Rendering, prepare_page
from jsgate.web.fetch.settings import FetchSettings

__all__ = ["GateMiddleware"]

_Reader = Callable[[BaseSettings, str], Any]
_READERS_BY_KIND: dict[str, _Reader] = {"share": BaseSettings.getfloat, "flag": BaseSettings.getbool}
_READERS: dict[str, _Reader] = {
    **{name: _READERS_BY_KIND[kind] for name, kind, *_ in GateSettings.options() if kind in _READERS_BY_KIND},
    "render_timeout": BaseSettings.getfloat,
    **dict.fromkeys(("always_render", "never_render"), BaseSettings.getlist),
    **dict.fromkeys(("log_only", "observe"), BaseSettings.getbool),
    "max_renders": BaseSettings.getint,
}


class GateMiddleware:
    """Give it priority 540, where it sees responses after retries, redirects and decompression.

    It leaves an `Outcome` in `response.meta["jsgate"]`. A request's `jsgate_render` (True or False)
    and `jsgate_require` override the settings.
    """

    def __init__(self, crawler: Crawler, settings: GateSettings) -> None:
        self._crawler = crawler
        self._gate = CrawlerGate(settings, lambda key: crawler.stats.inc_value(f"jsgate/{key}"))
        crawler.signals.connect(self._gate.close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, _read_settings(crawler.settings))

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        meta = request.meta
        meta.pop("jsgate", None)  # Spiders pass one page's meta on to the next request.
        # Our own re-request ends here, so nothing loops. Only a GET is safe to send twice, and
        # what has no callback (robots.txt, images, files) never reaches the spider.
        if meta.get("playwright") or request.method != "GET" or request.callback is NO_CALLBACK:
            return response
        page = Page(
            response.body,
            response.url,
            _header(response, "Content-Type"),
            response.status,
            _header(response, "Location"),
        )
        outcome = await self._gate.decide(
            page, render=meta.get("jsgate_render"), require=meta.get("jsgate_require")
        )
        decision = outcome.decision
        if decision.needs_js and not outcome.not_rendered:
            try:
                rendering = await self._render(request, response)
            except Exception as error:
                outcome = self._gate.render_failed(page, decision, error)
            else:
                # A cut page looks like a shell, which would teach site memory the wrong thing.
                outcome = await self._gate.rendered(
                    page, decision, rendering, learn="dataloss" not in response.flags
                )
                response = _rendered_response(response, rendering)
        meta["jsgate"] = outcome
        # A 3xx that gets this far is one that the spider asked to see.
        if decision.redirect_to and not 300 <= response.status < 400 and not self._gate.settings.log_only:
            return self._follow(request, response, decision.redirect_to)
        return response

    async def _render(self, request: Request, response: Response) -> Rendering:
        """Downloads beside the scheduler, so the static response is still at hand if the browser fails."""
        tab = _Tab(request, self._gate.settings.render_timeout)
        try:
            answer = await self._crawler.engine.download_async(tab.request)
        finally:
            await tab.close()
        if tab.rendering is None:
            raise RenderError("no_handler", "scrapy-playwright is not in DOWNLOAD_HANDLERS")
        if answer.status >= 400 and answer.status != response.status:
            raise RenderError("http_status", f"the browser was answered with {answer.status}")
        return tab.rendering

    def _follow(self, request: Request, response: Response, target: str) -> Request | Response:
        """Hands a script's redirect to Scrapy as an HTTP one, for its limits and its care of credentials."""
        redirects = self._crawler.get_downloader_middleware(RedirectMiddleware)
        moved = response.replace(status=302, headers={"Location": target})
        followed = redirects.process_response(request, moved) if redirects else None
        return followed if isinstance(followed, Request) else response


class _Tab:
    """One re-request, and the callbacks through which scrapy-playwright lends us its page."""

    def __init__(self, original: Request, timeout: float) -> None:
        self.rendering: Rendering | None = None
        self._timeout = timeout
        self._proxy: str | None = original.meta.get("proxy")
        self._page: BrowserPage | None = None
        self._watch: PageWatch | None = None
        self._watchdog: asyncio.Task[None] | None = None
        meta = {
            **original.meta,
            "playwright": True,
            "playwright_include_page": False,
            "playwright_page_init_callback": self._prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit", "timeout": timeout * 1000},
            "playwright_page_methods": [PageMethod(self._settle)],
            "dont_cache": True,
            "dont_redirect": True,
            "dont_retry": True,
        }
        if self._proxy:
            # scrapy-playwright ignores `proxy`: it would go direct, and show the site the proxy's login.
            login = b64decode((original.headers.get("Proxy-Authorization") or b"").removeprefix(b"Basic "))
            username, _, password = login.decode("latin-1").partition(":")
            proxy = {"server": self._proxy, "username": username, "password": password}
            meta |= {
                "proxy": None,
                "playwright_context": uuid4().hex,
                "playwright_context_kwargs": {"proxy": proxy},
            }
        self.request = original.replace(meta=meta, dont_filter=True)

    async def close(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()
        if self._proxy and self._page:
            with suppress(PlaywrightError):
                await self._page.context.close()

    async def _prepare(self, page: BrowserPage, request: Request) -> None:
        self._page, self._watch = page, None
        # The spider chose this address, so it may be private. After a public one, none may be.
        self._watch = await prepare_page(
            page, request.url, FetchSettings(proxy=self._proxy), allow_private=True
        )

    async def _settle(self, page: BrowserPage) -> None:
        if self._watch is None:
            raise RenderError("crashed", "the page could not be prepared")
        self.rendering = await self._watch.settle(self._timeout)
        # scrapy-playwright next awaits a load that may never end, and reads the page with no deadline.
        try:
            await page.wait_for_load_state(timeout=100)
        except PlaywrightError:
            await page.goto("about:blank")
        self._watchdog = asyncio.create_task(self._close_later(page))

    async def _close_later(self, page: BrowserPage) -> None:
        await asyncio.sleep(self._timeout)
        await page.close()


def _read_settings(settings: BaseSettings) -> GateSettings:
    given = {}
    for field in fields(GateSettings):
        name = f"JSGATE_{field.name.upper()}"
        if settings.get(name) is not None:
            try:
                given[field.name] = _READERS.get(field.name, BaseSettings.get)(settings, name)
            except (ValueError, TypeError) as error:
                raise InputError(f"bad value for {name}: {error}") from None
    return GateSettings(**given)


def _header(response: Response, name: str) -> str | None:
    value = response.headers.get(name)
    return value.decode("utf-8", "replace") if value else None


def _rendered_response(static: Response, rendering: Rendering) -> Response:
    response = static.replace(
        cls=HtmlResponse,
        url=rendering.final_url,
        body=rendering.html.encode("utf-8", "replace"),
        encoding="utf-8",
        flags=[*static.flags, "playwright"],
    )
    response.headers["Content-Type"] = "text/html; charset=utf-8"
    response.headers.pop("Content-Length", None)
    return response
