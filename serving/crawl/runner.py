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
from jsgate.memory import SiteMemory
from jsgate.serving.crawl.crawler import Crawler
from jsgate.serving.crawl.folder import LOG, MEMORY, STATE, CrawlFolder
from jsgate.serving.crawl.scope import Scope
from jsgate.serving.crawl.store import UrlStore
from jsgate.serving.crawl.summary import CrawlSummary
from jsgate.serving.crawl.visits import CrawlJob, Visits
from jsgate.serving.visiting import open_visitor
from jsgate.visit.engines import OwnEngines
from jsgate.visit.settings import GateSettings
from jsgate.web.fetch.addresses import is_web_address
from jsgate.web.fetch.fetcher import Fetcher
from jsgate.web.fetch.settings import FetchSettings


def start_urls(arguments: Iterable[str], column: str | None, warn: Callable[[str], None]) -> list[str]:
    """Read the arguments, each a URL or a file of URLs. A mistyped `seeds.txt` is not taken for a host."""
    urls: list[str] = []
    for given in arguments:
        named = [normalise_url(given)] if is_web_address(given) else _read(given, column)
        if not named:
            warn(f"{given} holds no URL")
        urls += named
    return urls


def _read(location: str, column: str | None) -> list[str]:
    """The readers of lists are imported here, since they take long to load and most crawls start from a URL."""
    from jsgate.files.url_lists import read_urls
    from jsgate.serving.batch.inputs import is_file_name

    if not (location == "-" or is_file_name(location) or Path(location).is_file()):
        return [normalise_url(location)]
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
    fetcher = Fetcher(job.fetching)
    engines = OwnEngines(job.gate.engine, fetcher, job.rendering, job.workers)
    if overwrite or not (output / STATE).exists():
        with open_visitor(job.gate):
            pass  # Opening it checks the model and the memory.

    with closing(CrawlFolder(output, scope, overwrite=overwrite)) as folder, _logging_to(output / LOG):
        store = folder.store
        store.resume(
            starts or _implied_starts(store, job.fetching), has_chromium="chromium" in engines.at_hand
        )
        for host in sorted(scope.waiting_for_login):
            warn(f"{host} is left for later: its login is not stored, so give its start URL again")
        settings = _for_this_run(job.gate, folder, warn)
        with open_visitor(settings) as visitor:
            if visitor.memory and job.rules.revisit_after is not None and store.revisits():
                visitor.memory.recheck()
            crawler = Crawler(job, scope, folder, Visits(fetcher, engines, visitor, scope, store), advance)
            try:
                asyncio.run(_until_terminated(crawler))
            except asyncio.CancelledError:
                raise KeyboardInterrupt from None
        return store.summary()


def _implied_starts(store: UrlStore, fetching: FetchSettings) -> list[str]:
    """Return the start URL that `--header` and `--cookie` are for, when a crawl is resumed with no URL.

    That is the crawl's only origin. If it has several, the run is refused, since a guess could leak a
    credential.
    """
    origins = {tuple(url.split("/")[:3]): url for url in store.starts()}
    named = [
        url for url in origins.values() if fetching.headers_for(url, url) != fetching.headers_for(url, "")
    ]
    if len(named) > 1:
        raise InputError(
            "this crawl has several sites, so name the start URLs that --header and --cookie are for"
        )
    return named


def _for_this_run(settings: GateSettings, folder: CrawlFolder, warn: Callable[[str], None]) -> GateSettings:
    if settings.memory_on and not settings.memory:
        settings = replace(settings, memory=_usable_memory(folder.path / MEMORY, warn))
    if settings.max_renders is not None:
        settings = replace(settings, max_renders=max(0, settings.max_renders - folder.store.renders()))
    return settings


def _usable_memory(path: Path, warn: Callable[[str], None]) -> str | None:
    """Return the memory file's path. If it is damaged, return None, so that memory lasts only for this run."""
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
    logging.raiseExceptions = False  # On a full disk, the crawl's own error says all that there is to say.
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
        handler.close()
