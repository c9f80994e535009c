from dataclasses import replace

import numpy as np
import pytest
from support.models import fixed_site_rows, flipped, small_rows, trained_model

from jsgate import InputError
from jsgate.training.evaluation.evaluator import evaluate
from jsgate.training.evaluation.trials import choose_trial, compare
from jsgate.training.scores import Scored
from jsgate.training.trained_model import TrainedModel


@pytest.fixture(scope="module")
def broad():
    return trained_model(small_rows())


@pytest.fixture(scope="module")
def fixed():
    return trained_model(fixed_site_rows(), "page")


def urls(rows):
    return {row.url for row in rows}


def test_new_sites_come_before_the_folds(broad):
    fresh = small_rows("fresh", 3)
    trial = choose_trial(broad, small_rows() + fresh, None)
    assert (urls(trial.examples.rows), trial.same_sites) == (urls(fresh), False)
    assert "The other 24 pages are left out" in trial.method


def test_other_pages_of_the_same_site_are_scored_and_training_pages_are_not(fixed):
    rows = fixed_site_rows(30)
    trial = choose_trial(fixed, rows, None)
    assert (urls(trial.examples.rows), trial.same_sites) == (urls(rows[20:]), True)
    assert choose_trial(fixed, rows, "site") is None


def test_a_later_capture_of_a_url_is_a_new_page(fixed):
    assert "20 are later captures" in choose_trial(fixed, fixed_site_rows(day=9), None).method
    assert "its folds score those" in choose_trial(fixed, fixed_site_rows(), None).method


def test_a_training_page_gets_the_score_of_the_fold_that_did_not_see_it(broad):
    pages = {digest: page._replace(probability=0.25, rendered=False) for digest, page in broad.pages.items()}
    scored = evaluate(replace(broad, pages=pages), small_rows()).scored
    assert (set(scored.probabilities), scored.renders.any()) == ({0.25}, False)


def test_a_model_with_no_record_is_cross_validated_or_taken_at_the_users_word(broad, fixed):
    assert "scores its recipe" in evaluate(replace(broad, pages=None), small_rows()).trial.method
    unrecorded = replace(fixed, pages=None, split_by_page=frozenset())
    with pytest.raises(InputError, match="--split page"):
        compare(unrecorded, broad, fixed_site_rows(day=9))
    assert "no record" in compare(unrecorded, broad, fixed_site_rows(day=9), "page").trial.method


def test_one_class_among_the_unseen_sites_is_not_blamed_on_the_whole_table(broad):
    with pytest.raises(InputError, match=r"not trained on do not have both.*--holdout"):
        evaluate(replace(broad, pages=None), small_rows() + small_rows("fresh")[:1])


def test_a_baseline_that_cannot_be_scored_fairly_is_favoured_and_that_is_said(fixed):
    baseline = replace(fixed, name="the old one", pages=None)
    assert compare(fixed, baseline, fixed_site_rows()).warnings == [
        "the old one may have been trained on 20 of these pages, which favours it."
    ]
    assert not compare(fixed, fixed, fixed_site_rows()).warnings


def test_an_earlier_capture_favours_the_baseline_unless_the_candidate_had_one_too(fixed):
    retrained = trained_model(fixed_site_rows(day=9), "page")
    assert "favours it" in compare(retrained, fixed, fixed_site_rows(day=9)).warnings[0]
    assert not compare(retrained, fixed, fixed_site_rows(day=20)).warnings


def test_a_few_pages_that_the_baseline_has_seen_are_left_out(broad, fixed):
    comparison = compare(fixed, broad, fixed_site_rows(day=9) + small_rows()[:2])
    assert urls(comparison.examples.rows) == urls(fixed_site_rows())
    assert "2 pages that this model was trained on are left out" in comparison.scope


def test_a_comparison_knows_better_from_worse_and_from_the_same(broad):
    wrong, fresh = trained_model(flipped(small_rows("wrong"))), small_rows("fresh", 5)
    pairs = [compare(*models, fresh) for models in ((broad, wrong), (wrong, broad), (broad, broad))]
    assert [pair.is_worse for pair in pairs] == [False, True, False]
    assert "Wrong decisions: 0 against 10" in pairs[0].verdict
    assert "scores the same" in pairs[2].verdict


@pytest.mark.parametrize(
    ("missed", "misranked", "is_worse"), [(0, 0, False), (0, 1, False), (0, 15, True), (19, 0, True)]
)
def test_better_decisions_excuse_only_a_fall_in_ranking_that_chance_explains(
    broad, missed, misranked, is_worse
):
    rows = small_rows(sites=20)

    def with_results(missed, misranked):
        labels = np.array([row.label == "render" for row in rows])
        probabilities, renders, needing = np.where(labels, 0.9, 0.1), labels.copy(), np.flatnonzero(labels)
        renders[needing[:missed]], probabilities[needing[:misranked]] = False, 0
        return TrainedModel.from_folds(broad.bundle, Scored(rows, labels, probabilities, renders), rows)

    comparison = compare(with_results(missed, misranked), with_results(5, 0), rows)
    assert comparison.is_worse == is_worse
    assert any("--budget" in warning for warning in comparison.warnings) == (misranked == 1)


def test_a_table_older_than_the_model_is_scored_with_a_warning(broad):
    rows, absent = small_rows("fresh", 3), broad.bundle.signals[0].name
    assert ["too few pages" in warning for warning in evaluate(broad, rows).warnings] == [True]
    old = [replace(row, features={k: v for k, v in row.features.items() if k != absent}) for row in rows]
    assert "may score too low" in evaluate(broad, old).warnings[0]


def test_a_table_without_most_of_a_models_signals_scores_the_recipe_and_compares_nothing(broad):
    kept = [signal.name for signal in broad.bundle.signals[:5]]
    old = [replace(row, features={name: row.features[name] for name in kept}) for row in small_rows("old", 6)]
    assert "lack most of the signals" in evaluate(broad, old).trial.method
    assert "cannot judge it" in evaluate(broad, old[:4]).warnings[0]
    assert "cannot compare" in compare(trained_model(old), broad, old).verdict
