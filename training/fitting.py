"""Fits LightGBM, and cross-validates it by site to calibrate and to score the result."""

from collections.abc import Iterable, Mapping
from itertools import combinations

import lightgbm
import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.model.bundle import Bundle
from jsgate.training.calibration import calibrate
from jsgate.training.examples import Examples, Flags, Floats, site_digests
from jsgate.training.scores import Scored

FOLDS = 5
# There are few sites to learn from and some of their labels are noise. Small steps and random splits on a
# few signals each keep any one site from shaping the trees.
PARAMETERS = {
    "objective": "binary",
    "num_iterations": 240,
    "learning_rate": 0.04,
    "num_leaves": 24,
    "feature_fraction_bynode": 0.3,
    "extra_trees": True,
    "max_bin": 31,
}
SYNTHETIC_WEIGHT = 0.15
"""What a synthetic page counts for beside a real one. At a higher weight the scores on real pages fall."""
_QUANTILES = 101
_REPEATABLE = {"deterministic": True, "force_col_wise": True, "num_threads": 1, "verbosity": -1}


class Trainer:
    """Fits a model without each fold of sites when it is made, and on all rows when `bundle` is called.

    `chosen` gives weights, by URL, to rows that a gate chose to render. They are no fair sample of a crawl, so
    they are used for the trees but not for the probabilities and thresholds.
    """

    def __init__(self, examples: Examples, seed: int = 0, chosen: Mapping[str, float] = {}) -> None:
        examples.check_enough(FOLDS)
        self.examples = examples
        self._fair = examples.real & np.array([row.url not in chosen for row in examples.rows])
        self._weights = examples.weights * [
            SYNTHETIC_WEIGHT if row.synthetic else chosen.get(row.url, 1) for row in examples.rows
        ]
        self.parameters = {
            **PARAMETERS,
            # A table of a few dozen pages must still be able to split.
            "min_data_in_leaf": int(np.clip(len(examples.rows) // 100, 1, 10)),
            "min_data_in_bin": 1,
            "min_sum_hessian_in_leaf": min(1, len(examples.rows) / 1000),
            "lambda_l2": min(1, len(examples.rows) / 100),
            "seed": seed,
        }
        self._matrix = examples.matrix(examples.names)
        self._coarse = _coarsen(self._matrix)
        self._folds, self._donor_folds = _assign_folds(examples, seed)
        self._scores = np.zeros(len(examples.rows))
        for fold in range(FOLDS):
            self._scores[self._folds == fold] = self._scores_without(fold)[self._folds == fold]

    def bundle(self) -> Bundle:
        """The model fitted on every row, calibrated on the folds."""
        examples = self.examples
        calibration = calibrate(self._scores, examples, self._fair)
        probabilities = [calibration.probability(score) for score in self._scores[self._fair]]
        return Bundle(
            self._booster(np.ones_like(examples.real)).model_to_string(),
            calibration,
            set().union(*map(site_digests, examples.rows)),
            examples.digest(),
            examples.extractor,
            np.quantile(probabilities, np.linspace(0, 1, _QUANTILES)).round(6),
        )

    def out_of_fold(self) -> Scored:
        """Score each real page with trees, a calibration and a threshold that were all fitted without its fold.

        A fold's calibration comes from cross-validation within the other four, so a model is fitted without each
        pair of folds.
        """
        examples, folds = self.examples, self._folds
        inner = np.zeros((FOLDS, len(folds)))
        for first, second in combinations(range(FOLDS), 2):
            scores = self._scores_without(first, second)
            inner[first, folds == second] = scores[folds == second]
            inner[second, folds == first] = scores[folds == first]
        probabilities, renders = np.zeros(len(folds)), np.zeros(len(folds), bool)
        for fold in range(FOLDS):
            held, known = folds == fold, self._fair & (folds != fold)
            calibration = calibrate(inner[fold], examples, known)
            probabilities[held] = [calibration.probability(score) for score in self._scores[held]]
            renders[held] = probabilities[held] >= calibration.threshold
        return Scored(examples.rows, examples.labels, probabilities, renders).where(
            lambda row: not row.synthetic
        )

    def _scores_without(self, *folds: int) -> Floats:
        booster = self._booster(~np.isin(self._folds, folds) & ~np.isin(self._donor_folds, folds))
        return np.asarray(booster.predict(self._matrix, raw_score=True, num_threads=1))

    def _booster(self, rows: Flags) -> lightgbm.Booster:
        data = lightgbm.Dataset(
            self._coarse[rows],
            self.examples.labels[rows],
            weight=self._weights[rows],
            feature_name=self.examples.names,
        )
        return lightgbm.train({**self.parameters, **_REPEATABLE}, data)


def fit(rows: Iterable[LabelledPage], seed: int = 0) -> Bundle:
    return Trainer(Examples(rows), seed).bundle()


def _coarsen(matrix: Floats) -> Floats:
    """Round to steps of √2, so that random splits fall evenly over orders of magnitude."""
    steps = np.round(2 * np.log2(np.maximum(matrix, 1 / 64)))
    return np.where(matrix > 0, np.exp2(steps / 2), matrix)


def _assign_folds(examples: Examples, seed: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each row's fold, and the fold of the site that lent it parts, or -1 where there is none.

    Real rows are split by site. A synthetic row is left out whenever either of its sites is.
    """
    groups, labels = examples.groups[examples.real], examples.labels[examples.real]
    splits = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed).split(groups, labels, groups)
    fold_of = {group: fold for fold, (_, held) in enumerate(splits) for group in groups[held]}
    donors = [row.stack if row.synthetic else "" for row in examples.rows]
    return np.array([fold_of.get(each, -1) for each in examples.groups]), np.array(
        [fold_of.get(each, -1) for each in donors]
    )
