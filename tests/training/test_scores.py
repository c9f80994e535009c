import numpy as np
import pytest

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.training.calibration import calibrate
from jsgate.training.scores import Scored


def scored(labels, probabilities, groups=None):
    rows = [
        LabelledPage(f"page{at}", str(groups[at] if groups else at), "render" if label else "static")
        for at, label in enumerate(labels)
    ]
    return Scored(rows, np.array(labels, bool), np.array(probabilities), np.array(probabilities) >= 0.5)


def test_metrics_match_a_case_worked_by_hand():
    result = scored([1, 1, 0, 1, 0], [0.95, 0.85, 0.65, 0.25, 0.05])
    assert result.metrics() == pytest.approx(
        {
            "f1": 2 / 3,
            "precision": 2 / 3,
            "recall": 2 / 3,
            "average_precision": (1 + 1 + 3 / 4) / 3,
            "static_rendered_at_90_recall": 1 / 2,
            "calibration_error": (0.05 + 0.15 + 0.65 + 0.75 + 0.05) / 5,
        }
    )
    assert [error["url"] for error in result.worst_errors()] == ["page3", "page2"]


def test_intervals_are_wider_when_errors_cluster_in_sites():
    labels, probabilities = [1, 0] * 40, [0.9, 0.1] * 30 + [0.1, 0.9] * 10

    def width(groups):
        low, high = scored(labels, probabilities, groups).intervals(0)["f1"]
        return high - low

    assert width([at // 20 for at in range(80)]) > 2 * width(None)


def test_calibration_recovers_known_odds_and_its_thresholds_reach_their_recall():
    random = np.random.default_rng(0)
    scores = random.normal(size=20_000)
    labels = random.random(20_000) < 1 / (1 + np.exp(1 - 2 * scores))
    calibration = calibrate(scores, labels)
    assert (calibration.slope, calibration.intercept) == pytest.approx((2, -1), abs=0.08)
    found = np.array([calibration.probability(score) for score in scores[labels]])
    assert np.mean(found >= calibration.threshold_for_recall(0.9)) == pytest.approx(0.9, abs=0.005)
