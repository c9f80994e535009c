from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.models import fixed_site_rows, flipped, small_rows
from support.pages import SHELL

from jsgate import Gate, InputError
from jsgate.training.fitting import Trainer
from jsgate.training.splits import TrainingSet

MANY_SITES, ONE_SITE = small_rows(sites=30), fixed_site_rows(60)
shares = st.floats(0, 0.7)


def kept(rows, split, share):
    return {row.url for row in TrainingSet(rows, split=split).hold_out(share).own}


@given(st.sampled_from(["site", "page", "time"]), shares, shares, st.randoms())
def test_a_larger_holdout_includes_a_smaller_one_in_any_order_of_rows(split, first, second, random):
    rows = MANY_SITES if split == "site" else ONE_SITE
    shuffled = random.sample(rows, len(rows))
    assert kept(shuffled, split, max(first, second)) <= kept(rows, split, min(first, second))


def test_a_holdout_takes_whole_sites_some_pages_or_the_latest():
    by_site = TrainingSet(MANY_SITES).hold_out(0.3).own
    assert 30 < len(by_site) == 2 * len({row.group for row in by_site}) < 55
    by_page = TrainingSet(ONE_SITE, MANY_SITES, split="page").hold_out(0.3)
    assert 30 < len(by_page.own) < 55
    assert by_page.reference == MANY_SITES
    assert TrainingSet(ONE_SITE, split="time").hold_out(0.25).own == ONE_SITE[:45]


def test_a_holdout_of_the_only_site_or_by_time_without_dates_is_refused():
    with pytest.raises(InputError, match=r"every page of your tables.*--split page"):
        TrainingSet(ONE_SITE, MANY_SITES).hold_out(0.999)
    with pytest.raises(InputError, match="has no date"):
        TrainingSet(MANY_SITES, split="time").hold_out(0.2)


def test_an_own_row_replaces_the_reference_row_of_its_page():
    own = flipped(MANY_SITES[:1])
    rows = TrainingSet(own, MANY_SITES).examples().rows
    assert (len(rows), own[0] in rows) == (60, True)


def test_weight_lets_a_few_own_rows_outvote_the_reference():
    own = [replace(row, features=MANY_SITES[at].features) for at, row in enumerate(ONE_SITE[:20])]

    def probability(weight):
        bundle = Trainer(TrainingSet(own, MANY_SITES, weight, "page").examples()).bundle()
        return Gate(bundle).decide(SHELL).probability

    assert probability(30) < 0.5 < probability(1)
