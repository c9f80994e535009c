"""What one render leaves for the next, and which renders count as failed."""

import asyncio
import re
import threading
import time
from contextlib import suppress

import psutil
import pytest
from support.browser import render_all
from support.fetching import fetcher, redirect
from support.internet import PRIVATE, PUBLIC, stand_in_policy
from support.loopback import LoopbackSite
from support.pages import PROSE, page

from jsgate.web.browser import request_rules
from jsgate.web.engines.chromium.engine import ChromiumEngine
from jsgate.web.rendering import RenderSettings

SCRIPT = {"content_type": "text/javascript", "headers": {"Cache-Control": "max-age=600"}}
REMEMBER = """<p id=out></p><script src="/app.js"></script><script>
    out.textContent = `[${[localStorage.a, sessionStorage.a, window.name, document.cookie]}]`;
    localStorage.a = sessionStorage.a = window.name = 'x'; document.cookie = 'a=x'</script>"""


def render_in_turn(urls, between=lambda: None, load=(), timeout=60, **fetching):
    async def run():
        renderings = []
        settings = RenderSettings(timeout=timeout, load=frozenset(load))
        async with (
            fetcher(obey_robots=False, **fetching) as client,
            ChromiumEngine(client.settings, settings, workers=1) as browsers,
        ):
            for url in urls:
                renderings.append(await browsers.render(await client.fetch(url), url))
                await asyncio.to_thread(between)
        return renderings

    return asyncio.run(run())


def at(site, host, path="/"):
    return f"http://{host}:{site.server_port}{path}"


def remembered(renderings):
    return [re.search(r'"out">\[(.*?)\]', rendering.html)[1] for rendering in renderings]


def test_a_site_keeps_its_state_and_scripts_and_no_other_site_sees_them(site):
    site.add("/", page(REMEMBER))
    site.add("/app.js", "", **SCRIPT)
    renderings = render_in_turn([at(site, host) for host in ("a.test", "b.test", "a.test")])
    assert remembered(renderings) == [",,,", ",,,", "x,x,x,a=x"]
    assert site.paths().count("/app.js") == 2


def test_nothing_is_kept_when_cookies_are_not(site):
    url = site.add("/", page(REMEMBER))
    assert remembered(render_in_turn([url, url], keep_cookies=False)) == [",,,", ",,,"]
    assert {request.headers["Cookie"] for request in site.requests} == {None}


def test_a_third_party_cannot_follow_the_browser_from_site_to_site(site):
    site.add("/", page(f'<script src="{at(site, "cdn.a.test", "/id.js")}"></script>'))
    site.add("/id.js", "", content_type="text/javascript", headers={"Set-Cookie": "id=1"})
    render_in_turn([at(site, "a.test"), at(site, "b.test")])
    assert [request.headers["Cookie"] for request in site.requests] == [None] * 4


@pytest.mark.parametrize("host", ["a.test", "localhost", PRIVATE])
def test_cookies_pass_from_redirects_to_the_browser_and_back(site, host):
    town = "town=Málaga".encode().decode("latin-1")
    redirect(site, "/in", "/via", **{"Set-Cookie": "login=1; HttpOnly"})
    redirect(site, "/via", "/app", **{"Set-Cookie": town})
    script = "fetch('/api').then(() => { document.cookie = 'js=1'; document.cookie = 'drop=; Max-Age=0' })"
    site.add("/app", page(f"<p id=out></p><script>{script}</script>"), headers={"Set-Cookie": "drop=1"})
    site.add("/api", "{}")
    site.add(
        "/out", page("<script>fetch('/last')</script><p>Bye"), headers={"Set-Cookie": "login=; Max-Age=0"}
    )

    render_in_turn([at(site, host, "/in"), at(site, host, "/out")])

    sent = {request.path: set((request.headers["Cookie"] or "").split("; ")) for request in site.requests}
    assert sent["/api"] == {"login=1", town, "drop=1"}
    assert sent["/out"] == {"login=1", town, "js=1"}
    assert sent["/last"] == {town, "js=1"}


def test_a_page_that_has_been_read_stops_running_and_each_route_is_a_new_page(site):
    script = "document.body.append('At ' + location.hash); setInterval(() => fetch('/beat'), 2100)"
    url = site.add("/", page(f"{PROSE}<script>{script}; onbeforeunload = () => 'stay'</script>"))
    beats = []

    def wait():
        before = site.paths().count("/beat")
        time.sleep(2.5)
        beats.append(site.paths().count("/beat") - before)

    first, second = render_in_turn([f"{url}#/one", f"{url}#/two"], wait)
    assert ("At #/one" in first.html, "At #/two" in second.html, beats) == (True, True, [0, 0])


def test_a_public_page_does_not_inherit_the_rights_of_a_private_one_of_its_site(site):
    reach = page(f"{PROSE}<script>fetch('{site.url('/secret')}?' + location.hostname)</script>")
    policy = stand_in_policy({"inner.a.test": PRIVATE, "www.a.test": PUBLIC})
    with LoopbackSite(PRIVATE) as inner, LoopbackSite(PUBLIC, inner.server_port) as public:
        inner.add("/", reach)
        public.add("/", reach)
        render_in_turn([at(inner, "inner.a.test"), at(public, "www.a.test")], policy=policy)
    assert site.paths() == ["/secret?inner.a.test"]


