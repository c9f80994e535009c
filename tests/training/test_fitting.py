from dataclasses import replace

import pytest
from support.models import flipped, small_rows
from support.pages import ARTICLE, SHELL

from jsgate import InputError
from jsgate.features.extract import survey_page
from jsgate.features.signals.selection import Selection, signals_of_version_1
from jsgate.training.examples import Examples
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
        replace(row, features={name: row.features[name] for name in ("content_words", "bundles")})
        for row in small_rows("old")
    ]
    assert [signal.name for signal in fit(old + small_rows()).signals] == ["content_words", "bundles"]


def test_a_table_of_version_1_trains_a_model_of_its_signals_beside_rows_that_hold_both_kinds():
    names = tuple(signals_of_version_1())
    first = {
        label: dict(zip(names, Selection(names, 1).values(survey_page(html)), strict=True))
        for label, html in (("render", SHELL), ("static", ARTICLE))
    }
    old = [replace(row, extractor=1, features=first[row.label]) for row in small_rows("old")]
    both = [replace(row, features=first[row.label] | row.features) for row in small_rows()]
    bundle = fit(old + both + [replace(row, synthetic=True) for row in small_rows()])
    assert (tuple(signal.name for signal in bundle.signals), bundle.extractor) == (names, 1)
    shell, article = (bundle.probability(bundle.values(survey_page(html))) for html in (SHELL, ARTICLE))
    assert shell > bundle.calibration.threshold > article


def test_a_site_is_never_scored_by_a_model_that_saw_its_boilerplate_in_another_page():
    odd = [replace(row, features={**row.features, "bundles": 50.0}) for row in flipped(small_rows("odd", 1))]
    lent = [
        replace(row, url=f"{row.url}/{n}", group=f"site{n % 30}", stack="odd0", synthetic=True)
        for row in odd
        for n in range(120)
    ]
    scored = Trainer(Examples(small_rows(sites=30) + odd + lent)).out_of_fold()
    held = scored.where(lambda row: row.group == "odd0")
    assert (held.renders != held.labels).all()


def test_a_site_is_never_scored_by_a_model_that_saw_it_or_its_synthetic_rows():
    odd = [replace(row, features={**row.features, "bundles": 50.0}) for row in flipped(small_rows("odd", 1))]
    copies = [replace(row, url=f"{row.url}/{n}", synthetic=n % 2 == 1) for row in odd for n in range(20)]
    scored = Trainer(Examples(small_rows(sites=30) + copies)).out_of_fold()
    assert len(scored.rows) == 80
    held = scored.where(lambda row: row.group == "odd0")
    assert (held.renders != held.labels).all()
