"""The steps of sampling that need no network. They sort on disk, so a list of any size fits."""

import heapq
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from random import Random
from urllib.parse import urlsplit

from jsgate.errors import InputError, JsgateError
from jsgate.features.html.sites import site_of, site_of_host
from jsgate.features.html.urls import is_url, normalise_url
from jsgate.files.streams import Location
from jsgate.files.url_lists import read_urls

PLATFORMS_FILE = Path(__file__).with_name("platforms.txt")

_TRACKING = re.compile(r"(?:utm_\w+|gclid|fbclid|msclkid)=")
_HOME = re.compile(r"https?://[^/]+/(?:(?:index|default)\.\w+)?(?:#[/!]*)?", re.IGNORECASE)


def read_platforms(location: Location = PLATFORMS_FILE) -> frozenset[str]:
    """The hosts of a platform list, which is read like any URL list."""
    hosts = set()
    for entry in read_urls(location):
        if not is_url(entry) or (parts := urlsplit(normalise_url(entry))).path != "/":
            raise InputError(f"{location}: {entry!r} is not a host; a platform is dropped whole")
        hosts.add((parts.hostname or "").removeprefix("*.").removeprefix("www."))
    return frozenset(hosts)


@dataclass(frozen=True, slots=True)
class Filters:
    dedupe: bool = True
    https_only: bool = True
    platforms: frozenset[str] = field(default_factory=read_platforms)
    per_site: int = 3
    """The most URLs to keep from one site. 0 keeps them all."""


@dataclass(frozen=True, slots=True)
class Candidate:
    url: str
    site_weight: float
    """How many of its site's URLs it stands for."""


@dataclass(frozen=True, slots=True)
class Candidates:
    """The URLs that passed the filters. The key True stands for home pages, and False for inner pages."""

    funnel: dict[str, int]
    """How many URLs were left after each filter."""
    counts: Counter[bool]
    shuffled: dict[bool, Iterator[Candidate]]


@contextmanager
def find_candidates(entries: Iterable[str], filters: Filters, seed: int) -> Iterator[Candidates]:
    """The result depends on the seed and on which URLs are listed, not on their order."""
    sieve = _Sieve(filters, Random(seed))
    try:
        with closing(sqlite3.connect("")) as db:  # With no name, SQLite uses a temporary file.
            db.execute("CREATE TABLE listed (site, url)")
            db.execute("CREATE TABLE kept (home, random_order, url, site_weight)")
            db.executemany("INSERT INTO listed VALUES (?, ?)", sieve.valid(entries))
            by_site = db.execute("SELECT site, url FROM listed ORDER BY site, url")
            db.executemany("INSERT INTO kept VALUES (?, ?, ?, ?)", sieve.kept(by_site))
            shuffled = {home: _shuffled(db, home) for home in (True, False)}
            yield Candidates(sieve.funnel(), sieve.homes, shuffled)
    except sqlite3.OperationalError as error:
        raise JsgateError(f"cannot sort the list in the temporary folder ({error}); set TMPDIR") from error


def _shuffled(db: sqlite3.Connection, home: bool) -> Iterator[Candidate]:
    for row in db.execute("SELECT url, site_weight FROM kept WHERE home = ? ORDER BY random_order", [home]):
        yield Candidate(*row)


class _Sieve:
    """Applies the filters and counts what passes each."""

    def __init__(self, filters: Filters, random: Random) -> None:
        self._filters = filters
        self._random = random
        self._platform_sites = set(map(site_of_host, filters.platforms))
        self._passed: Counter[str] = Counter()
        self.homes: Counter[bool] = Counter()

    def funnel(self) -> dict[str, int]:
        filters = self._filters
        steps = {
            "listed": True,
            "valid": True,
            "distinct": filters.dedupe,
            "HTTPS": filters.https_only,
            "not a platform": filters.platforms,
        }
        capped = {f"at most {filters.per_site} a site": self.homes.total()} if filters.per_site else {}
        return {step: self._passed[step] for step, used in steps.items() if used} | capped

    def valid(self, entries: Iterable[str]) -> Iterator[tuple[str, str]]:
        for entry in entries:
            self._passed["listed"] += 1
            try:
                url = _without_tracking(normalise_url(entry))
            except InputError:
                continue
            self._passed["valid"] += 1
            yield site_of(url), url

    def kept(self, by_site: Iterable[tuple[str, str]]) -> Iterator[tuple[bool, float, str, float]]:
        """For each URL that is kept: whether it is a home page, a random number to sort by, the URL and its weight."""
        for site, rows in groupby(by_site, itemgetter(0)):
            urls: Iterable[str] = self._eligible(site, map(itemgetter(1), rows))
            site_weight = 1.0
            if self._filters.per_site:
                before = self._passed["not a platform"]
                urls = heapq.nsmallest(self._filters.per_site, urls, key=lambda _: self._random.random())
                site_weight = (self._passed["not a platform"] - before) / max(len(urls), 1)
            for url in urls:
                home = bool(_HOME.fullmatch(url))
                self.homes[home] += 1
                yield home, self._random.random(), url, site_weight

    def _eligible(self, site: str, urls: Iterable[str]) -> Iterator[str]:
        # Looking at each URL's host is slow, and is needed only if a platform lies within this site, or if
        # this site lies within a platform, as `name.github.io` does.
        near_platform = site in self._platform_sites or self._is_platform(site)
        if self._filters.dedupe:
            urls = map(itemgetter(0), groupby(urls))
        for url in urls:
            self._passed["distinct"] += 1
            if self._filters.https_only and not url.startswith("https:"):
                continue
            self._passed["HTTPS"] += 1
            if near_platform and self._is_platform(urlsplit(url).hostname or ""):
                continue
            self._passed["not a platform"] += 1
            yield url

    def _is_platform(self, host: str) -> bool:
        labels = host.rstrip(".").split(".")
        return any(".".join(labels[start:]) in self._filters.platforms for start in range(len(labels)))


def _without_tracking(url: str) -> str:
    if not _TRACKING.search(url):
        return url
    parts = urlsplit(url)
    query = "&".join(pair for pair in parts.query.split("&") if not _TRACKING.match(pair))
    return parts._replace(query=query).geturl()
