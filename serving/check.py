"""Loads what `jsgate check` is given: URLs, files and standard input."""

import asyncio
from collections.abc import Iterator, Sequence
from os.path import lexists

from jsgate.features.html.urls import is_url
from jsgate.serving.batch.inputs import is_file_name
from jsgate.serving.batch.loading import Loaded, load_fetched, load_file
from jsgate.web.fetch.addresses import is_web_address
from jsgate.web.fetch.fetcher import Fetcher, FetchSettings


def load_targets(targets: Sequence[str], settings: FetchSettings) -> Iterator[Loaded]:
    """One page or failure for each target, in order."""
    urls = list(dict.fromkeys(filter(_is_url, targets)))
    fetched = asyncio.run(_fetch(urls, settings)) if urls else {}
    for target in targets:
        yield fetched.get(target) or load_file(target, target)


def _is_url(target: str) -> bool:
    """Tell a URL from a file name. `example.com/a.html` is a URL unless a local folder has that name.

    `a.html` is always a file, even if it is missing.
    """
    if is_web_address(target):
        return True
    return (
        is_url(target)
        and not lexists(target.partition("/")[0])
        and not is_file_name(target.partition("/")[0])
    )


async def _fetch(urls: list[str], settings: FetchSettings) -> dict[str, Loaded]:
    async with Fetcher(settings) as fetcher:
        return {url: load_fetched(result) async for url, result in fetcher.fetch_each(urls)}
