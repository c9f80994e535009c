"""The tables of a crawl's state, and the way from each earlier version. docs/crawl.md explains the columns."""

import json
import sqlite3
from pathlib import Path
from typing import Any

from jsgate.errors import InputError
from jsgate.web.fetch.fetched import is_passing

STATE_VERSION = 2

_VERSION_1 = """
CREATE TABLE urls (
    url TEXT NOT NULL UNIQUE, host TEXT NOT NULL,
    depth INTEGER NOT NULL, redirects INTEGER NOT NULL, allow_private INTEGER NOT NULL,
    status TEXT NOT NULL, reason TEXT, checked_at REAL,
    digest TEXT, etag TEXT, last_modified TEXT, rendered_for TEXT,
    words REAL, links INTEGER, new_words REAL, new_links INTEGER
);
CREATE TABLE files (name TEXT PRIMARY KEY, length INTEGER NOT NULL);
"""
_TO_VERSION_2 = """
ALTER TABLE urls ADD row_at INTEGER;
ALTER TABLE urls ADD static_digest TEXT;
ALTER TABLE urls ADD main_digest TEXT;
ALTER TABLE urls ADD address_key INTEGER;
ALTER TABLE urls ADD same_as TEXT;
ALTER TABLE urls ADD linked_as TEXT;
ALTER TABLE urls ADD turn INTEGER NOT NULL DEFAULT 0;
ALTER TABLE urls ADD last_for TEXT;
ALTER TABLE urls ADD second_look INTEGER NOT NULL DEFAULT 0;
ALTER TABLE urls ADD nofollow INTEGER NOT NULL DEFAULT 0;
DROP INDEX IF EXISTS waiting;
CREATE INDEX waiting ON urls (status, host, turn, depth);
CREATE INDEX addresses ON urls (address_key) WHERE address_key IS NOT NULL;
CREATE INDEX contents ON urls (main_digest) WHERE main_digest IS NOT NULL;
CREATE INDEX originals ON urls (same_as) WHERE same_as IS NOT NULL;
CREATE INDEX withdrawn ON urls (url) WHERE row_at IS NOT NULL AND digest IS NULL;
CREATE TABLE patterns (pattern TEXT PRIMARY KEY, streak INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE needless (place TEXT, parameter TEXT, PRIMARY KEY (place, parameter)) WITHOUT ROWID;
UPDATE urls SET digest = NULL, etag = NULL, last_modified = NULL WHERE status = 'dropped';
"""


def stored_version(db: sqlite3.Connection, path: Path) -> int:
    """0 for a new file. A later version is refused."""
    version = int(db.execute("PRAGMA user_version").fetchone()[0])
    if version > STATE_VERSION:
        raise InputError(f"{path} has version {version}, from a later jsgate; this one reads {STATE_VERSION}")
    return version


def bring_up_to_date(db: sqlite3.Connection, path: Path, pages: Path) -> None:
    """Create or migrate the tables, in one transaction that the caller commits."""
    version = stored_version(db, path)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
    if version == STATE_VERSION:
        return
    db.executescript(f"BEGIN; {'' if version else _VERSION_1} {_TO_VERSION_2}")
    for (length,) in db.execute("SELECT length FROM files WHERE name = ?", [pages.name]).fetchall():
        _take_in_rows(db, pages, length)
    db.execute(f"PRAGMA user_version = {STATE_VERSION}")


def _take_in_rows(db: sqlite3.Connection, pages: Path, length: int) -> None:
    """Note where each URL's last row is. Version 1 kept passing failures as pages, and those are tried again."""
    failures: dict[str, str] = {}
    offset = 0
    with pages.open("rb") as file:
        while offset < length and (line := file.readline()):
            try:
                row = json.loads(line)
                url, cause = row["url"], _passing_failure(row)
            except (ValueError, LookupError, TypeError):
                raise InputError(f"{pages} is damaged after byte {offset}") from None
            db.execute("UPDATE urls SET row_at = ? WHERE url = ?", (offset, url))
            failures.pop(url, None)
            if cause:
                failures[url] = cause
            offset += len(line)
    db.executemany(
        """UPDATE urls SET status = 'failed', reason = ?, etag = NULL, last_modified = NULL
        WHERE url = ? AND digest IS NOT NULL""",
        ((cause, url) for url, cause in failures.items()),
    )


def _passing_failure(row: dict[str, Any]) -> str | None:
    if row["rendered"]:
        return None if row["text"] else "failed_request"
    if is_passing(f"status_{row['status']}"):
        return f"http_{row['status']}"
    return "truncated" if row["truncated"] and row["action"] != "skip" else None
