import numpy as np
import pytest

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.training.calibration import calibrate
from jsgate.training.examples import Examples


def calibrated(scores, labels, sites, words=None):
    words = np.zeros(len(scores)) if words is None else words
    examples = Examples(
        LabelledPage(
            str(n), str(site), "render" if label else "static", static_words=count, features={"score": score}
        )
        for n, (score, label, site, count) in enumerate(zip(scores, labels, sites, words, strict=True))
    )
    return calibrate(examples.matrix(["score"])[:, 0], examples, examples.real)


def recall(calibration, scores, promised):
    return np.mean(
        [calibration.probability(score) >= calibration.threshold_for_recall(promised) for score in scores]
    )


def test_calibration_recovers_known_odds_and_its_thresholds_reach_their_recall():
    random = np.random.default_rng(0)
    scores = random.normal(size=20_000)
    labels = random.random(20_000) < 1 / (1 + np.exp(1 - 2 * scores))
    calibration = calibrated(scores, labels, range(20_000))
    assert (calibration.slope, calibration.intercept) == pytest.approx((2, -1), abs=0.08)
    assert 0.9 <= recall(calibration, scores[labels], 0.9) < 0.91


def test_the_default_threshold_hardly_moves_between_samples_and_falls_where_render_pages_are_rare():
    def threshold(seed, offset):
        random = np.random.default_rng(seed)
        scores = random.normal(size=3000)
        labels = random.random(3000) < 1 / (1 + np.exp(offset - 3 * scores))
        return calibrated(scores, labels, range(3000)).threshold

    common = [threshold(seed, 2) for seed in range(5)]
    assert np.ptp(common) < 0.02
    assert threshold(0, 7) < min(common)


def test_the_same_pages_from_fewer_sites_get_a_wider_margin():
    scores, labels = np.r_[np.linspace(-1, 3, 400), np.linspace(-3, 1, 400)], np.arange(800) < 400
    many, few = (
        recall(calibrated(scores, labels, np.arange(800) // size), scores[labels], 0.8) for size in (1, 40)
    )
    assert 0.8 <= many < 0.83 < few


def test_a_recall_is_promised_for_pages_with_text_however_many_shells_there_are():
    hard, shells, static = np.linspace(-1, 1, 100), np.full(900, 4.0), np.linspace(-4, 0, 1000)
    words = np.r_[np.full(100, 300), np.zeros(1900)]
    calibration = calibrated(np.r_[hard, shells, static], np.arange(2000) < 1000, range(2000), words)
    assert recall(calibration, hard, 0.9) >= 0.9


def test_pages_that_share_one_score_are_all_found():
    scores = np.r_[np.full(20, 1.234567), np.full(20, -1.0)]
    assert recall(calibrated(scores, scores > 0, range(40)), scores[:20], 0.8) == 1
