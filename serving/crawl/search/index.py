"""The search index of a crawl. It holds no text, only the words of each page and its place in the crawl's files.

Pages whose title has every term of the query come first. Within each of the two groups BM25 sets the order, and a
word weighs most in the title, then in the main content, and least in the rest of the text.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import IO, Any

from jsgate.errors import InputError
from jsgate.features.html.urls import without_login
from jsgate.serving.crawl.folder import PAGES, WARC, committed_length, withdrawn_urls
from jsgate.serving.crawl.search.downloads import downloaded_text, response_spans
from jsgate.serving.crawl.search.hits import Hit, hit_of, main_words
from jsgate.serving.crawl.search.terms import Query, words_of

INDEX = "search.sqlite"
VERSION = 2
"""An index of any other version is built again."""

_SCHEMA = (
    "DROP TABLE IF EXISTS words",
    "DROP TABLE IF EXISTS pages",
    "DROP TABLE IF EXISTS progress",
    # The rowid is the row's byte offset in pages.jsonl, called its place. This table cannot delete rows, so the
    # words of an outdated row stay, and every query joins with `pages` to leave them out.
    """CREATE VIRTUAL TABLE words USING fts5(title, main, text, content='', tokenize="ascii tokenchars '+#'")""",
    "INSERT INTO words (words, rank) VALUES ('rank', 'bm25(8, 2, 1)')",
    "CREATE TABLE pages (place INTEGER PRIMARY KEY, url TEXT UNIQUE, warc_place INTEGER)",
    "CREATE TABLE progress (place INTEGER, digest BLOB, warc_place INTEGER)",
    f"PRAGMA user_version = {VERSION}",
)
_MATCHING = "FROM words CROSS JOIN pages ON place = words.rowid WHERE words MATCH ?"
_BYTES_PER_COMMIT = 16 * 2**20
_DIGESTED_BYTES = 4096
_PATIENCE_SECONDS = 120


class SearchIndex:
    """Threads and processes may share the folder, also with a running crawl."""

    def __init__(self, folder: Path) -> None:
        if not (folder / PAGES).is_file():
            raise InputError(f"{folder} holds no {PAGES}; name a folder that `jsgate crawl` filled")
        self.folder = folder

    def catch_up(self, advance: Callable[[int], None] = lambda _: None) -> None:
        """Index the rows that the crawl has added. `advance` is called with the number of rows in each step."""
        end = committed_length(self.folder)
        with self._open() as (db, rows):
            while (place := _place_reached(db, rows)) is None or place < end:
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    if not (count := self._add_rows(db, rows, end)):
                        break
                advance(count)
            with db:
                db.executemany(
                    "DELETE FROM pages WHERE url = ?", zip(map(without_login, withdrawn_urls(self.folder)))
                )

    def search(self, text: str, limit: int = 10, skip: int = 0) -> list[Hit]:
        """The pages that have every word and quoted phrase, best first, as of the last `catch_up`."""
        query = Query.parse(text)
        if not query.terms:
            return []
        anywhere, patterns = query.expression(), query.patterns()
        places: list[tuple[int, int]] = []
        with self._open() as (db, rows):
            # The second query ranks every page that has a common word, so it runs only if the titles are too few.
            for in_title in ("AND", "NOT"):
                if wanted := skip + limit - len(places):
                    places += db.execute(
                        f"SELECT place, warc_place {_MATCHING} ORDER BY rank LIMIT ?",
                        (f"({anywhere}) {in_title} title: ({anywhere})", wanted),
                    )
            hits = []
            for place, warc_place in places[skip:]:
                rows.seek(place)
                row = self._parse(rows.readline(), place)
                downloaded = partial(downloaded_text, self.folder / WARC, warc_place, row)
                hits.append(hit_of(row, patterns, downloaded))
            return hits

    def count(self, text: str) -> int:
        """How many pages `search` would give without a limit."""
        if not (expression := Query.parse(text).expression()):
            return 0
        with self._open() as (db, _):
            return int(db.execute(f"SELECT count(*) {_MATCHING}", (expression,)).fetchone()[0])

    def _add_rows(self, db: sqlite3.Connection, rows: IO[bytes], end: int) -> int:
        place = _place_reached(db, rows)
        if place is None:
            for statement in _SCHEMA:
                db.execute(statement)
        place, count = place or 0, 0
        stop = min(end, place + _BYTES_PER_COMMIT)
        (warc_end,) = db.execute("SELECT warc_place FROM progress").fetchone() or (0,)
        responses = response_spans(self.folder / WARC, warc_end)
        rows.seek(place)
        while place < stop and (line := rows.readline()).endswith(b"\n"):
            if line.strip():
                warc_place, warc_end = next(responses, (warc_end, warc_end))
                _add_row(db, place, warc_place, self._parse(line, place))
            place, count = place + len(line), count + 1
        db.execute("DELETE FROM progress")
        db.execute("INSERT INTO progress VALUES (?, ?, ?)", (place, _digest_up_to(rows, place), warc_end))
        return count

    def _parse(self, line: bytes, place: int) -> dict[str, Any]:
        try:
            row = {"action": "static", "status": 200, "rendered": False} | json.loads(line)
            if isinstance(row["url"], str) and isinstance(row["text"], str):
                # Release 0.2 wrote a start URL's login into its rows.
                return dict(row, url=without_login(row["url"]))
        except (ValueError, LookupError, TypeError):
            pass
        raise InputError(f"{self.folder / PAGES}: the line at byte {place:,} is not a crawl's row")

    @contextmanager
    def _open(self) -> Iterator[tuple[sqlite3.Connection, IO[bytes]]]:
        path = self.folder / INDEX
        try:
            with (
                closing(sqlite3.connect(path, _PATIENCE_SECONDS)) as db,
                (self.folder / PAGES).open("rb") as rows,
            ):
                yield db, rows
        except sqlite3.Error as error:
            raise InputError(f"cannot use {path}: {error}. If it is damaged, delete it.") from error


def _add_row(db: sqlite3.Connection, place: int, warc_place: int, row: Mapping[str, Any]) -> None:
    db.execute("DELETE FROM pages WHERE url = ?", (row["url"],))
    # Some hosts serve a working app with an error status, so a rendered page counts whatever its status.
    is_page = row["action"] in ("static", "render") and (row["status"] < 400 or row["rendered"])
    if is_page and not row.get("noindex"):
        texts = (words_of(row.get("title") or ""), main_words(row), words_of(row["text"]))
        db.execute("INSERT INTO pages VALUES (?, ?, ?)", (place, row["url"], warc_place))
        db.execute("INSERT INTO words (rowid, title, main, text) VALUES (?, ?, ?, ?)", (place, *texts))


def _place_reached(db: sqlite3.Connection, rows: IO[bytes]) -> int | None:
    """How far the file is indexed, or None if the index is new, of another version or of another crawl."""
    if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
        return None
    place, digest = db.execute("SELECT place, digest FROM progress").fetchone()
    return int(place) if digest == _digest_up_to(rows, place) else None


def _digest_up_to(rows: IO[bytes], place: int) -> bytes:
    """A digest of the first and last bytes before a place. Rows hold fetch times, so it tells crawls apart."""
    digest = blake2b(digest_size=16)
    for start in (0, max(0, place - _DIGESTED_BYTES)):
        rows.seek(start)
        digest.update(rows.read(min(place, _DIGESTED_BYTES)))
    return digest.digest()
