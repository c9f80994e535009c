"""The units of work. Each loads its pages and hands them on in small batches."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from jsgate.decision import Failure, Page
from jsgate.files.results import ResultRow
from jsgate.files.warc_reader import BrokenArchiveError, read_responses
from jsgate.serving.batch.inputs import Item
from jsgate.serving.batch.loading import Loaded, load_fetched, load_file, load_stored
from jsgate.web.fetch.addresses import is_web_address
from jsgate.web.fetch.fetcher import Fetcher, FetchSettings
from jsgate.web.fetch.web_file import WebFile

T = TypeVar("T")

BYTES_PER_STEP = 1000

_BATCH_PAGES = 64
_BATCH_BYTES = 2**20
_BATCH_SECONDS = 0.2


class Key(NamedTuple):
    """A row's place in the result."""

    item: int
    position: int = 0


@dataclass(slots=True)
class Batch(Generic[T]):
    entries: list[tuple[Key, T]] = field(default_factory=list)
    steps: int = 0
    """How far it moves the progress bar: one step for each URL, HTML file, or kilobyte of an archive."""
    end: Key | None = None
    """In an archive's last batch, the place after its last row. It tells the journal that it is finished."""


Emit = Callable[[Batch[Loaded]], None]


class _Batcher:
    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._batch: Batch[Loaded] = Batch()
        self._bytes = 0

    def add(self, key: Key, loaded: Loaded, steps: int = 1) -> None:
        self._batch.entries.append((key, loaded))
        self._batch.steps += steps
        self._bytes += len(loaded.page.html) if isinstance(loaded.page, Page) else 0
        if len(self._batch.entries) >= _BATCH_PAGES or self._bytes >= _BATCH_BYTES:
            self.flush()

    def flush(self, end: Key | None = None) -> None:
        batch, self._batch, self._bytes = self._batch, Batch(), 0
        batch.end = end
        self._emit(batch)


@dataclass(frozen=True, slots=True)
class ArchiveTask:
    number: int
    item: Item
    skip: int
    """How many responses at its start an earlier run has scored."""
    settings: FetchSettings
    """They apply if the archive is on the web."""

    def load(self, emit: Emit) -> None:
        batcher, position, steps = _Batcher(emit), 0, 0
        location = self.item.location
        try:
            for response in read_responses(
                WebFile(location, self.settings) if is_web_address(location) else location
            ):
                if position >= self.skip:
                    before, steps = steps, response.offset // BYTES_PER_STEP
                    loaded = load_stored(response, self.item.name)
                    batcher.add(Key(self.number, position), loaded, steps - before)
                position += 1
        except BrokenArchiveError as error:
            batcher.add(Key(self.number, position), Loaded(None, Failure.of(error), self.item.name))
            position += 1
        batcher.flush(end=Key(self.number, position))


@dataclass(frozen=True, slots=True)
class FilesTask:
    files: list[tuple[int, Item]]

    def load(self, emit: Emit) -> None:
        batcher = _Batcher(emit)
        for number, item in self.files:
            batcher.add(Key(number), load_file(item.name, item.location))
        batcher.flush()


class Wanted(NamedTuple):
    """A URL to fetch once, however often its list repeats it."""

    url: str
    site: str
    source: str | None
    numbers: list[int]


@dataclass(frozen=True, slots=True)
class UrlsTask:
    """Fetches URLs. All of a site's URLs must be in one task, since each task paces its requests by itself."""

    urls: Iterable[Wanted]
    settings: FetchSettings

    def load(self, emit: Emit) -> None:
        asyncio.run(self._load(_Batcher(emit)))

    async def _load(self, batcher: _Batcher) -> None:
        fetching = asyncio.create_task(self._fetch(batcher))
        # Rows that are ready must not wait for a slow host to fill their batch. An empty batch gives
        # the runner a chance to stop the task.
        while not fetching.done():
            await asyncio.wait([fetching], timeout=_BATCH_SECONDS)
            batcher.flush()
        fetching.result()

    async def _fetch(self, batcher: _Batcher) -> None:
        in_flight: dict[str, list[Wanted]] = {}

        def urls() -> Iterator[str]:
            for wanted in self.urls:
                known = wanted.url in in_flight
                in_flight.setdefault(wanted.url, []).append(wanted)
                if not known:
                    yield wanted.url

        async with Fetcher(self.settings) as fetcher, aclosing(fetcher.fetch_each(urls())) as results:
            async for url, result in results:
                for wanted in in_flight.pop(url):
                    for number in wanted.numbers:
                        batcher.add(Key(number), load_fetched(result, wanted.source))


Task = ArchiveTask | FilesTask | UrlsTask
Record = Callable[[Batch[ResultRow]], None]
Runner = Callable[[Iterator[Task], Record], None]
"""Loads and scores the tasks' pages, and records each batch as it is done."""
