import asyncio
import contextlib
import gzip
import pickle
import ssl
import threading
import time
import zlib
from email.utils import formatdate
from itertools import count

import pytest
import trustme
from support.fetching import POLICY, fetch, fetch_all, fetcher, redirect
from support.internet import PRIVATE, stand_in_policy
from support.loopback import LoopbackSite

from jsgate import InputError
from jsgate.web.engines.proxy import guarded_context
from jsgate.web.fetch.cookies import SiteCookies
from jsgate.web.fetch.fetcher import FetchError, FetchSettings
from jsgate.web.fetch.politeness import retry_after
from jsgate.web.fetch.transport import Transport


def test_a_page_comes_back_decoded_under_the_url_as_given(site):
    site.add("/end", gzip.compress(b"<p>hello"), 404, headers={"Content-Encoding": "gzip"})
    given = redirect(site, "/start", "end").removeprefix("http://")
    page = fetch(given)
    assert (page.url, page.final_url, page.status) == (given, site.url("/end"), 404)
    assert (page.body, page.content_type, page.truncated) == (b"<p>hello", "text/html; charset=utf-8", False)
    assert "content-encoding" not in page.headers
    assert all(request.headers["User-Agent"].startswith("jsgate/") for request in site.requests)


def test_each_failure_has_its_cause(site):
    site.routes["/mute"] = lambda handler: None
    causes = {
        "no url": "bad_url",
        redirect(site, "/file", "file:///etc/hosts"): "bad_url",
        redirect(site, "/broken", "http://[bad"): "bad_url",
        "http://unknown.test/": "dns",
        f"http://127.0.0.3:{site.server_port}/": "connection",
        site.url("/").replace("http", "https"): "tls",
        site.url("/mute"): "connection",
        site.add("/garbled", "plain", headers={"Content-Encoding": "gzip"}): "bad_response",
        redirect(site, "/loop", "/loop"): "too_many_redirects",
    }
    assert {error.url: error.code for error in fetch_all(causes, max_redirects=3)} == causes
    assert site.paths().count("/loop") == 4


