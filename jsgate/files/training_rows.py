"""A training row records what one render showed. Rows are JSON Lines of about 1.5 kB, with a `format` of 1.

Each process writes files of its own, named `rows-TIME-ID.jsonl`, so many processes and machines can share a
folder without a lock. In a local folder a process appends within a second, and starts a new file each hour. At an
fsspec address it makes a file each minute. Closing the gate or ending normally writes the remaining rows, and
waits up to 10 seconds for that; a process that is killed loses them. `gate.rows.flush()` writes them at once.

A large site is thinned out. Each process keeps a site's first 200 rows of a day (UTC), and after that the nth row
with a chance of 200 in n. A million renders of one site leave about 1,900 rows.

A folder that cannot be made, or an unknown protocol, is refused at the start. After that a thread does the
writing, so a slow or failing store costs only rows. Up to 10,000 rows may wait. The logger
`jsgate.files.training_rows` warns of lost rows, at most once a minute.

`jsgate retrain` reads every `.jsonl`, `.jsonl.gz` and `.jsonl.zst` file in the folder and below it, and skips a
half-written or damaged line or file with a warning. Nothing deletes old files, and you may do so at any time.
"""

import atexit
import io
import json
import logging
import math
import os
import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, Self
from uuid import uuid4
from weakref import WeakSet

from fsspec import get_filesystem_class

from jsgate.errors import InputError
from jsgate.features.copy import Copy
from jsgate.features.extract import FEATURE_NAMES, features_of
from jsgate.features.html.sites import site_of
from jsgate.features.html.urls import without_login
from jsgate.files.streams import Location, as_text, decompressed, open_filesystem

logger = logging.getLogger(__name__)

FORMAT = 1
WHOLE_UP_TO = 200
"""How many of a site's rows a writer keeps in a day before it starts to thin them out."""
_MOST_SITES_COUNTED = 100_000
_MOST_WAITING = 10_000
# An object store cannot append, so each batch becomes a file there, and the batches have to be large.
_LOCAL_BATCH_SECONDS, _REMOTE_BATCH_SECONDS = 0.5, 60
_FLUSH_SECONDS = 10
_LOG_EVERY_SECONDS = 60
_LONGEST_LINE = 100_000
_YEAR_10000 = 253_402_300_800


class TrainingRow(NamedTuple):
    """One usable render. It holds neither the page's address nor any of its content."""

    site: str
    """The page's registrable domain."""
    page: str
    """A digest of the URL."""
    time: float
    """When the render was reported, in seconds since 1970."""
    label: str
    """`render` if the render showed that the page needs its scripts, and otherwise `static`."""
    engine: str
    """The engine that made the render: `light` or `chromium`."""
    chance: float
    """The chance that the page had of being rendered. It is less than 1 for an audit."""
    second_look: bool
    """Whether the page had been left static before this render."""
    static_words: float
    """The number of words in the static page."""
    signals: dict[str, float]
    """The static page's signals, by name."""

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **self._asdict()}, separators=(",", ":"))

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        """Raises an error, usually `ValueError`, for a row that training could not use."""
        row = cls(*(fields[name] for name in cls._fields))
        if not (
            fields["format"] == FORMAT
            and all(isinstance(text, str) and text for text in (row.site, row.page, row.engine))
            and row.label in ("render", "static")
            and 1e-9 < row.chance <= 1
            and 0 <= row.time < _YEAR_10000
            and all(map(math.isfinite, (row.static_words, *row.signals.values())))
            and 2 * len(row.signals.keys() & FEATURE_NAMES) >= len(FEATURE_NAMES)
        ):
            raise ValueError("not a training row")
        # Sharing one copy of each signal's name between the rows halves the memory that they take.
        return row._replace(signals={sys.intern(name): value for name, value in row.signals.items()})


