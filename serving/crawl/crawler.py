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
"""Asking site memory about this many URLs costs a fraction of what one page does."""


class Crawler:
    """Only the pages in flight are held in memory. If they are lost, the store still has them as unfinished."""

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
        """A write that fails, as on a full disk, ends the crawl."""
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
        if isinstance(result, Visited) and not check and (twin := self._take_twin(result)):
            await self._crawl(twin, check=True)
        if self._is_writing:
            return  # Another page's write failed part-way and is ending the crawl. Ours would follow half a row.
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

    def _take_twin(self, visited: Visited) -> Entry | None:
        """A page that was left static with the very text that script has just changed at another address.

        It is rendered and recorded first, so that the two are compared as they really are.
        """
        if not (visited.script_changed_it and visited.static_digest):
            return None
        with self._store.transaction():
            url = self._store.twin(visited.entry.url, visited.static_digest, left_static=True)
            return self._frontier.take_again(url) if url else None

    async def _look_again(self) -> None:
        """Queue the static pages that site memory wants rendered by now, those that got a 304 included.

        They go before the URLs that were put last, so that those do not use up the page limit.
        """
        if not self._learns or self._has_looked:
            return
        with self._store.transaction():
            if not self._frontier.is_idle(but_for_last=self._pages_to_next_look <= 0):
                return
            candidates = self._store.left_static()
        self._has_looked = True
        self._pages_to_next_look = len(candidates) // _LOOKED_AT_PER_PAGE
        urls = await self._visits.look_again(candidates)
        with self._store.transaction():
            self._frontier.look_again(urls)