def test_https_is_verified_against_the_name_and_not_the_address(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("a.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    site = LoopbackSite()
    site.socket = context.wrap_socket(site.socket, server_side=True)
    site.add("/", "secure")
    with site:
        assert fetch(f"https://a.test:{site.server_port}/").body == b"secure"
        assert fetch(f"https://b.test:{site.server_port}/").code == "tls"
        assert asyncio.run(through_a_tunnel(f"https://a.test:{site.server_port}/")).body == b"secure"


async def through_a_tunnel(url):
    """The browser's proxy stands in for a user's."""
    async with (
        guarded_context(FetchSettings(policy=POLICY), lambda: True) as options,
        fetcher(proxy=options["proxy"]["server"]) as client,
    ):
        return await client.fetch(url)


def test_the_next_address_is_tried_when_one_refuses(site):
    site.add("/", "second")
    policy = stand_in_policy({"a.test": f"127.0.0.3 {PRIVATE}"})
    assert fetch(f"http://a.test:{site.server_port}/", policy=policy).body == b"second"


def test_robots_rules_are_read_once_and_bind_redirects_too(site):
    rules = "\ufeffUser-agent: jsgate\nDisallow: /*.php$\n\nUser-agent: *\nDisallow: /\n"
    site.add("/robots.txt", rules, content_type="text/plain")
    urls = [site.add("/open", "open"), site.url("/a.php"), redirect(site, "/via", "/b.php")]
    results = {result.url: result for result in fetch_all(urls)}
    assert (results[urls[0]].body, results[urls[1]].code, results[urls[2]].code) == (
        b"open",
        "robots",
        "robots",
    )
    assert sorted(site.paths()) == ["/open", "/robots.txt", "/via"]
    assert fetch(urls[0], user_agent="OtherBot/1.0").code == "robots"
    assert fetch(urls[1], obey_robots=False).status == 404


def test_a_failing_robots_file_closes_the_site(site):
    site.add("/robots.txt", "down", 500)
    assert fetch(site.add("/", "page"), retries=0).code == "robots_unavailable"
    assert site.paths() == ["/robots.txt"]


@pytest.mark.parametrize(("robots", "delay"), [("", 0.2), ("User-agent: *\nCrawl-delay: 0.2", 0)])
def test_requests_to_a_host_keep_their_distance(site, robots, delay):
    site.add("/robots.txt", robots)
    start = time.monotonic()
    fetch_all([site.url(f"/{number}") for number in range(4)], delay=delay, host_concurrency=4)
    assert site.requests[-1].at - start >= 0.6


@pytest.mark.parametrize("limit", [{"host_concurrency": 2}, {"host_concurrency": 9, "concurrency": 2}])
def test_no_more_requests_are_in_flight_than_allowed(site, limit):
    inside, seen, pair = [], [], threading.Barrier(2, timeout=60)

    def busy(handler):
        inside.append(handler)
        pair.wait()
        time.sleep(0.05)
        seen.append(len(inside))
        inside.remove(handler)
        handler.reply("done")

    site.routes["/"] = busy
    fetch_all([site.url("/")] * 6, **limit)
    assert max(seen) == 2


def test_retry_after_is_waited_for(site):
    answers = iter([("busy", 429, "text/html", {"Retry-After": "1"}), ("page",)])
    site.routes["/"] = lambda handler: handler.reply(*next(answers))
    assert fetch(site.url("/")).body == b"page"
    assert site.requests[-1].at - site.requests[-2].at >= 1


def test_a_dropped_connection_is_tried_again(site):
    site.routes["/"] = lambda handler: site.paths().count("/") > 1 and handler.reply("page")
    assert fetch(site.url("/")).body == b"page"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (("busy", 503, "text/html", {"Retry-After": "0"}), "status_503"),
        (("busy", 429), "status_429"),
        (("broken", 500), "status_500"),
        (("half", 200, "text/html", {"Content-Length": 99}), "truncated"),
        ((gzip.compress(b"page" * 99)[:-12], 200, "text/html", {"Content-Encoding": "gzip"}), "truncated"),
        (("gone", 404), None),
        (("not gzip", 403, "text/html", {"Content-Encoding": "gzip"}), None),
    ],
)
def test_only_a_passing_failure_is_tried_again_and_the_last_answer_names_it(site, answer, cause):
    page = fetch(site.add("/", *answer), retries=2, max_wait=0.01)
    assert (page.status, page.passing_failure) == (answer[1], cause)
    assert site.paths().count("/") == (3 if cause else 1)


def test_a_busy_host_gets_a_rest_though_it_names_none(site):
    urls = [site.add("/a", "busy", 429), site.add("/b", "page")]
    fetch_all(urls, host_concurrency=1, retries=0)
    assert site.requests[-1].at - site.requests[-2].at >= 0.5


def test_a_long_retry_after_is_honoured_without_waiting(site):
    urls = [site.add("/a", "busy", 429, headers={"Retry-After": "3600"}), site.url("/b")]
    first, second = fetch_all(urls, host_concurrency=1)
    assert (first.status, second.code, site.paths()) == (429, "asked_to_wait", ["/robots.txt", "/a"])


def test_retry_after_may_be_a_date_or_nonsense():
    assert retry_after(503, formatdate(time.time() + 1000, usegmt=True)) == pytest.approx(1000, abs=100)
    assert [retry_after(429, "soon"), retry_after(429, "-5"), retry_after(200, "5")] == [None, 0, None]


def test_a_body_that_drips_for_ever_meets_the_deadline(site):
    def drip(handler):
        handler.reply("", headers={"Content-Length": None})
        while True:
            handler.wfile.write(b".")
            time.sleep(0.02)

    site.routes["/"] = drip
    assert fetch(site.url("/"), timeout=0.3, obey_robots=False).code == "timeout"