class RowWriter:
    """Writes in a thread of its own. A slow or broken store costs rows, and never holds up or fails a caller."""

    def __init__(self, folder: Location) -> None:
        self._address = os.fspath(folder)
        self._local = None if "://" in self._address else Path(folder).expanduser().absolute()
        try:
            if self._local:
                self._local.mkdir(parents=True, exist_ok=True)
            else:
                get_filesystem_class(self._address.partition(":")[0])
        except (OSError, ImportError, ValueError) as error:
            raise InputError(f"cannot save rows in {folder}: {error}") from None
        self.lost = 0
        """How many rows could not be written."""
        self._lock, self._hurry = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        self._waiting: list[TrainingRow] = []
        self._offered: Counter[str] = Counter()
        self._random = random.Random()
        self._name, self._day, self._quiet_until = uuid4().hex[:12], 0.0, 0.0
        _WRITERS.add(self)

    def add_render(
        self, url: str, static: Copy, label: str, engine: str, chance: float, second_look: bool
    ) -> None:
        page = sha256(without_login(url).encode("utf-8", "replace")).hexdigest()[:16]
        words, signals = static.content.words, features_of(static.survey)
        self.add(
            TrainingRow(site_of(url), page, time.time(), label, engine, chance, second_look, words, signals)
        )

    def add(self, row: TrainingRow) -> None:
        with self._lock:
            if row.time // 86_400 > self._day or len(self._offered) > _MOST_SITES_COUNTED:
                self._day, self._offered = row.time // 86_400, Counter()
            self._offered[row.site] += 1
            # The draw ignores the label and the chance, so the rows that are kept are a fair sample of the site's.
            if self._random.random() * self._offered[row.site] > WHOLE_UP_TO:
                return
            if len(self._waiting) >= _MOST_WAITING:
                self._lose(1, "the store is too slow")
                return
            self._waiting.append(row)
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._work, name="jsgate-rows", daemon=True)
                with suppress(RuntimeError):  # The process is ending, or has too many threads.
                    self._thread.start()

    def flush(self) -> None:
        """Write what is waiting, but give up on a store that hangs. The end of the process calls this too."""
        if (thread := self._thread) and thread.is_alive():
            self._hurry.set()
            thread.join(_FLUSH_SECONDS)
            self._hurry.clear()

    def _work(self) -> None:
        while True:
            self._hurry.wait(_LOCAL_BATCH_SECONDS if self._local else _REMOTE_BATCH_SECONDS)
            with self._lock:
                rows, self._waiting = self._waiting, []
                if not rows:
                    self._thread = None
                    return
            try:
                self._write("".join(f"{row.to_json()}\n" for row in rows).encode())
            except Exception as error:  # Each of fsspec's stores has errors of its own.
                # The file may now end in half a line, so later rows go to a new file.
                self._name = uuid4().hex[:12]
                self._lose(len(rows), str(error) or repr(error))

    def _write(self, lines: bytes) -> None:
        """Names start with the time, so that a reader can take the newest files first."""
        if self._local:
            hour = time.strftime("%Y%m%dT%H0000", time.gmtime())
            self._local.mkdir(parents=True, exist_ok=True)
            with (self._local / f"rows-{hour}-{self._name}-{os.getpid()}.jsonl").open("ab") as file:
                file.write(lines)
        else:
            now = time.strftime("%Y%m%dT%H%M%S", time.gmtime())
            filesystem, path = open_filesystem(self._address)
            with suppress(OSError):  # A bucket has no folders, and its writers may have no right to make one.
                filesystem.makedirs(path, exist_ok=True)
            filesystem.pipe_file(f"{path.rstrip('/')}/rows-{now}-{uuid4().hex[:12]}.jsonl", lines)

    def _lose(self, count: int, cause: str) -> None:
        self.lost += count
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _LOG_EVERY_SECONDS
            message = f"Cannot save training rows in {self._address} ({self.lost:,} lost so far): {cause}"
            logger.warning("%s", InputError(message))  # An error's text leaves out any password.


_WRITERS: WeakSet[RowWriter] = WeakSet()


@atexit.register
def _flush_all() -> None:
    for writer in list(_WRITERS):
        writer.flush()


class RowReader:
    """The rows of a folder and of those below it, the newest files first. It passes over what is damaged."""

    def __init__(self, folder: Location) -> None:
        self._address = os.fspath(folder)
        self.damaged: Counter[str] = Counter()
        """For each file, how many lines could not be read. The rest of a file that breaks off counts as one."""

    def __iter__(self) -> Iterator[TrainingRow]:
        try:
            filesystem, path = open_filesystem(self._address)
            if not filesystem.exists(path):
                raise InputError("there is no such folder; `--save-rows` makes it")
            names = {file: file.rpartition("/")[2] for file in filesystem.find(path)}
        except Exception as error:  # Each of fsspec's stores has errors of its own.
            raise InputError(f"cannot read {self._address}: {error}") from None
        for file, name in sorted(names.items(), key=lambda item: item[1], reverse=True):
            if name.endswith((".jsonl", ".jsonl.gz", ".jsonl.zst")):
                try:
                    with filesystem.open(file, "rb") as stored:
                        yield from self._rows(
                            name, as_text(decompressed(io.BufferedReader(stored)), "replace")
                        )
                except InputError:
                    raise
                except Exception:  # The file is cut, gone or out of reach, and the others are still of use.
                    self.damaged[name] += 1

    def _rows(self, name: str, text: io.TextIOWrapper) -> Iterator[TrainingRow]:
        while line := text.readline(_LONGEST_LINE):
            try:
                fields = json.loads(line)
                if fields["format"] > FORMAT:
                    raise InputError(
                        f"{name} holds rows of format {fields['format']}; upgrade jsgate to read it"
                    )
                yield TrainingRow.from_fields(fields)
            except InputError:
                raise
            except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
                self.damaged.update([name] if line.strip() else [])
