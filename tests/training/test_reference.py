"""The reference table, the shipped model and the extractor must agree. `make model` makes them."""

from random import Random

import pytest
from support.pages import NAV, PROSE, page

from jsgate import Gate
from jsgate.features.extract import EXTRACTOR_VERSION, FEATURE_NAMES
from jsgate.model.registry import load_bundle
from jsgate.training.cutouts import cut_main_content
from jsgate.training.examples import Examples
from jsgate.training.fitting import Trainer
from jsgate.training.reference import reference_rows


@pytest.fixture(scope="module")
def examples():
    return Examples(reference_rows())


def test_the_extractor_is_the_one_that_made_the_table(examples):
    assert tuple(examples.names) == FEATURE_NAMES
    assert {row.extractor for row in examples.rows} == {EXTRACTOR_VERSION}


def test_the_shipped_model_was_trained_on_the_table(examples):
    assert load_bundle().data_digest == examples.digest()


def test_quality_stays_above_the_floor(examples):
    scored = Trainer(examples).out_of_fold()
    metrics = scored.headline().metrics()
    assert metrics["f1"] >= 0.84
    assert metrics["average_precision"] >= 0.89
    assert metrics["static_rendered_at_90_recall"] <= 0.15
    assert metrics["calibration_error"] <= 0.06
    assert scored.where(lambda row: row.evidence == "gold-text").renders.mean() <= 0.01
    assert (
        scored.where(lambda row: row.evidence == "model-labelled" and row.label == "render").renders.mean()
        >= 0.9
    )


def test_the_model_notices_when_the_main_content_is_cut_out():
    whole = page(
        f'{NAV}<div class="page"><main>{PROSE * 2}</main></div><footer>All rights reserved</footer>',
        '<script src="https://www.googletagmanager.com/gtm.js"></script><script src="/js/site.min.js"></script>',
    )
    cut = cut_main_content(whole, Random(0), "nothing")
    assert '<div class="page"><main></main></div><footer>' in cut
    assert [Gate().decide(html).action for html in (whole, cut)] == ["static", "render"]
