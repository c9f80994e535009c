"""Counts the user's recent pages by their probability, to measure drift and to hold a target recall.

The probabilities are split into bands, and each band has several counts. `scores` counts pages by the model's own
probability. `pages`, `rendered` and `needed` count them by the probability that site memory gave.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from zlib import crc32

from jsgate.memory.store import Step, Steps, Store
from jsgate.model.bundle import Bundle

PAGES_FOR_DRIFT = 200
RECENT_PAGES = 5000
# The edges of the bands are evenly spaced in log-odds, half a unit apart.
_EDGES = tuple(1 / (1 + math.exp(-step / 2)) for step in range(-16, 13))
_FLOORS = (0.0, *_EDGES)
_MIDDLES = tuple((floor + edge) / 2 for floor, edge in zip(_FLOORS, (*_EDGES, 1), strict=True))
_LOW_BANDS = bisect_right(_EDGES, 0.05)
_PRIOR_RENDERS = 20
_PAGES_PER_WRITE = 50
_KEPT_IN_BAND = 1 - 1 / 200
_KEPT_FINDS = 1 - 1 / 2000
# A recall is a share of the pages that need a browser, and means little among fewer than this.
_NEEDING_FOR_RECALL = 20

Counts = Mapping[str, float]


def histogram(probabilities: Iterable[float]) -> list[float]:
    counts = [0.0] * len(_FLOORS)
    for probability in probabilities:
        counts[bisect_right(_EDGES, probability)] += 1
    return counts


def bands(counts: Counts, name: str) -> list[float]:
    return [counts.get(f"{name} {band}", 0) for band in range(len(_FLOORS))]


def drift_between(scores: Sequence[float], training: Sequence[float]) -> float | None:
    """The widest gap between two histograms' cumulative shares (the Kolmogorov-Smirnov distance)."""
    pages, trained = sum(scores), sum(training)
    if pages < PAGES_FOR_DRIFT or not trained:
        return None
    below = zip(accumulate(scores), accumulate(training), strict=True)
    return max(abs(ours / pages - theirs / trained) for ours, theirs in below)


def model_number(version: str) -> int:
    return crc32(version.encode())


class PageCounts:
    """Adds one process's pages to the store's counts, in batches. The counts start afresh with a new model."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._model: Bundle | None = None
        self._unwritten: dict[str, list[float]] = {"scores": [], "pages": []}
        self._thresholds: dict[float, float | None] = {}

    def add(self, model: Bundle, score: float, probability: float | None) -> None:
        self._model = model
        self._unwritten["scores"].append(score)
        self._unwritten["pages"] += [] if probability is None else [probability]
        if len(self._unwritten["scores"]) >= _PAGES_PER_WRITE:
            self.write()

    def write(self) -> None:
        unwritten, self._unwritten, self._thresholds = self._unwritten, {"scores": [], "pages": []}, {}
        if not (self._model and unwritten["scores"]):
            return
        counts, model = self._store.counts(wait=False), model_number(self._model.version)
        steps = {"model": Step(model, 0)}
        if is_new := counts.get("model", model) != model:
            steps |= {name: Step(0, 0) for name in counts if " " in name or name in ("found", "missed")}
        for name, new in (*unwritten.items(), ("training", self._model.score_quantiles)):
            kept = 0 if is_new or name == "training" else (1 - 1 / RECENT_PAGES) ** len(new)
            steps |= {f"{name} {band}": Step(added, kept) for band, added in enumerate(histogram(new))}
        self._store.write(0, {}, steps, wait=False)

    def threshold_for(self, recall: float, model: Bundle) -> float | None:
        """The threshold that should give this recall. It is cached until the next write."""
        if recall not in self._thresholds:
            counts = self._store.counts(wait=False)
            is_ours = counts.get("model") == model_number(model.version)
            self._thresholds[recall] = threshold_for(counts, recall) if is_ours else None
        return self._thresholds[recall]


def count_render(probability: float, needed: bool) -> Steps:
    """Count a render in its band. It must have been chosen by its probability or at random, to be a fair sample."""
    band = bisect_right(_EDGES, probability)
    return {f"rendered {band}": Step(1, _KEPT_IN_BAND), f"needed {band}": Step(needed, _KEPT_IN_BAND)}


def count_find(missed_like_it: float) -> Steps:
    return {"found": Step(1, _KEPT_FINDS), "missed": Step(missed_like_it, _KEPT_FINDS)}


def threshold_for(counts: Counts, recall: float) -> float | None:
    """The highest threshold that reaches the recall on these pages, or None while they are too few."""
    needing = [pages * share for pages, share in zip(bands(counts, "pages"), _shares(counts), strict=True)]
    if sum(needing) < _NEEDING_FOR_RECALL:
        return None
    # If recent misses exceed the allowed share, make up for them by allowing fewer, down to a quarter of that
    # share.
    allowed, missed = 1 - recall, counts.get("missed", 0)
    excess = missed / max(counts.get("found", 0) + missed, 1) - allowed
    allowed = min(allowed, max(allowed - 2 * excess, allowed / 4))
    left_out = bisect_right(list(accumulate(needing)), allowed * sum(needing))
    return (*_FLOORS, 1.0)[left_out] if allowed else 0.0


def _shares(counts: Counts) -> list[float]:
    """For each band, the share of its pages that need a browser, from its probability and what its renders showed.

    The low bands have too few audits to be estimated one by one, so they share one correction: how far their
    renders exceeded what the probabilities predicted. That correction starts at half a miss. Erring upwards is
    safe, because an overrated band gets rendered and is soon corrected, while an underrated one is not.
    """
    rows = list(zip(_MIDDLES, bands(counts, "rendered"), bands(counts, "needed"), strict=True))
    low = rows[:_LOW_BANDS]
    surprises = sum(needed - rendered * middle for middle, rendered, needed in low)
    excess = (surprises + 0.5) / (sum(rendered for _, rendered, _ in low) + _PRIOR_RENDERS)
    return [
        (needed + _PRIOR_RENDERS * min(max(middle + excess, 0), 1)) / (rendered + _PRIOR_RENDERS)
        for middle, rendered, needed in rows
    ]
