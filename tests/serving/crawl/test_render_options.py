"""The options that say which pages a crawl renders, and with what."""

import pytest
from support.crawling import Crawl, add_app, story

PRICE = "<script>document.querySelector('main').insertAdjacentHTML('beforeend', '<p class=price>£12</p>')</script>"
MORE = """<ul><li>Boat 1</ul><button onclick="document.querySelector('ul').innerHTML += '<li>Boat 2'; this.remove()">
Load more</button>"""


@pytest.mark.parametrize(
    ("choice", "engine"), [("auto", "light"), ("light", "light"), ("chromium", "chromium")]
)
def test_the_chosen_engine_runs_and_the_summary_counts_its_pages(site, tmp_path, choice, engine):
    start = site.add("/", story("home", add_app(site, "/app", "Filled")))
    crawl = Crawl(tmp_path).run(start, *(() if choice == "auto" else ("--engine", choice)))
    assert [(row["engine"], row["partial"]) for row in crawl.rows()] == [(None, None), (engine, None)]
    assert [engine, "1"] in [line.split() for line in crawl.output.splitlines()]


def test_expand_presses_load_more(site, tmp_path):
    start = site.add("/", story("boats", more=MORE, after="<script>window.counted = true</script>"))
    [row] = Crawl(tmp_path).run(start, "--expand").rows()
    assert ("Boat 2" in row["markdown"], row["engine"]) == (True, "chromium")


@pytest.mark.parametrize("in_a_file", [False, True])
def test_rules_for_rendering_take_url_patterns(site, tmp_path, in_a_file):
    paths = ["/products/1", "/about", "/news/1", "/news/old/1"]
    for path in paths:
        site.add(path, story(path, after=PRICE))
    rules = {"require": "/products/ => .price", "always_render": "/news/", "never_render": "/news/old/"}
    (tmp_path / "crawl.toml").write_text("".join(f"{key} = [{value!r}]\n" for key, value in rules.items()))
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in rules.items()]
    options = ["--config", tmp_path / "crawl.toml"] if in_a_file else flags
    pages = (
        Crawl(tmp_path / "crawl")
        .run(*map(site.url, paths), "--no-learn", "--threshold", 0.99, *options)
        .pages()
    )
    assert [path for path in paths if "£12" in pages[site.url(path)]["text"]] == ["/products/1", "/news/1"]
