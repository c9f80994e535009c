"""The crawl's loop: takes URLs from the frontier, visits several at once, and records each as it ends."""

import asyncio
from collections.abc import Callable

from jsgate.serving.crawl.folder import CrawlFolder
from jsgate.serving.crawl.frontier import Frontier
from jsgate.serving.crawl.recorder import Recorder
from jsgate.serving.crawl.scope import Scope
from jsgate.serving.crawl.sitemaps import Listing
from jsgate.serving.crawl.store import Entry
from jsgate.serving.crawl.visitor import CrawlJob, Visit, Visitor
from jsgate.web.fetch.fetched import FetchError

_MOST_TO_LOOK_AT = 200_000
"""Site memory keeps no more pages than this."""
_LOOKED_AT_PER_PAGE = 100
"""Asking site memory about this many URLs costs a fraction of what one page does."""


class Crawler:
    """Only the pages in flight are held in memory. If they are lost, the store still has them as unfinished."""

    def __init__(
        self, job: CrawlJob, scope: Scope, folder: CrawlFolder, advance: Callable[[int], None]
    ) -> None:
        self._visitor = Visitor(job, scope, folder.store)
        self._store = folder.store
        self._frontier = Frontier(folder.store, scope, job.fetching)
        self._recorder = Recorder(folder, self._frontier, scope, job.fetching.user_agent)
        self._advance = advance
        self._learns = job.gate.memory_on
        self._renders_at_last_look: int | None = None
        self._pages_to_next_look = 0

    async def run(self) -> None:
        """A write that fails, as on a full disk, ends the crawl, since the next would follow half a row."""
        running: dict[asyncio.Task[Visit | Listing], Entry] = {}
        try:
            while True:
                await self._look_again()
                with self._store.transaction():
                    while entry := self._frontier.take():
                        running[asyncio.create_task(self._visitor.visit(entry))] = entry
                if not running:
                    return
                for task in (await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))[0]:
                    with self._store.transaction():
                        self._record(running.pop(task), task)
                    self._advance(1)
                    self._pages_to_next_look -= 1
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
            await self._visitor.close()

    def _record(self, entry: Entry, task: asyncio.Task[Visit | Listing]) -> None:
        if error := task.exception():
            self._recorder.failure(entry, error.code if isinstance(error, FetchError) else "error", error)
        elif isinstance(result := task.result(), Listing):
            self._recorder.listing(result)
        else:
            self._recorder.page(result)
        self._recorder.release_held()

    async def _look_again(self) -> None:
        """Queue the static pages that renders have since shown to need a browser.

        They go before the URLs that were put last, so that those do not use up the page limit. A run also
        starts with this, since the one before may have been killed just after its last page.
        """
        if not self._learns or self._renders_at_last_look == self._visitor.renders:
            return
        with self._store.transaction():
            if not self._frontier.is_idle(but_for_last=self._pages_to_next_look <= 0):
                return
            candidates = self._store.left_static(_MOST_TO_LOOK_AT)
        self._renders_at_last_look = self._visitor.renders
        self._pages_to_next_look = len(candidates) // _LOOKED_AT_PER_PAGE
        urls = await self._visitor.look_again(candidates)
        with self._store.transaction():
            self._frontier.look_again(urls)
