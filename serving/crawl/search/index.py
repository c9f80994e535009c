"""The search index of a crawl. It holds no text, only words and where each row stands in pages.jsonl."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import IO, Any

from jsgate.errors import InputError
from jsgate.features.html.urls import without_login
from jsgate.serving.crawl.folder import PAGES, committed_length, withdrawn_urls
from jsgate.serving.crawl.search.hits import Hit, hit_of
from jsgate.serving.crawl.search.terms import Query, words_of

INDEX = "search.sqlite"
VERSION = 1
"""An index of any other version is built again."""

_SCHEMA = (
    "DROP TABLE IF EXISTS words",
    "DROP TABLE IF EXISTS pages",
    "DROP TABLE IF EXISTS progress",
    # A row's number is its place in pages.jsonl. The words of a replaced row stay, but no page leads to them.
    """CREATE VIRTUAL TABLE words USING fts5(title, main, text, content='', tokenize="ascii tokenchars '+#'")""",
    "INSERT INTO words (words, rank) VALUES ('rank', 'bm25(8, 2, 1)')",
    "CREATE TABLE pages (place INTEGER PRIMARY KEY, url TEXT UNIQUE)",
    "CREATE TABLE progress (place INTEGER, digest BLOB)",
    f"PRAGMA user_version = {VERSION}",
)
_BEST_PLACES = """SELECT place FROM words CROSS JOIN pages ON place = words.rowid
    WHERE words MATCH ? ORDER BY rank LIMIT ?"""
_BYTES_PER_COMMIT = 16 * 2**20
_DIGESTED_BYTES = 4096
_PATIENCE_SECONDS = 120
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")


class SearchIndex:
    """Threads and processes may share the folder, also with a running crawl."""

    def __init__(self, folder: Path) -> None:
        if not (folder / PAGES).is_file():
            raise InputError(f"{folder} holds no {PAGES}; name a folder that `jsgate crawl` filled")
        self.folder = folder

    def catch_up(self, advance: Callable[[int], None] = lambda _: None) -> None:
        """Take in the rows that are new. `advance` hears how many."""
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
        places: list[int] = []
        with self._open() as (db, rows):
            # Titles that match come first, so a word that most pages have seldom needs them all ranked.
            for in_title in ("AND", "NOT"):
                if wanted := skip + limit - len(places):
                    found = db.execute(_BEST_PLACES, (f"({anywhere}) {in_title} title: ({anywhere})", wanted))
                    places += [place for (place,) in found]
            return [hit_of(self._row_at(rows, place), patterns) for place in places[skip:]]

    def _add_rows(self, db: sqlite3.Connection, rows: IO[bytes], end: int) -> int:
        place = _place_reached(db, rows)
        if place is None:
            for statement in _SCHEMA:
                db.execute(statement)
        place, count = place or 0, 0
        stop = min(end, place + _BYTES_PER_COMMIT)
        rows.seek(place)
        while place < stop and (line := rows.readline()).endswith(b"\n"):
            if line.strip():
                _add_row(db, place, self._parse(line, place))
            place, count = place + len(line), count + 1
        db.execute("DELETE FROM progress")
        db.execute("INSERT INTO progress VALUES (?, ?)", (place, _digest_up_to(rows, place)))
        return count

    def _row_at(self, rows: IO[bytes], place: int) -> dict[str, Any]:
        rows.seek(place)
        return self._parse(rows.readline(), place)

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


def _add_row(db: sqlite3.Connection, place: int, row: Mapping[str, Any]) -> None:
    db.execute("DELETE FROM pages WHERE url = ?", (row["url"],))
    # Apps are served with any status.
    is_page = row["action"] in ("static", "render") and (row["status"] < 400 or row["rendered"])
    if is_page and not row.get("noindex"):
        texts = (row.get("title") or "", _LINK_TARGET.sub("]", row.get("markdown") or ""), row["text"])
        db.execute("INSERT INTO pages VALUES (?, ?)", (place, row["url"]))
        db.execute(
            "INSERT INTO words (rowid, title, main, text) VALUES (?, ?, ?, ?)", (place, *map(words_of, texts))
        )


def _place_reached(db: sqlite3.Connection, rows: IO[bytes]) -> int | None:
    """How far the file is indexed, or None if the index is new, of another version or of another crawl."""
    if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
        return None
    place, digest = db.execute("SELECT place, digest FROM progress").fetchone()
    return int(place) if digest == _digest_up_to(rows, place) else None


def _digest_up_to(rows: IO[bytes], place: int) -> bytes:
    """Of the first and the last bytes before a place, which hold the times at which pages were fetched."""
    digest = blake2b(digest_size=16)
    for start in (0, max(0, place - _DIGESTED_BYTES)):
        rows.seek(start)
        digest.update(rows.read(min(place, _DIGESTED_BYTES)))
    return digest.digest()
