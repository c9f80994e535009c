"""The SQLite file behind site memory, shared by threads and processes."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from jsgate.errors import InputError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"jsgm")
_PATIENCE_SECONDS = 30

_SCHEMA = (
    # A row for each site and each template. `used` is the clock of its last change, for eviction.
    """CREATE TABLE places (
        key INTEGER PRIMARY KEY, used INTEGER, observed REAL DEFAULT 0, needed REAL DEFAULT 0,
        expected REAL DEFAULT 0, called_static INTEGER DEFAULT 0)""",
    "CREATE INDEX places_by_use ON places (used)",
    # Audits that were asked for and not yet reported, with the chance that each had of being drawn.
    "CREATE TABLE open_audits (id INTEGER PRIMARY KEY, url INTEGER, chance REAL)",
    "CREATE INDEX open_audits_by_url ON open_audits (url)",
    """CREATE TABLE totals (
        clock INTEGER DEFAULT 0, places INTEGER DEFAULT 0, observations INTEGER DEFAULT 0,
        called_static INTEGER DEFAULT 0, audits INTEGER DEFAULT 0, debt REAL DEFAULT 0,
        answered INTEGER DEFAULT 0, caught INTEGER DEFAULT 0,
        weight REAL DEFAULT 0, weight_squared REAL DEFAULT 0, weight_caught REAL DEFAULT 0)""",
    "INSERT INTO totals DEFAULT VALUES",
    "CREATE TRIGGER added AFTER INSERT ON places BEGIN UPDATE totals SET places = places + 1; END",
    "CREATE TRIGGER evicted AFTER DELETE ON places BEGIN UPDATE totals SET places = places - 1; END",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class MemoryStore:
    """Creates or checks the file at once, but connects on first use, so that it may be made before a fork."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._pid = os.getpid()
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(self):
            with self.transaction(write=True) as db:
                if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                    for statement in _SCHEMA:
                        db.execute(statement)
                self._check_format(db)
            self._use_write_ahead_log(db)

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                with self._connect() as db:
                    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    yield db
            except sqlite3.Error as error:
                raise InputError(f"cannot use {self._path} as site memory: {error}") from error

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _connect(self) -> sqlite3.Connection:
        if self._connection and self._pid == os.getpid():
            return self._connection
        if self._connection:
            self._connection.close()
        db = sqlite3.connect(self._path, _PATIENCE_SECONDS, isolation_level=None, check_same_thread=False)
        self._connection, self._pid = db, os.getpid()
        db.row_factory = sqlite3.Row
        db.execute("PRAGMA synchronous = NORMAL")
        return db

    def _check_format(self, db: sqlite3.Connection) -> None:
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise InputError(f"{self._path} is a database, but not jsgate's site memory")
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self._path} is site memory of version {version}, and this release reads "
                f"version {FORMAT_VERSION}; upgrade jsgate"
            )

    @staticmethod
    def _use_write_ahead_log(db: sqlite3.Connection) -> None:
        """This one statement fails instead of waiting while another worker opens the same new file."""
        for _ in range(_PATIENCE_SECONDS * 100):
            try:
                db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError:
                time.sleep(0.01)
