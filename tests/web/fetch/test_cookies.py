import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.fetching import fetch, fetch_all, fetcher, redirect

from jsgate.web.fetch.cookies import MOST_BYTES, MOST_COOKIES, MOST_SITES, CookieStore, SiteCookies

IN_TURN = {"host_concurrency": 1, "obey_robots": False}


def sent(site):
    return [request.headers["Cookie"] for request in site.requests]


@pytest.mark.parametrize(("keep", "on_next_page"), [(True, "visit=1"), (False, None)])
def test_a_cookie_lasts_for_the_redirects_and_if_kept_for_the_sites_other_pages(site, keep, on_next_page):
    urls = [redirect(site, "/enter", "/hall", **{"Set-Cookie": "visit=1"}), site.url("/next")]
    fetch_all(urls, keep_cookies=keep, **IN_TURN)
    assert sent(site) == [None, "visit=1", on_next_page]


@pytest.mark.parametrize("keep", [True, False])
def test_a_crawler_gets_the_page_that_sets_a_cookie_and_redirects_to_itself(site, keep):
    bounce = ("", 302, "text/html", {"Location": "/", "Set-Cookie": "seen=1"})
    site.routes["/"] = lambda handler: handler.reply(*(("page",) if handler.headers["Cookie"] else bounce))
    loop = redirect(site, "/loop", "/loop")

    async def run():
        async with fetcher(keep_cookies=keep) as client:
            return [
                await client.fetch_link(url, named_url=url, allow_private=True) for url in (site.url(), loop)
            ]

    page, looping = asyncio.run(run())
    assert (page.body, looping.location, site.paths().count("/loop")) == (b"page", loop, 1)


@pytest.mark.parametrize(
    ("body", "headers", "requests"),
    [
        ('<meta http-equiv="Refresh" content="0">', {}, 2),
        ("Wait", {"Refresh": "1; url=/"}, 2),
        ('<meta http-equiv="refresh" content="300">', {}, 1),
        ('<meta http-equiv="refresh" content="0; url=/other">', {}, 1),
    ],
)
def test_a_stub_that_sets_a_cookie_and_reloads_is_asked_for_once_more(site, body, headers, requests):
    site.routes["/"] = lambda handler: handler.reply(
        body, headers=headers | {"Set-Cookie": f"n={len(site.requests)}"}
    )
    fetch(site.url(), **IN_TURN)
    assert sent(site) == [None, "n=1"][:requests]


@pytest.mark.parametrize("value", ["caf\xe9", "città".encode().decode("latin-1"), '"a b"'])
def test_a_cookie_goes_back_byte_for_byte(site, value):
    fetch(redirect(site, "/", "/next", **{"Set-Cookie": f"town={value}"}), **IN_TURN)
    assert sent(site) == [None, f"town={value}"]


def test_the_site_may_renew_a_cookie_that_the_user_gave(site):
    url = redirect(site, "/", "/next", **{"Set-Cookie": "session=new"})
    fetch(url, cookies=(("session", "old"), ("lang", "nl")), **IN_TURN)
    assert sent(site) == ["session=old; lang=nl", "lang=nl; session=new"]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://shop.co.uk/", {"host", "site", "suffix", "safe"}),
        ("http://shop.co.uk/", {"host", "site", "suffix"}),
        ("https://cdn.shop.co.uk/", {"site", "suffix"}),
        ("https://shop.co.uk:8443/", set()),
        ("https://other.co.uk/", set()),
    ],
)
def test_cookies_stay_with_their_host_and_never_leave_their_site(url, expected):
    store, home = CookieStore(), "https://shop.co.uk/"
    values = ["host=1", "site=1; Domain=shop.co.uk", "suffix=1; Domain=co.uk", "safe=1; Secure"]
    store.of(home).store(
        home, map(str.encode, [*values, "gone=1; Max-Age=0", "planted=1; Domain=other.co.uk"])
    )
    assert set((store.of(url).header_for(url) or "").replace("=1", "").replace(";", "").split()) == expected


@pytest.mark.parametrize("size", [1, 3000])
def test_a_site_keeps_only_its_newest_cookies(size):
    cookies, url = SiteCookies(), "http://a.test/"
    for number in range(300):
        cookies.store(url, [b"c%d=" % number + b"x" * size, b"huge=" + b"x" * 5000])
    header = cookies.header_for(url)
    assert len(header) <= MOST_BYTES + 3 * MOST_COOKIES and header.count("=") <= MOST_COOKIES
    assert "c299=" in header and "c0=" not in header and "huge" not in header


def test_the_sites_that_were_used_longest_ago_are_forgotten():
    store, url = CookieStore(), "http://a.test/"
    store.of(url).store(url, [b"a=1"])
    for number in range(MOST_SITES):
        store.of(f"http://site{number}.test/")
    assert store.of(url).header_for(url) is None


@pytest.mark.parametrize(
    "attribute",
    [
        *("Domain=", "Domain", "Max-Age=3600.5", "Max-Age", "Max-Age=soon", "Path", "Expires=never"),
        *("Version=x", "Port=1", "Max-Age=" + "9" * 400, "Expires=Fri, 31 Dec 9999 23:59:59 GMT"),
        *("Expires=Tue, 31-Dec-69 23:59:59 GMT", "Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT"),
    ],
)
def test_one_odd_attribute_loses_no_cookie(attribute):
    cookies, url = SiteCookies(), "http://a.test/"
    cookies.store(url, [f"a=1; {attribute}; Path=/".encode(), b"b=2"])
    assert cookies.header_for(url) == "a=1; b=2"


@pytest.mark.parametrize(
    "attribute",
    [
        *("Expires=Thu, 01-Jan-70 00:00:01 GMT", "expires=Thursday, 01-Jan-1970 00:00:00 UTC", "Max-Age=-1"),
        *("Expires=Mon, 01 Jan 1900 00:00:00 GMT", "Max-Age=0.0; Expires=Thu Jan  1 00:00:00 1970"),
    ],
)
def test_a_date_in_the_past_deletes_a_cookie(attribute):
    cookies, url = SiteCookies(), "http://a.test/"
    cookies.store(url, [b"a=1"])
    cookies.store(url, [f"a=deleted; {attribute}".encode()])
    assert cookies.header_for(url) is None


PIECES = [*'a=;, "\xe9/.9-', "; Expires=", "; Max-Age=", "; Domain=", "; Path=", "; Port=", "; Version="]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_set_cookie_header_spoils_the_jar(value):
    cookies, url = SiteCookies(), "http://a.test/"
    cookies.store(url, [b"first=1"])
    cookies.store(url, [value.encode("latin-1")])
    assert "first=1" in cookies.header_for(url)
