from pathlib import Path

from jsgate.datasets.labelling.tables import read_table


def test_a_table_of_version_1_opens():
    app, news, gone = read_table(Path(__file__).with_name("table-1") / "pages.parquet")
    assert (app.url, app.group, app.label) == ("https://harbour.example/app", "harbour.example", "render")
    assert (app.rendered_words, app.text_gain, app.new_links, app.synthetic) == (146, 1, 6, False)
    assert (news.label, news.automatic_label, news.origin) == ("render", "static", "review")
    assert (news.features["links"], news.features["scripts"]) == (6, 1)
    assert (gone.label, gone.unusable, gone.features) == (None, "failed fetch", {})
