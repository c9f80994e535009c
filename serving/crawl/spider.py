"""The spider, and the scheduler that feeds it from the URL store."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.http import Response

from jsgate.serving.crawl.folder import CrawlFolder
from jsgate.serving.crawl.frontier import Frontier
from jsgate.serving.crawl.recorder import Recorder
from jsgate.serving.crawl.scope import Rules, Scope
from jsgate.serving.crawler_gate import GateSettings
from jsgate.web.fetch.fetched import FetchError
from jsgate.web.fetch.settings import FetchSettings

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class CrawlJob:
    rules: Rules
    gate: GateSettings
    fetching: FetchSettings
    browser: str | None
    workers: int
    """Browsers, of one page each."""


class GatedSpider(Spider):
    name = "jsgate"

    def __init__(
        self, job: CrawlJob, scope: Scope, folder: CrawlFolder, advance: Callable[[int], None]
    ) -> None:
        super().__init__()
        self.job = job
        self.scope = scope
        self.frontier = Frontier(folder.store, scope, job.fetching)
        self.fault: Exception | None = None
        self._recorder = Recorder(folder, self.frontier, scope)
        self._advance = advance

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        assert isinstance(crawler.spider, cls)
        return crawler.spider

    def next_request(self) -> Request | None:
        if not (entry := self._write(self.frontier.take)):
            return None
        return Request(entry.url, errback=self._failed, meta={"entry": entry, "verbatim_url": True})

    def parse(self, response: Response, **kwargs: Any) -> None:
        meta = response.meta
        self._write(lambda: self._recorder.page(meta["entry"], meta["fetched"], meta["jsgate"]))
        self._advance(1)

    def _failed(self, failure: Any) -> None:
        request, error = failure.request, failure.value
        self.logger.warning("Could not fetch %r: %r", request.url, error)
        cause = error.code if isinstance(error, FetchError) else "error"
        self._write(lambda: self._recorder.failure(request.meta["entry"], cause))
        self._advance(1)

    def _write(self, step: Callable[[], _T]) -> _T | None:
        """A write that fails (a full disk, say) ends the crawl, since the next would follow half a row."""
        try:
            return None if self.fault else step()
        except Exception as error:
            self.fault = error
            return None


class StoreScheduler(BaseScheduler):
    """Only retries wait in memory. If they are lost, their URLs are still unfinished in the store."""

    def __init__(self, spider: GatedSpider) -> None:
        self._spider = spider
        self._ready: deque[Request] = deque()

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
        return self._ready.popleft() if self.has_pending_requests() else None
