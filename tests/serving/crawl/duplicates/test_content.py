from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.crawling import HOME, RENDER, Crawl, crawl_offline, kept_paths, prose, rendering, story
from support.pages import SHELL, page

from jsgate.serving.crawl.folder import withdrawn_urls

CANONICAL = '<link rel="canonical" href="/1">'
SCRIPT = '<script src="/list.js"></script>'


def status(folder, path):
    return Crawl(folder).statuses()[HOME + path[1:]]


def shell(dom=None, **outcome):
    return {"html": SHELL, "decision": RENDER, "rendering": dom and rendering(dom), **outcome}


@pytest.mark.parametrize(
    "variant",
    [
        lambda n: story("a"),
        lambda n: story("a", "/", "/a", more='<p><a href="#top">Up</a> <a href="/a#end">Down</a></p>'),
        lambda n: story("a", head=f'<link rel="canonical" href="/a?ref={n}">'),
        lambda n: story("a", more=f'<p><a href="/b;jsessionid={n}?utm_source={n}">More</a></p>'),
        lambda n: story("a", after=f"<footer>Made at 10:00:0{n}</footer>"),
        lambda n: story(
            "a", after=f'<div id="footer">Made on Mon Jan 0{n}, 2026 9:3{n} am in 0.0{n} s</div>'
        ),
        lambda n: story("a", after="" if n else "<aside>See also the tides</aside>"),
        lambda n: shell(story("a")),
    ],
    ids=["same", "own links", "own canonical", "session", "time", "date", "less", "rendered"],
)
def test_a_page_that_says_nothing_more_gets_no_row_and_no_place_under_the_limit(tmp_path, variant):
    paths = ["/a", "/a?ref=1", "/a?ref=2"]
    site = {"/": story("home", *paths, "/b"), "/b": story("b")}
    crawl_offline(tmp_path, site | {path: variant(n) for n, path in enumerate(paths)}, max_pages=3)
    assert kept_paths(tmp_path) == ["/", "/a", "/b"]
    assert status(tmp_path, "/a?ref=2") == ("duplicate", "content")


DIFFERENCES = {
    "title": lambda n: page(f"<main><h1>Boat</h1>{prose(1)}</main>", title=f"Boat {n}"),
    "number": lambda n: story("a", more=f"<p>Price: {n}</p>"),
    "link's query": lambda n: story("a", more=f'<p><a href="https://b.test/get?id={n}">Get it</a></p>'),
    "link's long id": lambda n: story("a", more=f'<p><a href="https://b.test/?sid={n:020}">Get it</a></p>'),
    "menu's link": lambda n: story("a", f"https://b.test/?id={n}"),
    "image's folder": lambda n: story("a", more=f'<img alt="Boat" src="/photos/{n}/large.jpg">'),
    "image's query": lambda n: story("a", more=f'<img alt="Boat" src="/photo?id={n}">'),
    "closing time": lambda n: page(f"<h1>Office</h1>{prose(1)}<p>Closes at 1{n}:00:00</p>"),
    "closing time in the footer": lambda n: story("a", after=f"<footer>Open until 1{n}:00</footer>"),
    "article's footer": lambda n: page(f"<article>{prose(1)}<footer>Ends 1{n}:00:00</footer></article>"),
    "words beside a timestamp": lambda n: story("a", after=f"<footer>Quay {n}, made 10:00:00</footer>"),
    "aside": lambda n: story("a", after=f"<aside>{n} Quay Street</aside>"),
    "time in an aside": lambda n: story("a", after=f"<aside>Sails at 1{n}:00:00</aside>"),
    "one canonical": lambda n: story("a", head=CANONICAL, more=f"<p>{'RGBCM'[n]} for £{n}9</p>"),
    "other canonicals": lambda n: story("a", head=f'<link rel="canonical" href="https://b.test/{n}">'),
    "frame": lambda n: story("a", more=f'<iframe src="//v.test/{n}"></iframe>'),
    "film": lambda n: story("a", more=f'<video src="/films/{n}.mp4"></video>'),
    "rendered": lambda n: shell(story(n)),
    "unrendered": lambda n: shell(not_rendered="max_renders"),
    "script not run": lambda n: story("a", head=SCRIPT),
    "script cut short": lambda n: shell(story("a"), partial="scroll_limit"),
    "missing": lambda n: None,
}


@pytest.mark.parametrize("difference", DIFFERENCES)
def test_pages_that_only_look_alike_are_all_kept(tmp_path, difference):
    pages = {f"/{n}": DIFFERENCES[difference](n) for n in range(5)}
    crawl_offline(tmp_path, {"/": story("home", *pages), **pages})
    assert sorted(kept_paths(tmp_path)) == ["/", *pages]


@pytest.mark.parametrize("name", ["cfid", "utm_zone"])
def test_a_parameter_that_only_looks_needless_loses_no_page(tmp_path, name):
    pages = {f"/map?{name}={n}": story(n) for n in range(5)}
    crawl_offline(tmp_path, {"/": story("home", *pages), **pages})
    assert kept_paths(tmp_path) == ["/", *pages]


PARTS = st.lists(
    st.sampled_from(
        ["<p>Yes</p>", "<p>No</p>", '<p><a href="//b.test/1">Go</a></p>', '<a href="//b.test/2">Go</a>']
    ),
    max_size=3,
).map("".join)


