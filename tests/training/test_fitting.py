from dataclasses import replace

import pytest
from support.models import flipped, small_rows

from jsgate import InputError
from jsgate.training.examples import Examples, is_held_out
from jsgate.training.fitting import Trainer, fit


def test_a_seed_repeats_exactly_whatever_the_order_of_the_rows():
    rows = small_rows()
    assert fit(rows, 3).trees == fit(rows[::-1], 3).trees != fit(rows, 4).trees
    assert fit(rows, 3).version == fit(rows[::-1], 3).version


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no page is labelled render or static"),
        ([row for row in small_rows() if row.label == "static"], "only one class"),
        (small_rows(sites=4), "too few sites"),
        ([replace(row, features={"other": 1.0}) for row in small_rows()], "no signal in common"),
    ],
)
def test_data_that_cannot_train_a_model_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        fit(rows)


def test_a_table_with_fewer_signals_trains_a_model_that_reads_only_those():
    old = [
        replace(row, features={name: row.features[name] for name in ("words", "links")})
        for row in small_rows("old")
    ]
    assert [signal.name for signal in fit(old + small_rows()).signals] == ["words", "links"]


def test_a_site_is_never_scored_by_a_model_that_saw_it_or_its_synthetic_rows():
    odd = [
        replace(row, features={**row.features, "meta_tags": 50.0}) for row in flipped(small_rows("odd", 1))
    ]
    copies = [replace(row, url=f"{row.url}/{n}", synthetic=n % 2 == 1) for row in odd for n in range(20)]
    scored = Trainer(Examples(small_rows(sites=30) + copies)).out_of_fold()
    assert len(scored.rows) == 80
    held = scored.where(lambda row: row.group == "odd0")
    assert (held.renders != held.labels).all()


def test_a_larger_holdout_contains_a_smaller_one():
    rows = small_rows(sites=200)
    fifth, half = ({row.group for row in rows if is_held_out(row, share)} for share in (0.2, 0.5))
    assert fifth < half
    assert 25 <= len(fifth) <= 55
