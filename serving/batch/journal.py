"""Stores a job's items and finished rows in SQLite. The job resumes from there, and writes its result from there."""

import hashlib
import json
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from jsgate.errors import InputError, JsgateError
from jsgate.features.html.sites import site_of
from jsgate.features.html.urls import normalise_url
from jsgate.files.results import ResultRow
from jsgate.serving.batch.inputs import Item, Kind
from jsgate.serving.batch.logins import Logins
from jsgate.serving.batch.tasks import BYTES_PER_STEP, Batch, Wanted

VERSION = 2

DEFAULT = "the release's default"
"""Stored in place of a default that differs between releases, so that a job can resume after an upgrade."""

# Version 1 stored the values of those defaults, and did not read the following archives in a folder.
_DEFAULTS_OF_VERSION_1 = {
    "--model": "466d4b9d71e4",
    "--user-agent": "jsgate/0.1.0 (automated; checks whether pages need JavaScript)",
}
_UNREAD_BY_VERSION_1 = (".zst", ".wacz")
# Version 1 also gave a row to an interim response, such as 100 or 103, which shifts the positions of later rows.
# An unfinished archive that has such a row is scored again from its start.
_FORGET_INTERIM_ROWS = """
    DELETE FROM rows WHERE item IN (SELECT number FROM pending JOIN rows ON item = number
        WHERE kind = 'archive' AND json_extract(rows.json, '$.status') IN (100, 102, 103))
"""

_SCHEMA = f"""
    BEGIN;
    CREATE TABLE settings (name TEXT PRIMARY KEY, digest TEXT);
    -- `length` is the number of rows that an item gives. An archive's is known once it has been read.
    CREATE TABLE items (number INTEGER PRIMARY KEY, kind TEXT, site TEXT, length INTEGER, json TEXT);
    CREATE TABLE rows (item INTEGER, position INTEGER, json TEXT, UNIQUE (item, position));
    CREATE VIEW pending AS SELECT * FROM items
        WHERE length IS NOT (SELECT count(*) FROM rows WHERE item = number);
    PRAGMA user_version = {VERSION};
    COMMIT;
"""


@dataclass(frozen=True, slots=True)
class UrlSpool:
    """The URLs to fetch, in a plain file that a worker can read while the journal is locked."""

    path: Path
    logins: Logins

    def __iter__(self) -> Iterator[Wanted]:
        with self.path.open() as file:
            for line in file:
                url, *rest = json.loads(line)
                yield Wanted(self.logins.reveal(url), *rest)


