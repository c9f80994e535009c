"""The spider, and the scheduler and the download handler that tie it to the URL store and the visitor."""

from collections.abc import AsyncIterator, Callable
from typing import Any, Self, TypeVar

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.http import Response

from jsgate.serving.crawl.folder import CrawlFolder
from jsgate.serving.crawl.frontier import Frontier
from jsgate.serving.crawl.recorder import Recorder
from jsgate.serving.crawl.scope import Scope
from jsgate.serving.crawl.sitemaps import Listing
from jsgate.serving.crawl.visitor import CrawlJob, Visitor
from jsgate.web.fetch.fetched import FetchError

_T = TypeVar("_T")

_MOST_TO_LOOK_AT = 200_000
"""Site memory keeps no more."""
_LOOKED_AT_PER_PAGE = 100
"""Asking memory about this many URLs costs a fraction of one page."""


class GatedSpider(Spider):
    name = "jsgate"

    def __init__(
        self, job: CrawlJob, scope: Scope, folder: CrawlFolder, advance: Callable[[int], None]
    ) -> None:
        super().__init__()
        self.visitor = Visitor(job, scope, folder.store)
        self.fault: Exception | None = None
        self._store = folder.store
        self._frontier = Frontier(folder.store, scope, job.fetching)
        self._recorder = Recorder(folder, self._frontier, scope, job.fetching.user_agent)
        self._advance = advance
        self._learns = job.gate.memory_on
        self._renders_at_last_look: int | None = None
        self._pages_to_next_look = 0

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        assert isinstance(crawler.spider, cls)
        return crawler.spider

    async def start(self) -> AsyncIterator[Request]:
        """An earlier run may have been killed between its last page and its second look."""
        await self._look_again()
        if request := self.next_request():
            yield request

    def next_request(self) -> Request | None:
        if not (entry := self._write(self._frontier.take)):
            return None
        return Request(entry.url, dont_filter=True, meta={"entry": entry, "verbatim_url": True})

    async def parse(self, response: Response, **kwargs: Any) -> None:
        entry, result = response.meta["entry"], response.meta.pop("result")
        if isinstance(result, Exception):
            cause = result.code if isinstance(result, FetchError) else "error"
            self._write(lambda: self._recorder.failure(entry, cause, result))
        elif isinstance(result, Listing):
            self._write(lambda: self._recorder.listing(result))
        else:
            self._write(lambda: self._recorder.page(result))
        self._write(self._recorder.release_held)
        self._advance(1)
        self._pages_to_next_look -= 1
        await self._look_again()

    async def closed(self, reason: str) -> None:
        await self.visitor.close()

    async def _look_again(self) -> None:
        """Queue the static pages that renders have since shown to need a browser.

        It comes before the URLs that were put last, so that those do not use up the page limit.
        """
        if not self._learns or self._renders_at_last_look == self.visitor.renders:
            return
        if not self._write(lambda: self._frontier.is_idle(but_for_last=self._pages_to_next_look <= 0)):
            return
        self._renders_at_last_look = self.visitor.renders
        candidates = self._write(lambda: self._store.left_static(_MOST_TO_LOOK_AT)) or []
        self._pages_to_next_look = len(candidates) // _LOOKED_AT_PER_PAGE
        urls = await self.visitor.look_again(candidates)
        self._write(lambda: self._frontier.look_again(urls))

    def _write(self, step: Callable[[], _T]) -> _T | None:
        """A write that fails (a full disk, say) ends the crawl, since the next would follow half a row."""
        if self.fault:
            return None
        try:
            with self._store.transaction():
                return step()
        except Exception as error:
            self.fault = error
            return None


class VisitHandler:
    """A download handler that leaves a visit, or the error that it ended in, in the request's `meta`."""

    lazy = True

    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(GatedSpider.of(crawler).visitor)

    async def download_request(self, request: Request) -> Response:
        try:
            request.meta["result"] = await self._visitor.visit(request.meta["entry"])
        except Exception as error:
            request.meta["result"] = error
        return Response(request.url)

    async def close(self) -> None:
        """The spider closes the visitor."""


class StoreScheduler(BaseScheduler):
    """Hardly anything waits in memory. If it is lost, its URL is still unfinished in the store."""

    def __init__(self, spider: GatedSpider) -> None:
        self._spider = spider
        self._ready: list[Request] = []

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(GatedSpider.of(crawler))

    def enqueue_request(self, request: Request) -> bool:
        self._ready.append(request)
        return True

    def has_pending_requests(self) -> bool:
        if not self._ready and (request := self._spider.next_request()):
            self._ready.append(request)
        return bool(self._ready)

    def next_request(self) -> Request | None:
        return self._ready.pop(0) if self.has_pending_requests() else None
