"""How probabilities are spread over the user's recent pages: for drift, and for holding a recall."""

import json
import math
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from itertools import accumulate
from sqlite3 import Connection
from typing import Self

# Bands of probability, half a step of the log-odds wide.
_EDGES = tuple(1 / (1 + math.exp(-step / 2)) for step in range(-16, 13))
_FLOORS = (0.0, *_EDGES)
_MIDDLES = tuple((floor + edge) / 2 for floor, edge in zip(_FLOORS, (*_EDGES, 1), strict=True))
_LOW = 0.05
_PRIOR_RENDERS = 20
PAGES_FOR_DRIFT = 200
RECENT_PAGES = 5000
_RECENT_RENDERS_PER_BAND = 200
_RECENT_NEEDING = 2000
# A recall is a share of the pages that need a browser, and means little among fewer than this.
_NEEDING_FOR_RECALL = 20
_MOST_MODELS = 4


def band_of(probability: float) -> int:
    return bisect_right(_EDGES, probability)


def histogram(probabilities: Iterable[float] = ()) -> list[float]:
    counts = [0.0] * len(_FLOORS)
    for probability in probabilities:
        counts[band_of(probability)] += 1
    return counts


def drift_between(scores: Sequence[float], training: Sequence[float]) -> float | None:
    """The widest gap between two histograms' cumulative shares (the Kolmogorov-Smirnov distance)."""
    pages, trained = sum(scores), sum(training)
    if pages < PAGES_FOR_DRIFT or not trained:
        return None
    below = zip(accumulate(scores), accumulate(training), strict=True)
    return max(abs(ours / pages - theirs / trained) for ours, theirs in below)


class RecentScores:
    """The model's scores for one process's latest pages. Threads may share it."""

    def __init__(self, training_scores: Sequence[float]) -> None:
        self._training = histogram(training_scores)
        self._scores: deque[float] = deque(maxlen=RECENT_PAGES)

    def add(self, probability: float) -> None:
        self._scores.append(probability)

    def drift(self) -> float | None:
        return drift_between(histogram(self._scores.copy()), self._training)


@dataclass(slots=True)
class Traffic:
    """One model's recent pages, as counts for each band. A new model starts afresh."""

    training: list[float] = field(default_factory=histogram)
    scores: list[float] = field(default_factory=histogram)
    """By the model's own probability. The next three go by the probability that memory gave."""
    pages: list[float] = field(default_factory=histogram)
    rendered: list[float] = field(default_factory=histogram)
    needed: list[float] = field(default_factory=histogram)
    found: float = 0
    missed: float = 0
    """With `found`, the recent pages that needed a browser. It is the audits' estimate."""

    def add_pages(self, scores: Sequence[float], probabilities: Sequence[float]) -> None:
        for counts, new in ((self.scores, scores), (self.pages, probabilities)):
            kept = (1 - 1 / RECENT_PAGES) ** len(new)
            counts[:] = [kept * old + added for old, added in zip(counts, histogram(new), strict=True)]

    def add_render(self, probability: float, needed: bool) -> None:
        """A render that was chosen by its probability or at random, and so stands for its band."""
        band, kept = band_of(probability), 1 - 1 / _RECENT_RENDERS_PER_BAND
        self.rendered[band] = kept * self.rendered[band] + 1
        self.needed[band] = kept * self.needed[band] + needed

    def add_find(self, missed_like_it: float) -> None:
        kept = 1 - 1 / _RECENT_NEEDING
        self.found, self.missed = kept * self.found + 1, kept * self.missed + missed_like_it

    def threshold_for(self, recall: float) -> float | None:
        """The highest threshold that reaches the recall on these pages, or None while they are too few."""
        needing = [pages * share for pages, share in zip(self.pages, self._shares_needing(), strict=True)]
        if sum(needing) < _NEEDING_FOR_RECALL:
            return None
        # Misses beyond the allowed share are made up for, by allowing down to a quarter of it.
        allowed = 1 - recall
        excess = self.missed / max(self.found + self.missed, 1) - allowed
        allowed = min(allowed, max(allowed - 2 * excess, allowed / 4))
        left_out = bisect_right(list(accumulate(needing)), allowed * sum(needing))
        return (*_FLOORS, 1.0)[left_out] if allowed else 0.0

    def _shares_needing(self) -> list[float]:
        """For each band, what its renders showed, drawn towards its probability as the low bands correct it.

        Audits are too few for each band to stand alone, so the low bands pool their surprises. They start with
        half a miss, since a band that is overrated is soon rendered and corrected, and an underrated one is not.
        """
        bands = list(zip(_MIDDLES, self.rendered, self.needed, strict=True))
        low = bands[: band_of(_LOW)]
        surprises = sum(needed - rendered * middle for middle, rendered, needed in low)
        excess = (surprises + 0.5) / (sum(rendered for _, rendered, _ in low) + _PRIOR_RENDERS)
        return [
            (needed + _PRIOR_RENDERS * min(max(middle + excess, 0), 1)) / (rendered + _PRIOR_RENDERS)
            for middle, rendered, needed in bands
        ]

    @classmethod
    def load(cls, db: Connection, model: str) -> Self:
        return cls(**json.loads(_stored(db, model)))

    def save(self, db: Connection, model: str) -> None:
        db.execute(
            "INSERT OR REPLACE INTO traffic (model, counts) VALUES (?, ?)", (model, json.dumps(asdict(self)))
        )
        db.execute(
            "DELETE FROM traffic WHERE id NOT IN (SELECT id FROM traffic ORDER BY id DESC LIMIT ?)",
            (_MOST_MODELS,),
        )


def latest_drift(db: Connection) -> float | None:
    row = db.execute("SELECT model FROM traffic ORDER BY id DESC").fetchone()
    traffic = Traffic.load(db, row["model"]) if row else Traffic()
    return drift_between(traffic.scores, traffic.training)


def threshold_for_recall(db: Connection, model: str, recall: float) -> float | None:
    return _threshold(_stored(db, model), recall)


@lru_cache(maxsize=16)
def _threshold(stored: str, recall: float) -> float | None:
    return Traffic(**json.loads(stored)).threshold_for(recall)


def _stored(db: Connection, model: str) -> str:
    row = db.execute("SELECT counts FROM traffic WHERE model = ?", (model,)).fetchone()
    return str(row["counts"]) if row else "{}"