def test_waiting_for_a_turn_is_not_counted_in_the_deadline(site):
    async def run():
        async with fetcher(timeout=0.1, host_concurrency=1) as client, client.turn(site.url()):
            waiting = asyncio.create_task(client.try_fetch(site.url()))
            await asyncio.sleep(0.3)
            return waiting.done()

    assert not asyncio.run(run())


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        (None, bytes),
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("gzip, gzip", lambda body: gzip.compress(gzip.compress(body))),
    ],
)
def test_the_size_cap_counts_decompressed_bytes(site, encoding, compress):
    for size in 5000, 5001:
        site.add(f"/{size}", compress(b"x" * size), headers={"Content-Encoding": encoding})
    assert fetch(site.url("/5000"), max_bytes=5000).body == b"x" * 5000
    assert fetch(site.url("/5001"), max_bytes=5000).code == "too_large"


def test_a_cut_page_and_the_start_of_a_large_download_are_marked(site):
    cut = fetch(site.add("/cut", "half", headers={"Content-Length": 99}), retries=0)
    film = fetch(site.add("/film", "x" * 99, content_type="video/mp4"), max_bytes=4)
    assert [(cut.body, cut.truncated), (film.body, film.truncated)] == [(b"half", True), (b"xxxx", True)]
    assert film.passing_failure is None


def test_credentials_follow_redirects_to_the_named_host_and_its_www_only(site):
    port = site.server_port
    redirect(site, "/1", "/2", **{"Set-Cookie": "visit=1; Domain=a.test"})
    redirect(site, "/2", f"http://www.a.test:{port}/3")
    redirect(site, "/3", f"http://b.test:{port}/4")
    headers = (("X-Api-Key", "k"), ("Authorization", "Bearer t"), ("Accept-Language", "fr"))
    fetch(f"http://a.test:{port}/1", headers=headers, cookies=(("session", "s"),))
    sent = {request.path: request.headers for request in site.requests}
    assert (sent["/3"]["X-Api-Key"], sent["/3"]["Cookie"]) == ("k", "session=s; visit=1")
    for elsewhere in sent["/4"], sent["/robots.txt"]:
        assert not {"x-api-key", "cookie", "authorization"} & set(map(str.lower, elsewhere))
        assert elsewhere["Accept-Language"] == "fr"


@pytest.mark.parametrize(
    "url", ["http://a.test/", "https://a.test:8443/", "https://a.test.b.test/", "https://cdn.a.test/"]
)
def test_credentials_go_to_no_other_origin(url):
    assert FetchSettings(cookies=(("session", "s"),)).headers_for(url, "https://a.test/") == {}


def test_a_proxy_comes_from_the_setting_or_the_environment(site, monkeypatch):
    site.add("http://far.test/", "by proxy")
    assert fetch("http://far.test/", proxy=f"me:pw@{PRIVATE}:{site.server_port}").body == b"by proxy"
    assert site.requests[-1].headers["Proxy-Authorization"] == "Basic bWU6cHc="
    monkeypatch.setenv("http_proxy", site.url(""))
    assert fetch("http://far.test/").body == b"by proxy"
    monkeypatch.setenv("no_proxy", "far.test")
    assert fetch("http://far.test/").code == "dns"


@pytest.mark.parametrize(
    ("no_proxy", "url", "is_direct"),
    [
        ("a.test, 10.0.0.0/8", "http://10.1.2.3:8080/", True),
        ("10.0.0.0/8", "http://11.1.2.3/", False),
        ("10.0.0.0/8,fd00::/8", "http://[fd00::5]/", True),
        ("localhost,::1", "http://[::1]:8080/", True),
        ("[::1]", "http://[::1]/", True),
        ("a.test", "http://me:pw@a.test/", True),
        ("a.test", "http://a.test:pw@b.test/", False),
        ("a.test:81", "http://a.test:82/", False),
    ],
)
def test_no_proxy_takes_names_addresses_and_ranges(monkeypatch, no_proxy, url, is_direct):
    monkeypatch.setenv("http_proxy", "proxy.test:3128")
    monkeypatch.setenv("no_proxy", no_proxy)
    assert FetchSettings().proxy_for(url) == (None if is_direct else "http://proxy.test:3128")


def test_a_proxy_that_wants_a_login_gives_no_page(site):
    site.add("http://far.test/", "<h1>Proxy login</h1>", 407)
    assert fetch("http://far.test/", proxy=site.url(""), obey_robots=False).code == "proxy"


