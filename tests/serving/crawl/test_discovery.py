"""What leads a crawl to a page, and what keeps it away."""

import gzip
from types import SimpleNamespace

import pytest
from support.crawling import Crawl, crawl_offline, prose, story
from support.loopback import LoopbackSite
from support.pages import page

NOFOLLOW = '<meta name="robots" content="noindex, nofollow">'


def sitemap(*urls, root="urlset", item="url"):
    items = "".join(f"<{item}><loc>{url}</loc></{item}>" for url in urls)
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</{root}>'


def with_cookie(name, otherwise, status=302):
    def route(handler):
        has_it = f"{name}=1" in handler.headers.get("Cookie", "")
        handler.reply(story(name)) if has_it else handler.reply("", status, headers=otherwise)

    return route


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with LoopbackSite() as site, LoopbackSite() as other:
        for name in ("left", "right", "inner", "unfollowed", "target"):
            site.add(f"/{name}", story(name))
        site.add("/frames", '<frameset><frame src="left"><frame src="right"></frameset>')
        site.add(
            "/embeds",
            story("embeds", more=f'<iframe src="/inner"></iframe><iframe src="{other.url()}"></iframe>'),
        )
        site.add("/meta", story("meta", "/unfollowed", head=NOFOLLOW))
        site.add("/header", story("header", "/unfollowed"), headers={"X-Robots-Tag": "none"})
        site.add("/refresh", page(""), headers={"Refresh": "0; url=/target"})
        site.add("/challenge", page(""), status=403, headers={"cf-mitigated": "challenge"})
        site.add("/reloads", page("<script>document.cookie = 'pass=' + solve(); location.reload()</script>"))
        gbk = '<meta charset="gbk"><h1>目录</h1><a href="/show?name=港口">港口</a>'
        site.add("/gbk", gbk.encode("gbk"), content_type="text/html")
        site.routes["/itself"] = with_cookie("own", {"Location": "/itself", "Set-Cookie": "own=1"})
        site.routes["/again"] = with_cookie("new", {"Refresh": "0", "Set-Cookie": "new=1"}, status=200)
        site.routes["/bounces"] = with_cookie("far", {"Location": "/set"})
        site.add("/set", "", status=302, headers={"Location": "/bounces", "Set-Cookie": "far=1"})
        site.add("/ping", "", status=302, headers={"Location": "/pong"})
        site.add("/pong", "", status=302, headers={"Location": "/ping"})
        site.add("/session", "", status=302, headers={"Location": "/session;jsessionid=1"})
        site.add("/session;jsessionid=1", story("session"))
        site.add("/needs;jsessionid=1", story("needs"))
        described = '<html lang="cy"><title>Llanw</title><link rel="canonical" href="/tides"><nav>Menu</nav>'
        site.add("/tides", f"{described}<main><h1>Tides</h1>{prose(1)}<ul><li>High<li>Low</ul></main>")
        links = (
            "frames embeds meta header refresh challenge reloads gbk itself again bounces ping session tides"
        )
        start = site.add("/", story("home", *links.split(), "needs;jsessionid=1"))

        orphans = [site.add(f"/orphan-{name}", story(name)) for name in "ab"]
        parts = [
            site.add("/a.xml", sitemap(orphans[0], other.url("/listed"), start), content_type="text/xml"),
            site.add(
                "/b.xml.gz", gzip.compress(sitemap(orphans[1]).encode()), content_type="application/gzip"
            ),
            site.url("/index.xml"),
        ]
        site.add("/index.xml", sitemap(*parts, root="sitemapindex", item="sitemap"), content_type="text/xml")
        site.add("/robots.txt", f"Sitemap: {parts[-1]}", content_type="text/plain")

        crawl = Crawl(tmp_path_factory.mktemp("discovery")).run(start, "--never-render", "*")
        pages = {url.removeprefix(site.url("")): row for url, row in crawl.pages().items()}
        yield SimpleNamespace(site=site, other=other, pages=pages, output=crawl.output)


def test_the_sitemaps_of_robots_txt_and_their_indexes_are_read_once(run):
    assert {"/orphan-a", "/orphan-b"} <= run.pages.keys()
    assert [run.site.paths().count(path) for path in ("/robots.txt", "/index.xml", "/sitemap.xml")] == [
        1,
        1,
        0,
    ]
    assert "/a.xml" not in run.pages


