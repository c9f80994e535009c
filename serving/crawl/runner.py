"""Opens a crawl's folder and runs the crawl in it."""

import asyncio
import logging
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from jsgate.errors import InputError
from jsgate.features.html.urls import normalise_url
from jsgate.files.url_lists import read_urls
from jsgate.memory import SiteMemory
from jsgate.serving.batch.inputs import is_file_name, is_web_address
from jsgate.serving.crawl.crawler import Crawler
from jsgate.serving.crawl.folder import LOG, MEMORY, STATE, CrawlFolder
from jsgate.serving.crawl.scope import Scope
from jsgate.serving.crawl.summary import CrawlSummary
from jsgate.serving.crawl.visitor import CrawlJob
from jsgate.serving.crawler_gate import CrawlerGate


def start_urls(arguments: Iterable[str], column: str | None, warn: Callable[[str], None]) -> list[str]:
    """Each argument is a URL or a list of them. A mistyped `seeds.txt` is not taken for a host."""
    urls: list[str] = []
    for given in arguments:
        is_list = not is_web_address(given) and (given == "-" or is_file_name(given) or Path(given).is_file())
        named = _listed_urls(given, column) if is_list else [normalise_url(given)]
        if not named:
            warn(f"{given} holds no URL")
        urls += named
    return urls


def _listed_urls(location: str, column: str | None) -> list[str]:
    entries = list(read_urls(location, column))
    try:
        return list(map(normalise_url, entries))
    except InputError as error:
        raise InputError(f"{location}: {error}") from None


def run_crawl(
    starts: Sequence[str],
    output: Path,
    job: CrawlJob,
    *,
    overwrite: bool,
    advance: Callable[[int], None],
    warn: Callable[[str], None],
) -> CrawlSummary:
    """Start or resume a crawl. Ctrl-C and SIGTERM end it with `KeyboardInterrupt`."""
    # Whatever can be refused must be refused before `overwrite` drops anything.
    if not starts and (overwrite or not (output / STATE).exists()):
        raise InputError("give at least one URL to start from")
    scope = Scope(job.rules, job.fetching.max_redirects)
    CrawlerGate(job.gate, lambda _: None).close()

    with closing(CrawlFolder(output, scope, overwrite=overwrite)) as folder:
        store = folder.store
        store.resume(starts)
        if job.gate.memory_on and not job.gate.memory:
            job = replace(job, gate=replace(job.gate, memory=_usable_memory(output / MEMORY, warn)))
        if job.gate.max_renders is not None:
            renders_left = max(0, job.gate.max_renders - store.renders())
            job = replace(job, gate=replace(job.gate, max_renders=renders_left))

        try:
            with _logging_to(output / LOG):
                asyncio.run(_until_terminated(Crawler(job, scope, folder, advance)))
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None
        return store.summary()


def _usable_memory(path: Path, warn: Callable[[str], None]) -> str | None:
    """With None, site memory lasts for this run."""
    try:
        SiteMemory(path).close()
    except InputError as error:
        warn(f"{error}. This run goes on without it; deleting it loses no page.")
        return None
    return str(path)


async def _until_terminated(crawler: Crawler) -> None:
    """SIGTERM stops a crawl as Ctrl-C does, so that its engines are closed."""
    task = asyncio.ensure_future(crawler.run())
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    await task


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    """Warnings go to the crawl's log, and so stay off the terminal."""
    handler = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
    handler.setFormatter(logging.Formatter("%(asctime)s [%(name)s] %(levelname)s: %(message)s"))
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
        handler.close()
