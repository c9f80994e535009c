"""A passing failure is not a page."""

import gzip
from contextlib import closing
from dataclasses import replace

import pytest
from support.crawling import (
    HOME,
    RENDER,
    Crawl,
    Session,
    add_app,
    crawl_offline,
    kept_paths,
    rendering,
    story,
)
from support.pages import SHELL, page

from jsgate import Decision
from jsgate.serving.crawl import rows

CHALLENGE = Decision("blocked", 0.5, "bot_challenge")


@pytest.mark.browser
def test_failures_are_recorded_retried_on_resume_and_never_replace_a_row(site, tmp_path):
    paths = ["/busy", "/down", "/cut", "/cut-gzip", "/app"]
    start = site.add("/", story("home", *paths))

    def mend():
        for path in paths:
            site.add(path, story(path))
        add_app(site, "/app", "Filled")

    def spoil():
        mend()
        site.add("/busy", "Slow down", status=429, headers={"Retry-After": 0})
        site.add("/down", "Sorry", status=503, headers={"Retry-After": 0})
        site.add("/cut", story("cut")[:500], headers={"Content-Length": 9000})
        site.add(
            "/cut-gzip", gzip.compress(story("cut").encode())[:-60], headers={"Content-Encoding": "gzip"}
        )
        site.add("/assets/app/index-4f9c2a1b.js", "", status=503)

    spoil()
    crawl = Crawl(tmp_path).run(start, "--retries", 2, exit_code=1)
    causes = ["http_429", "http_503", "truncated", "truncated", "failed_request"]
    assert [crawl.statuses()[site.url(path)] for path in paths] == [("failed", cause) for cause in causes]
    assert [site.paths().count(path) for path in paths] == [3, 3, 3, 3, 1]
    assert list(crawl.pages()) == [start]
    assert "5 of 6 URLs failed" in crawl.errors

    mend()
    good = crawl.run().rows()
    assert len(good) == 6
    assert crawl.pages()[site.url("/app")]["text"].startswith("Filled")

    spoil()
    assert crawl.run("--revisit-after", 0, "--retries", 0, "--max-failed", 1).rows() == good
    assert "Warning: 5 of 6 URLs failed" in crawl.errors


@pytest.mark.browser
def test_one_url_left_to_retry_shows_in_the_exit_code(site, tmp_path):
    paths = [f"/{number}" for number in range(12)]
    for path in paths:
        site.add(path, story(path))
    site.add("/busy", "Slow down", status=429, headers={"Retry-After": 0})
    crawl = Crawl(tmp_path).run(site.add("/", story("home", *paths, "/busy")), exit_code=1)
    assert "1 of 14 URLs failed" in crawl.errors


@pytest.mark.browser
def test_a_wall_or_an_error_page_that_a_script_leads_to_is_not_the_content(site, tmp_path):
    site.add("/wall", page('<h1>Verify you are human</h1><div class="h-captcha" data-sitekey="1"></div>'))
    site.add("/served-as-404", story("app"), status=404)
    apps = [
        add_app(site, f"/to{target}", "", script=f"location = '{target}'")
        for target in ("/wall", "/nowhere", "/served-as-404")
    ]
    pages = Crawl(tmp_path).run(*apps, "--workers", 1).pages()
    assert [(pages[app]["action"], pages[app]["not_rendered"], pages[app]["text"][:9]) for app in apps] == [
        ("blocked", None, ""),
        ("render", "http_status", ""),
        ("render", None, "About app"),
    ]


@pytest.mark.parametrize(
    ("later", "status"),
    [
        ({"html": page("Just a moment"), "status": 403, "decision": CHALLENGE}, ("failed", "blocked")),
        ({"html": SHELL, "decision": RENDER, "not_rendered": "crashed"}, ("failed", "crashed")),
        ({"html": page("Sign in"), "status": 401}, ("failed", "blocked")),
        ({"html": SHELL, "decision": RENDER, "not_rendered": "no_browser"}, ("failed", "no_browser")),
        (
            {"html": SHELL, "decision": RENDER, "not_rendered": "max_renders"},
            ("fetched", "not_rendered/max_renders"),
        ),
        (
            {
                "html": SHELL,
                "decision": RENDER,
                "rendering": rendering(page("A tenth")),
                "partial": "deadline",
            },
            ("failed", "deadline"),
        ),
        ({"html": SHELL}, ("fetched", "unchanged")),
        (
            {
                "html": SHELL,
                "decision": RENDER,
                "rendering": rendering(page("Wait"), failure="failed_request"),
            },
            ("failed", "failed_request"),
        ),
    ],
)
def test_a_good_row_stays_current(tmp_path, later, status):
    crawl_offline(tmp_path, {"/": {"html": SHELL, "decision": RENDER, "rendering": rendering(story("app"))}})
    crawl_offline(tmp_path, {"/": later}, revisit_after=0)
    assert (kept_paths(tmp_path), Crawl(tmp_path).statuses()) == (["/"], {HOME: status})