def test_frames_are_followed_within_the_scope(run):
    assert {"/left", "/right", "/inner"} <= run.pages.keys()
    assert run.other.requests == []
    assert run.pages["/embeds"]["links"] == [run.site.url("/inner"), run.other.url()]


@pytest.mark.parametrize("path", ["/meta", "/header"])
def test_nofollow_is_obeyed_and_noindex_flagged(run, path):
    row = run.pages[path]
    assert (row["noindex"], sorted(row["robots"])) == (True, ["nofollow", "noindex"])
    assert row["links"] == [run.site.url("/unfollowed")]
    assert "/unfollowed" not in run.site.paths()
    assert "say nofollow: 2." in run.output


def test_robots_tags_can_be_ignored(tmp_path):
    site = {"/": story("home", "/a", head=NOFOLLOW), "/a": story("a")}
    assert crawl_offline(tmp_path, site) == ["/"]
    assert crawl_offline(tmp_path, site, robots_tags=False) == ["/", "/a"]
    assert [row["noindex"] for row in Crawl(tmp_path).rows()] == [True, False, False]


def test_a_row_describes_its_page(run):
    row = run.pages["/tides"]
    assert (row["title"], row["language"], row["canonical"]) == ("Llanw", "cy", run.site.url("/tides"))
    assert row["markdown"].startswith("# Tides\n")
    assert row["text"].startswith("Menu\nTides\n")


def test_response_headers_reach_the_gate(run):
    assert run.pages["/refresh"]["redirect_to"] == run.site.url("/target")
    assert run.pages["/challenge"]["reason"] == "bot_challenge"


def test_a_link_is_requested_in_the_encoding_of_its_page(run):
    assert "/show?name=%B8%DB%BF%DA" in run.site.paths()


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/itself", "own"),
        ("/again", "new"),
        ("/bounces", "far"),
        ("/session", "session"),
        ("/needs", "needs"),
    ],
)
def test_a_page_that_wants_a_cookie_or_a_session_first_is_fetched(run, path, name):
    assert run.pages[path]["text"].startswith(f"About {name}")


def test_a_revisit_gets_the_cookie_again_and_keeps_the_row(site, tmp_path):
    site.routes["/"] = with_cookie("far", {"Location": "/ask"})
    site.add("/ask", "", status=302, headers={"Location": "/set"})
    site.add("/set", "", status=302, headers={"Location": "/", "Set-Cookie": "far=1"})
    crawl = Crawl(tmp_path)
    rows = crawl.run(site.url("/")).rows()
    assert rows[-1]["text"].startswith("About far")
    assert crawl.run("--revisit-after", 0).rows() == rows


def test_nothing_loops(run):
    assert run.site.paths().count("/reloads") == 1
    assert run.site.paths().count("/ping") + run.site.paths().count("/pong") == 3


def test_the_usual_sitemap_is_tried_when_the_depth_allows_and_again_after_a_failure(site, tmp_path):
    start, orphan = site.add("/", story("home")), site.add("/orphan", story("orphan"))
    site.add("/sitemap.xml", "", status=500)
    crawl = Crawl(tmp_path).run(start, "--max-depth", 1)
    assert "/sitemap.xml" not in site.paths()
    crawl.run("--retries", 0)
    site.add("/sitemap.xml", sitemap(orphan), content_type="application/xml")
    assert list(crawl.run().pages()) == [start, orphan]


def test_a_start_url_may_be_an_index_whose_sitemaps_are_read_only_as_needed(site, tmp_path):
    def part(number):
        pages = [site.add(f"/{number}/{name}", story(f"{name} {number}")) for name in "abc"]
        return site.add(f"/part-{number}.xml", sitemap(*pages), content_type="text/xml")

    index = sitemap(*map(part, range(20)), root="sitemapindex", item="sitemap")
    crawl = Crawl(tmp_path).run(site.add("/index.xml", index, content_type="text/xml"), "--max-pages", 4)
    assert [row["depth"] for row in crawl.rows()] == [1] * 4
    assert sum(path.startswith("/part") for path in site.paths()) <= 4
