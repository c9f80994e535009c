"""What every contender is asked to do, and how it answers.

A contender runs in a folder that holds `job.json`, and writes `pages.jsonl` there. This file uses only the
standard library, since the peers run in an environment without jsgate.
"""

import asyncio
import json
import mimetypes
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

WORKERS = 4
"""Every contender may have this many pages in a browser at once, which is jsgate's default."""
TRIES_PER_PAGE = 5
"""An exploring crawl stops after this many URLs for each page that it may keep, since most links can be dead."""


class Page(NamedTuple):
    url: str
    final_url: str
    html: str
    """The copy that the contender ended with: the DOM if it rendered the page."""
    engine: str | None


@dataclass(frozen=True)
class Job:
    starts: dict[str, list[str] | None]
    """For each start URL, the only links that may be followed from it. None allows every page of its host."""
    most: int
    """The most pages to keep from a start URL whose links are not listed."""
    model: str | None = None
    """The folder of the model that jsgate is to use, in place of the shipped one."""

    @classmethod
    def read(cls) -> "Job":
        return cls(**json.loads(Path("job.json").read_text()))


def keep(start: str, page: Page) -> None:
    """A later row for a URL replaces an earlier one."""
    with Path("pages.jsonl").open("a") as rows:
        rows.write(json.dumps([start, *page]) + "\n")


def is_page_of_host(link: str, start: str) -> bool:
    here, there = urlsplit(start), urlsplit(link)
    same_host = here.netloc.removeprefix("www.") == there.netloc.removeprefix("www.")
    return same_host and mimetypes.guess_type(there.path)[0] in (None, "text/html")


Read = Callable[[str], Awaitable[tuple[Page, Iterable[str]] | None]]
"""Gives the page at a URL and its links, or None if there is no page."""


async def crawl(job: Job, read: Read) -> None:
    """Crawls `WORKERS` sites at a time, each breadth first and page by page, so that its order is repeatable."""
    waiting = iter(job.starts)

    async def work() -> None:
        for start in waiting:
            await _crawl_site(start, job, read)

    await asyncio.gather(*(work() for _ in range(WORKERS)))


async def _crawl_site(start: str, job: Job, read: Read) -> None:
    listed, queue, kept = job.starts[start], [start], set()
    for tries, url in enumerate(queue):
        if listed is None and (len(kept) == job.most or tries == job.most * TRIES_PER_PAGE):
            return
        if url.removesuffix("index.html") in kept or not (found := await read(url)):
            continue
        page, links = found
        if (address := page.final_url.removesuffix("index.html")) in kept:
            continue
        kept.add(address)
        keep(start, page)
        for link in links:
            if link not in queue and (is_page_of_host(link, start) if listed is None else link in listed):
                queue.append(link)
