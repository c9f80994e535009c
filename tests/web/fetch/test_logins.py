"""A `user:password@` logs in at its own origin, and is shown nowhere."""

import asyncio
import gzip
import json
from contextlib import nullcontext
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from support.fetching import fetch, fetch_all, fetcher, redirect
from support.pages import ARTICLE
from support.scoring import read_rows, score

from jsgate.cli.main import main
from jsgate.features.html.urls import without_login
from jsgate.files.warc_writer import CaptureWriter
from jsgate.web.fetch.settings import FetchSettings

BASIC = "Basic YWxpY2U6aHVudGVyMg=="


def logged_in(url, login="alice:hunter2"):
    return url.replace("://", f"://{login}@")


def members_only(site, path, body=ARTICLE):
    site.routes[path] = lambda handler: handler.reply(
        *((body,) if handler.headers["Authorization"] == BASIC else ("no", 401))
    )
    return site.url(path)


def is_clean(text):
    return "alice" not in text and "hunter2" not in text


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("https://alice:p@ss@a.test/x@y", "https://a.test/x@y"),
        ("HTTP://token@a.test", "HTTP://a.test"),
        ("alice:hunter2@a.test/x", "a.test/x"),
        ("http://alice:hun/ter#2@a.test/", "http://a.test/"),
        ("ftp://alice:hunter2@a.test/list.txt", "ftp://a.test/list.txt"),
    ],
)
def test_a_login_is_found_however_it_is_typed(typed, shown):
    assert without_login(typed) == shown


@given(
    st.sampled_from(["http://a.test", "https://[::1]:8", "a.test:80"]),
    st.sampled_from("/?#"),
    st.text(":@/a"),
)
def test_an_at_sign_after_the_host_is_no_login(origin, mark, rest):
    assert without_login(origin + mark + rest) == origin + mark + rest


@pytest.mark.parametrize(
    ("url", "sent"),
    [
        ("http://a.test/api", BASIC),
        ("https://a.test/", BASIC),
        *((url, None) for url in ("http://www.a.test/", "http://a.test:81/", "http://b.test/")),
    ],
)
def test_a_login_goes_to_its_origin_only(url, sent):
    assert FetchSettings().headers_for(url, "http://alice:hunter%32@a.test/").get("authorization") == sent


def test_a_login_lasts_through_its_origins_redirects_and_is_in_no_result(site):
    own = f"http://a.test:{site.server_port}"
    redirect(site, "/1", f"{own}/2")
    redirect(site, "/2", logged_in(f"http://b.test:{site.server_port}/3"))
    page = fetch(logged_in(f"{own}/1"), obey_robots=False)
    assert [request.headers["Authorization"] for request in site.requests] == [BASIC, BASIC, None]
    assert (page.url, page.named_url) == (f"{own}/1", logged_in(f"{own}/1"))
    assert is_clean(repr(page))


def test_a_crawler_logs_in_by_the_named_url_alone(site):
    async def status(named_url):
        async with fetcher() as client:
            return (await client.fetch_link(site.url("/a"), named_url=named_url, allow_private=True)).status

    members_only(site, "/a")
    assert [asyncio.run(status(named)) for named in (logged_in(site.url()), "")] == [200, 401]


def test_no_failure_shows_a_login(site):
    urls = ["http://unknown.test/", "http://[bad/", "ftp://a.test/", redirect(site, "/loop", "/loop")]
    errors = fetch_all(map(logged_in, urls))
    assert {error.url for error in errors} == set(urls)
    assert is_clean(repr(errors))


@pytest.mark.parametrize("command", [["check"], ["check", "--json"], ["check", "--dom"]])
def test_check_shows_no_login(site, command):
    urls = [members_only(site, "/", '<meta http-equiv="refresh" content="0; url=/next">'), "http://[bad/"]
    result = CliRunner().invoke(main, [*command, "--delay", "0", *map(logged_in, urls)])
    assert "/next" in result.output and is_clean(result.output)


def test_sample_writes_no_login(site, tmp_path):
    url, output = members_only(site, "/"), tmp_path / "sample.csv"
    options = ["-o", str(output), "--allow-http", "--delay", "0"]
    CliRunner().invoke(main, ["sample", "-", *options], input=logged_in(url))
    assert url in output.read_text() and is_clean(output.read_text())


def test_score_stores_no_login_and_still_resumes_with_each(site, tmp_path, monkeypatch):
    def stop(steps):
        raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    Path("first.html").write_text(ARTICLE)
    url = members_only(site, "/")
    listing = members_only(site, "/urls.txt", f"{logged_in(url, 'bob:wrong')}\n{logged_in(url)}")
    job = ("first.html", logged_in(listing), "-o", "out.jsonl", "--report", "report.html", "--json")
    with monkeypatch.context() as patch:
        patch.setattr("jsgate.cli.deciding.score.progress", lambda title, total: nullcontext(stop))
        score(*job, code=130)
    assert all(is_clean(path.read_text("latin-1")) for path in Path("out.jsonl.resume").iterdir())

    summary = score(*job).output
    rows = read_rows(Path("out.jsonl"))[1:]
    assert [(row["url"], row["source"], row["status"]) for row in rows] == [
        (url, listing, 401),
        (url, listing, 200),
    ]
    assert is_clean(summary + json.dumps(rows) + Path("report.html").read_text())


def test_a_capture_holds_no_credential(tmp_path):
    url, path = logged_in("http://a.test/"), tmp_path / "a.warc.gz"
    secrets = [(name, "hunter2") for name in ("Set-Cookie", "Authorization", "X-CSRF-Token", "X-Session-Id")]
    with CaptureWriter(path) as writer:
        headers = [*secrets, ("Location", url), ("ETag", "kept")]
        metadata = {"final_url": url, "refused": [("xhr", url)]}
        writer.write(url, b"", headers=headers, rendered="", attachments={"text": ""}, metadata=metadata)
        writer.write_metadata("alice:hunter2@a.test", {"failure": "bad_url"})
    stored = gzip.decompress(path.read_bytes()).decode()
    assert is_clean(stored) and "ETag: kept" in stored and "Location: http://a.test/" in stored
