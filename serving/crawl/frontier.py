"""Chooses the next URL from the store: by priority, host by host, within the limits."""

from collections import Counter, OrderedDict
from collections.abc import Iterable

from jsgate.serving.crawl.scope import Scope
from jsgate.serving.crawl.store import Entry, UrlStore, Waiting
from jsgate.web.fetch.settings import FetchSettings

_STATUSES: tuple[Waiting, ...] = ("stale", "queued")


class Frontier:
    """Hands out no more of a host's URLs than may be in flight, so a slow host holds up no other."""

    def __init__(self, store: UrlStore, scope: Scope, fetching: FetchSettings) -> None:
        self._store = store
        self._scope = scope
        self._fetching = fetching
        self._busy: Counter[str] = Counter()
        self._pages = store.pages()
        """Those in the output, and the new ones in flight."""
        self._rings: dict[tuple[int, Waiting], OrderedDict[str, None]] = {
            (priority, status): OrderedDict() for priority in (1, 0, -1) for status in _STATUSES
        }
        for status in _STATUSES:
            for host in store.hosts(status):
                self._join(host, status)

    def add(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if self._store.add(entry):
                self._join(entry.host, "queued")

    def take(self) -> Entry | None:
        if self._busy.total() >= self._fetching.concurrency:
            return None
        limit = self._scope.rules.max_pages
        for (_, status), hosts in self._rings.items():
            if status == "queued" and limit is not None and self._pages >= limit:
                continue
            while host := next((h for h in hosts if self._busy[h] < self._fetching.host_concurrency), None):
                if entry := self._store.take(status, host):
                    hosts.move_to_end(host)
                    self._busy[host] += 1
                    self._pages += entry.digest is None
                    return entry
                del hosts[host]
        return None

    def release(self, entry: Entry, *, kept: bool) -> None:
        self._busy -= Counter([entry.host])
        self._pages -= entry.digest is None and not kept

    def _join(self, host: str, status: Waiting) -> None:
        self._rings[self._scope.priority(f"//{host}"), status][host] = None
