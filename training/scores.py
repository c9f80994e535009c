"""Measures how well a model's predictions match the labels of real pages."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.model.bundle import Bundle
from jsgate.training.examples import Examples, Flags, Floats

MEANINGS = {
    "f1": 'F1 for "render"',
    "precision": "Precision",
    "recall": "Recall",
    "average_precision": "Average precision",
    "static_rendered_at_90_recall": "Static pages sent to the browser at 90% recall",
    "calibration_error": "Expected calibration error",
}
_BINS = 10
_RESAMPLES = 500
_LEAST_SITES_TO_RESAMPLE = 5


@dataclass(frozen=True, slots=True)
class Scored:
    """Real pages, each with its label, a model's probability and whether that model would render it."""

    rows: Sequence[LabelledPage]
    labels: Flags
    probabilities: Floats
    renders: Flags

    @classmethod
    def by_model(cls, bundle: Bundle, examples: Examples) -> "Scored":
        matrix = examples.matrix([signal.name for signal in bundle.signals])
        probabilities = np.array(bundle.probabilities(matrix))
        renders = probabilities >= bundle.calibration.threshold
        return cls(examples.rows, examples.labels, probabilities, renders).where(
            lambda row: not row.synthetic
        )

    def where(self, keep: Callable[[LabelledPage], bool]) -> "Scored":
        return self._take([at for at, row in enumerate(self.rows) if keep(row)])

    def headline(self) -> "Scored":
        """The pages with a rendered copy, whose labels are the surest. All pages, if those have only one label."""
        paired = self.where(lambda row: row.evidence == "rendered")
        return paired if paired.has_both_labels else self

    @property
    def has_both_labels(self) -> bool:
        return bool(self.labels.any() and not self.labels.all())

    def metrics(self) -> dict[str, float]:
        labels, probabilities = self.labels, self.probabilities
        found = np.sum(labels & self.renders)
        cut = np.quantile(probabilities[labels], 0.1, method="lower")
        predicted, observed, pages = self.reliability()
        return {
            "f1": float(2 * found / (labels.sum() + self.renders.sum())),
            "precision": float(found / max(self.renders.sum(), 1)),
            "recall": float(found / labels.sum()),
            "average_precision": _average_precision(labels, probabilities),
            "static_rendered_at_90_recall": float(np.mean(probabilities[~labels] >= cut)),
            "calibration_error": float(np.average(abs(predicted - observed), weights=pages)),
        }

    def reliability(self) -> tuple[Floats, Floats, Floats]:
        """The mean probability, the share labelled render and the pages in each tenth of probability."""
        bins = np.minimum((self.probabilities * _BINS).astype(int), _BINS - 1)
        pages = np.bincount(bins).astype(float)
        used = pages > 0
        predicted, observed = (
            np.bincount(bins, values)[used] / pages[used] for values in (self.probabilities, self.labels)
        )
        return predicted, observed, pages[used]

    def describe(self, kind: str = "pages", *, by_page: bool = False) -> str:
        """What the scores cover, and what their intervals mean."""
        sites = len({row.group for row in self.rows})
        drawn = "whole sites"
        if self._resamples_pages(by_page):
            drawn = f"pages, so they hold for {'this site' if sites == 1 else 'these sites'} only"
        return (
            f"{len(self.rows):,} {kind} from {sites:,} {'site' if sites == 1 else 'sites'}; "
            f"{self.labels.sum():,} of the pages need a browser. Intervals come from resampling {drawn}."
        )

    def intervals(
        self, seed: int, *, by_page: bool = False, minus: "Scored | None" = None
    ) -> dict[str, tuple[float, float]]:
        """95% intervals from resampling whole sites, since the pages of a site rise and fall together.

        With `minus`, another model's scores of the same rows, they are for the difference.
        """
        units = defaultdict(list)
        by_page = self._resamples_pages(by_page)
        for at, row in enumerate(self.rows):
            units[at if by_page else row.group].append(at)
        places, random = list(units.values()), np.random.default_rng(seed)
        samples = []
        for _ in range(_RESAMPLES):
            drawn = [at for unit in random.integers(len(places), size=len(places)) for at in places[unit]]
            if (sample := self._take(drawn)).has_both_labels:
                values = np.array(list(sample.metrics().values()))
                samples.append(values - list(minus._take(drawn).metrics().values()) if minus else values)
        low, high = np.quantile(samples, [0.025, 0.975], axis=0).tolist()
        return dict(zip(MEANINGS, zip(low, high, strict=True), strict=True))

    def _resamples_pages(self, asked: bool) -> bool:
        """Pages are also resampled where the sites are too few to show how much sites differ."""
        return asked or len({row.group for row in self.rows}) < _LEAST_SITES_TO_RESAMPLE

    def _take(self, places: list[int]) -> "Scored":
        return Scored(
            [self.rows[at] for at in places],
            self.labels[places],
            self.probabilities[places],
            self.renders[places],
        )


def _average_precision(labels: Flags, probabilities: Floats) -> float:
    """The same value as scikit-learn's, whose checks of the input are too slow for hundreds of resamples."""
    cuts = probabilities[labels]
    rendered = len(labels) - np.searchsorted(np.sort(probabilities), cuts)
    found = len(cuts) - np.searchsorted(np.sort(cuts), cuts)
    return float(np.mean(found / rendered))


def describe_interval(low: float, high: float, *, signed: bool = False) -> str:
    """The interval in words, or a dash if all resamples agree, which means that the pages are too few."""
    ends = [f"{end:{'+' * signed}.3f}" for end in (low, high)]
    return "-" if ends[0] == ends[1] else " to ".join(ends)