@settings(max_examples=25)
@given(st.lists(st.tuples(PARTS, PARTS), min_size=2, max_size=4))
def test_whatever_a_dropped_page_says_is_in_a_row(tmp_path_factory, parts):
    def rows(folder, pages):
        crawl_offline(folder, pages, [HOME + path[1:] for path in pages])
        return Crawl(folder).rows()

    pages = {
        f"/{n}": story(1, more=main, after=f"<aside>{side}</aside>") for n, (main, side) in enumerate(parts)
    }
    kept = rows(tmp_path_factory.mktemp("all"), pages)
    last = list(pages)[-1]
    [alone] = rows(tmp_path_factory.mktemp("one"), {last: pages[last]})
    assert any(
        row["markdown"] == alone["markdown"]
        and set(alone["links"]) <= set(row["links"])
        and set(alone["text"].split("\n")) <= set(row["text"].split("\n"))
        for row in kept
    )


@pytest.mark.parametrize(
    "scan",
    ['<img alt="Scan" src="scan.jpg">', '<p><a href="https://files.test/get?id={}">Open the scan</a></p>'],
)
def test_a_viewer_gives_a_row_for_each_scan_however_many_there_are(tmp_path, scan, monkeypatch):
    monkeypatch.setattr("jsgate.serving.crawl.frontier._MOST_REPEATS_IN_A_ROW", 5)

    def viewer(path):
        number = int(path.split("/")[2])
        return story("log", more=f'{scan.format(number)}<p><a href="../{min(number + 1, 120)}/">Next</a></p>')

    crawl_offline(tmp_path, viewer, [HOME + "scans/1/"])
    assert len(kept_paths(tmp_path)) == 120


@pytest.mark.parametrize(
    "site",
    [
        lambda path: story("same", "left/", "right/", more='<img alt="Logo" src="logo.png">'),
        lambda path: story("same", f"/?token={int(path[8:] or 0) + 1}"),
    ],
    ids=["relative links", "tokens"],
)
def test_an_endless_supply_of_one_page_ends(tmp_path, site, monkeypatch):
    monkeypatch.setattr("jsgate.serving.crawl.frontier._MOST_REPEATS_IN_A_ROW", 20)
    assert len(crawl_offline(tmp_path, site, max_pages=100)) < 50
    assert ("excluded", "behind_duplicates") in Crawl(tmp_path).statuses().values()


@pytest.mark.parametrize(
    ("part", "before", "after", "rows"),
    [
        (
            "after",
            "<footer>Made Mon 5 Jan 2026, 10:00</footer>",
            "<footer>Made Tue 6 Jan 2026, 09:30</footer>",
            1,
        ),
        ("after", "<div>Served in 12 ms</div>", "<div>Served in 9 ms</div>", 1),
        ("after", '<a href="/?PHPSESSID=1">Home</a>', '<a href="/?PHPSESSID=2">Home</a>', 1),
        ("after", "<footer>Call 555 0100</footer>", "<footer>Call 555 0199</footer>", 2),
        ("more", "<p>We sail on 2026-01-05 at 10:00</p>", "<p>We sail on 2026-01-05 at 11:00</p>", 2),
        ("head", "", '<meta name="robots" content="noindex">', 2),
    ],
)
def test_a_revisit_tells_a_change_from_a_timestamp(tmp_path, part, before, after, rows):
    for version in (before, after):
        crawl_offline(tmp_path, {"/": story("home", **{part: version})}, revisit_after=0)
    assert len(kept_paths(tmp_path)) == rows


def test_learning_a_session_parameter_changes_no_page(tmp_path):
    sessions = count(10**20)

    def forum(path):
        session = next(sessions)
        return story(path.partition("?")[0], *(f"/{topic}?sid={session}" for topic in "ab"))

    crawl_offline(tmp_path, forum)
    crawl_offline(tmp_path, forum, revisit_after=0)
    assert len(kept_paths(tmp_path)) == 3


def test_a_page_that_becomes_a_duplicate_is_withdrawn_until_its_original_changes(tmp_path):
    site = {"/": story("home", "/a", "/b"), "/a": story("a"), "/b": story("b")}
    crawl_offline(tmp_path, site)
    crawl_offline(tmp_path, site | {"/b": story("a")}, revisit_after=0)
    assert (withdrawn_urls(tmp_path), len(kept_paths(tmp_path))) == ({HOME + "b"}, 3)
    crawl_offline(tmp_path, site | {"/a": story("c"), "/b": story("a")}, revisit_after=0)
    assert (withdrawn_urls(tmp_path), kept_paths(tmp_path)[3:]) == (set(), ["/a", "/b"])


def test_content_that_moves_to_an_earlier_page_is_not_lost(tmp_path):
    site = {"/": story("home", "/a", "/b"), "/a": story("a"), "/b": story("b")}
    crawl_offline(tmp_path, site)
    crawl_offline(tmp_path, site | {"/a": story("b"), "/b": story("c")}, revisit_after=0)
    assert not withdrawn_urls(tmp_path)
    assert Crawl(tmp_path).pages()[HOME + "a"]["text"].startswith("About b")
