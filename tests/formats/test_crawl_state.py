import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.crawling import Crawl, Session, story

from jsgate import InputError
from jsgate.serving.crawl.folder import CrawlFolder, committed_length, withdrawn_urls
from jsgate.serving.crawl.frontier import Frontier
from jsgate.serving.crawl.scope import Rules, Scope
from jsgate.web.fetch.settings import FetchSettings

SAMPLE = Path(__file__).parent / "crawl-state-1"
HOME = "https://harbour.example/"


def test_version_1_opens_with_its_statuses_and_resumes(tmp_path):
    path = shutil.copytree(SAMPLE, tmp_path / "crawl")
    scope = Scope(Rules(revisit_after=0), max_redirects=10)
    with closing(CrawlFolder(path, scope)) as folder:
        store = folder.store
        summary = store.summary()
        assert sorted(summary.statuses) == [
            ("excluded", "other_site", 1),
            ("failed", "timeout", 1),
            ("fetched", "render", 1),
            ("fetched", "static", 1),
            ("queued", "", 2),
        ]
        assert (summary.pages, summary.links, summary.renders) == (2, 5, [("empty_shell", 1, 141, 1)])

        store.resume([])
        frontier = Frontier(store, scope, FetchSettings(host_concurrency=9))
        home, *others = iter(frontier.take, None)
        assert (home.url, home.etag) == (HOME, '"v1"')
        assert [entry.url.removeprefix(HOME) for entry in others] == ["boats", "tides", "walks", "boats/ada"]
        assert folder.row_at(others[0].row_at)["url"] == HOME + "boats"
    assert (path / "pages.jsonl").read_bytes() == (SAMPLE / "pages.jsonl").read_bytes()


def test_version_1_knows_its_pages_at_other_addresses(tmp_path):
    path = shutil.copytree(SAMPLE, tmp_path / "crawl")
    assert (committed_length(path), withdrawn_urls(path)) == ((path / "pages.jsonl").stat().st_size, set())
    with closing(Session(path, starts=())) as session:
        session.visit("/boats?utm_source=tides")
    assert Crawl(path).statuses()[HOME + "boats?utm_source=tides"] == ("duplicate", "address")
    assert [row["url"] for row in Crawl(path).rows()] == [HOME, HOME + "boats", HOME + "tides"]


@pytest.mark.parametrize(
    ("spoilt", "cause"),
    [
        ({"status": 429}, "http_429"),
        ({"truncated": True}, "truncated"),
        ({"rendered": True, "text": ""}, "failed_request"),
    ],
)
def test_a_passing_failure_that_version_1_kept_as_a_page_is_tried_again(tmp_path, spoilt, cause):
    path = shutil.copytree(SAMPLE, tmp_path / "crawl")
    home, boats = Crawl(path).rows()
    rows = (boats | spoilt, boats, home | spoilt)
    length = (path / "pages.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with closing(sqlite3.connect(path / "state.sqlite")) as db, db:
        db.execute("UPDATE files SET length = ? WHERE name = 'pages.jsonl'", [length])
    CrawlFolder(path, Scope(Rules(), max_redirects=10)).close()
    statuses = Crawl(path).statuses()
    assert (statuses[HOME], statuses[HOME + "boats"]) == (("failed", cause), ("fetched", "render"))
    with closing(Session(path, starts=())) as session:
        first = session.take()
    assert (first.url, first.etag) == (HOME, None)


def test_a_migration_that_fails_leaves_version_1(tmp_path):
    path = shutil.copytree(SAMPLE, tmp_path / "crawl")
    (path / "pages.jsonl").write_text("not a row\n")
    with pytest.raises(InputError, match="damaged after byte 0"):
        Session(path)
    shutil.copy(SAMPLE / "pages.jsonl", path)
    with closing(Session(path, starts=())) as session:
        assert session.store.summary().pages == 2


def test_version_2_opens_with_its_duplicates_and_what_it_learnt(tmp_path):
    path = shutil.copytree(SAMPLE.with_name("crawl-state-2"), tmp_path / "crawl")
    with closing(Session(path, starts=())) as session:
        for _ in ("/copy", "/busy"):
            session.answer(session.take(), story("a"))
        session.visit("/a?gclid=1", "/app#/boats?id=crew")
        assert session.available() == []
    assert {url.removeprefix("https://a.test"): status for url, status in Crawl(path).statuses().items()} == {
        **dict.fromkeys(["/", "/a", "/tides"], ("fetched", "static")),
        "/app#/boats": ("fetched", "render"),
        **dict.fromkeys(["/copy", "/busy"], ("duplicate", "content")),
        **dict.fromkeys(["/a?utm_source=x", "/a?gclid=1"], ("duplicate", "address")),
        **dict.fromkeys(["/app#/boats?id=top", "/app#/boats?id=crew"], ("duplicate", "address")),
        "https://b.test/": ("excluded", "other_site"),
    }


SITE = "http://127.0.0.1:8417"
DROPPED = [
    "/shop?page=2",
    "/shop?page=3",
    "/map?cfid=0",
    "/branch/1",
    "/map?cfid=1",
    "/branch/2",
    "/map?cfid=2",
]


def resumed(sample, tmp_path, *starts):
    """The paths that a run over a copy of the sample asks for, in which each page is new but for `/copy`."""
    path = shutil.copytree(SAMPLE.with_name(sample), tmp_path / "crawl")
    asked = []
    with closing(Session(path, starts)) as session:
        for entry in iter(session.take, None):
            asked.append(entry.url.removeprefix(SITE))
            session.answer(entry, story("a" if asked[-1] == "/copy" else entry.url))
    return asked, {url.removeprefix(SITE): status for url, status in Crawl(path).statuses().items()}


def test_version_2_gets_back_the_pages_that_it_dropped_or_had_no_browser_for(tmp_path):
    """Release 0.2 made this sample, with no browser and from a start URL with a login."""
    asked, statuses = resumed(
        "crawl-state-2-duplicates", tmp_path, SITE.replace("//", "//ann:hunter2@") + "/"
    )
    assert sorted(asked) == sorted([*DROPPED, "/copy", "/app"])
    assert {statuses[path] for path in [*DROPPED, "/app"]} == {("fetched", "static")}
    assert statuses["/copy"] == ("duplicate", "content")
    assert statuses["/a?utm_source=x"] == ("duplicate", "address")


def test_version_2_forgets_its_login_and_waits_to_be_given_it(tmp_path):
    asked, statuses = resumed("crawl-state-2-duplicates", tmp_path)
    assert (asked, statuses["/branch/1"]) == ([], ("excluded", "needs_login"))
    assert b"hunter2" not in (tmp_path / "crawl/state.sqlite").read_bytes()


def test_version_3_opens_finished_with_its_engines_and_duplicates(tmp_path):
    asked, statuses = resumed("crawl-state-3", tmp_path)
    assert (asked, statuses["/copy"]) == ([], ("duplicate", "content"))
    with closing(Session(tmp_path / "crawl", ())) as session:
        summary = session.store.summary()
    assert (summary.pages, summary.engines) == (16, [("light", 4)])
