"""Turns out-of-fold scores into probabilities and thresholds."""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from jsgate.model.bundle import Calibration
from jsgate.training.examples import Flags, Floats

_RECALL_STEPS = 200
_THRESHOLDS = np.linspace(0.01, 0.99, 99)
_NEAR_PEAK = 0.01


def calibrate(scores: Floats, labels: Flags, weights: Floats | None = None) -> Calibration:
    """Platt scaling, which keeps the ranking that a budget depends on."""
    weights = np.ones(len(labels)) if weights is None else weights
    platt = LogisticRegression().fit(scores[:, None], labels, weights)
    # On a handful of pages the fit can come out flat or reversed; the trees' order is still the best there is.
    slope, intercept = max(float(platt.coef_[0, 0]), 0.05), float(platt.intercept_[0])
    probabilities = expit(slope * scores + intercept)
    cuts = np.quantile(
        probabilities[labels],
        np.linspace(1, 0, _RECALL_STEPS + 1),
        method="inverted_cdf",
        weights=weights[labels],
    )
    # No sample shows where the last page of all lies, so full recall renders whatever can run script.
    cuts[0], cuts[-1] = 1, 0
    return Calibration(
        slope, intercept, _best_threshold(probabilities, labels, weights), tuple(np.round(cuts, 6).tolist())
    )


def _best_threshold(probabilities: Floats, labels: Flags, weights: Floats) -> float:
    """The middle of the range where F1 is near its peak, which is steadier than the peak itself."""
    renders = probabilities >= _THRESHOLDS[:, None]
    f1 = 2 * ((renders & labels) @ weights) / (renders @ weights + labels @ weights)
    return round(float(np.median(_THRESHOLDS[f1 >= f1.max() - _NEAR_PEAK])), 3)
