"""Which static pages to render as a check, and what those checks say about the rest."""

from dataclasses import asdict, dataclass
from math import sqrt
from sqlite3 import Row
from typing import Any

# A template that has been called static this often, and never rendered, gets an audit out of turn.
PROBE_AT = (5, 20, 80, 320)
# Those audits are borrowed from later ones, and this many may be owed at a time.
MAX_DEBT = 10


def audit_chance(share: float, debt: float, *, probe: bool) -> float:
    """The chance of an audit for one static page. `debt` is how far audits have run ahead of `share`.

    No page's chance is 0, so the audits can stand for all static pages.
    """
    if probe and debt < MAX_DEBT:
        return 1.0
    return share / 2 if debt > 0 else share


@dataclass(frozen=True, slots=True)
class MemoryReport:
    """What site memory holds, and the running estimate of missed pages."""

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

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def report_totals(totals: Row) -> MemoryReport:
    """An audit drawn with chance c stands for 1/c - 1 unrendered pages (Hájek's estimator)."""
    static = totals["called_static"] - totals["audits"]
    counts = (totals["observations"], static, totals["audits"], totals["answered"], totals["caught"])
    if not totals["weight"]:
        return MemoryReport(*counts)
    share = totals["weight_caught"] / totals["weight"]
    low, high = _wilson_interval(share, sample=totals["weight"] ** 2 / totals["weight_squared"])
    return MemoryReport(*counts, round(share * static), share, low, high)


def _wilson_interval(share: float, sample: float) -> tuple[float, float]:
    z = 1.96
    centre = (share * sample + z**2 / 2) / (sample + z**2)
    half = z * sqrt(sample * share * (1 - share) + z**2 / 4) / (sample + z**2)
    return max(0.0, centre - half), min(1.0, centre + half)
