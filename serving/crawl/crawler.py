"""The crawl's loop: takes URLs from the frontier, visits several at once, and records each as it ends."""

import asyncio
from collections.abc import Callable

from jsgate.serving.crawl.folder import CrawlFolder
from jsgate.serving.crawl.frontier import Frontier
from jsgate.serving.crawl.recorder import Recorder
from jsgate.serving.crawl.rows import Visited
from jsgate.serving.crawl.scope import Scope
from jsgate.serving.crawl.sitemaps import Listing
from jsgate.serving.crawl.store import Entry
from jsgate.serving.crawl.visits import CrawlJob, Visits

_LOOKED_AT_PER_PAGE = 100
"""After asking site memory about N URLs, we crawl N / 100 pages before we ask again, which keeps it cheap."""


class Crawler:
    """Only the pages in flight are held in memory. If the process dies, the store still has them as unfinished."""

    def __init__(
        self, job: CrawlJob, scope: Scope, folder: CrawlFolder, visits: Visits, advance: Callable[[int], None]
    ) -> None:
        self._visits = visits
        self._store = folder.store
        self._frontier = Frontier(folder.store, scope, job.fetching)
        self._recorder = Recorder(folder, self._frontier, scope, job.fetching.user_agent)
        self._advance = advance
        self._learns = job.gate.memory_on
        self._is_writing = False
        self._has_looked = False
        """Whether site memory has been asked for a second look since the last page ended."""
        self._pages_to_next_look = 0

    async def run(self) -> None:
        """Crawl until no URL is left. A write that fails, as on a full disk, ends the crawl."""
        running: set[asyncio.Task[None]] = set()
        try:
            while True:
                await self._look_again()
                with self._store.transaction():
                    running.update(
                        asyncio.create_task(self._crawl(e)) for e in iter(self._frontier.take, None)
                    )
                if not running:
                    return
                for task in (await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))[0]:
                    running.remove(task)
                    task.result()
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
            await self._visits.aclose()

    async def _crawl(self, entry: Entry, *, check: bool = False) -> None:
        result: Visited | Listing | Exception | None
        try:
            result = await self._visits.visit(entry, check=check)
        except Exception as error:
            result = error
        if (
            isinstance(result, Visited)
            and not check
            and (other := self._take_static_page_with_same_text(result))
        ):
            await self._crawl(other, check=True)
        if self._is_writing:
            # Another page's write failed part-way and is ending the crawl. Our row would follow half of its row.
            return
        self._is_writing = True
        with self._store.transaction():
            if isinstance(result, Visited):
                self._recorder.page(result)
            elif isinstance(result, Listing):
                self._recorder.listing(result)
            elif result is None:
                self._recorder.not_modified(entry)
            else:
                self._recorder.error(entry, result)
        self._is_writing = False
        self._advance(1)
        self._pages_to_next_look -= 1
        self._has_looked = False

    def _take_static_page_with_same_text(self, visited: Visited) -> Entry | None:
        """If scripts changed this page, take out a page that had the same downloaded text and was left static.

        Scripts probably change that one too. It is rendered and recorded first, so that the duplicate check
        compares two rendered pages.
        """
        if not (visited.script_changed_it and visited.static_digest):
            return None
        with self._store.transaction():
            url = self._store.url_with_same_text(visited.entry.url, visited.static_digest, left_static=True)
            return self._frontier.take_again(url) if url else None

    async def _look_again(self) -> None:
        """Queue the pages that were left static, or got a 304, and that site memory would now render.

        They go before the URLs that were put last, so that those do not use up the page limit.
        """
        if not self._learns or self._has_looked:
            return
        with self._store.transaction():
            if not self._frontier.is_idle(ignoring_last=self._pages_to_next_look <= 0):
                return
            candidates = self._store.left_static()
        self._has_looked = True
        self._pages_to_next_look = len(candidates) // _LOOKED_AT_PER_PAGE
        urls = await self._visits.look_again(candidates)
        with self._store.transaction():
            self._frontier.look_again(urls)
