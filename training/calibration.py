"""Turns out-of-fold scores into probabilities and thresholds."""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from jsgate.model.bundle import Calibration
from jsgate.training.examples import Examples, Flags, Floats

_RECALL_STEPS = 200
_THRESHOLDS = np.linspace(0.01, 0.99, 99)
_SHARE_OF_BEST_F1 = 0.3
_RESAMPLES = 200
_UNLUCKY_SHARE = 0.1
_HARD_WORDS = 30
_LEAST_HARD_SITES = 10


def calibrate(scores: Floats, examples: Examples, known: Flags) -> Calibration:
    """Fit a logistic curve (Platt scaling) and the thresholds to the scores of the `known` rows.

    The curve keeps the order of the pages, which a budget depends on.
    """
    scores, labels, weights = scores[known], examples.labels[known], examples.weights[known]
    platt = LogisticRegression().fit(scores[:, None], labels, weights)
    # On a handful of pages the fitted curve can be flat or fall, so its slope is kept above zero.
    slope, intercept = max(float(platt.coef_[0, 0]), 0.05), float(platt.intercept_[0])
    probabilities = expit(slope * scores + intercept)

    # Any model finds an empty shell, so a crawl with fewer shells than this data would get a lower recall. A recall
    # must therefore also hold on the render pages that have some text, provided that enough sites have such pages.
    groups = examples.groups[known]
    hard = labels & np.array([(row.static_words or 0) >= _HARD_WORDS for row in examples.rows])[known]
    promised = hard if len(set(groups[hard])) >= _LEAST_HARD_SITES else labels
    cuts = np.minimum.reduce(
        [_recall_thresholds(probabilities[rows], weights[rows], groups[rows]) for rows in (promised, labels)]
    )
    threshold = _default_threshold(probabilities, labels, weights)
    return Calibration(slope, intercept, threshold, tuple(cuts.tolist()))


def _recall_thresholds(probabilities: Floats, weights: Floats, groups: np.ndarray) -> Floats:
    """For each recall, the threshold that reaches it in nine of ten resamples of whole sites."""
    sites, site_of = np.unique(groups, return_inverse=True)
    draws = np.random.default_rng(0).multinomial(len(sites), np.full(len(sites), 1 / len(sites)), _RESAMPLES)
    order = np.argsort(-probabilities, kind="stable")
    found = (draws[:, site_of] * weights)[:, order].cumsum(axis=1)
    recalls = np.quantile(found / found[:, -1:], _UNLUCKY_SHARE, axis=0)
    reached = np.searchsorted(recalls, np.linspace(0, 1, _RECALL_STEPS + 1) - 1e-9)
    # Pages of one template share a probability, and rounding up could leave all of them below the threshold.
    cuts: Floats = np.floor(probabilities[order][reached] * 1e6) / 1e6
    # No sample can show how low a render page may score, so a recall of 1 has a threshold of 0.
    cuts[0], cuts[-1] = 1, 0
    return cuts


def _default_threshold(probabilities: Floats, labels: Flags, weights: Floats) -> float:
    """A share of the best F1 that any threshold gives. A refit moves the best threshold, but hardly that F1.

    For calibrated probabilities, half of it is the threshold that gives it. The share is lower because the render
    pages of new kinds of site score lower than those of the training data.
    """
    renders = probabilities >= _THRESHOLDS[:, None]
    f1 = 2 * ((renders & labels) @ weights) / (renders @ weights + labels @ weights)
    return round(_SHARE_OF_BEST_F1 * float(f1.max()), 3)
