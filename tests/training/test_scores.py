import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.training.evaluation.tables import worst_errors
from jsgate.training.scores import Scored, describe_interval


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
    assert [url for url, *_ in worst_errors(result)[1]] == ["page3", "page2"]


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0, 0.2, 0.5, 0.9, 1])), max_size=30))
def test_average_precision_is_scikit_learns_with_ties(pages):
    labels, probabilities = zip((True, 0.5), (False, 0.5), *pages, strict=True)
    expected = average_precision_score(labels, probabilities)
    assert scored(labels, probabilities).metrics()["average_precision"] == pytest.approx(expected)


def test_intervals_are_wider_when_errors_cluster_in_sites():
    labels, probabilities = [1, 0] * 40, [0.9, 0.1] * 30 + [0.1, 0.9] * 10

    def width(groups):
        low, high = scored(labels, probabilities, groups).intervals(0)["f1"]
        return high - low

    assert width([at // 16 for at in range(80)]) > 1.7 * width(None)


def test_the_interval_of_one_site_comes_from_its_pages():
    one_site = scored([1, 0] * 20, [0.9, 0.1] * 15 + [0.1, 0.9] * 5, ["site"] * 40)
    low, high = one_site.intervals(0)["f1"]
    assert 0.5 < low < 0.7 < 0.8 < high < 1
    assert "this site only" in one_site.describe()
    assert describe_interval(0.632, 0.6321) == "-"


def test_a_difference_is_resampled_on_the_same_pages():
    labels, shared_errors = [1, 0] * 30, [0.1, 0.9] * 10
    before = scored(labels, shared_errors + [0.9, 0.9] * 6 + [0.9, 0.1] * 14)
    after = scored(labels, shared_errors + [0.9, 0.1] * 20)
    assert after.intervals(0)["f1"][0] < before.metrics()["f1"]
    assert after.intervals(0, minus=before)["f1"][0] > 0
