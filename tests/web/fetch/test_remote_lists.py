import gzip

import pytest
from support.internet import PUBLIC, stand_in_policy
from support.loopback import LoopbackSite

from jsgate import InputError
from jsgate.files.payloads import zstd
from jsgate.serving.batch.inputs import list_items
from jsgate.web.fetch.remote_lists import read_list
from jsgate.web.fetch.settings import FetchSettings

A, B = "https://a.test/1", "https://a.test/2"


def sitemap(*urls, root="urlset", item="url"):
    entries = "".join(f"<{item}><loc>{url}</loc></{item}>" for url in urls)
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'.encode()


def index(*urls):
    return sitemap(*urls, root="sitemapindex", item="sitemap")


def read(url, **settings):
    return list(read_list(url, None, FetchSettings(delay=0, retries=0, **settings)))


def test_an_index_is_followed_once_with_the_users_options(site):
    parts = site.add("/1.xml", sitemap(A)), site.add("/2.xml.gz", gzip.compress(sitemap(B)))
    url = site.add("/sitemap.xml", index(*parts, "/sitemap.xml", parts[0]))
    assert read(url, user_agent="Probe/1", headers=(("X-Key", "k"),)) == [A, B]
    assert site.paths() == ["/robots.txt", "/sitemap.xml", "/1.xml", "/2.xml.gz"]
    assert {(r.headers["User-Agent"], r.headers["X-Key"]) for r in site.requests} == {("Probe/1", "k")}


def test_a_public_index_cannot_lead_to_a_private_address(site):
    with LoopbackSite(PUBLIC) as public, pytest.raises(InputError, match="private address"):
        read(public.add("/sitemap.xml", index(site.url("/inner.xml"))), policy=stand_in_policy())
    assert site.requests == []


def test_a_list_on_the_web_may_be_compressed_with_zstandard(site):
    url = site.add("/urls.csv.zst", zstd.compress(f"{A},yes\n{B},no\n".encode()))
    assert [item.name for item in list_items([url], None, FetchSettings(delay=0), pytest.fail)] == [A, B]
    assert site.paths() == ["/urls.csv.zst"]


def test_robots_rules_bind_a_sitemap_but_not_the_users_own_table(site):
    site.add("/robots.txt", "User-agent: *\nDisallow: /")
    assert read(site.add("/urls.csv", f"rank,url\n1,{A}\n")) == [A]
    with pytest.raises(InputError, match=r"sitemap\.xml: robots\.txt disallows"):
        read(site.add("/sitemap.xml", sitemap(A)))


@pytest.mark.parametrize(
    ("body", "status", "headers", "message"),
    [
        (A, 404, {}, "the status is 404"),
        (A, 200, {"Content-Length": 99}, "stops short"),
        (gzip.compress(A.encode())[:-5], 200, {}, "gzip data is cut"),
    ],
)
def test_a_list_that_does_not_arrive_whole_is_refused(site, body, status, headers, message):
    with pytest.raises(InputError, match=f"urls.txt: .*{message}"):
        read(site.add("/urls.txt", body, status, headers=headers))
