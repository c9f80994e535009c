"""The reference table, the shipped model and the extractor must agree. `make model` makes them."""

import csv

import pytest
from support.pages import ARTICLE, NAV, PROSE, SHELL, page

from jsgate import Gate
from jsgate.datasets.labelling.tables import read_table
from jsgate.features.extract import EXTRACTOR_VERSION, FEATURE_NAMES
from jsgate.features.signals.selection import signals_of_version_1
from jsgate.files.warc_writer import CaptureWriter
from jsgate.model.registry import load_bundle
from jsgate.training import reference
from jsgate.training.examples import Examples
from jsgate.training.fitting import Trainer

# The least out-of-fold F1 and average precision of each batch. A new batch gets a floor of its own and lowers no other.
FLOORS = {
    "a": (0.87, 0.93),
    "b": (0.78, 0.86),
    "c": (0.83, 0.86),
    "d": (0.74, 0.82),
    "frameworks": (0.74, 0.9),
    "apps": (0.33, 0.6),
}


@pytest.fixture(scope="module")
def examples():
    return Examples(reference.reference_rows())


@pytest.fixture(scope="module")
def scored(examples):
    return Trainer(examples).out_of_fold()


def test_the_extractor_is_the_one_that_made_the_table(examples):
    assert tuple(examples.names) == FEATURE_NAMES
    assert {row.extractor for row in examples.rows} == {EXTRACTOR_VERSION}


def test_the_real_pages_can_be_trained_on_beside_a_table_of_version_1(examples):
    names = signals_of_version_1().keys()
    assert all(row.features.keys() >= names for row in examples.rows if not row.synthetic)


def test_the_shipped_model_was_trained_on_the_table(examples):
    assert load_bundle().data_digest == examples.digest()


def test_every_batch_has_a_floor(examples):
    assert {row.batch for row in examples.rows} == FLOORS.keys()


def test_the_batch_of_the_headline_shares_no_group_with_another_and_lends_no_parts(examples):
    held_out = {row.group for row in examples.rows if row.batch == "c"}
    assert held_out.isdisjoint(row.group for row in examples.rows if row.batch != "c")
    assert held_out.isdisjoint(row.stack for row in examples.rows if row.synthetic)


def test_every_site_of_batch_d_can_be_captured_again(examples):
    with (reference.FOLDER / "sites.csv").open(encoding="utf-8") as sites:
        owners = {site["repository"].partition("/")[0].lower() for site in csv.DictReader(sites)}
    assert owners >= {row.group for row in examples.rows if row.batch == "d"}


@pytest.mark.parametrize("batch", FLOORS)
def test_each_batch_stays_above_its_floor(scored, batch):
    metrics = scored.where(lambda row: row.batch == batch).headline().metrics()
    f1, average_precision = FLOORS[batch]
    assert metrics["f1"] >= f1
    assert metrics["average_precision"] >= average_precision


def test_the_first_two_batches_together_stay_above_their_floor(scored):
    metrics = scored.where(lambda row: row.batch in ("a", "b")).headline().metrics()
    assert metrics["f1"] >= 0.84
    assert metrics["average_precision"] >= 0.89
    assert metrics["static_rendered_at_90_recall"] <= 0.15
    assert metrics["calibration_error"] <= 0.06


def test_commercial_pages_are_rendered_only_where_they_need_it(scored):
    assert scored.where(lambda row: row.evidence == "gold-text").renders.mean() <= 0.01
    needing = scored.where(lambda row: row.evidence == "model-labelled" and row.label == "render")
    assert needing.renders.mean() >= 0.9


def test_the_model_notices_when_the_main_content_is_cut_out():
    whole = page(
        f'{NAV}<div class="page"><main>{PROSE * 2}</main></div><footer>All rights reserved</footer>',
        '<script src="https://www.googletagmanager.com/gtm.js"></script><script src="/js/site.min.js"></script>',
    )
    assert [Gate().decide(html).action for html in (whole, whole.replace(PROSE, ""))] == ["static", "render"]


def write_corpus(folder, index, pages):
    with CaptureWriter(folder / "pages.warc.gz") as writer:
        for url, static, rendered in pages:
            writer.write(url, static.encode(), headers=[("Content-Type", "text/html")], rendered=rendered)
    (folder / "index.csv").write_text(f"url,group,batch,label\n{index}\n")
    return folder


def test_the_tables_are_built_from_the_listed_pages_of_several_corpora(tmp_path):
    shop = page(f"{NAV}<main>{PROSE}</main><footer>Ropes and chains</footer>")
    apps = [("https://app.example/", SHELL, ARTICLE), ("https://unlisted.example/", SHELL, ARTICLE)]
    corpora = [
        write_corpus(tmp_path / "one", "https://app.example/,app,one,", apps),
        write_corpus(
            tmp_path / "two", "https://shop.example/,shop,two,static", [("https://shop.example/", shop, None)]
        ),
    ]
    reference.build_reference(corpora, tmp_path)
    pages, made = (read_table(tmp_path / name) for name in (reference.PAGES, reference.SYNTHETIC))
    assert [(row.group, row.batch, row.label) for row in pages] == [
        ("app", "one", "render"),
        ("shop", "two", "static"),
    ]
    assert ("app", "shop") in {(row.group, row.stack) for row in made}
    for name in ("shop", "shop.example"):
        left = reference.without_sites(pages + made, [name])
        assert {row.group for row in left} == {"app"}
        assert "shop" not in {row.stack for row in left}