def test_a_page_that_is_gone_replaces_its_row(tmp_path):
    crawl_offline(tmp_path, {"/": story("home")})
    crawl_offline(tmp_path, {}, revisit_after=0)
    assert [row["status"] for row in Crawl(tmp_path).rows()] == [200, 404]


@pytest.mark.parametrize(("lost", "rows"), [("moorings.md", 0), ("_sidebar.md", 1)])
def test_a_hash_route_whose_document_is_missing_is_no_page(tmp_path, lost, rows):
    url = HOME + "#/moorings"
    shown = replace(rendering(page("<h1>Dim byd yma eto</h1>"), url), missing=(("xhr", HOME + lost),))
    crawl_offline(tmp_path, lambda _: {"html": SHELL, "decision": RENDER, "rendering": shown}, [url])
    assert len(kept_paths(tmp_path)) == rows


def test_a_challenge_with_an_error_status_is_reported_as_a_wall(tmp_path):
    crawl_offline(tmp_path, {"/": {"html": page("Just a moment"), "status": 503, "decision": CHALLENGE}})
    assert [row["action"] for row in Crawl(tmp_path).rows()] == ["blocked"]


def test_a_static_copy_with_content_stands_in_until_the_render_works(tmp_path):
    static = {"html": story("home"), "decision": RENDER}
    crawl_offline(tmp_path, {"/": static | {"not_rendered": "failed_request"}})
    assert Crawl(tmp_path).statuses() == {HOME: ("failed", "failed_request")}
    crawl_offline(tmp_path, {"/": static | {"rendering": rendering(story("home", more="<p>Boats</p>"))}})
    rows = Crawl(tmp_path).rows()
    assert [(row["not_rendered"], row["js_text"]) for row in rows] == [
        ("failed_request", ""),
        (None, "Boats"),
    ]


def app(dom, **outcome):
    return {"/": {"html": SHELL, "decision": RENDER, "rendering": rendering(dom), **outcome}}


@pytest.mark.parametrize(
    ("cause", "status"),
    [("deadline", ("failed", "deadline")), ("failed_request", ("fetched", "partial/failed_request"))],
)
def test_a_page_that_is_partial_for_a_passing_cause_is_kept_and_tried_again(tmp_path, cause, status):
    for _ in range(2):
        assert crawl_offline(tmp_path, app(page("<h1>Boats</h1>"), partial=cause)) == ["/"]
        assert Crawl(tmp_path).statuses() == {HOME: status}
    crawl_offline(tmp_path, app(story("boats")))
    assert [(row["partial"], row["title"]) for row in Crawl(tmp_path).rows()] == [
        (cause, "Harbour"),
        (None, "Harbour"),
    ]
    assert crawl_offline(tmp_path, {}) == []


@pytest.mark.parametrize(("engine", "again"), [("light", [HOME]), ("chromium", [])])
def test_what_the_light_engine_left_partial_waits_for_a_run_with_chromium(tmp_path, engine, again):
    crawl_offline(tmp_path, app(story("boats"), partial="scroll_limit", engine=engine))
    assert crawl_offline(tmp_path, {}) == []
    with closing(Session(tmp_path, has_chromium=True)) as session:
        assert session.available() == again


def test_a_shell_that_the_light_engine_left_empty_is_no_fetched_page(tmp_path):
    crawl_offline(tmp_path, app(page("Loading"), partial="unfinished", engine="light"))
    assert Crawl(tmp_path).statuses() == {HOME: ("failed", "no_browser")}


def test_an_unexpected_error_fails_that_page_alone(tmp_path, monkeypatch):
    read = rows.read_whole

    def read_or_break(static, *arguments, **options):
        return 1 / 0 if b"About odd" in static.html else read(static, *arguments, **options)

    monkeypatch.setattr(rows, "read_whole", read_or_break)
    crawl_offline(tmp_path, {"/": story("home", "/odd", "/a"), "/odd": story("odd"), "/a": story("a")})
    assert kept_paths(tmp_path) == ["/", "/a"]
    with closing(Session(tmp_path)) as later:
        assert later.available() == [HOME + "odd"]
