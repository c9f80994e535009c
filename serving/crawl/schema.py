"""The tables of a crawl's state, and the way from each earlier version. docs/crawl.md explains the columns."""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsgate.errors import InputError
from jsgate.features.html.urls import without_login
from jsgate.serving.crawl.duplicates.content import main_digest, text_digest
from jsgate.web.fetch.fetched import is_passing

STATE_VERSION = 3

_TO_VERSION_1 = """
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
CREATE INDEX originals ON urls (same_as) WHERE same_as IS NOT NULL;
CREATE INDEX withdrawn ON urls (url) WHERE row_at IS NOT NULL AND digest IS NULL;
CREATE TABLE patterns (pattern TEXT PRIMARY KEY, streak INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE needless (place TEXT, parameter TEXT, PRIMARY KEY (place, parameter)) WITHOUT ROWID;
UPDATE urls SET digest = NULL, etag = NULL, last_modified = NULL WHERE status = 'dropped';
"""
# Version 2 took distinct pages for duplicates, and some parameters for needless, so all of that is judged anew.
# A page that it dropped for its content keeps `same_as`, which has it rendered before it is compared.
_TO_VERSION_3 = """
DROP INDEX IF EXISTS contents;
ALTER TABLE urls DROP main_digest;
ALTER TABLE urls ADD engine TEXT;
ALTER TABLE urls ADD login INTEGER NOT NULL DEFAULT 0;
CREATE INDEX contents ON urls (digest, url) WHERE digest IS NOT NULL;
CREATE INDEX texts ON urls (static_digest, rendered_for, status) WHERE static_digest IS NOT NULL;
DELETE FROM needless WHERE place NOT LIKE '%://%';
UPDATE urls SET address_key = NULL, turn = max(turn, 0), engine = iif(rendered_for IS NULL, NULL, 'chromium');
UPDATE urls SET status = 'queued', reason = NULL, same_as = iif(reason = 'address', NULL, same_as),
    checked_at = NULL, static_digest = NULL WHERE status = 'duplicate';
"""
_STEPS = (_TO_VERSION_1, _TO_VERSION_2, _TO_VERSION_3)

# Earlier versions stored a start URL's login in every URL that it led to.
_WITHOUT_LOGINS = (
    "UPDATE urls SET login = 1 WHERE host LIKE '%@%' AND depth = 0 AND redirects = 0",
    """UPDATE OR IGNORE urls SET url = without_login(url), host = substr(host, instr(host, '@') + 1)
    WHERE host LIKE '%@%'""",
    "DELETE FROM urls WHERE host LIKE '%@%'",
    """UPDATE urls SET same_as = without_login(same_as), linked_as = without_login(linked_as), last_for = NULL
    WHERE same_as LIKE '%@%' OR linked_as LIKE '%@%' OR last_for LIKE '%@%'""",
    "DELETE FROM patterns WHERE pattern LIKE '%@%'",
    "UPDATE OR REPLACE needless SET place = without_login(place)",
)


def stored_version(db: sqlite3.Connection, path: Path) -> int:
    """0 for a new file. A later version is refused."""
    version = int(db.execute("PRAGMA user_version").fetchone()[0])
    if version > STATE_VERSION:
        raise InputError(f"{path} has version {version}, from a later jsgate; this one reads {STATE_VERSION}")
    return version


def bring_up_to_date(db: sqlite3.Connection, path: Path, pages: Path) -> None:
    """Create or migrate the tables. If that fails, the caller rolls back to the version that there was."""
    version = stored_version(db, path)
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
    if version == STATE_VERSION:
        return
    db.executescript(f"BEGIN; {''.join(_STEPS[version:])}")
    for (length,) in db.execute("SELECT length FROM files WHERE name = ?", [pages.name]).fetchall():
        _take_in_rows(db, _rows(pages, length), version)
    if had_logins := db.execute("SELECT 1 FROM urls WHERE host LIKE '%@%'").fetchone():
        db.create_function("without_login", 1, lambda url: url and without_login(url))
        for statement in _WITHOUT_LOGINS:
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {STATE_VERSION}")
    db.commit()
    if had_logins:
        db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")


def _rows(pages: Path, length: int) -> Iterator[tuple[int, dict[str, Any]]]:
    offset = 0
    with pages.open("rb") as file:
        while offset < length and (line := file.readline()):
            try:
                row = json.loads(line)
                is_row = {"url", "status", "action", "rendered", "truncated", "text"} <= row.keys()
            except (ValueError, AttributeError):
                is_row = False
            if not is_row:
                raise InputError(f"{pages} is damaged after byte {offset}")
            yield offset, row
            offset += len(line)


def _take_in_rows(db: sqlite3.Connection, rows: Iterator[tuple[int, dict[str, Any]]], version: int) -> None:
    """Give each URL's last row today's digests. One that is a failure kept as a page is tried again."""
    failures: dict[str, str] = {}
    for offset, row in rows:
        url, is_page = row["url"], row["status"] == 200 and row["action"] in ("static", "render")
        static = text_digest(url, row["text"]) if is_page and not row.get("js_text") else None
        db.execute(
            "UPDATE urls SET row_at = ?, digest = iif(digest IS NULL, NULL, ?), static_digest = ? WHERE url = ?",
            (offset, main_digest(row), static, url),
        )
        failures.pop(url, None)
        if cause := _passing_failure(row, version):
            failures[url] = cause
    db.executemany(
        """UPDATE urls SET status = 'failed', reason = ?, etag = NULL, last_modified = NULL
        WHERE url = ? AND digest IS NOT NULL""",
        ((cause, url) for url, cause in failures.items()),
    )


def _passing_failure(row: dict[str, Any], version: int) -> str | None:
    if row.get("not_rendered") in ("no_browser", "browser_error"):
        return str(row["not_rendered"])
    if version > 1:
        return None
    if row["rendered"]:
        return None if row["text"] else "failed_request"
    if is_passing(f"status_{row['status']}"):
        return f"http_{row['status']}"
    return "truncated" if row["truncated"] and row["action"] != "skip" else None
