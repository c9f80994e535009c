"""Which renders leave a training row, and what it holds."""

import asyncio

import pytest
from support.crawling import rendering
from support.pages import SHELL
from support.site_pages import MODEL, SITE, article, grown, own_text, urls, visit

from jsgate import Gate, ModelError, Page
from jsgate.features.extract import extract
from jsgate.files.training_rows import RowReader
from jsgate.memory import SiteMemory
from jsgate.model.registry import CHAMPION_URI
from jsgate.serving.visiting import open_visitor
from jsgate.visit.attempt import Renderer
from jsgate.visit.settings import GateSettings

URL = f"{SITE}/boats?key=hidden"
WHOLE = grown(article(), own_text(0))


def saved(gate, folder):
    gate.rows.flush()
    return list(RowReader(folder))


def test_a_row_holds_the_signals_and_nothing_of_the_page_or_its_address(tmp_path):
    gate = Gate(MODEL, save_rows=tmp_path)
    visit(gate, URL, article(), WHOLE, render=True)
    (row,) = saved(gate, tmp_path)
    assert (row.site, row.label, row.engine, row.chance) == ("harbour.example", "render", "chromium", 1)
    assert row.signals == extract(article(), URL)
    (file,) = tmp_path.iterdir()
    assert not any(word in file.read_text() for word in ("boats", "hidden", "lighthouse"))


def test_a_crawl_that_saves_rows_may_name_a_champion_that_is_yet_to_come(tmp_path, monkeypatch, caplog):
    async def render(engine):
        return rendering(WHOLE, URL)

    monkeypatch.chdir(tmp_path)
    with open_visitor(GateSettings(save_rows="rows", model=CHAMPION_URI)) as visitor:
        asyncio.run(visitor.visit(Page(SHELL, URL), Renderer(("chromium",), render)))
    assert [row.label for row in RowReader("rows")] == ["render"]
    assert "no champion in MLflow yet" in caplog.text
    with pytest.raises(ModelError), open_visitor(GateSettings(model=CHAMPION_URI)):
        pass


def test_the_chances_add_up_to_the_pages_of_the_crawl(tmp_path):
    gate = Gate(MODEL, memory=SiteMemory(audit_share=0.25), save_rows=tmp_path)
    renders = sum(visit(gate, url, article()).needs_js for url in urls("news", 200))
    rows = saved(gate, tmp_path)
    assert (len(rows), {row.label for row in rows}) == (renders, {"static"})
    assert sum(1 / row.chance for row in rows) == pytest.approx(200, rel=0.3)
    assert renders < 100


def test_a_page_that_was_left_static_first_is_marked(tmp_path):
    gate = Gate(MODEL, save_rows=tmp_path)
    assert not gate.decide(article(), URL, checks=False).needs_js
    gate.observe(URL, article(), WHOLE)
    assert [row.second_look for row in saved(gate, tmp_path)] == [True]


def test_only_a_pages_last_render_leaves_a_row(tmp_path):
    gate = Gate(MODEL, save_rows=tmp_path, engines=("light", "chromium"))
    assert gate.observe(URL, SHELL, WHOLE, engine="light", partial="deadline").next_engine == "chromium"
    gate.observe(URL, SHELL, WHOLE, engine="chromium")
    gate.observe("https://other.example/", article(), WHOLE, engine="light")
    assert [row.engine for row in saved(gate, tmp_path)] == ["chromium", "light"]


@pytest.mark.parametrize(
    ("rendered", "details"),
    [
        (None, {"engine": "chromium"}),
        (SHELL, {}),
        (article(), {"refused": [("fetch", f"{SITE}/boats.json")]}),
        (article(), {"engine": "light", "engines": "light", "partial": "deadline"}),
    ],
    ids=["failed", "blank", "data lost", "cut short before any gain"],
)
def test_a_render_that_shows_nothing_for_sure_leaves_no_row(tmp_path, rendered, details):
    gate = Gate(MODEL, save_rows=tmp_path)
    gate.observe(URL, article(), rendered, **details)
    assert saved(gate, tmp_path) == []
