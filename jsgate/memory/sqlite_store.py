"""Site memory in a SQLite file that the processes of one machine share, or in a temporary database.

SQLite notices damage only when it next reads that part of the file, which may be hundreds of pages later. It maps
the `-shm` file into memory, so emptying that file kills the process.
"""

import os
import sqlite3
import struct
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from jsgate.errors import InputError
from jsgate.memory import old_versions
from jsgate.memory.store import Steps

FORMAT_VERSION = 3
PATIENCE_SECONDS = 1.0
MAX_ENTRIES = 200_000
KEEP_DAYS = 7
"""A note beyond `max_entries` is deleted only when nobody has written it or asked about it for this many days."""
_PROCESS_STARTED = time.time()
_APPLICATION_ID = int.from_bytes(b"jsgm")
_BYTES_PER_ENTRY = 400
_WRONG_FILE = ("SQLITE_NOTADB", "SQLITE_CANTOPEN", "SQLITE_READONLY")
# A row that is written again gets a new `id`, so the lowest is the oldest.
_TABLES = (
    "CREATE TABLE evidence (id INTEGER PRIMARY KEY, site INTEGER UNIQUE, text TEXT)",
    "CREATE TABLE notes (id INTEGER PRIMARY KEY, key INTEGER UNIQUE, site INTEGER, text TEXT)",
    "CREATE TABLE counts (name TEXT PRIMARY KEY, value REAL) WITHOUT ROWID",
    "CREATE TABLE size (bytes INTEGER)",
    "INSERT INTO size VALUES (0)",
    "CREATE TRIGGER grew AFTER INSERT ON evidence BEGIN UPDATE size SET bytes = bytes + length(new.text); END",
    "CREATE TRIGGER shrank AFTER DELETE ON evidence BEGIN UPDATE size SET bytes = bytes - length(old.text); END",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
# This table has the first note `id` of each day, from which the age of any note follows.
_DAYS = "CREATE TABLE IF NOT EXISTS days (day INTEGER PRIMARY KEY, first_note INTEGER)"
_MARK_DAY = """INSERT INTO days VALUES (?, (SELECT coalesce(max(id), 0) + 1 FROM notes))
ON CONFLICT (day) DO UPDATE SET first_note = excluded.first_note WHERE excluded.first_note < first_note"""
_RENEW = """UPDATE notes SET id = (SELECT max(id) + 1 FROM notes)
WHERE key = ? AND id < (SELECT first_note FROM days WHERE day = ?)"""
# Up to two old notes are deleted for each new one, so that the table shrinks again after a large crawl.
_FORGET = """DELETE FROM notes WHERE id <= min(
    ? - ?, (SELECT min(id) + 1 FROM notes), (SELECT min(first_note) - 1 FROM days WHERE day >= ?))"""


class SqliteStore:
    """Creates or checks the file at once, but connects on first use, so that it may be made before a fork."""

    def __init__(self, path: Path | None, max_entries: int = MAX_ENTRIES) -> None:
        self.name = str(path or ":memory:")
        self.claims_from = _PROCESS_STARTED
        self._path, self._max_entries = path, max_entries
        self._connection: sqlite3.Connection | None = None
        self._pid, self._failed = os.getpid(), False
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._connect()
        except sqlite3.Error as error:
            # Any other trouble may pass, and shows as a fault when the store is used.
            if getattr(error, "sqlite_errorname", "").startswith(_WRONG_FILE):
                raise InputError(f"cannot use {self.name} as site memory: {error}") from error
        finally:
            self.close()

    def read(
        self, site: int, keys: Sequence[int], *, renew: bool = False
    ) -> tuple[str | None, list[str | None]]:
        notes = ", (SELECT text FROM notes WHERE key = ?)" * len(keys)
        with self._database(writing=renew) as db:
            if renew:
                today = _mark_day(db)
                db.executemany(_RENEW, [(key, today) for key in keys])
            row = db.execute(f"SELECT (SELECT text FROM evidence WHERE site = ?){notes}", (site, *keys))
            evidence, *found = row.fetchone()
        return evidence, found

    def write(self, site: int, notes: Mapping[int, str | None], steps: Steps, *, wait: bool = True) -> None:
        with self._database(writing=True) as db:
            for key, text in notes.items():
                if text is None:
                    db.execute("DELETE FROM notes WHERE key = ?", (key,))
                else:
                    today = _mark_day(db)
                    row = db.execute("REPLACE INTO notes VALUES (NULL, ?, ?, ?)", (key, site, text))
                    db.execute(_FORGET, (row.lastrowid, self._max_entries, today - KEEP_DAYS))
            db.executemany(
                "INSERT INTO counts VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = value * ?3 + ?2",
                [(name, *step) for name, step in steps.items()],
            )

    def update(self, site: int, change: Callable[[str | None], str]) -> None:
        with self._database(writing=True) as db:
            text = change(self.read(site, ())[0])
            db.execute("DELETE FROM evidence WHERE site = ?", (site,))
            room = max(self._max_entries * _BYTES_PER_ENTRY - len(text), 0)
            while db.execute("SELECT bytes FROM size").fetchone()[0] > room:
                if not db.execute("DELETE FROM evidence WHERE id = (SELECT min(id) FROM evidence)").rowcount:
                    break
            db.execute("INSERT INTO evidence VALUES (NULL, ?, ?)", (site, text))

    def claim(self) -> str:
        return str(time.time())

    def all_evidence(self) -> Iterator[tuple[int, str]]:
        with self._database() as db:
            yield from db.execute("SELECT site, text FROM evidence")

    def all_notes(self) -> Iterator[tuple[int, int, str]]:
        """The site, key and text of each note on a page, by site. Claims are left out."""
        with self._database() as db:
            yield from db.execute("SELECT site, key, text FROM notes WHERE text LIKE '[[%' ORDER BY site")

    def counts(self, *, wait: bool = True) -> dict[str, float]:
        with self._database() as db:
            return dict(db.execute("SELECT name, value FROM counts"))

    def close(self, *, failed: bool = False) -> None:
        """A database without a file stays open, because closing it would lose what was learned."""
        self._failed = failed
        if self._connection and self._path:
            self._connection.close()
            self._connection = None

    @contextmanager
    def _database(self, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            db = self._connect()
            if writing:
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    yield db
            else:
                yield db
        except sqlite3.Error as error:
            raise OSError(error) from error

    def _connect(self) -> sqlite3.Connection:
        if self._connection and (self._pid == os.getpid() or not self._path):
            return self._connection
        # After a failure, do not wait for a lock again, so that a locked file delays only one decision.
        patience = 0 if self._failed else PATIENCE_SECONDS
        db = sqlite3.connect(self._path or "", patience, isolation_level=None, check_same_thread=False)
        self._connection, self._pid = db, os.getpid()
        # Every static page causes one small write, whose cost grows with SQLite's page size.
        db.execute("PRAGMA page_size = 1024")
        if not self._path:
            # A database without a name moves to a temporary file once it outgrows this many kilobytes.
            db.execute("PRAGMA cache_size = -150000")
        if self._failed or self._version(db) < FORMAT_VERSION:
            with db:
                db.execute("BEGIN IMMEDIATE")
                # Another worker may have created or upgraded the tables while this one waited for the lock.
                if (version := self._version(db)) < FORMAT_VERSION:
                    for statement in _TABLES:
                        db.execute(statement)
                    try:
                        old_versions.carry_over(db, version)
                    except (ValueError, TypeError, LookupError, struct.error) as error:
                        raise sqlite3.DatabaseError(f"the file of version {version} is damaged") from error
        _use_write_ahead_log(db, patience)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute(_DAYS)
        db.execute("PRAGMA wal_autocheckpoint = 4000")
        db.execute(f"PRAGMA busy_timeout = {PATIENCE_SECONDS * 1000:.0f}")
        return db

    def _version(self, db: sqlite3.Connection) -> int:
        """0 for an empty file. Raises for one that this release must leave alone."""
        if not db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            return 0
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise InputError(f"{self.name} is a database, but not jsgate's site memory")
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.name} is site memory of version {version}, and this release reads "
                f"version {FORMAT_VERSION}; upgrade jsgate"
            )
        return version


def _mark_day(db: sqlite3.Connection) -> int:
    today = int(time.time() // (24 * 3600))
    db.execute(_MARK_DAY, (today,))
    return today


def _use_write_ahead_log(db: sqlite3.Connection, patience: float) -> None:
    """This retries, because the statement fails instead of waiting while another worker opens the same new file."""
    deadline = time.monotonic() + patience
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.01)
