"""The guard, on loopback servers and a stand-in resolver. Other addresses are classified, never dialled."""

import asyncio
from itertools import chain, repeat

import httpcore
import pytest
from support.internet import PRIVATE, PUBLIC, stand_in_policy
from support.loopback import LoopbackSite

from jsgate.web.fetch.addresses import AddressPolicy
from jsgate.web.fetch.fetcher import Fetcher, FetchError, FetchSettings


@pytest.fixture
def public():
    with LoopbackSite(PUBLIC) as server:
        yield server


def redirect(server, target, path="/away"):
    return server.add(path, "", 302, headers={"Location": target})


def fetch_in_turn(*urls, names=None, **settings):
    async def run():
        async with Fetcher(FetchSettings(delay=0, policy=stand_in_policy(names), **settings)) as fetcher:
            return [await fetcher.try_fetch(url) for url in urls]

    return asyncio.run(run())


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("224.0.0.1", "::", "::1", "[::1]", "fd00::1", "fe80::1", "fec0::1"),
        *("::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_addresses_off_the_public_web_are_private(address):
    assert AddressPolicy().is_private(address)


@pytest.mark.parametrize("address", ["11.22.33.44", "2a00::1", "::ffff:11.22.33.44", "64:ff9b::b16:212c"])
def test_global_addresses_are_public(address):
    assert not AddressPolicy().is_private(address)


def test_the_check_gives_the_addresses_and_refuses_a_name_with_any_private_one():
    policy = stand_in_policy({"open.test": PUBLIC, "mixed.test": f"{PUBLIC} {PRIVATE}"})
    assert policy.check("https://open.test/") == [PUBLIC]
    assert policy.check("https://mixed.test/", allow_private=True) == [PUBLIC, PRIVATE]
    with pytest.raises(FetchError, match="private address"):
        policy.check("https://mixed.test/")


@pytest.mark.parametrize("allow_private", [True, False])
@pytest.mark.parametrize(
    "host",
    ["169.254.7.7", "0xa9fe0707", "[fe80::1]", "[::ffff:169.254.7.7]", "[64:ff9b::a9fe:707]", "near.test"],
)
def test_the_check_never_allows_a_link_local_address(host, allow_private):
    with pytest.raises(FetchError) as refusal:
        stand_in_policy({"near.test": "169.254.7.7"}).check(f"http://{host}/", allow_private=allow_private)
    assert refusal.value.code == "link_local_address"


def test_the_check_leaves_out_the_link_local_address_of_a_name_that_has_another():
    policy = stand_in_policy({"printer.test": f"fe80::1%lo {PRIVATE}"})
    assert policy.check("http://printer.test/", allow_private=True) == [PRIVATE]


def test_a_refusal_says_whether_a_redirect_led_to_it(public, site):
    async def refusal(url):
        async with Fetcher(FetchSettings(delay=0, policy=stand_in_policy())) as fetcher:
            with pytest.raises(FetchError, match="private address") as error:
                await fetcher.fetch(url, allow_private=False)
        return error.value.redirected

    assert [asyncio.run(refusal(url)) for url in (site.url(), redirect(public, site.url()))] == [False, True]


def test_a_named_private_address_is_fetched_and_may_redirect_to_another(site):
    with LoopbackSite() as other:
        [page] = fetch_in_turn(redirect(site, other.add("/", "inside")))
    assert (page.body, page.private) == (b"inside", True)


@pytest.mark.parametrize(
    "host",
    [PRIVATE, "localhost", "a.localhost.", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "intranet.test"],
)
def test_a_public_page_cannot_redirect_to_a_private_address(public, site, host):
    url = redirect(public, f"http://{host}:{site.server_port}/")
    [error] = fetch_in_turn(url, names={"intranet.test": PRIVATE})
    assert (error.code, site.requests) == ("private_address", [])


def test_a_private_start_does_not_excuse_a_public_page_on_the_way(public, site):
    [error] = fetch_in_turn(redirect(site, redirect(public, site.add("/secret", "secret"))))
    assert error.code == "private_address"
    assert "/secret" not in site.paths()


def test_a_public_robots_file_cannot_redirect_to_a_private_address(public, site):
    redirect(public, site.url("/secret"), "/robots.txt")
    [error] = fetch_in_turn(public.add("/", "page"))
    assert (error.code, site.requests) == ("private_address", [])


def test_a_refused_redirect_does_not_bar_the_user_from_naming_that_address(public, site):
    error, page = fetch_in_turn(redirect(public, site.add("/", "inside")), site.url("/"))
    assert (error.code, page.body) == ("private_address", b"inside")


def test_a_public_page_cannot_borrow_an_open_private_connection(public, site):
    def keep_open(handler):
        handler.protocol_version, handler.close_connection = "HTTP/1.1", False
        handler.reply("inside")

    site.routes["/"] = keep_open
    page, error = fetch_in_turn(site.url("/"), redirect(public, site.url("/secret")))
    assert (page.body, error.code) == (b"inside", "private_address")


@pytest.mark.parametrize(("public_answers", "paths"), [(1, ["/away"]), (2, ["/away", "/next"])])
def test_a_name_that_turns_private_is_never_dialled_there(public, public_answers, paths):
    answers = chain(repeat(PUBLIC, public_answers), repeat(PRIVATE))
    redirect(public, "/next")
    redirect(public, "/last", "/next")
    url = f"http://rebinding.test:{public.server_port}/away"
    [error] = fetch_in_turn(url, names={"rebinding.test": answers.__next__}, obey_robots=False)
    assert (error.code, public.paths()) == ("private_address", paths)


def test_the_guard_holds_behind_a_proxy(site):
    redirect(site, "http://intranet.test/", "http://open.test/")
    names = {"open.test": PUBLIC, "intranet.test": PRIVATE}
    [error] = fetch_in_turn("http://open.test/", names=names, proxy=site.url(""), obey_robots=False)
    assert (error.code, site.paths()) == ("private_address", ["http://open.test/"])


def test_nothing_is_fetched_if_httpcore_stops_taking_the_guard(site, monkeypatch):
    def without_a_backend(ssl_context, proxy):
        return pool()

    pool = httpcore.AsyncConnectionPool
    monkeypatch.setattr(httpcore, "AsyncConnectionPool", without_a_backend)
    with pytest.raises(TypeError, match="network_backend"):
        fetch_in_turn(site.add("/", "inside"))
    assert site.requests == []


def test_a_link_may_be_private_only_if_allowed(site):
    async def follow(allow_private):
        async with Fetcher(FetchSettings(delay=0)) as fetcher:
            return await fetcher.fetch_link(redirect(site, "/b"), named_url="", allow_private=allow_private)

    with pytest.raises(FetchError, match="private address"):
        asyncio.run(follow(False))
    assert site.requests == []
    assert asyncio.run(follow(True)).status == 302
