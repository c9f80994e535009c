"""Turns out-of-fold scores into probabilities and thresholds."""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve

from jsgate.bundle import Calibration
from jsgate.training.examples import Flags, Floats

_RECALL_STEPS = 200


def calibrate(scores: Floats, labels: Flags) -> Calibration:
    """Platt scaling, which keeps the ranking that a budget depends on."""
    platt = LogisticRegression().fit(scores[:, None], labels)
    # On a handful of pages the fit can come out flat or reversed; the trees' order is still the best there is.
    slope, intercept = max(float(platt.coef_[0, 0]), 0.05), float(platt.intercept_[0])
    probabilities = expit(slope * scores + intercept)
    precision, recall, _ = precision_recall_curve(labels, probabilities)
    best_f1 = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12))
    cuts = np.quantile(probabilities[labels], np.linspace(1, 0, _RECALL_STEPS + 1), method="lower")
    # No sample shows where the last page of all lies, so full recall renders whatever can run script.
    cuts[0], cuts[-1] = 1, 0
    # For calibrated probabilities F1 peaks at half its best value, which is steadier than the peak itself.
    return Calibration(slope, intercept, float(best_f1 / 2), tuple(np.round(cuts, 6).tolist()))
