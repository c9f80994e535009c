"""The SQLite database behind site memory, shared by threads and processes, and what to do when it fails."""

import logging
import os
import sqlite3
import struct
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from jsgate.errors import InputError
from jsgate.memory import schema

T = TypeVar("T")

logger = logging.getLogger("jsgate.memory")

PATIENCE_SECONDS = 1.0
PAUSE_SECONDS = 1.0
_LOG_EVERY_SECONDS = 60
# Damage that SQLite does not notice shows as a value that cannot be read.
_FAULTS = (sqlite3.Error, OSError, ValueError, TypeError, LookupError, ArithmeticError, struct.error)
_WRONG_FILE = ("SQLITE_NOTADB", "SQLITE_CANTOPEN", "SQLITE_READONLY")


class MemoryStore:
    """Creates or checks the file at once, but connects on first use, so that it may be made before a fork."""

    def __init__(self, path: Path | None, on_fault: Callable[[], object]) -> None:
        self.name = str(path or ":memory:")
        self.fault: str | None = None
        self.connections = 0
        """Changes when the file may have been replaced."""
        self._path, self._on_fault = path, on_fault
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._pid = os.getpid()
        self._paused_until = self._quiet_until = 0.0
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._connect()
        except sqlite3.Error as error:
            if error.sqlite_errorname.startswith(_WRONG_FILE):
                raise InputError(f"cannot use {self.name} as site memory: {error}") from error
            self._fail(error)
        finally:
            self.close()

    def run(self, work: Callable[[sqlite3.Connection], T], *, transaction: bool = False) -> T | None:
        """The work's result, or None if the file is at fault. One thread works at a time."""
        with self._lock:
            if self.fault and time.monotonic() < self._paused_until:
                self._on_fault()
                return None
            try:
                db = self._connect()
                if transaction:
                    with db:
                        db.execute("BEGIN IMMEDIATE")
                        result = work(db)
                else:
                    result = work(db)
            except _FAULTS as error:
                self._fail(error)
                return None
            self.fault = None
            return result

    def close(self) -> None:
        """Without a file there is nothing to give back, and closing would lose what was learned."""
        with self._lock:
            if self._connection and self._path:
                self._connection.close()
                self._connection = None

    def _fail(self, error: Exception) -> None:
        self.close()
        now = time.monotonic()
        self.fault, self._paused_until = str(error) or repr(error), now + PAUSE_SECONDS
        if now >= self._quiet_until:
            self._quiet_until = now + _LOG_EVERY_SECONDS
            logger.warning(
                "Cannot use %s as site memory, so the model decides alone: %s", self.name, self.fault
            )
        self._on_fault()

    def _connect(self) -> sqlite3.Connection:
        if self._connection and (self._pid == os.getpid() or not self._path):
            return self._connection
        self.close()
        # After a fault only a file that is free at once is taken up again, so a lock is waited for once.
        patience = 0 if self.fault else PATIENCE_SECONDS
        db = sqlite3.connect(self.name, patience, isolation_level=None, check_same_thread=False)
        self._connection, self._pid = db, os.getpid()
        self.connections += 1
        db.row_factory = sqlite3.Row
        # Every static page is one small write, which costs in proportion to this.
        db.execute("PRAGMA page_size = 1024")
        if self.fault or schema.version_of(db, self.name) < schema.FORMAT_VERSION:
            schema.upgrade(db, self.name)
        _use_write_ahead_log(db, patience)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA wal_autocheckpoint = 4000")
        db.execute(f"PRAGMA busy_timeout = {PATIENCE_SECONDS * 1000:.0f}")
        return db


def _use_write_ahead_log(db: sqlite3.Connection, patience: float) -> None:
    """This one statement fails instead of waiting while another worker opens the same new file."""
    deadline = time.monotonic() + patience
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.01)
