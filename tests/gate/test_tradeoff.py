import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pages import ARTICLE, SHELL

from jsgate import Gate, InputError
from jsgate.tradeoff import RunningBudget


def test_a_threshold_moves_the_action_and_says_so():
    strict, lenient = Gate().decide(SHELL, threshold=1), Gate(threshold=0).decide(ARTICLE)
    assert (strict.action, strict.reason) == ("static", "high_threshold")
    assert (lenient.action, lenient.reason) == ("render", "low_threshold")
    assert strict.probability == Gate().decide(SHELL).probability


def test_a_higher_recall_lowers_the_threshold():
    thresholds = [Gate(recall=recall).threshold for recall in (0, 0.8, 0.9, 0.99, 1)]
    assert thresholds == sorted(set(thresholds), reverse=True)
    assert (thresholds[0], thresholds[-1]) == (1, 0)


@pytest.mark.parametrize(
    "options", [{"threshold": 0.5, "budget": 0.1}, {"recall": 90}, {"budget": math.nan}, {"recall": "0.9"}]
)
def test_a_bad_tradeoff_is_refused(options):
    with pytest.raises(InputError, match=r"recall|budget"):
        Gate(**options)


def test_a_batch_spends_its_budget_on_the_likeliest_pages():
    results = Gate().decide_many([ARTICLE, SHELL] * 10, budget=0.25)
    assert [at for at, result in enumerate(results) if result.needs_js] == [1, 3, 5, 7, 9]


def test_a_budget_holds_on_traffic_that_is_all_shells():
    gate = Gate(budget=0.2)
    assert 45 <= sum(gate.decide(SHELL).needs_js for _ in range(300)) <= 60


@given(st.lists(st.none() | st.floats(0, 1), max_size=200), st.floats(0, 1))
def test_a_running_budget_is_never_overspent(probabilities, share):
    budget, renders = RunningBudget(share), 0
    for seen, probability in enumerate(probabilities, 1):
        renders += budget.admit(probability)
        assert renders <= math.ceil(share * seen)


def test_a_running_budget_goes_to_the_top_of_the_users_own_scores():
    noise, budget = random.Random(1), RunningBudget(0.1)
    scores = [noise.random() / 10 for _ in range(10_000)]
    admitted = [score for score in scores if budget.admit(score)]
    assert 950 <= len(admitted) <= 1000
    assert sum(score > 0.095 for score in admitted) >= 0.95 * sum(score > 0.095 for score in scores)
