"""The URL store: every URL that a crawl has met, and how far its output files are complete."""

import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from jsgate.errors import InputError
from jsgate.features.html.urls import without_login
from jsgate.serving.crawl.duplicates.addresses import Addresses, has_session_id
from jsgate.serving.crawl.duplicates.patterns import Patterns
from jsgate.serving.crawl.schema import bring_up_to_date
from jsgate.serving.crawl.scope import Scope, is_sitemap
from jsgate.serving.crawl.summary import CrawlSummary
from jsgate.web.fetch.fetched import is_passing

Waiting = Literal["stale", "queued"]
Finished = Literal["fetched", "dropped", "duplicate", "failed", "sitemap"]

_REQUEUE = """(status, reason) = (
    SELECT CASE WHEN why IS NOT NULL THEN 'excluded' WHEN digest IS NULL THEN 'queued' ELSE 'stale' END, why
    FROM (SELECT exclusion(url, depth, redirects) AS why)
)"""
"""SQL that applies this run's rules to a URL, making it `excluded`, `queued`, or `stale` if it has a row."""
_FORGET_VALIDATORS = "etag = NULL, last_modified = NULL"
_BATCH = 1000
_LONGEST_CHAIN = 10
_NEIGHBOURS = 2


class Turn(IntEnum):
    """A host's URLs are fetched in this order, and breadth first within each. The last two count as "put last"."""

    USUAL = 0
    SITEMAP = 1
    """A site may have thousands of sitemaps, so the next is read only when the usual URLs have run out."""
    SPENT_PATTERN = 2
    """The URL fits a pattern whose recent pages gave no new text."""
    BEHIND_DUPLICATES = 3
    """It is linked only from pages that repeat another page."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A URL to fetch. `schema` explains the columns that its fields come from."""

    url: str
    depth: int = 0
    redirects: int = 0
    allow_private: bool = True
    """The user named it, or a page on a private address led to it."""
    turn: int = Turn.USUAL
    linked_as: str | None = None
    """The link as the page wrote it, before its needless parts were removed."""
    last_for: str | None = None
    """The pattern for which it was put last."""
    second_look: bool = False
    same_as: str | None = None
    """What it was a duplicate of, or redirected to, when it was last fetched."""
    digest: str | None = None
    """The digest of its current row, or None if it has no row."""
    static_digest: str | None = None
    rendered_for: str | None = None
    new_words: float | None = None
    new_links: int | None = None
    row_at: int | None = None
    etag: str | None = None
    last_modified: str | None = None

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def is_start(self) -> bool:
        return self.depth == self.redirects == 0


@dataclass(frozen=True, slots=True)
class Known:
    """The status of a URL that the crawl has met."""

    url: str
    status: str
    same_as: str | None
    """What it is a duplicate of, or redirects to."""


_ENTRY = ", ".join(field.name for field in fields(Entry))
_KNOWN = "url, status, same_as"


