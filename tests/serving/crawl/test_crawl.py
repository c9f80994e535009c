"""`jsgate crawl`, run as a user runs it."""

import asyncio
import gzip
import signal
import subprocess
import sys
import threading
from itertools import pairwise
from types import SimpleNamespace

import pytest
from support.crawling import DEADLINE, Crawl, add_app, article, crawl_here, python
from support.internet import PUBLIC
from support.loopback import LoopbackSite
from support.pages import ARTICLE, PROSE, SHELL, page
from support.service import wait_until

from jsgate.datasets.labelling.captures import read_captures
from jsgate.files.warc_reader import read_responses
from jsgate.serving.crawl.folder import CrawlFolder
from jsgate.serving.crawl.visits import Visits


@pytest.fixture
def crawl(tmp_path):
    return Crawl(tmp_path / "crawl")


def captured(crawl):
    return list(read_captures([crawl.folder / "pages.warc.gz"]))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One crawl of a site with every kind of page, set up by a TOML file."""
    folder = tmp_path_factory.mktemp("run")
    with LoopbackSite() as site, LoopbackSite() as other:

        def fail_once(failure):
            def route(handler):
                is_first = site.paths().count(handler.path) == 1
                failure(handler) if is_first else handler.reply(article(f"At last {handler.path}"))

            return route

        site.add("/robots.txt", "User-agent: *\nDisallow: /secret*", content_type="text/plain")
        add_app(site, "/app", "Filled", "/hidden")
        add_app(site, "/routes", "", script=f"root.innerHTML = `<h1>At ${{location.hash}}</h1>{PROSE}`")
        add_app(site, "/leaves", "", script="location.href = '/landing'")
        site.add("/landing", article("Landing"))
        site.add("/hidden", article("Hidden", "/too-deep"))
        site.add("/http", "", status=301, headers={"Location": "/refresh"})
        site.add("/refresh", page("", '<meta http-equiv="refresh" content="0; url=/script">'))
        site.add("/script", page('<script>location.replace("/target")</script>'))
        site.add("/target", article("Target"))
        site.add("/loop", "", status=302, headers={"Location": "/loop"})
        site.add("/away", "", status=302, headers={"Location": other.url("/away")})
        site.add("/cut", article("Cut")[:500], headers={"Content-Length": 9000})
        site.add("/broken", f"<table><b><p>Unclosed</td>{PROSE}<a href='http://[bad'>x</a><a href=/target>y")
        site.add("/latin", article("Crème").encode("latin-1"), content_type="text/html; charset=iso-8859-1")
        site.add("/bomb", gzip.compress(b" " * 5_000_000), headers={"Content-Encoding": "gzip"})
        site.add("/nested", "<div>" * 100_000)
        site.add("/paper.pdf", "%PDF-1.7", content_type="application/pdf")
        site.add("/data.zip", "PK", content_type="application/zip")
        site.add("/games", article("The CASINO", "/more-games"))
        site.add("/down", "Sorry", status=500)
        site.add("/denied", page("Forbidden"), status=403)
        site.routes["/flaky"] = fail_once(lambda handler: handler.reply("Sorry", 502))
        site.routes["/hangs-up"] = fail_once(lambda handler: None)
        links = [
            path for path in site.routes if path not in ("/hidden", "/landing") and "/assets" not in path
        ]
        links += ["/routes#/boats", "/secret/a", "/a/b/c.html", "/print?page=1", "/missing", other.url()]
        config = folder / "crawl.toml"
        config.write_text(f"""
            urls = ["{site.add("/", article("Home", *links))}"]
            header = "Authorization: Bearer key"
            learn = false
            [limits]
            max_failed = 0.1
            max_depth = 2
            max_dir_depth = 1
            max_bytes = 1_000_000
            exclude = ['/print\\?']
            content_type = ["text/html", "application/pdf"]
            drop_word = ["casino"]
        """)
        crawl = Crawl(folder / "crawl").run("--config", config)
        pages = {url.removeprefix(site.url("")): row for url, row in crawl.pages().items()}
        statuses = {url.removeprefix(site.url("")): status for url, status in crawl.statuses().items()}
        yield SimpleNamespace(crawl=crawl, site=site, other=other, pages=pages, statuses=statuses)


def test_only_shells_are_rendered(run):
    rendered = {path for path, row in run.pages.items() if row["rendered"]}
    assert rendered == {"/app", "/routes", "/routes#/boats", "/leaves"}


def test_a_rendered_row_has_the_text_of_shadow_roots_and_names_the_links_that_script_made(run):
    row = run.pages["/app"]
    assert row["text"].startswith("Filled\n")
    assert "Kept in the shade" in row["text"]
    assert row["links"] == row["js_links"] == [run.site.url("/hidden")]
    assert (row["status"], row["action"], row["needs_js"]) == (200, "render", True)
    assert run.pages["/hidden"]["depth"] == 2
    assert run.pages["/"]["js_links"] == []


def test_a_render_costs_the_site_no_second_download(run):
    assert run.site.paths().count("/app") == 1


def test_a_hash_route_is_a_page_of_its_own(run):
    assert run.pages["/routes#/boats"]["text"].startswith("At #/boats")


def test_a_row_says_where_the_browser_ended_up(run):
    assert run.pages["/leaves"]["final_url"] == run.site.url("/landing")


def test_redirects_of_every_kind_are_followed_without_a_browser_or_a_step_in_depth(run):
    for source, target in pairwise(["/http", "/refresh", "/script", "/target"]):
        assert (run.pages[source]["action"], run.pages[source]["redirect_to"]) == (
            "redirect",
            run.site.url(target),
        )
    assert run.site.paths().count("/target") == run.site.paths().count("/loop") == 1


def test_neither_a_link_nor_a_redirect_leaves_the_site(run):
    assert run.other.requests == []
    assert run.statuses[run.other.url("/away")] == ("excluded", "other_site")


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/secret/a", ("failed", "robots")),
        ("/too-deep", ("excluded", "depth")),
        ("/a/b/c.html", ("excluded", "dir_depth")),
        ("/print?page=1", ("excluded", "pattern")),
    ],
)
def test_what_a_rule_forbids_is_never_requested(run, path, status):
    assert run.statuses[path] == status
    assert path not in run.site.paths()


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/games", ("dropped", "word")),
        ("/data.zip", ("dropped", "content_type")),
        ("/bomb", ("failed", "too_large")),
        ("/nested", ("failed", "limit")),
        ("/down", ("failed", "http_500")),
        ("/cut", ("failed", "truncated")),
    ],
)
def test_a_page_that_is_not_kept_has_its_cause_in_the_store(run, path, status):
    assert run.statuses[path] == status
    assert path not in run.pages


def test_links_of_a_dropped_page_are_not_followed(run):
    assert "/more-games" not in run.statuses


def test_failures_within_the_allowed_share_are_a_warning(run):
    assert "Warning: 2 of " in run.crawl.errors


def test_broken_and_legacy_pages_give_what_they_hold(run):
    assert run.pages["/broken"]["links"] == [run.site.url("/target")]
    assert run.pages["/latin"]["text"].startswith("Crème")


def test_walls_and_missing_pages_are_reported(run):
    assert (run.pages["/denied"]["action"], run.pages["/missing"]["status"]) == ("blocked", 404)


def test_a_passing_fault_is_tried_again(run):
    assert run.pages["/flaky"]["text"].startswith("At last")
    assert run.pages["/hangs-up"]["text"].startswith("At last")


def test_the_named_site_gets_the_header_in_the_browser_too(run):
    assert {request.headers["Authorization"] for request in run.site.requests} == {"Bearer key"}


def test_the_warc_holds_every_kept_page_with_its_render(run):
    bodies = {stored.url: stored.body for stored in read_responses(run.crawl.folder / "pages.warc.gz")}
    assert bodies.keys() == run.crawl.pages().keys()
    assert bodies[run.site.url("/paper.pdf")] == b"%PDF-1.7"
    renders = {capture.url: capture.rendered for capture in captured(run.crawl)}
    assert b"Kept in the shade" in renders[run.site.url("/app")]


def test_the_summary_shows_what_rendering_gained(run):
    assert f"rendered 4 of {len(run.pages)} pages" in run.crawl.output
    assert " words and 1 of the " in run.crawl.output


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_stopped_crawl_resumes_with_no_page_lost_or_doubled(site, crawl, stop):
    urls = [site.add(f"/{n}", article(f"Page {n}", f"/{2 * n + 1}", f"/{2 * n + 2}")) for n in range(40)]
    release, answer = threading.Event(), site.routes["/20"]
    site.routes["/20"] = lambda handler: release.wait(DEADLINE) and answer(handler)
    arguments = (urls[0], "--include", r"/[123]?\d$")
    with subprocess.Popen([sys.executable, *crawl.arguments(*arguments)]) as process:
        wait_until(lambda: "/22" in site.paths())
        second = python(*crawl.arguments(*arguments, "--overwrite"))
        process.send_signal(stop)
    release.set()
    assert "another crawl is writing" in second.stderr
    assert process.returncode == (-stop if stop == signal.SIGKILL else 130)

    crawl.run(*arguments)
    assert sorted(row["url"] for row in crawl.rows()) == sorted(urls)
    assert sorted(capture.url for capture in captured(crawl)) == sorted(urls)
    assert site.paths().count("/1") == 1


def test_a_write_that_fails_stops_the_crawl_with_its_cause(site, crawl):
    start = site.add("/", article("Long", more=PROSE * 1000))
    limit = (
        "import resource, runpy; resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000));"
        "runpy.run_module('jsgate', run_name='__main__')"
    )
    result = python("-B", "-c", limit, *crawl.arguments(start)[2:])
    assert (result.returncode, "File too large" in result.stderr) == (1, True)
    assert "Traceback" not in result.stderr
    assert crawl.statuses() == {start: ("fetching", None)}


def test_no_page_is_written_after_half_a_row(site, crawl, monkeypatch):
    starts = [site.add(f"/{n}", article(f"Page {n}")) for n in range(8)]
    append, visit, together, failures = (
        CrawlFolder.append,
        Visits.visit,
        asyncio.Barrier(8),
        [OSError("full")],
    )

    def append_or_fail(folder, *arguments):
        offset = append(folder, *arguments)
        if failures:
            raise failures.pop()
        return offset

    async def visit_and_wait(*arguments, **options):
        visited = await visit(*arguments, **options)
        await together.wait()
        return visited

    monkeypatch.setattr(CrawlFolder, "append", append_or_fail)
    monkeypatch.setattr(Visits, "visit", visit_and_wait)
    with pytest.raises(OSError, match="full"):
        crawl_here(crawl.folder, starts, delay=0, host_concurrency=8)
    assert sorted(row["url"] for row in crawl.run().rows()) == starts


def test_a_revisit_asks_conditionally_and_adds_only_what_changed(site, crawl):
    def same(handler):
        fresh = handler.headers["If-None-Match"] == '"v1"' and handler.headers["If-Modified-Since"] == date
        handler.reply(
            *(("", 304) if fresh else (article("Same"), 200)), headers={"ETag": '"v1"', "Last-Modified": date}
        )

    date = "Mon, 05 Jan 2026 10:00:00 GMT"
    site.routes["/same"] = same
    start = site.add("/", article("Home", "/same", "/news", "/app"))
    site.add("/news", article("Old"))
    site.add("/app", SHELL, headers={"ETag": '"shell"'})
    crawl.run(start, "--max-renders", 0)
    requests = len(site.requests)
    crawl.run("--max-renders", 0, "--revisit-after", "1h")
    assert len(site.requests) == requests

    site.add("/news", article("New", "/beyond-the-limit"))
    crawl.run("--max-renders", 0, "--revisit-after", 0, "--max-pages", 4)
    assert len(crawl.rows()) == 5
    assert crawl.pages()[site.url("/news")]["text"].startswith("New")
    assert crawl.statuses()[site.url("/same")] == ("fetched", "not_modified")
    assert crawl.statuses()[site.url("/beyond-the-limit")] == ("queued", None)
    assert [r.headers["If-None-Match"] for r in site.requests if r.path == "/app"] == [None, None]


def test_the_page_limit_and_the_render_budget_hold_across_runs(site, crawl):
    apps = [add_app(site, f"/{n}", f"Filled {n}") for n in range(6)]
    start = site.add("/", article("Home", *apps))
    assert len(crawl.run(start, "--max-pages", 3, "--max-renders", 1).rows()) == 3
    rows = crawl.run(start, "--max-pages", 5, "--max-renders", 1).rows()
    assert sorted(row["not_rendered"] or "" for row in rows) == ["", ""] + ["max_renders"] * 3
    assert sum(row["rendered"] for row in rows) == 1


def test_sites_are_allowed_denied_and_ordered(site, crawl, tmp_path):
    with LoopbackSite() as high, LoopbackSite() as low, LoopbackSite() as denied:
        others = [server.add("/", article("Other")) for server in (low, denied, high)]
        urls = [
            site.add("/", article("Home", others[0], "/next", *others[1:])),
            site.add("/next", article("Next")),
        ]
        (tmp_path / "seeds.txt").write_text(urls[0])
        rules = (
            "--allow-site",
            "*",
            "--deny-site",
            others[1],
            "--high-priority",
            others[2],
            "--low-priority",
            others[0],
        )
        crawl.run(tmp_path / "seeds.txt", *rules, "--concurrency", 1, "--cookie", "key=1")
        assert list(crawl.pages()) == [urls[0], others[2], urls[1], others[0]]
        assert denied.requests == []
        assert {request.headers["Cookie"] for request in high.requests} == {None}


def test_a_bad_entry_in_a_list_of_start_urls_is_named_with_its_file(site, crawl, tmp_path):
    (tmp_path / "seeds.txt").write_text(f"{site.url()}\nnot a url\n")
    result = python(*crawl.arguments(tmp_path / "seeds.txt"))
    assert result.stderr.endswith("seeds.txt: not an http or https URL: 'not a url'\n")
    assert not crawl.folder.exists()


def test_a_public_page_leads_to_no_private_address(site, crawl):
    with LoopbackSite(PUBLIC) as public:
        public.add("/moved", "", status=302, headers={"Location": site.url("/redirected")})
        script = f"fetch('{site.url('/fetched')}').catch(() => root.append('The request was refused'))"
        app = add_app(public, "/app", "", script=script)
        start = public.add("/", article("Home", site.url("/linked"), "/moved", "/app"))
        crawl.run(start, "--allow-site", "*", "--public-network", PUBLIC)
    assert site.requests == []
    assert crawl.pages()[app]["text"] == "The request was refused"
    assert {crawl.statuses()[site.url(path)] for path in ("/linked", "/redirected")} == {
        ("failed", "private_address")
    }


def test_audits_are_rendered_and_saved(site, crawl, tmp_path):
    start = site.add("/", ARTICLE)
    crawl.run(
        start,
        "--max-depth",
        0,
        "--memory",
        tmp_path / "memory",
        "--threshold",
        0.5,
        "--audit-share",
        1,
        "--save-audits",
        tmp_path / "audits",
    )
    assert [(row["reason"], row["rendered"]) for row in crawl.rows()] == [("audit", True)]
    assert [capture.url for capture in read_captures([tmp_path / "audits"])] == [start]


def test_pages_that_lacked_a_browser_fail_and_are_rendered_by_the_next_run_that_has_one(site, crawl):
    app = add_app(site, "/app", "Filled")
    start = site.add("/", article("Home", app))
    crawl.run(start, "--browser", "false", "--engine", "chromium", exit_code=1)
    assert (list(crawl.pages()), crawl.statuses()[app]) == ([start], ("failed", "no_browser"))
    assert "need a browser" in crawl.errors
    assert "cannot start Chromium" in (crawl.folder / "crawl.log").read_text()
    assert crawl.run().pages()[app]["text"].startswith("Filled")
