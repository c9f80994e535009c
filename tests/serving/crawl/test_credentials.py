"""Where a crawl's credentials go, and where they must not."""

import gzip
from base64 import b64encode

import pytest
from support.crawling import Crawl, add_app, article, crawl_here, story
from support.loopback import LoopbackSite

from jsgate.web.fetch.addresses import AddressPolicy

SECRETS = ("--header", "Authorization: Bearer key", "--cookie", "key=1")


def credentials_seen(site):
    return {(request.headers["Authorization"], request.headers["Cookie"]) for request in site.requests}


def test_credentials_go_only_to_the_urls_named_with_them(site, tmp_path):
    add_app(site, "/app", "Filled")
    crawl = Crawl(tmp_path).run(site.add("/", story("first", "/app")), "--max-pages", 1)
    with LoopbackSite() as second:
        crawl.run(second.add("/", story("second")), *SECRETS, "--revisit-after", 0)
        assert crawl.pages()[site.url("/app")]["rendered"]
        assert credentials_seen(site) == {(None, None)}
        assert credentials_seen(second) == {("Bearer key", "key=1")}
        crawl.run(*SECRETS, "--revisit-after", 0, exit_code=1)
    assert "name the start URLs" in crawl.errors
    assert credentials_seen(site) == {(None, None)}


def test_credentials_without_a_url_are_for_the_folders_only_site(site, tmp_path):
    site.add("/a", story("a"))
    crawl = Crawl(tmp_path).run(site.add("/", story("home", "/a")), *SECRETS, "--max-pages", 1)
    assert len(crawl.run(*SECRETS).rows()) == 2
    assert credentials_seen(site) == {("Bearer key", "key=1")}


def test_a_login_and_a_session_cookie_are_used_and_reach_no_output(site, tmp_path):
    add_app(site, "/app", "Filled", "later")
    site.add("/later", story("later"))
    site.add("/moved", "", status=302, headers={"Location": "/later"})
    site.add("/down", "Sorry", status=500)
    home = article(
        "Home", "app", "moved", more='<p><a href="down">Tides</a> <img alt="Map" src="map.png"></p>'
    )
    site.add("/", home, headers={"Set-Cookie": "session=opensesame"})
    start, options = site.url().replace("//", "//ann:hunter2@"), ("--retries", 0, "--max-failed", 1)
    crawl = Crawl(tmp_path).run(start, "--max-pages", 1, *options)
    asked = len(site.requests)
    assert "give its start URL again" in crawl.run().errors
    assert len(site.requests) == asked

    crawl.run(start, "--revisit-after", 0, *options)
    assert set(crawl.pages()) == {site.url(path) for path in ("/", "/app", "/moved", "/later")}
    basic = b64encode(b"ann:hunter2").decode()
    assert credentials_seen(site) == {(f"Basic {basic}", None), (f"Basic {basic}", "session=opensesame")}
    outputs = [
        gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in tmp_path.iterdir()
    ]
    written = b"".join([*outputs, crawl.output.encode(), crawl.errors.encode()])
    assert [secret for secret in ("hunter2", basic, "opensesame") if secret.encode() in written] == []


@pytest.mark.parametrize(
    ("address", "reason"), [("10.0.0.7", "static"), ("169.254.0.7", "link_local_address")]
)
def test_a_start_url_may_be_private_but_not_link_local(site, tmp_path, address, reason):
    """The test's own server stands in as the proxy, so nothing is sent to either address."""
    site.add("http://printer.test/", story("printer"))
    policy = AddressPolicy(lambda _: [address])
    summary = crawl_here(tmp_path, ["http://printer.test/"], proxy=site.url(), policy=policy, delay=0)
    assert [why for _, why, _ in summary.statuses] == [reason]
    assert bool(site.requests) == (reason == "static")