class Journal:
    """Iterating gives the rows so far in the order of the inputs. Make one with `open_journal`."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder = folder
        self._db = database
        self._logins = Logins()

    def _settings(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT name, digest FROM settings"))

    @property
    def holds_job(self) -> bool:
        return bool(self._settings())

    def plan(self, items: Iterable[Item], settings: Mapping[str, object], overwrite: bool) -> None:
        """Store a new job. If one is stored already, refuse to go on unless this one has the same settings."""
        old = self._settings()
        new = {name: _digest(value) for name, value in settings.items()}
        if old and self._db.execute("PRAGMA user_version").fetchone()[0] == 1:
            items = (
                item
                for item in items
                if not item.location.lower().endswith(_UNREAD_BY_VERSION_1) or overwrite
            )
            for name, value in _DEFAULTS_OF_VERSION_1.items():
                if settings[name] == DEFAULT and old[name] == _digest(value):
                    old[name] = new[name]
            with self._db:
                self._db.execute(_FORGET_INTERIM_ROWS)
        with self._db:
            new["the inputs"] = self._replace_items(items)
            changed = [name for name in new if new[name] != old.get(name)]
            if not changed:
                self._db.rollback()
                return
            if old and not overwrite:
                raise InputError(
                    f"cannot resume the unfinished job in {self.folder}: {', '.join(changed)} changed. "
                    "Run it as before, or add --overwrite to start again."
                )
            self._db.execute("DELETE FROM rows")
            self._db.execute(f"PRAGMA user_version = {VERSION}")
            self._db.executemany("REPLACE INTO settings VALUES (?, ?)", new.items())

    def _replace_items(self, items: Iterable[Item]) -> str:
        digest = hashlib.sha256()
        self._db.execute("DELETE FROM items")
        for item in items:
            digest.update(json.dumps(item).encode())
            text = json.dumps(_with_addresses(item, self._logins.hide))
            self._db.execute(
                "INSERT INTO items (kind, site, length, json) VALUES (?, ?, ?, ?)",
                (item.kind, _site(item), None if item.kind == "archive" else 1, text),
            )
        return digest.hexdigest()

    def add(self, batch: Batch[ResultRow]) -> list[ResultRow]:
        """Store a batch in one transaction. Return the rows that were not stored before."""
        insert = "INSERT OR IGNORE INTO rows VALUES (?, ?, ?)"
        with self._db:
            if batch.end:
                self._db.execute(
                    "UPDATE items SET length = ? WHERE number = ?", (batch.end.position, batch.end.item)
                )
            return [
                row
                for key, row in batch.entries
                if self._db.execute(insert, (*key, json.dumps(row))).rowcount
            ]

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM rows").fetchone()[0])

    def __iter__(self) -> Iterator[ResultRow]:
        return (
            json.loads(text) for (text,) in self._db.execute("SELECT json FROM rows ORDER BY item, position")
        )

    def pending(self, kind: Kind) -> Iterator[tuple[int, Item]]:
        # This reads in pieces, because SQLite cannot trim its log while a query is open.
        query = "SELECT number, json FROM pending WHERE kind = ? AND number > ? ORDER BY number LIMIT 1000"
        number = 0
        while found := self._db.execute(query, (kind, number)).fetchall():
            for number, text in found:
                yield number, _with_addresses(Item(*json.loads(text)), self._logins.reveal)

    def count_pending(self, kind: Kind) -> int:
        return int(self._db.execute("SELECT count(*) FROM pending WHERE kind = ?", (kind,)).fetchone()[0])

    def pending_steps(self) -> int:
        archives = sum(item.size // BYTES_PER_STEP for _, item in self.pending("archive"))
        return archives + self.count_pending("page") + self.count_pending("url")

    def first_gap(self, number: int) -> int:
        """The position of an item's first missing row."""
        stored = self._db.execute("SELECT position FROM rows WHERE item = ? ORDER BY position", (number,))
        return sum(position == count for count, (position,) in enumerate(stored))

    def spool_urls(self, by_site: bool) -> UrlSpool:
        """Write out the pending URLs, with a list's repeats merged.

        With `by_site` they are sorted by site. Otherwise the sites take turns of 100 URLs, to keep many hosts
        busy.
        """
        turn = "(row_number() OVER (PARTITION BY site ORDER BY min(number)) - 1) / 100"
        query = f"""
            SELECT site, json, json_group_array(number) FROM pending WHERE kind = 'url'
            GROUP BY site, json ORDER BY {"site" if by_site else turn}, min(number)
        """
        spool = UrlSpool(self.folder / "urls.jsonl", self._logins)
        with spool.path.open("w") as file:
            for site, text, numbers in self._db.execute(query):
                item = Item(*json.loads(text))
                print(json.dumps(Wanted(item.name, site, item.source, json.loads(numbers))), file=file)
        return spool

    def empty_archives(self) -> list[str]:
        found = self._db.execute("SELECT json FROM items WHERE length = 0")
        return [Item(*json.loads(text)).name for (text,) in found]


def _digest(setting: object) -> str:
    """Only a digest of each setting is stored, because a header or a cookie may be a secret."""
    return hashlib.sha256(repr(setting).encode()).hexdigest()


def _with_addresses(item: Item, change: Callable[[str], str]) -> Item:
    source = item.source and change(item.source)
    return item._replace(name=change(item.name), source=source, location=change(item.location))


def _site(item: Item) -> str:
    with suppress(InputError):
        return site_of(normalise_url(item.name)) if item.kind == "url" else ""
    return ""


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """Open the journal and lock it against other runs. The folder is deleted unless a job is left unfinished."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(folder / "journal.sqlite", timeout=0)) as database:
            _prepare(database, folder)
            journal = Journal(folder, database)
            try:
                yield journal
            except BaseException:
                if not journal.holds_job:
                    shutil.rmtree(folder)
                raise
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"another jsgate score is at work in {folder}") from error
        raise JsgateError(f"cannot use {folder}: {error}. Mend that, or delete it to start again.") from error
    shutil.rmtree(folder)


def _prepare(database: sqlite3.Connection, folder: Path) -> None:
    database.executescript(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
    )
    version = database.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise InputError(f"{folder} was made by a later jsgate; upgrade, or delete it to start again")
    if not version:
        database.executescript(_SCHEMA)
