"""An archive on the web is read under the address policy and the fetch options."""

import re
import zipfile
from pathlib import Path

import pytest
from support.internet import PUBLIC
from support.loopback import LoopbackSite
from support.scoring import read_rows, score, write_archive

OUT = Path("out.jsonl")
OPTIONS = ("-o", OUT, "--public-network", PUBLIC, "--max-wait", "0")


@pytest.fixture
def public():
    with LoopbackSite(PUBLIC) as server:
        yield server


@pytest.fixture
def archive():
    """The URLs in an archive, and its bytes."""
    return write_archive(Path("a.warc.gz"), 40), Path("a.warc.gz").read_bytes()


def serve(site, path, content, *, ranges=True, most=None, etags=None):
    """`most` is the number of bytes after which each answer breaks off."""

    def answer(handler):
        asked = re.fullmatch(r"bytes=(\d+)-", handler.headers["Range"] or "") if ranges else None
        rest = content[int(asked[1]) :] if asked else content
        headers = {"Content-Length": len(rest), "ETag": next(etags) if etags else None}
        handler.reply(rest[:most], 206 if asked else 200, "application/octet-stream", headers)

    site.routes[path] = answer
    return site.url(path)


def redirect(site, target):
    return site.add("/moved.warc.gz", "", 302, headers={"Location": target})


def scored_urls():
    return [row["url"] for row in read_rows(OUT)]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_private_address_that_the_user_named_may_redirect_to_another(site, archive, workers):
    with LoopbackSite() as other:
        score(redirect(site, serve(other, "/a", archive[1])), *OPTIONS, "--workers", workers)
    assert scored_urls() == archive[0]


@pytest.mark.parametrize("from_private", [False, True])
def test_a_public_address_cannot_redirect_to_a_private_one(site, public, archive, from_private):
    url = redirect(public, serve(site, "/secret", archive[1]))
    assert "private address" in score(redirect(site, url) if from_private else url, *OPTIONS, code=1).stderr
    assert "/secret" not in site.paths()


def test_a_redirect_that_comes_only_after_the_listing_is_checked_too(site, public, archive):
    def once(handler):
        redirect(public, serve(site, "/secret", archive[1]))
        handler.reply(archive[1])

    public.routes["/moved.warc.gz"] = once
    assert "private address" in score(public.url("/moved.warc.gz"), *OPTIONS, code=1).stderr
    assert site.requests == []


def test_fsspec_is_never_handed_a_web_address(site):
    for arguments in ([f"simplecache::{site.url('/a.warc')}", "-o", OUT], ["-", "-o", site.url("/out.csv")]):
        assert "web address" in score(*arguments, code=1).stderr
    assert site.requests == []


def test_credentials_stay_with_the_named_host(site, public, archive):
    url = redirect(site, serve(public, "/a", archive[1])).replace("//", "//ann:secret@")
    score(url, *OPTIONS, "--header", "X-Key: 1", "--user-agent", "acmebot/1.0")
    for server, has_them in ((site, True), (public, False)):
        for headers in (request.headers for request in server.requests):
            assert ("X-Key" in headers, "Authorization" in headers) == (has_them, has_them)
            assert headers["User-Agent"] == "acmebot/1.0"
    assert scored_urls() == archive[0]
    assert "secret" not in OUT.read_text()


def test_a_download_that_breaks_goes_on_where_it_stopped(site, archive):
    score(serve(site, "/a.warc.gz", archive[1], most=len(archive[1]) // 5), *OPTIONS)
    assert scored_urls() == archive[0]


def test_a_file_that_changes_during_the_download_is_refused(site, archive):
    url = serve(site, "/a.warc.gz", archive[1], most=1000, etags=iter("aab"))
    assert "changed" in score(url, *OPTIONS, code=1).stderr


@pytest.mark.parametrize("ranges", [True, False])
def test_a_wacz_is_read_whether_or_not_the_server_takes_ranges(site, archive, ranges):
    with zipfile.ZipFile("a.wacz", "w") as package:
        package.write("a.warc.gz", "archive/a.warc.gz")
    score(serve(site, "/a.wacz", Path("a.wacz").read_bytes(), ranges=ranges), *OPTIONS)
    assert scored_urls() == archive[0]


def test_a_missing_archive_is_named(site):
    assert f"{site.url('/a.warc')}: the status is 404" in score(site.url("/a.warc"), *OPTIONS, code=1).stderr
