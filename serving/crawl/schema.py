"""`state.sqlite` holds a crawl's state. You may read it while the crawl runs.

The table `urls` has a row for each URL that the crawl has met. Its `status` and `reason` are one of these:

- `queued`, `stale`, `fetching`: the URL waits, waits for a revisit, or is in flight. There is no reason.
- `fetched`: the reason is the action, `not_rendered/CAUSE` or `partial/CAUSE`. After a revisit it may be
  `not_modified` or `unchanged`.
- `dropped`: the page was fetched and not kept, for `content_type`, `word`, `other_site`, `denied_site`, or
  `missing_route` (a hash route whose data gave a 404).
- `duplicate`: another URL stands for it, by its `address` or by its `content`.
- `failed`: the reason is the code of a failed fetch or render, `http_` with the status, `truncated`, `blocked`,
  `no_browser`, `limit` (the page is past the parser's limits) or `error`.
- `excluded`: the URL was not requested, for `other_site`, `denied_site`, `depth`, `dir_depth`, `pattern`,
  `too_many_redirects`, `behind_duplicates`, `needs_login` or `no_sitemaps`.
- `sitemap`: the reason is `read`, `missing` or the code of a failure. The `url` of a sitemap, and of the
  robots.txt that names it, ends in `#sitemap`.

Its other columns are:

- `host`, `depth`, `redirects`: the host and port, the links from a start URL, and the redirects in a row that
  led here.
- `allow_private`: whether the URL may be on a private address.
- `login`: whether it is a start URL that was given with a login. The login itself is not stored.
- `checked_at`: the Unix time of the last request.
- `row_at`: the offset of its last row in `pages.jsonl`.
- `digest`, `static_digest`: digests of the current row's main content and of the downloaded text. A URL with
  `row_at` and no `digest` has since been dropped or found a duplicate.
- `etag`, `last_modified`: what a revisit sends.
- `rendered_for`, `engine`: the reason for its render, and the last engine that ran.
- `words`, `links`, `new_words`, `new_links`: what the page has, and what of that only the render had.
- `address_key`: a digest of the URL without its needless parts.
- `same_as`: the URL that it duplicates or redirects to.
- `linked_as`: the link as the page wrote it, if needless parts were removed.
- `turn`, `last_for`: its place in the host's queue, and the URL pattern for which it was put last.
- `second_look`: whether site memory has had it fetched again for a render.
- `nofollow`: whether its links were left alone because it says `nofollow`.

The table `patterns` counts, for each URL pattern, the consecutive pages that gave no new text. `needless` holds
the session and anchor parameters that the crawl has learnt. `files` holds the length of each output file after
the last finished page; opening the folder cuts off anything beyond it, and refuses a shorter file.

The version is in `PRAGMA user_version`. A later version is refused. An earlier one is migrated on opening, and
its rows stay as they were written until a revisit replaces them:

- From version 2, rows lack `engine` and `partial`. The next run judges every duplicate again, and renders the
  pages that lacked a browser. Logins are removed from the state, but stay in the rows, captures and log lines
  that were already written.
- From version 1, rows also lack `title`, `language`, `canonical`, `robots`, `noindex`, `markdown`, `js_text`
  and `js_title`. The next run also retries the temporary failures and empty renders that were kept as pages.
"""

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
# Version 2 took some distinct pages for duplicates, and some needed parameters for needless, so both are judged
# again. A duplicate by content keeps `same_as`, which makes the crawl render it before comparing it.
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
    """Return the state's version, which is 0 for a new file. A later version than ours is refused."""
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
        _migrate_rows(db, _rows(pages, length), version)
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


def _migrate_rows(db: sqlite3.Connection, rows: Iterator[tuple[int, dict[str, Any]]], version: int) -> None:
    """Compute the current digests from each URL's last row, and mark as failed a row that is not a real page."""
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
