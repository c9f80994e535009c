"""Site memory: what earlier renders showed about a site and its templates."""

import os
from dataclasses import asdict, dataclass
from hashlib import blake2b
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple, Self

from jsgate.errors import InputError
from jsgate.memory.audits import PROBE_AT, MemoryReport, audit_chance, report_totals
from jsgate.memory.evidence import Evidence, combine
from jsgate.memory.store import MemoryStore
from jsgate.options import DEFAULT_AUDIT_SHARE, MemoryOptions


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

    def digests(self) -> tuple[int, int]:
        return _digest(self.site), _digest(f"{self.site} {self.template}")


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

    @classmethod
    def from_options(cls, options: MemoryOptions) -> Self | None:
        """The memory that a command's or a crawler's settings ask for, if any."""
        return cls(options.memory, audit_share=options.audit_share) if options.memory else None

    def adjust(self, place: Place, probability: float) -> float:
        """The model's probability, given what renders of this site and template have shown."""
        with self._store.transaction() as db:
            site, template = (_evidence(db, key) for key in place.digests())
        return combine(probability, site, template)

    def draw_audit(self, place: Place) -> bool:
        """Count a page that was called static, and say whether to render it all the same."""
        if not self.audit_share:
            return False
        _, key = place.digests()
        with self._store.transaction(write=True) as db:
            self._touch(db, key)
            db.execute("UPDATE places SET called_static = called_static + 1 WHERE key = ?", (key,))
            template = db.execute("SELECT * FROM places WHERE key = ?", (key,)).fetchone()
            totals = db.execute("SELECT * FROM totals").fetchone()
            probe = not template["observed"] and template["called_static"] in PROBE_AT
            chance = audit_chance(self.audit_share, totals["debt"], probe=probe)
            # A digest in place of a random number, so that the same crawl draws the same audits.
            drawn = _digest(f"{totals['clock']} {place.url}") < chance * 2**63
            db.execute(
                "UPDATE totals SET called_static = called_static + 1, audits = audits + ?, debt = debt + ?",
                (drawn, chance - self.audit_share),
            )
            if drawn:
                number = totals["audits"]
                db.execute("INSERT INTO open_audits VALUES (?, ?, ?)", (number, _digest(place.url), chance))
                db.execute("DELETE FROM open_audits WHERE id <= ?", (number - self._max_entries,))
        return drawn

    def learn(self, place: Place, probability: float, needed_js: bool) -> None:
        """Take in one render. `probability` is the model's own."""
        with self._store.transaction(write=True) as db:
            for key in place.digests():
                self._touch(db, key)
                db.execute(
                    "UPDATE places SET observed = ?, needed = ?, expected = ? WHERE key = ?",
                    (*_evidence(db, key).after(probability, needed_js), key),
                )
            db.execute("UPDATE totals SET observations = observations + 1")

    def close_audit(self, url: str, needed_js: bool | None) -> bool:
        """Whether an audit of this URL was open. None is a render that showed neither one nor the other."""
        with self._store.transaction(write=True) as db:
            audit = db.execute("SELECT * FROM open_audits WHERE url = ?", (_digest(url),)).fetchone()
            if audit is None:
                return False
            db.execute("DELETE FROM open_audits WHERE id = ?", (audit["id"],))
            if needed_js is not None:
                db.execute(
                    """UPDATE totals SET answered = answered + 1, caught = caught + :caught,
                    weight = weight + :weight, weight_squared = weight_squared + :weight * :weight,
                    weight_caught = weight_caught + :weight * :caught""",
                    {"caught": needed_js, "weight": 1 / audit["chance"] - 1},
                )
        return True

    def report(self) -> MemoryReport:
        with self._store.transaction() as db:
            return report_totals(db.execute("SELECT * FROM totals").fetchone())

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()

    def _touch(self, db: Connection, key: int) -> None:
        """Make the key's row the most recently used, and evict the least recently used if need be."""
        db.execute("UPDATE totals SET clock = clock + 1")
        db.execute(
            """INSERT INTO places (key, used) VALUES (?, (SELECT clock FROM totals))
            ON CONFLICT (key) DO UPDATE SET used = excluded.used""",
            (key,),
        )
        db.execute(
            """DELETE FROM places WHERE key IN
            (SELECT key FROM places ORDER BY used LIMIT (SELECT max(0, places - ?) FROM totals))""",
            (self._max_entries,),
        )


def _evidence(db: Connection, key: int) -> Evidence:
    row = db.execute("SELECT observed, needed, expected FROM places WHERE key = ?", (key,)).fetchone()
    return Evidence(*row or ())


def _digest(text: str) -> int:
    """63 bits, which SQLite takes as an integer."""
    return int.from_bytes(blake2b(text.encode("utf-8", "replace"), digest_size=8).digest()) >> 1
