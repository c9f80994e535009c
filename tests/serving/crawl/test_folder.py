"""The store, the frontier and the output files, with no network."""

import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.crawling import HOME, Crawl, Session, article

from jsgate import InputError
from jsgate.files.warc_reader import read_responses
from jsgate.serving.crawl.duplicates.addresses import Addresses
from jsgate.web.rendering import Rendering


def test_a_page_written_but_not_committed_is_cut_off_and_fetched_again(tmp_path, monkeypatch):
    with closing(Session(tmp_path)) as first:
        first.visit("/b")
        monkeypatch.setattr(first.folder.store, "finish", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            first.visit("/c")
    assert len(Crawl(tmp_path).rows()) == 2
    with (tmp_path / "pages.jsonl").open("a") as pages:
        pages.write('{"url": "half a')

    with closing(Session(tmp_path)) as second:
        second.visit("/c")
        assert second.available() == [HOME + "c"]
    assert [row["url"] for row in Crawl(tmp_path).rows()] == [HOME, HOME + "b"]
    assert [stored.url for stored in read_responses(tmp_path / "pages.warc.gz")] == [HOME, HOME + "b"]


def test_a_later_run_applies_its_own_rules_and_tries_failures_again(tmp_path):
    with closing(Session(tmp_path)) as first:
        first.visit("/failed", "/unwanted", "https://b.test/")
        first.fail("timeout")
    with closing(Session(tmp_path, (), allow_site=["b.test"], exclude=["unwanted"])) as second:
        assert second.available() == [HOME + "failed", "https://b.test/"]


def test_hosts_take_turns_and_a_busy_one_holds_up_no_other(tmp_path):
    starts = [f"https://{host}.test/{n}" for host in "ab" for n in range(3)]
    with closing(Session(tmp_path, starts)) as session:
        assert session.available() == [starts[0], starts[3], starts[1], starts[4]]


def test_a_failure_gives_its_place_under_the_page_limit_back(tmp_path):
    with closing(Session(tmp_path, max_pages=2)) as session:
        session.visit("/b", "/c")
        entry = session.take()
        assert session.available() == []
        session.fail("timeout", entry)
        assert session.available() == [HOME + "c"]


def test_a_page_past_the_limits_hands_no_other_url_out_twice(tmp_path):
    with closing(Session(tmp_path, [HOME, HOME + "b"])) as session:
        deep, _ = session.take(), session.take()
        session.answer(deep, "<div>" * 100_000)
        assert session.available() == []


def test_a_shorter_way_brings_a_url_within_the_depth_limit(tmp_path):
    with closing(Session(tmp_path, max_depth=1)) as session:
        session.visit()
        session.frontier.add([HOME + "b"], 2, private=True)
        assert session.available() == []
        session.frontier.add([HOME + "b"], 1, private=True)
        assert session.available() == [HOME + "b"]


def test_the_target_of_a_redirect_never_becomes_a_start_url(tmp_path):
    with closing(Session(tmp_path)) as first:
        first.frontier.add(["https://b.test/"], 1, private=False)
        first.frontier.add(["https://b.test/"], 0, redirects=1, private=True)
        first.visit()
    with closing(Session(tmp_path)) as second:
        assert second.available() == []


def test_a_render_that_wipes_the_page_leaves_its_static_text(tmp_path):
    with closing(Session(tmp_path)) as session:
        session.visit("/b", rendering=Rendering("<p>Application error</p>", HOME, True, (), (), ()))
    [row] = Crawl(tmp_path).rows()
    assert "The harbour office" in row["text"]
    assert row["links"] == [HOME + "b"]


def test_a_render_that_ends_on_another_site_is_dropped(tmp_path):
    with closing(Session(tmp_path)) as session:
        session.visit(rendering=Rendering(article("Away"), "https://b.test/", True, (), (), ()))
    assert Crawl(tmp_path).statuses() == {HOME: ("dropped", "other_site")}


@given(
    st.lists(st.text() | st.text().map("http://{}".format) | st.text().map("//a.test/{}".format), max_size=5)
)
def test_any_links_give_one_row_and_a_queue_that_can_be_taken(tmp_path_factory, links):
    path = tmp_path_factory.mktemp("links")
    with closing(Session(path, allow_site=["*"])) as session:
        session.visit(*links)
        taken = session.available()
    links = json.loads((path / "pages.jsonl").read_text())["links"]
    assert set(taken) <= set(map(Addresses().tidy, links))


def later_version(path):
    with closing(sqlite3.connect(path / "state.sqlite")) as db:
        db.execute("PRAGMA user_version = 4")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (later_version, "version 4, from a later jsgate"),
        (lambda path: (path / "state.sqlite").unlink(), "no state.sqlite"),
        (
            lambda path: (path / "state.sqlite").write_text("not a database " * 20),
            "cannot use the crawl state",
        ),
        (lambda path: (path / "state.sqlite").write_text(""), "no state.sqlite"),
        (lambda path: (path / "pages.warc.gz").unlink(), "shorter than the crawl left it"),
    ],
)
def test_a_folder_that_cannot_be_resumed_is_refused_until_overwritten(tmp_path, damage, message):
    with closing(Session(tmp_path)) as session:
        session.visit()
    damage(tmp_path)
    with pytest.raises(InputError, match=message):
        Session(tmp_path)
    assert len(Crawl(tmp_path).rows()) == 1
    with closing(Session(tmp_path, overwrite=True)) as session:
        assert (session.available(), Crawl(tmp_path).rows()) == ([HOME], [])
