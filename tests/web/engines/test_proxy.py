"""What the browser may reach, and as whom."""

import asyncio
from base64 import b64encode

import pytest
from support.browser import async_chromium, collect
from support.internet import PRIVATE, PUBLIC, stand_in_policy
from support.loopback import LoopbackSite
from support.pages import PROSE, page

from jsgate.web.browser.settling import prepare_page
from jsgate.web.fetch.settings import FetchSettings

POLICY = stand_in_policy({"intranet.test": PRIVATE})


@pytest.fixture
def public():
    with LoopbackSite(PUBLIC) as server:
        yield server


def add_reaching_page(server, target):
    """A page that asks `target` for something by every means, and holds on until the quiet ones are done."""
    server.add("/hop", "", 302, headers={"Location": f"http://{target}/redirected"})
    worker = f"new WebSocket('ws://{target}/worker-socket').onclose = () => postMessage(1)"
    server.add("/worker.js", worker, content_type="text/javascript")
    body = f"""{PROSE}<script src="http://{target}/script"></script><iframe src="http://{target}/frame"></iframe>
        <script>
        fetch('http://{target}/fetch'); fetch('/hop');
        const hold = setInterval(() => document.body.append('.'), 50);
        Promise.all([
            new Promise((done) => new WebSocket('ws://{target}/socket').onclose = done),
            new Promise((done) => new Worker('/worker.js').onmessage = done),
        ]).then(() => clearInterval(hold))</script>"""
    return server.add("/reach", page(body))


def test_a_private_page_that_the_user_named_reaches_private_addresses(site, tmp_path):
    with LoopbackSite() as other:
        url = add_reaching_page(site, f"intranet.test:{other.server_port}")
        collect(tmp_path, [url], policy=POLICY)

    assert set(other.paths()) == {"/script", "/frame", "/fetch", "/redirected", "/socket", "/worker-socket"}


def test_a_public_page_reaches_no_private_address(site, public, tmp_path):
    reach = add_reaching_page(public, f"intranet.test:{site.server_port}")
    leave = public.add("/leave", page(f"<script>location = '{site.url()}'</script>"))
    hop = public.add("/leave-by-redirect", page("<script>location = '/hop'</script>"))
    with LoopbackSite() as named:
        via = named.add("/", page(f"<script>location = '{reach}'</script>"))
        captures = collect(tmp_path, [reach, leave, hop, via], policy=POLICY)

    assert site.paths() == []
    assert ("fetch", f"http://intranet.test:{site.server_port}/redirected") in captures[reach].refused
    assert (captures[leave].failure, captures[hop].failure) == ("navigation", "navigation")
    assert captures[via].final_url == reach


def test_a_name_that_turns_private_after_its_check_is_not_reached(site, public, tmp_path):
    answers = iter([PUBLIC])
    policy = stand_in_policy({"rebinding.test": lambda: next(answers, PRIVATE)})
    target = f"http://rebinding.test:{site.server_port}/"
    url = public.add("/", page(f"{PROSE}<script>fetch('{target}')</script>"))

    captures = collect(tmp_path, [url], policy=policy)

    assert site.paths() == []
    assert captures[url].refused == [("fetch", target)]


def test_the_request_filter_alone_guards_a_page_of_someone_elses_context(site, public):
    public.add("/hop", "", 302, headers={"Location": site.url("/redirected")})
    url = public.add(
        "/", page(f'{PROSE}<script src="{site.url("/script")}"></script><script src="/hop"></script>')
    )

    async def run():
        async with async_chromium() as browser:
            tab = await browser.new_page()
            watch = await prepare_page(tab, url, FetchSettings(policy=POLICY))
            await tab.goto(url)
            return await watch.settle(60)

    assert {url for _, url in asyncio.run(run()).refused} == {site.url("/script"), site.url("/redirected")}
    assert site.paths() == []


def test_headers_and_cookies_go_to_the_named_site_alone_and_the_page_is_downloaded_once(
    site, public, tmp_path
):
    site.add("/api", "", 302, headers={"Location": public.url("/elsewhere")})
    url = site.add("/", page(f"{PROSE}<script>fetch('/api')</script>"), headers={"Set-Cookie": "own=1"})

    collect(tmp_path, [url], user_agent="Probe/1", headers=(("X-Key", "k"),), cookies=(("login", "me"),))

    def sent(server):
        return [
            (r.path, r.headers["User-Agent"], r.headers["X-Key"], r.headers["Cookie"])
            for r in server.requests
        ]

    assert sent(site) == [("/", "Probe/1", "k", "login=me"), ("/api", "Probe/1", "k", "login=me; own=1")]
    assert sent(public) == [("/elsewhere", "Probe/1", None, None)]


def test_the_browser_goes_through_the_users_proxy(site, tmp_path):
    # Only the proxy knows this name, and it is asked for whole URLs.
    url = "http://far.test/"
    site.add(url, page('<script src="/app.js"></script>'))
    site.add(f"{url}app.js", "document.write('PROX' + 'IED')", content_type="text/javascript")

    captures = collect(tmp_path, [url], proxy=site.url("").replace("//", "//me:p%40ss@"), policy=POLICY)

    assert b"PROXIED" in captures[url].rendered
    assert [r.headers["Proxy-Authorization"] for r in site.requests] == [
        f"Basic {b64encode(b'me:p@ss').decode()}"
    ] * 2