class UrlStore:
    """Call the methods that write inside a `transaction`. Only `resume` opens its own."""

    def __init__(self, path: Path, pages: Path, scope: Scope) -> None:
        self._path = path
        self._scope = scope
        self._db = sqlite3.connect(path)
        self._db.create_function("exclusion", 3, scope.exclusion)
        self._db.create_function("is_passing", 1, is_passing)
        with self.transaction():
            bring_up_to_date(self._db, path, pages)
            self.addresses = Addresses(self._db.execute("SELECT place, parameter FROM needless"))
        self.patterns = Patterns(self._db)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.DatabaseError as error:
            raise InputError(f"cannot use the crawl state {self._path}: {error}") from error

    def starts(self) -> dict[str, bool]:
        """The start URLs so far, and whether each was given with a login."""
        with self.transaction():
            return dict(self._db.execute("SELECT url, login FROM urls WHERE depth = 0 AND redirects = 0"))

    def resume(self, named: Sequence[str], *, has_chromium: bool = False) -> None:
        """Add this run's start URLs to the earlier ones, and queue what is unfinished or stale under its rules."""
        age, earlier = self._scope.rules.revisit_after, self.starts()
        starts = [*earlier, *map(without_login, named)]
        for url, had_login in earlier.items():
            self._scope.start_at(url, needs_login=had_login)
        for url in named:
            self._scope.name(url)
        with self.transaction():
            self._db.execute(
                f"""UPDATE urls SET {_REQUEUE}, second_look = second_look AND NOT coalesce(checked_at <= :due, 0)
                WHERE status NOT IN ('fetched', 'dropped', 'duplicate', 'sitemap') OR checked_at <= :due
                OR (status = 'sitemap' AND reason NOT IN ('read', 'missing'))
                OR (reason LIKE 'partial/%' AND (
                    is_passing(substr(reason, length('partial/') + 1)) OR (engine = 'light' AND :chromium)
                ))""",
                {"due": None if age is None else time.time() - age, "chromium": has_chromium},
            )
            if not self._scope.rules.robots_tags:
                self._db.execute(
                    f"UPDATE urls SET {_REQUEUE}, {_FORGET_VALIDATORS}, nofollow = 0 WHERE nofollow"
                )
            # A URL has no key if an earlier version stored it, or if the rules excluded it until this run.
            self._merge_addresses_where(
                "address_key IS NULL AND digest IS NOT NULL AND reason IS NOT 'redirect'"
            )
            self._merge_addresses_where("address_key IS NULL AND status = 'queued'")
            for url in starts:
                self.add(Entry(url))
            for url in named:
                self.update(without_login(url), login=url != without_login(url))

    def add(self, entry: Entry) -> bool:
        """Add a URL, or update a known one that this link reaches sooner. Return whether it is now queued."""
        nearer = "(excluded.depth, excluded.redirects) < (depth, redirects)"
        sooner = f"excluded.turn < turn AND turn != {Turn.SPENT_PATTERN}"
        changed = self._db.execute(
            f"""INSERT INTO urls (url, host, depth, redirects, allow_private, turn, linked_as, status)
            VALUES (?, ?, ?, ?, ?, ?, ?, 'excluded') ON CONFLICT (url) DO UPDATE
            SET depth = min(depth, excluded.depth), redirects = iif({nearer}, excluded.redirects, redirects),
                allow_private = max(allow_private, excluded.allow_private),
                turn = iif({sooner}, excluded.turn, turn)
            WHERE {nearer} OR {sooner} OR excluded.allow_private > allow_private
            RETURNING status, reason, same_as""",
            (
                entry.url,
                entry.host,
                entry.depth,
                entry.redirects,
                entry.allow_private,
                entry.turn,
                entry.linked_as,
            ),
        ).fetchall()
        if not changed:
            return False
        [(status, reason, same_as)] = changed
        if reason == "address":
            return self.add(replace(entry, url=same_as))
        if status == "excluded":
            judge = f"UPDATE urls SET {_REQUEUE} WHERE url = ? RETURNING status"
            if self._db.execute(judge, [entry.url]).fetchall() != [("queued",)]:
                return False
            self._merge_address(entry)
            return True
        return bool(status == "queued")

    def learn_needless(self, parameters: set[tuple[str, str]], host: str) -> None:
        """Remember that these parameters do not change a page, and merge the host's queued URLs accordingly."""
        if news := parameters - self.addresses.learnt:
            self.addresses.learnt |= news
            self._db.executemany("INSERT OR IGNORE INTO needless VALUES (?, ?)", news)
            self._merge_addresses_where("status = 'queued' AND host = ? AND url LIKE '%?%'", host)

    def _merge_addresses_where(self, condition: str, *values: object) -> None:
        query = (
            f"SELECT rowid, {_ENTRY} FROM urls WHERE {condition} AND rowid > ? ORDER BY rowid LIMIT {_BATCH}"
        )
        last = 0
        while rows := self._db.execute(query, [*values, last]).fetchall():
            last = rows[-1][0]
            for _, *columns in rows:
                self._merge_address(Entry(*columns))

    def _merge_address(self, entry: Entry) -> None:
        """Make the URL a duplicate if another address of the same page is known, or if a tidier one exists."""
        if is_sitemap(entry.url):
            return
        key = self.addresses.key(entry.url)
        first = self._db.execute("SELECT url FROM urls WHERE address_key = ? LIMIT 1", [key]).fetchone()
        original = first[0] if first else self._address_to_request(entry)
        if original == entry.url or entry.digest:
            self.update(entry.url, address_key=key)
            return
        self.update(
            entry.url,
            status="duplicate",
            reason="address",
            same_as=original,
            address_key=None,
            checked_at=None,
        )
        self.add(replace(entry, url=original, linked_as=entry.url))
        if not first:
            self.update(original, address_key=key)

    def _address_to_request(self, entry: Entry) -> str:
        tidy = self.addresses.tidy(entry.url)
        # If the start URL has a session id, the user may have signed in with it, so such ids are kept.
        if tidy == entry.url or entry.is_start or has_session_id(self._scope.start_for(entry.url)):
            return entry.url
        known = self.find(tidy)
        if (known and known.same_as) or self._scope.exclusion(tidy, entry.depth, entry.redirects):
            return entry.url
        return tidy

    def hosts(self, status: Waiting) -> list[str]:
        rows = self._db.execute(
            "SELECT host FROM urls WHERE status = ? GROUP BY host ORDER BY min(rowid)", [status]
        )
        return [host for (host,) in rows]

    def peek(self, status: Waiting, host: str) -> Entry | None:
        """The host's next URL."""
        row = self._db.execute(
            f"SELECT {_ENTRY} FROM urls WHERE status = ? AND host = ? ORDER BY turn, depth, rowid LIMIT 1",
            (status, host),
        ).fetchone()
        return Entry(*row) if row else None

    def update(self, url: str, **columns: Any) -> None:
        changes = ", ".join(f"{name} = ?" for name in columns)
        self._db.execute(f"UPDATE urls SET {changes} WHERE url = ?", [*columns.values(), url])

    def finish(self, url: str, status: Finished, reason: str, **columns: Any) -> None:
        turn = Turn.SITEMAP if status == "sitemap" else Turn.USUAL
        self.update(url, status=status, reason=reason, checked_at=time.time(), turn=turn, **columns)

    def queue_again(self, url: str) -> None:
        """Queue a URL for an unconditional request, since the caller needs its body and not a 304."""
        self._db.execute(f"UPDATE urls SET {_REQUEUE}, {_FORGET_VALIDATORS} WHERE url = ?", [url])

    def bring_forward(self, host: str, pattern: str, count: int) -> None:
        """Give the usual turn back to the next few URLs that were put last for a pattern."""
        self._db.execute(
            f"""UPDATE urls SET turn = {Turn.USUAL}, last_for = NULL WHERE rowid IN (
                SELECT rowid FROM urls WHERE status = 'queued' AND host = ? AND turn = {Turn.SPENT_PATTERN}
                AND last_for = ? ORDER BY depth, rowid LIMIT ?)""",
            (host, pattern, count),
        )

    def give_up_behind_duplicates(self, host: str) -> None:
        self._db.execute(
            f"""UPDATE urls SET status = 'excluded', reason = 'behind_duplicates'
            WHERE status = 'queued' AND host = ? AND turn = {Turn.BEHIND_DUPLICATES}""",
            [host],
        )

    def find(self, url: str) -> Known | None:
        row = self._db.execute(f"SELECT {_KNOWN} FROM urls WHERE url = ?", [url]).fetchone()
        return Known(*row) if row else None

    def chain(self, url: str) -> Iterator[Known]:
        """Yield the URL, then the URL that it duplicates or redirects to, and so on."""
        known = self.find(url)
        for _ in range(_LONGEST_CHAIN):
            if not known:
                return
            yield known
            known = self.find(known.same_as) if known.same_as else None

    def entry(self, url: str) -> Entry:
        return Entry(*self._db.execute(f"SELECT {_ENTRY} FROM urls WHERE url = ?", [url]).fetchone())

    def alike(self, url: str, digest: str) -> list[tuple[str, int]]:
        """Return the URLs and row offsets of a few other pages with this digest.

        Thousands of pages may share a digest. A duplicate's URL is usually next to its original's in
        alphabetical order, so this gives only the nearest neighbours in that order, and the very first.
        """
        rows = (
            "SELECT url, row_at FROM urls INDEXED BY contents WHERE digest = :digest AND row_at IS NOT NULL"
        )
        found = self._db.execute(
            f"""SELECT * FROM ({rows} AND url != :url ORDER BY url LIMIT 1)
            UNION SELECT * FROM ({rows} AND url < :url ORDER BY url DESC LIMIT {_NEIGHBOURS})
            UNION SELECT * FROM ({rows} AND url > :url ORDER BY url LIMIT {_NEIGHBOURS}) ORDER BY row_at""",
            {"url": url, "digest": digest},
        )
        return found.fetchall()

    def url_with_same_text(self, url: str, static_digest: str, *, left_static: bool = False) -> str | None:
        """Return another URL whose download had the same text. With `left_static`, only one that was not rendered."""
        only = "AND rendered_for IS NULL AND status = 'fetched' AND reason NOT LIKE 'not_rendered/%'"
        query = (
            f"SELECT url FROM urls INDEXED BY texts WHERE static_digest = ? AND url != ? {only * left_static}"
        )
        row = self._db.execute(f"{query} LIMIT 1", (static_digest, url)).fetchone()
        return row[0] if row else None

    def duplicates_of(self, url: str) -> list[str]:
        """Return the URLs that were found to be duplicates of this URL's content."""
        query = "SELECT url FROM urls WHERE same_as = ? AND +status = 'duplicate' AND reason != 'address'"
        return [url for (url,) in self._db.execute(query, [url])]

    def left_static(self) -> list[str]:
        """Return the pages that were not rendered, or last got a 304, and have had no second look yet."""
        rows = self._db.execute(
            """SELECT url FROM urls WHERE +status = 'fetched' AND NOT second_look AND (reason = 'not_modified'
            OR (+static_digest IS NOT NULL AND rendered_for IS NULL AND reason NOT LIKE 'not_rendered/%'))
            ORDER BY rowid"""
        )
        return [url for (url,) in rows]

    def claim_second_look(self, url: str) -> bool:
        """Return whether the page may be fetched again for a render. It may be once between two revisits."""
        claim = "UPDATE urls SET second_look = 1 WHERE url = ? AND NOT second_look AND status = 'fetched'"
        return bool(self._db.execute(claim, [url]).rowcount)

    def lengths(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT name, length FROM files"))

    def set_lengths(self, lengths: Mapping[str, int]) -> None:
        self._db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?)", lengths.items())

    def revisits(self) -> int:
        return self._number("SELECT count(*) FROM urls WHERE status = 'stale'")

    def pages(self) -> int:
        return self._number("SELECT count(digest) FROM urls")

    def renders(self) -> int:
        """Count the rendered pages that are not due for a revisit."""
        return self._number("SELECT count(rendered_for) FROM urls WHERE status NOT IN ('stale', 'queued')")

    def summary(self) -> CrawlSummary:
        return CrawlSummary.of(self._db)

    def _number(self, query: str) -> int:
        return int(self._db.execute(query).fetchone()[0])
