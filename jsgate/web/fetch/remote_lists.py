"""Reads a list of URLs from a file, or from the web through the fetcher."""

import asyncio
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import urlsplit

from jsgate.errors import InputError
from jsgate.features.html.urls import normalise_url, resolve, without_login
from jsgate.files.streams import has_suffix
from jsgate.files.url_lists import MAX_LIST_BYTES, TABLE_SUFFIXES, read_urls, urls_in
from jsgate.web.fetch.addresses import is_web_address
from jsgate.web.fetch.fetcher import Fetcher, FetchError, FetchSettings

MOST_SITEMAPS = 50_000


def read_list(location: str, column: str | None, settings: FetchSettings) -> Iterator[str]:
    """Like `read_urls`, but an `http(s)` list is fetched with `settings`, and a sitemap index is followed."""
    if not is_web_address(location):
        yield from read_urls(location, column)
        return
    start = normalise_url(location)
    if has_suffix(urlsplit(start).path, *TABLE_SUFFIXES):
        settings = replace(settings, obey_robots=False)  # Opening the user's own file is not crawling.
    with asyncio.Runner() as runner:
        fetcher = Fetcher(settings)
        try:
            yield from _walk(start, column, fetcher, runner)
        finally:
            runner.run(fetcher.aclose())


def _walk(start: str, column: str | None, fetcher: Fetcher, runner: asyncio.Runner) -> Iterator[str]:
    waiting, seen = deque([(start, True)]), {start}
    while waiting:
        url, allow_private = waiting.popleft()
        listed: list[str] = []
        try:
            file = runner.run(
                fetcher.fetch(url, named_url=start, allow_private=allow_private, max_bytes=MAX_LIST_BYTES)
            )
            if file.status >= 300:
                raise InputError(f"the status is {file.status}")
            if file.truncated:
                raise InputError("the list stops short of its end, or is too large; download it first")
            yield from urls_in(file.body, urlsplit(url).path, column, listed.append)
        except (FetchError, InputError) as error:
            raise InputError(f"{without_login(url)}: {error}") from error
        for sitemap in filter(None, (resolve(entry, file.final_url) for entry in listed if entry)):
            if sitemap not in seen:
                seen.add(sitemap)
                waiting.append((sitemap, file.private))
        if len(seen) > MOST_SITEMAPS:
            raise InputError(f"{without_login(start)} leads to more than {MOST_SITEMAPS:,} sitemaps")
