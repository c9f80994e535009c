"""The URL store: every URL that a crawl has met, and how far its output files are complete."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from jsgate.errors import InputError
from jsgate.serving.crawl.scope import Scope

STATE_VERSION = 1

Waiting = Literal["stale", "queued"]
Finished = Literal["fetched", "dropped", "failed"]

_SCHEMA = f"""
BEGIN;
CREATE TABLE urls (
    url TEXT NOT NULL UNIQUE, host TEXT NOT NULL,
    depth INTEGER NOT NULL, redirects INTEGER NOT NULL, allow_private INTEGER NOT NULL,
    status TEXT NOT NULL, reason TEXT, checked_at REAL,
    digest TEXT, etag TEXT, last_modified TEXT, rendered_for TEXT,
    words REAL, links INTEGER, new_words REAL, new_links INTEGER
);
CREATE INDEX waiting ON urls (status, host, depth);
CREATE TABLE files (name TEXT PRIMARY KEY, length INTEGER NOT NULL);
PRAGMA user_version = {STATE_VERSION};
COMMIT;
"""
_JUDGE = """(status, reason) = (
    SELECT CASE WHEN why IS NOT NULL THEN 'excluded' WHEN digest IS NULL THEN 'queued' ELSE 'stale' END, why
    FROM (SELECT exclusion(url, depth, redirects) AS why)
)"""


@dataclass(frozen=True, slots=True)
class Entry:
    """A URL to fetch."""

    url: str
    depth: int = 0
    redirects: int = 0
    allow_private: bool = True
    """The user named it, or a page on a private address led to it."""
    digest: str | None = None
    """Of the row that an earlier visit wrote."""
    etag: str | None = None
    last_modified: str | None = None

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc


@dataclass(frozen=True, slots=True)
class Kept:
    """What the store remembers of a page that is in the output."""

    digest: str
    etag: str | None
    last_modified: str | None
    rendered_for: str | None
    """The decision's reason, for a page that was rendered."""
    words: float
    links: int
    new_words: float
    new_links: int


@dataclass(frozen=True, slots=True)
class CrawlSummary:
    """The whole crawl so far, earlier runs included."""

    statuses: list[tuple[str, str, int]]
    """Status, reason, URLs."""
    renders: list[tuple[str, int, float, int]]
    """Reason, pages, new words, new links."""
    pages: int
    words: float
    links: float
    rendered: int
    new_words: float
    new_links: float


class UrlStore:
    """Call `add`, `finish` and `set_lengths` inside a `transaction`."""

    def __init__(self, path: Path, scope: Scope) -> None:
        self._path = path
        self._scope = scope
        self._db = sqlite3.connect(path)
        self._db.create_function("exclusion", 3, scope.exclusion)
        with self.transaction():
            version = stored_version(self._db, path)
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            if not version:
                self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.DatabaseError as error:
            raise InputError(f"cannot use the crawl state {self._path}: {error}") from error

    def resume(self, starts: Iterable[str]) -> None:
        """Add start URLs to the earlier ones, and queue what is unfinished or stale under today's rules."""
        age = self._scope.rules.revisit_after
        with self.transaction():
            earlier = self._db.execute("SELECT url FROM urls WHERE depth = 0 AND redirects = 0")
            for url in (*(url for (url,) in earlier), *starts):
                self._scope.start_at(url)
                self.add(Entry(url))
            self._db.execute(
                f"UPDATE urls SET {_JUDGE} WHERE status NOT IN ('fetched', 'dropped') OR checked_at <= ?",
                [None if age is None else time.time() - age],
            )

    def add(self, entry: Entry) -> bool:
        """Note a URL, or a shorter way to a known one. Says whether it has joined the queue."""
        nearer = "(excluded.depth, excluded.redirects) < (depth, redirects)"
        rows = self._db.execute(
            f"""INSERT INTO urls (url, host, depth, redirects, allow_private, status)
            VALUES (?, ?, ?, ?, ?, 'excluded') ON CONFLICT (url) DO UPDATE
            SET depth = min(depth, excluded.depth), redirects = iif({nearer}, excluded.redirects, redirects),
                allow_private = max(allow_private, excluded.allow_private)
            WHERE {nearer} OR excluded.allow_private > allow_private""",
            (entry.url, entry.host, entry.depth, entry.redirects, entry.allow_private),
        )
        if not rows.rowcount:
            return False
        judge = f"UPDATE urls SET {_JUDGE} WHERE url = ? AND status = 'excluded' RETURNING status"
        return self._db.execute(judge, [entry.url]).fetchall() == [("queued",)]

    def hosts(self, status: Waiting) -> list[str]:
        rows = self._db.execute(
            "SELECT host FROM urls WHERE status = ? GROUP BY host ORDER BY min(rowid)", [status]
        )
        return [host for (host,) in rows]

    def take(self, status: Waiting, host: str) -> Entry | None:
        """The host's next URL, breadth first."""
        with self.transaction():
            rows = self._db.execute(
                f"""UPDATE urls SET status = 'fetching' WHERE rowid =
                (SELECT rowid FROM urls WHERE status = ? AND host = ? ORDER BY depth, rowid LIMIT 1)
                RETURNING {", ".join(field.name for field in fields(Entry))}""",
                (status, host),
            ).fetchall()
        return Entry(*rows[0]) if rows else None

    def finish(self, url: str, status: Finished, reason: str, kept: Kept | None = None) -> None:
        values = {
            "status": status,
            "reason": reason,
            "checked_at": time.time(),
            **(asdict(kept) if kept else {}),
        }
        changes = ", ".join(f"{name} = ?" for name in values)
        self._db.execute(f"UPDATE urls SET {changes} WHERE url = ?", [*values.values(), url])

    def lengths(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT name, length FROM files"))

    def set_lengths(self, lengths: Mapping[str, int]) -> None:
        self._db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?)", lengths.items())

    def pages(self) -> int:
        return self._number("SELECT count(digest) FROM urls")

    def renders(self) -> int:
        """Rendered pages that are not due for a revisit."""
        return self._number("SELECT count(rendered_for) FROM urls WHERE status != 'stale'")

    def summary(self) -> CrawlSummary:
        statuses = self._db.execute(
            """SELECT status, coalesce(reason, ''), count(*) FROM urls
            GROUP BY 1, 2 ORDER BY status != 'fetched', 1, 3 DESC"""
        )
        renders = self._db.execute(
            """SELECT rendered_for, count(*), sum(new_words), sum(new_links) FROM urls
            WHERE rendered_for IS NOT NULL GROUP BY 1 ORDER BY 2 DESC"""
        )
        totals = self._db.execute(
            """SELECT count(digest), total(words), total(links),
            count(rendered_for), total(new_words), total(new_links) FROM urls"""
        )
        return CrawlSummary(statuses.fetchall(), renders.fetchall(), *totals.fetchone())

    def _number(self, query: str) -> int:
        return int(self._db.execute(query).fetchone()[0])


def stored_version(db: sqlite3.Connection, path: Path) -> int:
    """0 for a new file. A later version is refused."""
    version = int(db.execute("PRAGMA user_version").fetchone()[0])
    if version > STATE_VERSION:
        raise InputError(f"{path} has version {version}, from a later jsgate; this one reads {STATE_VERSION}")
    return version
