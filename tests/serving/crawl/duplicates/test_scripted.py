"""Pages whose downloads are alike, and which only a render tells apart."""

from types import SimpleNamespace

import pytest
from support.crawling import Crawl, add_listing, story
from support.loopback import LoopbackSite
from support.pages import PROSE

MENU = "document.querySelector('nav').append('Open the menu')"


@pytest.fixture(
    scope="module", params=[(), ("--no-learn", "--engine", "chromium")], ids=["defaults", "no memory"]
)
def run(request, tmp_path_factory):
    with LoopbackSite() as site:
        site.add("/quiet.js", "window.counted = true", content_type="text/javascript")
        site.add("/menu.js", MENU, content_type="text/javascript")
        for name in ("quiet", "menu"):
            site.add(
                f"/{name}", story(name, "/", more=PROSE, head=f'<script defer src="/{name}.js"></script>')
            )
        links = ["/quiet", "/quiet?ref=a", "/menu", "/menu?ref=a", *add_listing(site)]
        crawl = Crawl(tmp_path_factory.mktemp("alike"))
        crawl.run(site.add("/", story("home", *links)), *request.param, "--concurrency", 1)
        rows = [row | {"path": row["url"].removeprefix(site.url(""))} for row in crawl.rows()]
        yield SimpleNamespace(rows=rows, paths={row["path"] for row in rows}, site=site, crawl=crawl)


def test_each_page_of_a_listing_that_script_fills_is_kept_and_leads_to_its_products(run):
    assert {f"/product/{number}" for number in (1, 2, 3)} <= run.paths
    assert {"/shop", "/shop?page=2", "/shop?page=3"} <= run.paths


@pytest.mark.parametrize("path", ["/quiet", "/menu"])
def test_a_page_whose_script_adds_nothing_of_its_own_is_still_a_duplicate(run, path):
    assert run.crawl.statuses()[run.site.url(f"{path}?ref=a")] == ("duplicate", "content")
    assert run.paths & {path, f"{path}?ref=a"} == {path}


def test_without_a_render_no_page_that_has_script_is_dropped(site, tmp_path):
    listing = add_listing(site)
    crawl = Crawl(tmp_path).run(*map(site.url, listing), "--never-render", "*")
    assert sorted(crawl.pages()) == [site.url(path) for path in listing]
