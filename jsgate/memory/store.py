"""What site memory asks of the place that keeps it, and how it carries on when that place fails."""

import logging
import re
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar

T = TypeVar("T")

logger = logging.getLogger("jsgate.memory")

PAUSE_SECONDS = 1.0
SITES_AT_HAND = 1000
NOTES_PER_READ = 200
_LOG_EVERY_SECONDS = 60
# A damaged store may return garbage without an error, which then fails to parse with one of these.
FAULTS = (OSError, ValueError, TypeError, LookupError, ArithmeticError)


def is_address(place: object) -> bool:
    """Whether this is a server's address, even a mistyped one, whose password must not become a file name."""
    return bool(re.match(r"\s*[A-Za-z][\w+]+:/", str(place)))


class Step(NamedTuple):
    """A change to a count, which is multiplied by `kept` and then grows by `added`."""

    added: float
    kept: float = 1


Steps = Mapping[str, Step]


class Store(Protocol):
    """Each site has its evidence and some short notes, all as text, and beside the sites stand named counts.

    A store may forget what has long been unused, and raises `OSError` when it fails. Every call concerns one site, so a
    store can be sharded by site. A decision waits for one `read`, and for nothing else.
    """

    name: str
    """For messages, so it must hold no password."""
    claims_from: float
    """Older claims on checks are ignored, as they may be a killed run's. It is 0 if `read` drops those itself."""

    def read(
        self, site: int, keys: Sequence[int], *, renew: bool = False
    ) -> tuple[str | None, list[str | None]]:
        """The site's evidence, and its notes under these keys. With `renew`, the notes' age is reset."""

    def write(self, site: int, notes: Mapping[int, str | None], steps: Steps, *, wait: bool = True) -> None:
        """Set these notes, remove those that are None, and change the counts.

        Without `wait`, a failure may show only in a later call.
        """

    def update(self, site: int, change: Callable[[str | None], str]) -> None:
        """Replace the site's evidence, losing no other writer's change. `change` may be called again."""

    def claim(self) -> str:
        """The note with which this process reserves a check. `read` gives it back as the time when it was made."""

    def counts(self, *, wait: bool = True) -> dict[str, float]:
        """The named counts. Without `wait`, they may be a cached copy from this process's last write of counts."""

    def close(self, *, failed: bool = False) -> None:
        """The next call connects again. After a failure it should not wait for a store that is still down."""


class Guard:
    """Lets one thread use a store at a time, and leaves the store alone for a moment after a fault."""

    def __init__(self, store: Store, on_fault: Callable[[], object]) -> None:
        self.fault: str | None = None
        self.lock = threading.RLock()
        self._store, self._on_fault = store, on_fault
        self._paused_until = self._quiet_until = 0.0

    def run(self, work: Callable[[], T]) -> T | None:
        """The work's result, or None if the store is at fault."""
        with self.lock:
            if not (self.fault and time.monotonic() < self._paused_until):
                try:
                    result = work()
                except FAULTS as error:
                    self._fail(error)
                else:
                    self.fault = None
                    return result
            self._on_fault()
            return None

    def _fail(self, error: Exception) -> None:
        self._store.close(failed=True)
        now = time.monotonic()
        self.fault, self._paused_until = str(error) or repr(error), now + PAUSE_SECONDS
        if now >= self._quiet_until:
            self._quiet_until = now + _LOG_EVERY_SECONDS
            message = "Cannot use %s as site memory, so the model decides alone: %s"
            logger.warning(message, self._store.name, self.fault)
