from datetime import UTC, datetime
from pathlib import Path

from jsgate.datasets.labelling.tables import read_table


def test_a_table_of_version_1_opens():
    app, news, gone = read_table(Path(__file__).with_name("table-1") / "pages.parquet")
    assert (app.url, app.group, app.label) == ("https://harbour.example/app", "harbour.example", "render")
    assert (app.rendered_words, app.text_gain, app.new_links, app.synthetic) == (146, 1, 6, False)
    assert (news.label, news.automatic_label, news.origin) == ("render", "static", "review")
    assert (news.features["links"], news.features["scripts"]) == (6, 1)
    assert (gone.label, gone.unusable, gone.features) == (None, "failed fetch", {})
    assert (app.extractor, app.main_gain, app.fetched_at) == (1, None, None)


def test_a_table_of_version_2_opens():
    shop, gone = read_table(Path(__file__).with_name("table-2") / "pages.parquet")
    assert (shop.url, shop.label, shop.features["links"]) == ("https://harbour.example/shop", "render", 900)
    assert (shop.text_gain, shop.main_words, shop.main_gain, shop.extractor) == (0.05, 120, 0.75, 2)
    assert shop.fetched_at == datetime(2026, 1, 5, 10, 31, 12, tzinfo=UTC)
    assert (gone.unusable, gone.main_gain, gone.fetched_at) == ("failed fetch", None, None)