@pytest.mark.parametrize("replies", [[], [b"\5"], [b"\5\0"], [b"\5\0", b"\5\0\0"], [b"HTTP/1.1 400 No\r\n"]])
def test_a_socks_proxy_that_hangs_up_fails_each_url_alone(replies):
    async def hang_up(reader, writer):
        for reply in [*replies, b""]:
            await reader.read(1024)
            writer.write(reply)
        writer.close()

    async def run():
        async with await asyncio.start_server(hang_up, PRIVATE, 0) as proxy:
            address = f"socks5://{PRIVATE}:{proxy.sockets[0].getsockname()[1]}"
            async with fetcher(proxy=address) as client:
                urls = ["http://far.test/", "https://far.test/", f"http://{'long.' * 60}test/"]
                return [error.code async for _, error in client.fetch_each(urls)]

    assert asyncio.run(run()) == ["proxy"] * 3


def test_the_transport_posts_and_cuts_an_event_stream_short(site):
    def echo_for_ever(handler):
        posted = handler.rfile.read(int(handler.headers["Content-Length"]))
        handler.reply(posted, 200, "text/event-stream", {"Content-Length": None})
        handler.rfile.read()

    async def run():
        async with contextlib.aclosing(Transport(FetchSettings())) as transport:
            options = {"method": "POST", "content": b"data: 1", "stream_seconds": 0.5}
            return await transport.get(
                site.url(), {}, SiteCookies(), allow_private=True, max_bytes=99, **options
            )

    site.routes["/"] = echo_for_ever
    answer = asyncio.run(run())
    assert (site.requests[0].method, answer.body, answer.truncated) == ("POST", b"data: 1", True)


@pytest.mark.parametrize(("most_idle", "connections"), [(64, 30), (0, 90)])
def test_each_of_many_hosts_keeps_its_connection_up_to_a_limit(site, monkeypatch, most_idle, connections):
    def keep_open(handler):
        handlers.add(handler)
        handler.protocol_version, handler.close_connection = "HTTP/1.1", False
        handler.reply("page")

    handlers, site.routes["/"] = set(), keep_open
    monkeypatch.setattr("jsgate.web.fetch.connections.MOST_IDLE", most_idle)
    monkeypatch.setattr("jsgate.web.fetch.connections._IDLE_SECONDS", 600)
    urls = [f"http://host{number}.localhost:{site.server_port}/" for number in range(30)]
    assert {page.body for page in fetch_all(urls * 3, host_concurrency=1, obey_robots=False)} == {b"page"}
    assert len(handlers) == connections


def test_a_slow_host_holds_up_no_other(site):
    released = threading.Event()
    site.routes["/"] = lambda handler: (released.wait(60), handler.reply("slow"))
    with LoopbackSite() as quick:
        urls = [site.url("/")] * 40 + [quick.add("/", "quick")]
        results = fetch_all(urls, lambda _: released.set(), concurrency=3)
    assert [page.body for page in results] == [b"quick"] + [b"slow"] * 40


def test_an_endless_list_is_read_only_so_far_ahead(site):
    numbers = count()

    async def first():
        urls = (site.url(f"/{number}") for number in numbers)
        async with fetcher() as client, contextlib.aclosing(client.fetch_each(urls)) as results:
            return (await anext(results))[1]

    assert asyncio.run(first()).status == 404
    assert next(numbers) < 60_000


def test_a_list_that_breaks_gives_its_results_before_its_error(site):
    def urls():
        yield site.add("/", "page")
        raise InputError("cut")

    results = []
    with pytest.raises(InputError, match="cut"):
        fetch_all(urls(), results.append)
    assert [page.body for page in results] == [b"page"]


def test_settings_and_errors_cross_processes():
    settings, error = pickle.loads(pickle.dumps([FetchSettings(delay=2), FetchError("dns", "no", "a.test")]))
    assert settings == FetchSettings(delay=2)
    assert (error.code, str(error), error.url) == ("dns", "no", "a.test")
