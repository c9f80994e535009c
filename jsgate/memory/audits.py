"""Audits: renders of static pages drawn at random, and what they say about the pages not drawn."""

from dataclasses import asdict, dataclass
from math import sqrt
from sqlite3 import Connection, Row
from typing import Any

# Checks are paid for with fewer audits for a while, down to this part of their share where a page is not doubtful.
_LEAST_PART = 0.25
_DOUBTFUL = 0.1
_MOST_OWED = 10
# The recent figures follow about the last 500 audits and the last 2,000 renders.
_AUDITS_KEPT = 1 - 1 / 500
_RENDERS_KEPT = 1 - 1 / 2000


@dataclass(frozen=True, slots=True)
class MemoryReport:
    """What site memory holds, and the figures to watch."""

    observations: int
    """Renders that were reported and gave a label."""
    static_pages: int
    """Pages left unrendered while audits were on."""
    audits: int
    audits_answered: int
    audits_needing_js: int
    missed_pages: int | None = None
    """How many of the static pages needed a browser; None until an audit can tell."""
    missed_share: float | None = None
    missed_share_low: float | None = None
    missed_share_high: float | None = None
    """With `missed_share_low`, a 95% interval."""
    recent_missed_share: float | None = None
    found_later: int = 0
    """Static pages that were rendered later and needed it. They stay among the missed pages."""
    checks: int = 0
    wasted_share: float | None = None
    """The share of recent renders that gained nothing."""
    drift: float | None = None
    """From 0 to 1, how far the model's recent scores are from those of its training pages."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def chance_of_audit(share: float, owing: bool, probability: float) -> float:
    """It is never 0 while audits are on, so the audits can stand for all static pages."""
    if owing and share < 1:
        return share * min(max(probability / _DOUBTFUL, _LEAST_PART), 1)
    return share


def pay_for_check(db: Connection, share: float) -> None:
    if share:
        pages = 1 / (share * (1 - _LEAST_PART))
        db.execute(
            "UPDATE totals SET owed_until = min(max(owed_until, called_static) + ?, called_static + ?)",
            (pages, _MOST_OWED * pages),
        )


def start(db: Connection, url: int, chance: float, repeat: bool, most_open: int) -> None:
    (number,) = db.execute("SELECT audits FROM totals").fetchone()
    db.execute("UPDATE totals SET called_static = called_static + 1, audits = audits + 1")
    db.execute("INSERT INTO open_audits VALUES (?, ?, ?, ?)", (number, url, chance, repeat))
    db.execute("DELETE FROM open_audits WHERE id <= ?", (number - most_open,))


def end(db: Connection, url: int) -> Row | None:
    """The audit of this page, if one was open."""
    audit: Row | None = db.execute("SELECT * FROM open_audits WHERE url = ?", (url,)).fetchone()
    if audit:
        db.execute("DELETE FROM open_audits WHERE id = ?", (audit["id"],))
    return audit


def pages_stood_for(audit: Row) -> float:
    """The unrendered pages that an audit stands for."""
    return float(1 / audit["chance"] - 1)


def count_answer(db: Connection, audit: Row, missed: bool) -> None:
    db.execute(
        """UPDATE totals SET answered = answered + 1, caught = caught + :caught,
        weight = weight + :weight, weight_squared = weight_squared + :weight * :weight,
        weight_caught = weight_caught + :weight * :caught,
        recent_weight = :kept * recent_weight + :weight,
        recent_caught = :kept * recent_caught + :weight * :caught""",
        {"caught": missed, "weight": pages_stood_for(audit), "kept": _AUDITS_KEPT},
    )


def count_render(db: Connection, *, labelled: bool, wasted: bool, found_later: bool) -> None:
    db.execute(
        """UPDATE totals SET observations = observations + ?1, found_later = found_later + ?2,
        recent_renders = ?4 * recent_renders + 1, recent_wasted = ?4 * recent_wasted + ?3""",
        (labelled, found_later, wasted, _RENDERS_KEPT),
    )


def report_of(totals: Row, drift: float | None) -> MemoryReport:
    """The share of misses is the audits' mean, each weighted by the pages it stands for (Hájek's estimator)."""
    static = totals["called_static"] - totals["audits"]
    share = _ratio(totals["weight_caught"], totals["weight"])
    low = high = None
    if share is not None:
        low, high = _wilson_interval(share, sample=totals["weight"] ** 2 / totals["weight_squared"])
    return MemoryReport(
        observations=totals["observations"],
        static_pages=static,
        audits=totals["audits"],
        audits_answered=totals["answered"],
        audits_needing_js=totals["caught"],
        missed_pages=None if share is None else round(share * static),
        missed_share=share,
        missed_share_low=low,
        missed_share_high=high,
        recent_missed_share=_ratio(totals["recent_caught"], totals["recent_weight"]),
        found_later=totals["found_later"],
        checks=totals["checks"],
        wasted_share=_ratio(totals["recent_wasted"], totals["recent_renders"]),
        drift=drift,
    )


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _wilson_interval(share: float, sample: float) -> tuple[float, float]:
    z = 1.96
    centre = (share * sample + z**2 / 2) / (sample + z**2)
    half = z * sqrt(sample * share * (1 - share) + z**2 / 4) / (sample + z**2)
    return max(0.0, centre - half), min(1.0, centre + half)
