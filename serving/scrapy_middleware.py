"""A Scrapy downloader middleware that renders a page only when it needs JavaScript."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import fields
from functools import partial
from typing import Any, Self

from jsgate.extras import needs_extra

with needs_extra("scrapy"):
    from scrapy import Request, Spider, signals
    from scrapy.crawler import Crawler
    from scrapy.downloadermiddlewares import cookies
    from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
    from scrapy.exceptions import DontCloseSpider
    from scrapy.http import HtmlResponse, Response
    from scrapy.http.request import NO_CALLBACK
    from scrapy.settings import BaseSettings
    from scrapy.utils.misc import load_object
    from scrapy.utils.request import RequestFingerprinter
    from tldextract import TLDExtract

    from jsgate.serving import scrapy_light, scrapy_render
    from jsgate.serving.scrapy_routes import RouteFingerprinter

from jsgate.decision import EngineName, Page
from jsgate.errors import InputError
from jsgate.serving.visiting import open_visitor
from jsgate.visit.attempt import Renderer
from jsgate.visit.engines import choose_engines
from jsgate.visit.second_look import SecondLook
from jsgate.visit.settings import GateSettings
from jsgate.web.engines.light.program import can_run
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import Rendering

__all__ = ["GateMiddleware"]

_Reader = Callable[[BaseSettings, str], Any]
_READERS_BY_KIND: dict[str, _Reader] = {"share": BaseSettings.getfloat, "flag": BaseSettings.getbool}
_READERS: dict[str, _Reader] = {
    **{name: _READERS_BY_KIND[kind] for name, kind, *_ in GateSettings.options() if kind in _READERS_BY_KIND},
    "render_timeout": BaseSettings.getfloat,
    **dict.fromkeys(("always_render", "never_render"), BaseSettings.getlist),
    **dict.fromkeys(("log_only", "observe", "expand"), BaseSettings.getbool),
    "max_renders": BaseSettings.getint,
}


class GateMiddleware:
    """A downloader middleware that renders the responses that need it. Give it the priority 540.

    There it sees responses after retries, redirects and decompression. The callback gets one response, whose
    body is the rendered DOM with its shadow roots and with any content that scripts took away.

    - `response.meta["jsgate"]` holds the `Outcome`.
    - `jsgate_render` (True or False) and `jsgate_require` in a request's `meta` override the settings.
    - If the spider has a method `look_again(urls)`, it is called when nothing else is left to do, with the
      static pages that site memory would now render. The requests that it returns are made.
    - A script's redirect is followed with no browser, under Scrapy's own redirect settings.
    - Hash routes (`#/guide`, `#!guide`) are separate pages to the duplicate filter and the cache, unless you
      set `REQUEST_FINGERPRINTER_CLASS`. Anchors within a route are not.
    - A rendered response keeps its status, so an app that is served with 404 reaches the callback only with
      `HTTPERROR_ALLOWED_CODES = [404]`.
    - A request that sets `playwright` itself, is not a GET, or has no callback (robots.txt, media) passes
      untouched and has no outcome. Set `playwright` yourself on a page that needs `PageMethod`s.
    - Chromium requests the page again, past the duplicate filter and the HTTP cache. That request passes your
      other downloader middlewares, and counts in Scrapy's statistics and in `CLOSESPIDER_PAGECOUNT`.
    - The site's cookies go from Scrapy's jar to the engine, and those that the page changes come back.
    - In a render, and after a script's redirect, the request's headers go only to its own origin, except for
      the user agent, `Accept` and the language. A function of yours in `PLAYWRIGHT_PROCESS_REQUEST_HEADERS`
      takes that over in Chromium.
    - A render uses the `playwright_context` that the request names. It gets a context of its own if it has a
      `proxy`, or if it names none and has `playwright_context_kwargs`, a `cookiejar` or `dont_merge_cookies`.
      That context starts from your keywords, and needs a free place under `PLAYWRIGHT_MAX_CONTEXTS`.
    - Scrapy's cookie handling is switched to the packaged public suffix list, so that it downloads none.
    - Scrapy's statistics count, under `jsgate/`: `action/ACTION`, `reason/REASON`, `rendered`, `engine/ENGINE`,
      `not_rendered/CAUSE`, `observed/LABEL` and `look_again`.
    """

    def __init__(self, crawler: Crawler, settings: GateSettings) -> None:
        self._crawler = crawler
        self._settings = settings
        self._resources = ExitStack()
        self._visitor = self._resources.enter_context(
            open_visitor(settings, lambda key: crawler.stats.inc_value(f"jsgate/{key}"))
        )
        self._light = scrapy_light.LightRenders(crawler, settings.render_timeout)
        agent = FetchSettings(user_agent=crawler.settings.get("USER_AGENT") or "")
        self._engines = choose_engines(
            settings.engine,
            agent,
            expand=settings.expand,
            has_chromium=scrapy_render.is_set_up(crawler.settings),
        )
        self._second_look = SecondLook(self._visitor) if hasattr(crawler.spidercls, "look_again") else None
        crawler.signals.connect(self._look_again, signals.spider_idle)
        crawler.signals.connect(self._close, signals.spider_closed)
        _use_packaged_suffix_list()
        self._routes = RouteFingerprinter()
        # The duplicate filter and the cache read the fingerprinter later, when the spider opens.
        # If the project has set its own, we leave that one in place.
        is_stock = load_object(crawler.settings["REQUEST_FINGERPRINTER_CLASS"]) is RequestFingerprinter
        if is_stock and not settings.log_only:
            crawler.request_fingerprinter = self._routes

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, _read_settings(crawler.settings))

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        meta = request.meta
        meta.pop("jsgate", None)  # Spiders pass one page's meta on to the next request.
        # Our own request for Chromium has `playwright` set, so it cannot loop. Only a GET is safe to send twice.
        # A request with no callback (robots.txt, images, files) never reaches the spider.
        if meta.get("playwright") or request.method != "GET" or request.callback is NO_CALLBACK:
            return response
        # The response's own URL has lost any hash route.
        url = request.url if request.url.startswith(f"{response.url}#") else response.url
        page = Page(response.body, url, status=response.status, headers=response.headers)
        engines = self._engines
        # A page that was cut short looks like a shell. Chromium downloads it again, and site memory is not told.
        if is_cut := "dataloss" in response.flags:
            engines = ("chromium",)
        elif "light" in engines and not can_run(scrapy_light.settings_of(self._crawler, request)):
            engines = engines[1:]
        visit = await self._visitor.visit(
            page,
            Renderer(engines, partial(self._render, request, response)),
            render=meta.get("jsgate_render"),
            require=meta.get("jsgate_require"),
            learn=not is_cut,
        )
        outcome, decision = await asyncio.to_thread(visit.with_whole_html), visit.outcome.decision
        if outcome.rendering:
            response = _rendered_response(response, outcome.rendering)
            self._routes.learn_anchors(response)
        if self._second_look:
            self._second_look.note(url, outcome)
        meta["jsgate"] = outcome
        # A 3xx that gets this far is one that the spider asked to see.
        if decision.redirect_to and not 300 <= response.status < 400 and not self._settings.log_only:
            return self._follow(request, response, decision.redirect_to)
        return response

    async def _render(self, request: Request, response: Response, engine: EngineName) -> Rendering:
        routed = request.replace(url=self._routes.without_anchor(request.url))
        if redirected_from := request.meta.get("redirect_urls"):
            _keep_credentials_at(redirected_from[0], routed)
        if engine == "light":
            return await self._light.render(routed, response)
        return await scrapy_render.render(self._crawler, routed, response.status, self._settings)

    async def _close(self) -> None:
        await self._light.aclose()
        self._resources.close()

    def _follow(self, request: Request, response: Response, target: str) -> Request | Response:
        """Hand a script's redirect to Scrapy as an HTTP redirect, so that Scrapy's limits apply to it."""
        redirects = self._crawler.get_downloader_middleware(RedirectMiddleware)
        moved = response.replace(status=302, headers={"Location": target})
        followed = redirects.process_response(request, moved) if redirects else None
        if not isinstance(followed, Request):
            return response
        _keep_credentials_at(request.url, followed)
        return followed

    def _look_again(self, spider: Spider) -> None:
        if not (self._second_look and (urls := self._second_look.take_due(self._engines))):
            return
        self._crawler.stats.inc_value("jsgate/look_again", len(urls))
        for request in spider.look_again(urls) or ():  # type: ignore[attr-defined]
            self._crawler.engine.crawl(request.replace(dont_filter=True))
        raise DontCloseSpider


def _use_packaged_suffix_list() -> None:
    """At its first cookie Scrapy downloads the public suffix list, and it has no setting against that."""
    cookies._split_domain = TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


def _keep_credentials_at(url: str, request: Request) -> None:
    """Remove the credentials from a request that has left the origin of `url`.

    Scrapy itself drops only `Authorization` and `Cookie`, and then rebuilds `Authorization` from the meta.
    """
    if FetchSettings(headers=(("authorization", ""),)).headers_for(request.url, url):
        return
    for name in list(request.headers):
        if name.decode().lower() not in {*scrapy_render.PUBLIC_HEADERS, "proxy-authorization", "referer"}:
            del request.headers[name]
    if not request.meta.get("http_auth_domain"):
        for name in ("http_user", "http_pass"):
            request.meta.pop(name, None)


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


def _rendered_response(static: Response, rendering: Rendering) -> HtmlResponse:
    response = static.replace(
        cls=HtmlResponse,
        url=rendering.final_url,
        body=rendering.html.encode("utf-8", "replace"),
        encoding="utf-8",
        flags=[*static.flags, "playwright" if rendering.engine == "chromium" else "light"],
    )
    response.headers["Content-Type"] = "text/html; charset=utf-8"
    response.headers.pop("Content-Length", None)
    return response
