"""Audits are renders of static pages drawn at random. The report estimates from them how many pages were missed.

Each audit is weighted by its chance of being drawn. The estimate covers the pages that were decided while audits
were on, and assumes that audits with no usable render resemble the rest.
"""

from collections import Counter
from dataclasses import asdict, dataclass
from math import sqrt
from typing import Any

from jsgate.memory import scores
from jsgate.memory.notes import Note
from jsgate.memory.store import Step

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
    """The audits that the gate asked for."""
    audits_answered: int
    """Those that were reported with a usable render."""
    audits_needing_js: int
    """Those that showed that the page needed a render."""
    missed_pages: int | None = None
    """How many of the static pages needed a browser; None until an audit can tell."""
    missed_share: float | None = None
    """The missed pages as a share of the static ones."""
    missed_share_low: float | None = None
    """The lower end of that share's 95% interval."""
    missed_share_high: float | None = None
    """The upper end of the interval."""
    recent_missed_share: float | None = None
    """The missed share over about the last 500 audits."""
    found_later: int = 0
    """Static pages that were rendered later and needed it. They stay among the missed pages."""
    checks: int = 0
    """The renders that were asked for to learn about a kind of page."""
    wasted_share: float | None = None
    """The share of about the last 2,000 renders that gained nothing, checks and audits included."""
    drift: float | None = None
    """From 0 to 1, how far the model's recent scores are from those of its training pages."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def count_render(note: Note, label: str | None, probability: float, has_own_gain: bool) -> dict[str, Step]:
    """How a usable render changes the counts. `probability` is the one that memory gave its page."""
    needed = label == "render"
    # A page that was skipped as a repeat counts as missed only if it gained something that no other page gave.
    missed = needed and (has_own_gain or not note.repeat)
    # An audit stands for this many unrendered pages.
    weight = 1 / note.audit - 1 if note.audit else 0
    steps = {
        "observations": Step(label is not None),
        "found_later": Step(note.left_static and needed),
        "recent_renders": Step(1, _RENDERS_KEPT),
        "recent_wasted": Step(label == "static", _RENDERS_KEPT),
    }
    if note.audit:
        steps |= {
            "answered": Step(1),
            "caught": Step(missed),
            "weight": Step(weight),
            "weight_squared": Step(weight**2),
            "weight_caught": Step(weight * missed),
            "recent_weight": Step(weight, _AUDITS_KEPT),
            "recent_caught": Step(weight * missed, _AUDITS_KEPT),
        }
    if not (note.left_static or note.claim or note.repeat):
        steps |= scores.count_render(probability, needed)
    if needed and not note.left_static:
        steps |= scores.count_find(weight * missed)
    return steps


def report_of(counts: dict[str, float]) -> MemoryReport:
    """The share of misses is the audits' mean, each weighted by the pages it stands for (Hájek's estimator)."""
    whole = Counter({name: int(value) for name, value in counts.items()})

    def ratio(part: str, total: str) -> float | None:
        return counts[part] / counts[total] if counts.get(total) else None

    static, share = whole["called_static"] - whole["audits"], ratio("weight_caught", "weight")
    low = high = None
    if share is not None:
        low, high = _wilson_interval(share, sample=counts["weight"] ** 2 / counts["weight_squared"])
    return MemoryReport(
        observations=whole["observations"],
        static_pages=static,
        audits=whole["audits"],
        audits_answered=whole["answered"],
        audits_needing_js=whole["caught"],
        missed_pages=None if share is None else round(share * static),
        missed_share=share,
        missed_share_low=low,
        missed_share_high=high,
        recent_missed_share=ratio("recent_caught", "recent_weight"),
        found_later=whole["found_later"],
        checks=whole["checks"],
        wasted_share=ratio("recent_wasted", "recent_renders"),
        drift=scores.drift_between(scores.bands(counts, "scores"), scores.bands(counts, "training")),
    )


def _wilson_interval(share: float, sample: float) -> tuple[float, float]:
    z = 1.96
    centre = (share * sample + z**2 / 2) / (sample + z**2)
    half = z * sqrt(sample * share * (1 - share) + z**2 / 4) / (sample + z**2)
    return max(0.0, centre - half), min(1.0, centre + half)