@pytest.mark.parametrize(("load", "loaded"), [((), set()), (("images", "trackers"), {"/i.png", "/track.js"})])
def test_trackers_and_images_are_loaded_only_when_asked_for(site, monkeypatch, load, loaded):
    monkeypatch.setattr(request_rules, "BLOCKABLE_HOSTS", {"a.test"})
    tracker = at(site, "cdn.a.test", "/track.js")
    url = site.add("/", page(f'{PROSE}<img src="/i.png"><script src="{tracker}"></script>'))
    site.add("/track.js", "", content_type="text/javascript")
    [rendering] = render_in_turn([url], load=load)
    assert (set(site.paths()) - {"/"}, rendering.refused) == (loaded, ())


def test_a_render_fails_for_now_when_what_it_needs_was_not_to_be_had(site):
    for status in (403, 404, 500, 503):
        site.add(f"/{status}", "", status)
    site.add("/cut", "show(", content_type="text/javascript", headers={"Content-Length": 99})
    site.add("/busy", page(PROSE), 503)
    answers = iter([("", 503), ("{}",)])
    site.routes["/second-time"] = lambda handler: handler.reply(*next(answers))
    shell, elsewhere = "<p>Harbour app</p>", at(site, "b.test", "/503")
    expected = {
        f'{shell}<script src="/503"></script>': "failed_request",
        f'{shell}<script src="/cut"></script>': "failed_request",
        f'{shell}<script src="{elsewhere}"></script>': "failed_request",
        f"<nav>{PROSE}</nav><script>fetch('/500')</script>": "failed_request",
        f"{PROSE}<script>fetch('/503')</script>": "failed_request",
        "<script>location = '/busy'</script>": "status_503",
        f'{shell}<script src="/404"></script><script>fetch("/403")</script>': None,
        f"{shell}<script>fetch('/second-time').then(() => fetch('/second-time'))</script>": None,
        f'{PROSE}<script src="{elsewhere}"></script><script>fetch("/500")</script>': None,
    }
    urls = [site.add(f"/page/{number}", page(body)) for number, body in enumerate(expected)]
    assert [rendering.passing_failure for rendering in render_in_turn(urls)] == list(expected.values())


def test_a_page_that_still_asks_to_wait_has_not_settled(site):
    notice = "<p>Initializing…</p><script></script>"
    urls = [site.add("/splash", page(notice)), site.add("/widget", page(PROSE + notice))]
    found = [(each.settled, each.passing_failure) for each in render_in_turn(urls, timeout=6)]
    assert found == [(False, "still_loading"), (False, None)]


def test_only_a_page_that_lacks_its_data_at_the_deadline_has_failed(site):
    released = threading.Event()

    def stalls(content_type):
        def answer(handler):
            handler.reply(" " * 2000, content_type=content_type, headers={"Content-Length": None})
            released.wait(90)

        return answer

    site.routes["/api/boats"] = site.routes["/api/poll"] = site.routes["/next"] = lambda _: released.wait(90)
    site.routes["/stalled"], site.routes["/ticks"] = stalls("application/json"), stalls("text/plain")
    intro, hole, third = PROSE[:200], "<ul id=boats></ul>", at(site, "b.test", "/next")
    stream = "const ticks = new XMLHttpRequest(); ticks.open('GET', '/ticks'); ticks.send()"
    expected = {
        f"{intro}<script>fetch('/api/boats')</script>": "deadline",
        f"{PROSE}{hole}<script>fetch('/api/boats')</script>": "deadline",
        f"{PROSE}{hole}<script>fetch('/stalled').then((answer) => answer.json())</script>": "deadline",
        f"{PROSE}<script async src='/next'></script>": "deadline",
        f"{intro}<p>Loading boats…</p><script>fetch('{third}')</script>": "deadline",
        f"{PROSE}<script>fetch('/next')</script>": None,
        f"{PROSE}{hole}<script>fetch('/api/poll')</script>": None,
        f"{PROSE}{hole}<script>{stream}</script>": None,
        f"{PROSE}{hole}<script>fetch('{third}')</script>": None,
    }
    urls = [site.add(f"/page/{number}", page(body)) for number, body in enumerate(expected)]

    renderings = render_all(urls, timeout=10, workers=len(urls))
    released.set()

    assert [(each.passing_failure, each.partial) for each in renderings] == [
        (c, c) for c in expected.values()
    ]
    assert all("The harbour office" in each.html for each in renderings)


def test_pages_share_one_browser_and_outlive_its_death_and_its_drivers(site):
    others = set(psutil.Process().children())
    asked, released = threading.Semaphore(0), threading.Event()

    def held(handler):
        asked.release()
        released.wait(90)
        handler.reply("Tides")

    site.routes["/data"] = held
    script = (
        "fetch('/data?' + Math.random()).then((r) => r.text()).then((text) => document.body.append(text))"
    )
    urls = [site.add(f"/{number}", page(f"{PROSE}<script>{script}</script>")) for number in range(2)]
    browsers = []

    def kill():
        for pages_asking, victim in ((2, "driver"), (1, "browser")):
            assert all(asked.acquire(timeout=90) for _ in range(pages_asking))
            driver = max(set(psutil.Process().children()) - others, key=psutil.Process.create_time)
            browsers.append(len(driver.children()))
            for process in [driver] if victim == "driver" else driver.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        released.set()

    threading.Thread(target=kill, daemon=True).start()
    renderings = render_all(urls)

    assert [(each.passing_failure, "Tides" in each.html) for each in renderings] == [(None, True)] * 2
    assert (browsers, set(psutil.Process().children()) - others) == ([1, 1], set())
