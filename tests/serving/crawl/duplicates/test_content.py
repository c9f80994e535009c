from itertools import count

import pytest
from support.crawling import HOME, RENDER, Crawl, crawl_offline, kept_paths, prose, rendering, story
from support.pages import SHELL, page

from jsgate.serving.crawl.folder import withdrawn_urls


def canonical(path):
    return f'<link rel="canonical" href="{path}">'


def status(folder, path):
    return Crawl(folder).statuses()[HOME + path[1:]]


def test_equal_main_content_gets_no_row_and_no_place_under_the_limit(tmp_path):
    site = {
        "/": story("home", "/a", "/copy", "/b"),
        "/a": story("a", after="<footer>Made at 10:00:01</footer>"),
        "/copy": story("a", "/only-here", after="<aside>See also the tides</aside><footer>10:00:02</footer>"),
        "/b": story("b"),
        "/only-here": story("c"),
    }
    crawl_offline(tmp_path, site, max_pages=4)
    assert kept_paths(tmp_path) == ["/", "/a", "/b", "/only-here"]
    assert status(tmp_path, "/copy") == ("duplicate", "content")


def shell(dom=None, **outcome):
    return {"html": SHELL, "decision": RENDER, "rendering": dom and rendering(dom), **outcome}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (story("a", more="<p>Price: 10</p>"), story("a", more="<p>Price: 12</p>")),
        (story("a", more='<img src="/photo?id=1">'), story("a", more='<img src="/photo?id=2">')),
        (
            story("a", more='<iframe src="//v.test/1"></iframe>'),
            story("a", more='<iframe src="//v.test/2"></iframe>'),
        ),
        (story("a", after=f"<aside>{prose(1)}</aside>"), story("a", after=f"<aside>{prose(2)}</aside>")),
        (story("a", head='<meta name="robots" content="noindex">'), story("a")),
        (f"<title>Red</title><main>{prose(1)}</main>", f"<title>Blue</title><main>{prose(1)}</main>"),
        (shell(story("a")), shell(story("b"))),
        (shell(not_rendered="max_renders"), shell(not_rendered="max_renders")),
        (page("<p>Loading the boats</p>"), page("<p>Loading the boats</p>")),
        (None, None),
    ],
    ids=[
        "number",
        "image",
        "frame",
        "aside",
        "noindex",
        "title",
        "rendered",
        "unrendered",
        "static-shell",
        "missing",
    ],
)
def test_pages_that_only_look_alike_are_both_kept(tmp_path, one, other):
    crawl_offline(tmp_path, {"/": story("home", "/1", "/2"), "/1": one, "/2": other})
    assert kept_paths(tmp_path) == ["/", "/1", "/2"]


def test_an_endless_supply_of_duplicates_ends(tmp_path):
    requested = crawl_offline(tmp_path, lambda path: story("same", "left/", "right/"), max_pages=10)
    assert kept_paths(tmp_path) == ["/"]
    assert len(requested) < 60
    assert ("excluded", "behind_duplicates") in Crawl(tmp_path).statuses().values()


@pytest.mark.parametrize("links", [["/a?view=print", "/a"], ["/a", "/a?view=print"], ["/a?view=print"]])
def test_the_canonical_page_gets_the_row_whichever_comes_first(tmp_path, links):
    variant = story("a", head=canonical("/a"), more="<p>Printed from the harbour's site.</p>")
    site = {"/": story("home", *links), "/a": story("a", head=canonical("/a")), "/a?view=print": variant}
    requested = crawl_offline(tmp_path, site)
    assert kept_paths(tmp_path) == ["/", "/a"]
    assert status(tmp_path, "/a?view=print") == ("duplicate", "canonical")
    assert sorted(requested) == sorted(site)


@pytest.mark.parametrize(
    "pages",
    [
        {"/a": story("a", head=canonical("/")), "/b": story("home", head=canonical("/"), more="<p>More</p>")},
        {"/a": story("a", head=canonical("/b")), "/b": story("b", head=canonical("/a"))},
        {"/a": story("a"), "/a?page=2": story("a", head=canonical("/a"), more="<p>The next boats</p>")},
        {"/a": story("a"), "/a?id=2": story("a", head=canonical("/a"), more=prose(2, 200))},
        {"/a": story("a", head=canonical("/gone"))},
        {"/a": story("a", head=canonical("https://elsewhere.test/a"))},
    ],
    ids=["home", "circle", "pagination", "other content", "missing", "out of scope"],
)
def test_a_canonical_that_the_content_does_not_bear_out_loses_no_page(tmp_path, pages):
    crawl_offline(tmp_path, {"/": story("home", *pages), **pages})
    assert set(kept_paths(tmp_path)) - {"/gone"} == {"/", *pages}


def test_a_page_is_kept_when_the_limit_leaves_no_room_for_its_canonical(tmp_path):
    site = {"/": story("home", "/a?v=1"), "/a?v=1": story("a", head=canonical("/a")), "/a": story("a")}
    crawl_offline(tmp_path, site, max_pages=2)
    assert kept_paths(tmp_path) == ["/", "/a?v=1"]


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
        return story(path.partition("?")[0], *(f"/{topic}?sid={next(sessions)}" for topic in "ab"))

    crawl_offline(tmp_path, forum)
    crawl_offline(tmp_path, forum, revisit_after=0)
    assert len(kept_paths(tmp_path)) == 3


def test_a_timestamp_is_no_change_on_a_page_that_marks_no_footer(tmp_path):
    for second in (1, 2):
        html = page(f"<h1>Tides</h1>{prose(1)}<p>Generated 2026-01-05T10:00:0{second}Z</p>")
        crawl_offline(tmp_path, {"/": html}, revisit_after=0)
    assert kept_paths(tmp_path) == ["/"]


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
