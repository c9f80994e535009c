import lightgbm
import numpy as np
import pytest

from jsgate.model.forest import Forest
from jsgate.model.registry import load_bundle
from jsgate.training.examples import Examples
from jsgate.training.reference import reference_rows


def test_one_page_gets_the_probability_that_lightgbm_gives_it_in_a_table():
    bundle = load_bundle()
    rows = Examples(reference_rows()).matrix([signal.name for signal in bundle.signals])
    assert [bundle.probability(row) for row in rows.tolist()] == pytest.approx(bundle.probabilities(rows))


@pytest.mark.parametrize("least_in_leaf", [1, 1000], ids=["deep trees", "no split"])
def test_any_trees_score_as_in_lightgbm_even_on_a_threshold(least_in_leaf):
    random = np.random.default_rng(0)
    rows = random.integers(-3, 4, (500, 5)).astype(float)
    parameters = {"num_leaves": 200, "min_data_in_leaf": least_in_leaf, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(rows, random.random(500)), 10)
    forest = Forest(booster.model_to_string())
    # LightGBM puts a threshold a hair above the midpoint of two values, so only its own numbers land on one.
    thresholds = booster.trees_to_dataframe()["threshold"].dropna().to_numpy(float)
    thresholds = thresholds[abs(thresholds) > 1e-30]  # Closer to zero than this, LightGBM reads a value as 0.
    assert len(thresholds) or least_in_leaf == 1000
    near = [*thresholds, *np.nextafter(thresholds, np.inf), *np.nextafter(thresholds, -np.inf), 0.0]
    probes = random.choice(near, (500, 5))
    assert [forest.score(row) for row in probes] == pytest.approx(booster.predict(probes, raw_score=True))
