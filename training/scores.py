"""How well predictions match labels. Synthetic rows never get this far."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import average_precision_score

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
        """The pages whose label comes from a render, if both labels occur there; they are the surest."""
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
            "average_precision": float(average_precision_score(labels, probabilities)),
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

    def intervals(self, seed: int) -> dict[str, tuple[float, float]]:
        """95% intervals from resampling whole sites, since the pages of a site rise and fall together."""
        sites = list(self._places_by(lambda row: row.group).values())
        random = np.random.default_rng(seed)
        samples = []
        for _ in range(_RESAMPLES):
            sample = self._take(
                [at for site in random.integers(len(sites), size=len(sites)) for at in sites[site]]
            )
            if sample.has_both_labels:
                samples.append(list(sample.metrics().values()))
        low, high = np.quantile(samples, [0.025, 0.975], axis=0).tolist()
        return dict(zip(MEANINGS, zip(low, high, strict=True), strict=True))

    def breakdown(self, heading: str, key: Callable[[LabelledPage], str]) -> list[dict[str, object]]:
        """Finds and wasted renders for each value of the key, the largest first."""
        parts = sorted(self._places_by(key).items(), key=lambda part: (-len(part[1]), part[0]))
        return [
            {
                heading: name,
                "pages": len(places),
                "render pages found": _share(self.renders[places][self.labels[places]]),
                "static pages sent to the browser": _share(self.renders[places][~self.labels[places]]),
            }
            for name, places in parts
        ]

    def worst_errors(self, most: int = 25) -> list[dict[str, object]]:
        wrong = np.flatnonzero(self.renders != self.labels)
        surest = wrong[np.argsort(-abs(self.probabilities - self.labels)[wrong], kind="stable")][:most]
        return [
            {
                "url": self.rows[at].url,
                "label": self.rows[at].label,
                "probability": f"{self.probabilities[at]:.3f}",
            }
            for at in surest
        ]

    def _places_by(self, key: Callable[[LabelledPage], str]) -> dict[str, list[int]]:
        places = defaultdict(list)
        for at, row in enumerate(self.rows):
            places[key(row)].append(at)
        return places

    def _take(self, places: list[int]) -> "Scored":
        return Scored(
            [self.rows[at] for at in places],
            self.labels[places],
            self.probabilities[places],
            self.renders[places],
        )


def _share(flags: Flags) -> str:
    return f"{flags.mean():.0%} ({flags.sum()} of {len(flags)})" if len(flags) else "-"
