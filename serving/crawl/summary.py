"""Adds up a crawl's state for the closing summary."""

import sqlite3
from dataclasses import dataclass
from typing import Self

# The crawl's own rules and limits refused these, so they are no sign that the site is in trouble.
_REFUSALS = (
    "robots",
    "private_address",
    "link_local_address",
    "bad_url",
    "too_large",
    "too_many_redirects",
    "limit",
)


@dataclass(frozen=True, slots=True)
class CrawlSummary:
    """The whole crawl so far, earlier runs included."""

    statuses: list[tuple[str, str, int]]
    """Each status and reason, with its number of URLs."""
    renders: list[tuple[str, int, float, int]]
    """Each reason for a render, with its number of pages and the words and links that they gained."""
    put_last: list[tuple[str, int, int]]
    """Each URL pattern, with how many URLs were put last for it and how many of those were not fetched."""
    engines: list[tuple[str, int]]
    """Each engine, with the number of URLs for which it was the last to run."""
    pages: int
    words: float
    links: float
    rendered: int
    new_words: float
    new_links: float
    nofollow: int
    """Pages whose links were not followed because they say so."""

    @classmethod
    def of(cls, db: sqlite3.Connection) -> Self:
        statuses = db.execute(
            """SELECT status, coalesce(reason, ''), count(*) FROM urls
            WHERE url NOT LIKE '%#sitemap'
            OR (status = 'sitemap' AND reason != 'missing' AND url NOT LIKE '%/robots.txt#sitemap')
            GROUP BY 1, 2 ORDER BY status != 'fetched', 1, 3 DESC"""
        )
        renders = db.execute(
            """SELECT rendered_for, count(*), sum(new_words), sum(new_links) FROM urls
            WHERE rendered_for IS NOT NULL AND digest IS NOT NULL GROUP BY 1 ORDER BY 2 DESC"""
        )
        put_last = db.execute(
            """SELECT last_for, count(*), sum(checked_at IS NULL) FROM urls
            WHERE last_for IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1"""
        )
        engines = db.execute(
            "SELECT engine, count(*) FROM urls WHERE engine NOT NULL GROUP BY 1 ORDER BY 1 DESC"
        )
        totals = db.execute(
            """SELECT count(*), total(words), total(links), count(rendered_for), total(new_words),
            total(new_links), count(nullif(nofollow, 0)) FROM urls WHERE digest IS NOT NULL"""
        )
        return cls(
            statuses.fetchall(),
            renders.fetchall(),
            put_last.fetchall(),
            engines.fetchall(),
            *totals.fetchone(),
        )

    @property
    def failed(self) -> int:
        """The number of failed URLs that a later run may still get."""
        return sum(
            count for status, why, count in self.statuses if status == "failed" and why not in _REFUSALS
        )

    def count(self, status: str, reason: str) -> int:
        return sum(count for *key, count in self.statuses if key == [status, reason])

    @property
    def requested(self) -> int:
        return self.failed + sum(
            count
            for status, why, count in self.statuses
            if status in ("fetched", "dropped", "duplicate") and why != "address"
        )
