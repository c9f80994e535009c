from dataclasses import replace

import pytest
from support.models import flipped, small_rows, trained_model
from support.pages import ARTICLE
from support.training_rows import row

from jsgate.training import retraining
from jsgate.training.examples import Examples
from jsgate.training.retraining import Retraining, latest_rows, pages_stood_for
from jsgate.training.scores import Scored
from jsgate.training.trained_model import TrainedModel


@pytest.fixture(scope="module")
def start():
    return trained_model(small_rows())


def job(start, rows, reference=None):
    return Retraining(latest_rows(rows), reference or small_rows(), start, floor=start)


def misses(count, site="one.example", **fields):
    """Pages that look whole, with signs that no reference page has."""
    whole, shell = row(html=ARTICLE).signals, row().signals
    signals = {name: value or float(not shell[name]) for name, value in whole.items()}
    return [row(n, site, **fields)._replace(signals=signals) for n in range(count)]


def test_a_page_counts_once_and_a_site_keeps_its_latest_pages(monkeypatch):
    monkeypatch.setattr(retraining, "MOST_ROWS_OF_A_SITE", 3)
    again = row(1, label="static")._replace(time=row(9).time)
    rows = [row(0, "small.example"), *map(row, range(5)), again]
    assert latest_rows(rows) == latest_rows(rows[::-1]) == [rows[0], row(3), row(4), again]
    monkeypatch.setattr(retraining, "MOST_ROWS", 2)
    assert latest_rows(rows) == rows[:2]


def test_an_audit_stands_for_the_undrawn_pages_that_got_no_second_look():
    audits = [row(chance=0.1), row(label="static", chance=0.02)]
    assert pages_stood_for([row(), *audits]) == [1, 10, 50]
    assert pages_stood_for([*audits, *[row(second_look=True)] * 3]) == pytest.approx([7, 50, 1, 1, 1])
    assert pages_stood_for([*audits, *[row(second_look=True)] * 30])[:2] == [1, 50]


def test_the_contest_is_on_each_sites_later_pages_and_second_looks_do_not_crowd_it(start):
    rows = [row(n, site, second_look=n >= 4) for site in ("a.example", "b.example") for n in range(8)]
    assert sorted(int(page.url[-1]) for page in job(start, rows).later) == [2, 2, 3, 3, 6, 6, 7, 7]
    assert 30 < len(job(start, [row(0, f"site{n}.example") for n in range(100)]).later) < 70


def test_a_large_site_does_not_outweigh_the_others(start):
    rows = [*map(row, range(400)), *(row(n, "small.example") for n in range(10))]
    tried = job(start, rows, small_rows(sites=60))
    weights = tried.weights(tried.pages)
    totals = [sum(weights[url] for url in weights if site in url) for site in ("one.", "small.")]
    assert totals == pytest.approx([200, 100])
    assert sum(job(start, rows).weights(tried.pages).values()) == pytest.approx(3 * len(small_rows()))


def test_a_gain_on_a_few_pages_is_put_down_to_chance(start):
    few = job(start, misses(8))
    assert (few.contest.gain, few.contest.p_value) == (8, pytest.approx(1 / 2**4, abs=0.01))
    assert "chance could explain" in few.objection


def test_the_pages_that_the_gate_chose_do_not_flatter_a_model_that_renders_them_all(start):
    """Most pages of this look are static, and only a few audits show it."""
    audits = misses(2, "two.example", label="static", chance=0.01)
    tried = job(start, misses(60) + audits)
    contest = tried.contest
    assert (contest.mistakes(contest.baseline), contest.mistakes(contest.challenger)) == ((30, 0), (0, 100))
    assert "no better" in tried.objection
    assert replace(contest, weights=contest.weights**0).p_value < 0.01


def test_a_clear_gain_counts_unless_the_model_falls_below_the_floor_on_other_sites(start):
    assert job(start, misses(60)).objection is None
    muddled = Examples(small_rows(sites=24) + flipped(small_rows("odd", 8)))
    faultless = Scored(muddled.rows, muddled.labels, muddled.labels * 1.0, muddled.labels)
    floor = TrainedModel.from_folds(start.bundle, faultless)
    assert "on the reference sites" in Retraining(misses(60), muddled.rows, start, floor).objection
