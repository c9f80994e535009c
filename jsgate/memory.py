"""Site memory: what earlier renders showed about a site and its templates."""

import os
from dataclasses import asdict, dataclass
from hashlib import blake2b
from math import exp
from pathlib import Path
from sqlite3 import Connection, Row
from typing import Any, NamedTuple, Self

from jsgate.audits import PROBE_AFTER, MemoryReport, audit_chance, report_totals
from jsgate.errors import InputError
from jsgate.memory_store import MemoryStore

DEFAULT_AUDIT_SHARE = 0.02

# The model's probability counts as this many renders of the template.
_PRIOR_RENDERS = 1.0
# How far sites differ from what the model expects of them: a variance, in log odds.
_SITE_VARIANCE = 2.0
# Each render fades the earlier ones, so that memory follows a site that changes.
_KEPT = 0.9


@dataclass(frozen=True, slots=True)
class Observation:
    """What one render showed."""

    label: str | None
    """"render", "static" or "redirect"; None when the pair is unusable."""
    unusable: str | None
    audit: bool
    """The gate had asked for this render as an audit."""
    text_gain: float
    link_gain: float

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class Place(NamedTuple):
    """Where a page belongs."""

    url: str
    site: str
    template: str


class SiteMemory:
    """A file of what renders showed, for `Gate(memory=...)`. Threads and processes may share it."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        audit_share: float = DEFAULT_AUDIT_SHARE,
        max_entries: int = 200_000,
    ) -> None:
        if not 0 <= audit_share <= 1:
            raise InputError(f"the audit share must be from 0 to 1, not {audit_share}")
        if max_entries < 2:
            raise InputError("site memory needs at least 2 entries, for a site and a template")
        self.audit_share = audit_share
        self._max_entries = max_entries
        self._store = MemoryStore(Path(path).absolute())

    def report(self) -> MemoryReport:
        with self._store.transaction() as db:
            return report_totals(db.execute("SELECT * FROM totals").fetchone())

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()
