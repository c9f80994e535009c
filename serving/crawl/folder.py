"""A crawl's folder. It keeps pages.jsonl, the WARC file and the URL store consistent even if the crawl is killed.

A page is first appended to both files. Then one transaction marks it as fetched, queues its links and stores
the lengths of the files. Opening the folder cuts off whatever lies beyond those lengths.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from itertools import product
from pathlib import Path
from typing import Any

from jsgate.errors import InputError
from jsgate.files.locks import lock_for_writing
from jsgate.files.warc_writer import CaptureWriter
from jsgate.serving.crawl.schema import stored_version
from jsgate.serving.crawl.scope import Scope
from jsgate.serving.crawl.store import UrlStore
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.rendering import Rendering

PAGES, WARC, STATE, LOG = "pages.jsonl", "pages.warc.gz", "state.sqlite", "crawl.log"
MEMORY = "memory.db"

_AFRESH = "choose another folder, or start afresh with --overwrite"


class CrawlFolder:
    def __init__(self, path: Path, scope: Scope, *, overwrite: bool = False) -> None:
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            self._pages = stack.enter_context((path / PAGES).open("ab"))
            if not lock_for_writing(self._pages):
                raise InputError(f"another crawl is writing to {path}")
            if overwrite:
                for name, suffix in product((STATE, MEMORY), ("", "-wal", "-shm")):
                    (path / f"{name}{suffix}").unlink(missing_ok=True)
                (path / LOG).unlink(missing_ok=True)
            elif not _length(path / STATE) and any(self._lengths().values()):
                raise InputError(f"{path} holds pages but no {STATE} to resume from; {_AFRESH}")
            self.store = UrlStore(path / STATE, path / PAGES, scope)
            stack.callback(self.store.close)
            self._drop_uncommitted()
            self._warc = stack.enter_context(CaptureWriter(path / WARC))
            self.close = stack.pop_all().close

    def append(self, row: Mapping[str, Any], fetched: Fetched, rendering: Rendering | None) -> int:
        """Write a page to both files, and return its row's offset. Call it in the transaction that finishes it."""
        offset = _length(self.path / PAGES)
        self._warc.write(
            fetched.url,
            fetched.body,
            status=fetched.status,
            headers=fetched.headers.multi_items(),
            truncated=fetched.truncated,
            rendered=rendering.html if rendering else None,
            metadata=rendering.metadata() if rendering else None,
        )
        self._pages.write(json.dumps(row).encode() + b"\n")
        self._pages.flush()
        self.store.set_lengths(self._lengths())
        return offset

    def row_at(self, offset: int) -> dict[str, Any]:
        with (self.path / PAGES).open("rb") as pages:
            pages.seek(offset)
            try:
                return dict(json.loads(pages.readline()))
            except (ValueError, TypeError):
                raise InputError(
                    f"{self.path / PAGES} was edited after the crawl wrote it; {_AFRESH}"
                ) from None

    def _lengths(self) -> dict[str, int]:
        return {name: _length(self.path / name) for name in (PAGES, WARC)}

    def _drop_uncommitted(self) -> None:
        with self.store.transaction():
            committed = self.store.lengths()
        lengths = self._lengths()
        for name, length in lengths.items():
            if length < committed.get(name, 0):
                raise InputError(f"{self.path / name} is shorter than the crawl left it; {_AFRESH}")
        for name in filter(lengths.get, lengths):
            os.truncate(self.path / name, committed.get(name, 0))


def committed_length(path: Path) -> int:
    """How many bytes of a folder's pages.jsonl are final. What lies beyond may be cut off on resuming."""
    lengths = _ask_state(path, lambda _: f"SELECT length FROM files WHERE name = '{PAGES}'")
    return _length(path / PAGES) if lengths is None else int(sum(lengths))


def withdrawn_urls(path: Path) -> set[str]:
    """The URLs whose last row no longer counts, because a revisit dropped the page or found it a duplicate."""

    def query(version: int) -> str:
        if version == 1:
            return "SELECT url FROM urls WHERE status = 'dropped' AND digest IS NOT NULL"
        return "SELECT url FROM urls WHERE row_at IS NOT NULL AND digest IS NULL"

    return set(_ask_state(path, query) or ())


def _ask_state(path: Path, query: Callable[[int], str]) -> list[Any] | None:
    """Run a one-column query on the state without locking or migrating it. Return None if there is no state."""
    state = path / STATE
    if not _length(state):
        return None
    # Reading a write-ahead log needs a side file, which a read-only folder cannot take.
    mode = "mode=rw" if os.access(path, os.W_OK) else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{state.absolute().as_uri()}?{mode}", uri=True)) as db:
            version = stored_version(db, state)
            return [value for (value,) in db.execute(query(version))] if version else None
    except sqlite3.DatabaseError as error:
        raise InputError(f"cannot use the crawl state {state}: {error}") from error


def _length(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0
