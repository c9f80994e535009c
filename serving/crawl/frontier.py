"""Chooses the next URL from the store: by priority, host by host, within the limits."""

from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import product

from jsgate.serving.crawl.scope import Scope, as_sitemap
from jsgate.serving.crawl.store import Entry, Turn, UrlStore, Waiting
from jsgate.web.fetch.settings import FetchSettings

_STATUSES: tuple[Waiting, ...] = ("stale", "queued")
_RECENT_LINKS = 10_000
_BROUGHT_FORWARD = 20
_MOST_REPEATS_IN_A_ROW = 200


class Frontier:
    """Hands out no more of a host's URLs than may be in flight, so a slow host holds up no other.

    URLs that are unlikely to give anything new are "put last" (see `Turn`). They wait until no other URL is
    queued or in flight, since a page in flight may lead to better ones. Call the methods inside the store's
    transaction.
    """

    def __init__(self, store: UrlStore, scope: Scope, fetching: FetchSettings) -> None:
        self._store = store
        self._scope = scope
        self._fetching = fetching
        self._in_flight: dict[str, Entry] = {}
        self._busy: Counter[str] = Counter()
        self._pages = store.pages()
        """The pages that count against `--max-pages`: those in the output, and the new ones in flight."""
        self._repeats_in_a_row: Counter[str] = Counter()
        """For each host, how many consecutive links of repeated pages have led to yet another repeated page."""
        # A site's menu is on every page, so the cache saves a query for each of its links.
        self._add_once = lru_cache(_RECENT_LINKS)(self._add)
        self._host_queues: dict[tuple[bool, int, Waiting], OrderedDict[str, None]] = {
            (last, priority, status): OrderedDict()
            for last, priority, status in product((False, True), (1, 0, -1), _STATUSES)
        }
        """The hosts that wait for their turn, by (put last, priority, status). The first key is served first."""
        for status in _STATUSES:
            for host in store.hosts(status):
                self._enqueue_host(host, status)

    def add(
        self, urls: Iterable[str], depth: int, *, redirects: int = 0, private: bool, turn: Turn = Turn.USUAL
    ) -> None:
        for url in urls:
            self._add_once(url, depth, redirects, private, turn)

    def add_sitemaps(self, urls: Iterable[str], depth: int, *, redirects: int = 0, private: bool) -> None:
        if self._scope.rules.sitemaps:
            self.add(map(as_sitemap, urls), depth, redirects=redirects, private=private, turn=Turn.SITEMAP)

    def _add(self, url: str, depth: int, redirects: int, private: bool, turn: Turn) -> None:
        entry = Entry(url, depth, redirects, private, turn)
        if self._store.add(entry):
            self._enqueue_host(entry.host, "queued")

    def queue_again(self, url: str) -> None:
        self._store.queue_again(url)
        for status in _STATUSES:
            self._enqueue_host(Entry(url).host, status)

    def look_again(self, urls: Iterable[str]) -> None:
        for url in urls:
            if self._store.claim_second_look(url):
                self.queue_again(url)

    def take(self) -> Entry | None:
        if len(self._in_flight) >= self._fetching.concurrency:
            return None
        entry = self._next(last=False)
        if not entry and all(other.turn >= Turn.SPENT_PATTERN for other in self._in_flight.values()):
            entry = self._next(last=True)
        return self._hand_out(entry) if entry else None

    def take_again(self, url: str) -> Entry | None:
        """Hand out a fetched page once more, at once and unconditionally, if this run's rules allow it."""
        entry = replace(self._store.entry(url), etag=None, last_modified=None)
        return None if self._scope.exclusion(url, entry.depth, entry.redirects) else self._hand_out(entry)

    def _hand_out(self, entry: Entry) -> Entry:
        self._store.update(entry.url, status="fetching")
        self._in_flight[entry.url] = entry
        self._busy[entry.host] += 1
        self._pages += entry.digest is None
        for hosts in self._host_queues.values():
            if entry.host in hosts:
                hosts.move_to_end(entry.host)
        return entry

    def is_idle(self, *, ignoring_last: bool = False) -> bool:
        """Whether nothing is in flight or waiting. With `ignoring_last`, URLs that were put last may be waiting."""
        return not (
            self._in_flight or self._next(last=False) or (not ignoring_last and self._next(last=True))
        )

    def release(self, entry: Entry, *, has_row: bool, new: bool | None) -> None:
        """Take back a finished URL. `new` is whether its page had new text, or None if that cannot be told."""
        if self._in_flight.pop(entry.url, None):
            self._busy -= Counter([entry.host])
        self._pages -= not has_row
        if new is not None and entry.digest is None and not entry.second_look:
            self._store.patterns.note(entry.url, new=new)
            if new and entry.last_for:
                self._store.bring_forward(entry.host, entry.last_for, _BROUGHT_FORWARD)
                self._enqueue_host(entry.host, "queued")

    def count_repeat(self, entry: Entry, *, is_repeat: bool) -> None:
        """Stop following the links of a host's repeated pages after 200 consecutive ones gave another repeat.

        A page is a repeat if it differs from another only in its links to further pages. Some sites give one
        page at every address, with new links each time, and nothing else would end a crawl of those.
        """
        if entry.turn == Turn.BEHIND_DUPLICATES:
            self._repeats_in_a_row[entry.host] = self._repeats_in_a_row[entry.host] + 1 if is_repeat else 0
            if self._repeats_in_a_row[entry.host] >= _MOST_REPEATS_IN_A_ROW:
                self._store.give_up_behind_duplicates(entry.host)

    def _next(self, *, last: bool) -> Entry | None:
        for status, hosts in self._open_queues(last):
            while host := next((h for h in hosts if self._busy[h] < self._fetching.host_concurrency), None):
                entry = self._first_in_line(status, host)
                if entry and (last or entry.turn < Turn.SPENT_PATTERN):
                    return entry
                del hosts[host]
                if entry:
                    self._enqueue_host(host, status, last=True)
        return None

    def _open_queues(self, last: bool) -> Iterator[tuple[Waiting, OrderedDict[str, None]]]:
        limit = self._scope.rules.max_pages
        is_full = limit is not None and self._pages >= limit
        for (is_last, _, status), hosts in self._host_queues.items():
            if hosts and is_last == last and not (is_full and status == "queued"):
                yield status, hosts

    def _first_in_line(self, status: Waiting, host: str) -> Entry | None:
        """Return the host's next URL, putting last those on the way whose pattern has stopped giving new text."""
        while (entry := self._store.peek(status, host)) and status == "queued" and entry.turn == Turn.USUAL:
            if entry.is_start or entry.second_look or not (pattern := self._store.patterns.spent(entry.url)):
                break
            self._store.update(entry.url, turn=Turn.SPENT_PATTERN, last_for=pattern)
        if entry and entry.turn == Turn.BEHIND_DUPLICATES and not entry.last_for:
            self._store.update(entry.url, last_for=self._store.patterns.spent(entry.url))
        return entry

    def _enqueue_host(self, host: str, status: Waiting, *, last: bool = False) -> None:
        self._host_queues[last, self._scope.priority(f"//{host}"), status][host] = None
