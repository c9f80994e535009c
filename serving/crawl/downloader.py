"""Plugs the fetcher and the renderer of `collect` into Scrapy, so that both commands obey the same rules."""

import asyncio
from typing import Self

from playwright.async_api import Playwright, async_playwright
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from jsgate.serving.crawl.spider import GatedSpider
from jsgate.serving.crawl.store import Entry
from jsgate.serving.scrapy_middleware import GateMiddleware
from jsgate.web.browser.renderer import Renderer, RenderSettings
from jsgate.web.browser.settling import Rendering
from jsgate.web.fetch.fetcher import Fetcher


class FetcherHandler:
    """A download handler with robots.txt, politeness, the address policy and the size cap built in."""

    lazy = True

    def __init__(self, spider: GatedSpider) -> None:
        self._scope = spider.scope
        self._fetcher = Fetcher(spider.job.fetching)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(GatedSpider.of(crawler))

    async def download_request(self, request: Request) -> Response:
        entry: Entry = request.meta["entry"]
        conditions = {"If-None-Match": entry.etag, "If-Modified-Since": entry.last_modified}
        fetched = request.meta["fetched"] = await self._fetcher.fetch_link(
            entry.url,
            named_url=self._scope.start_for(entry.url),
            allow_private=entry.allow_private,
            headers={name: value for name, value in conditions.items() if value and value.isascii()},
        )
        flags = ["dataloss"] if fetched.truncated else []
        return Response(entry.url, fetched.status, fetched.headers.multi_items(), fetched.body, flags)

    async def close(self) -> None:
        await self._fetcher.__aexit__()


class RendererMiddleware(GateMiddleware):
    """Renders the bytes already fetched, behind the address policy. scrapy-playwright would ask again."""

    def __init__(self, crawler: Crawler, spider: GatedSpider) -> None:
        super().__init__(crawler, spider.job.gate)
        self._spider = spider
        self._playwright: asyncio.Task[Playwright] | None = None
        self._slots = asyncio.Semaphore(spider.job.workers)
        self._idle: list[Renderer] = []
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, GatedSpider.of(crawler))

    async def _render(self, request: Request, response: Response) -> Rendering:
        job = self._spider.job
        self._playwright = self._playwright or asyncio.create_task(async_playwright().start())
        playwright = await self._playwright
        async with self._slots:
            settings = RenderSettings(job.browser, job.gate.render_timeout)
            renderer = self._idle.pop() if self._idle else Renderer(playwright, job.fetching, settings)
            try:
                rendering, _ = await renderer.render(
                    request.meta["fetched"], self._spider.scope.start_for(request.url)
                )
            finally:
                self._idle.append(renderer)
        return rendering

    async def _close(self) -> None:
        for renderer in self._idle:
            await renderer.aclose()
        if self._playwright:
            await (await self._playwright).stop()
