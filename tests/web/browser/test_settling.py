import asyncio
import threading
import time

import pytest
from support.browser import async_chromium, collect
from support.loopback import LoopbackSite
from support.pages import PROSE, page

from jsgate.web.browser.settling import prepare_page
from jsgate.web.fetch.settings import FetchSettings

SHOW = "<script>const show = (to = document.body) => to.append('ARR' + 'IVED')</script>"
TALL = '<div style="height: 1500px"></div>'

LATE = {
    "a timer of two seconds": f"{PROSE}<script>setTimeout(show, 2000)</script>",
    "a timer set by a timer": f"{PROSE}<script>setTimeout(() => setTimeout(show, 1200), 900)</script>",
    "an interval": f"{PROSE}<script>id = setInterval(() => (show(), clearInterval(id)), 900)</script>",
    "a fade": f"""{PROSE}<script>requestAnimationFrame(function fade(time) {{
        (document.body.style.opacity = time / 1200) < 1 ? requestAnimationFrame(fade) : show() }})</script>""",
    "the end of an animation": f"""{PROSE}<style>@keyframes turn {{to {{rotate: 1turn}}}}</style>
        <p id=x style="animation: turn 1s">*</p><script>x.addEventListener("animationend", () => show())</script>""",
    "a slow data request": f"{PROSE}<script>fetch('/slow').then(() => show())</script>",
    "a request, then a timer": f"{PROSE}<script>fetch('/slow').then(() => setTimeout(show, 900))</script>",
    "a splash text": "<p>Loading…</p><script>setTimeout(show, 3000)</script>",
    "a long splash": "<p id=s>Initializing…</p><script>setTimeout(() => (s.remove(), show()), 6500)</script>",
    "a long splash between menus": f"""<nav>{PROSE}</nav><main id=m>Wird geladen...</main>
        <script>setTimeout(() => (m.innerHTML = '', show(m)), 6500)</script>""",
    "a splash element": f'<div class="app-spinner">*</div>{PROSE}<script>setTimeout(show, 3000)</script>',
    "a worker": f"""{PROSE}<script>
        const code = new Blob(['setTimeout(() => postMessage(1), 200)']);
        new Worker(URL.createObjectURL(code)).onmessage = () => show()</script>""",
    "a scroll past the middle": f"""{PROSE}{TALL}<div id="lazy" style="height: 500px"></div>{TALL}<script>
        new IntersectionObserver(([seen]) => seen.isIntersecting && setTimeout(show, 200)).observe(lazy)
        </script>""",
    "a late script redirect": f"{PROSE}<script>setTimeout(() => location.replace('/moved'), 300)</script>",
    "a meta refresh": f'<meta http-equiv="refresh" content="1; url=/target">{PROSE}',
    "dialogs": "<script>alert(1); confirm(2); prompt(3); show()</script>",
    "a download": "<script>show(); location = '/file'</script>",
}


def slow(handler):
    time.sleep(2.5)
    handler.reply("{}")


@pytest.fixture(scope="module")
def late(tmp_path_factory):
    with LoopbackSite() as site:
        site.routes["/slow"] = slow
        site.add("/moved", "", 302, headers={"Location": "/target"})
        site.add("/target", page(f"{PROSE}<script>setTimeout(show, 300)</script>", SHOW))
        site.add("/file", "a,b", headers={"Content-Disposition": "attachment"})
        urls = {name: site.add(f"/{n}", page(body, SHOW)) for n, (name, body) in enumerate(LATE.items())}
        captures = collect(tmp_path_factory.mktemp("late"), urls.values(), workers=4)
    return {name: captures[url] for name, url in urls.items()}


@pytest.mark.parametrize("cause", LATE)
def test_content_is_awaited_behind(late, cause):
    assert b"ARRIVED" in late[cause].rendered
    assert late[cause].refused == []


def test_a_script_redirect_sets_the_final_url(late):
    assert late["a late script redirect"].final_url.endswith("/target")


def render(site, body, timeout=60):
    """On a page that the caller made, as the crawlers do."""

    async def run():
        async with async_chromium() as browser:
            tab, url = await browser.new_page(), site.add("/", page(body))
            watch = await prepare_page(tab, url, FetchSettings(), allow_private=True)
            await tab.goto(url)
            return await watch.settle(timeout)

    return asyncio.run(run())


@pytest.mark.parametrize("mode", ["open", "closed"])
def test_nested_shadow_roots_are_read(site, mode):
    rendering = render(
        site,
        f"""<div id="host">light</div><script>
        const outer = host.attachShadow({{mode: '{mode}'}});
        outer.innerHTML = '<p></p>';
        outer.firstChild.attachShadow({{mode: '{mode}'}}).append('deep')</script>""",
    )

    root = f'<template shadowrootmode="{mode}">'
    assert f'<div id="host">{root}<p>{root}deep</template></p></template>light</div>' in rendering.html


def test_a_closed_root_that_the_markup_declares_is_read(site):
    declared = '<div><template shadowrootmode="closed"><p>inside</p></template></div>'
    assert declared in render(site, declared).html


def test_images_fonts_and_media_are_not_requested(site):
    site.add("/a.css", "@font-face {font-family: f; src: url(/f.woff)} p {font-family: f}", 200, "text/css")

    rendering = render(site, '<link rel=stylesheet href="/a.css"><p>x<img src="/i.png"><video src="/v.mp4">')

    assert site.paths() == ["/", "/a.css"]
    assert rendering.refused == ()


def test_a_skipped_image_keeps_its_address_and_its_item(site):
    cards = """<p>Dinghy<img src="/dinghy.png" onerror="this.parentNode.remove()">
        <p><img src="/sloop.png" onerror="this.src = '/none.png'" onload="this.after('SLO' + 'OP')">
        <p><img src onerror="this.after('NO' + 'NE')">"""

    html = render(site, cards).html

    assert all(part in html for part in ("Dinghy", 'src="/sloop.png"', "SLOOP", "NONE"))


def test_clocks_heartbeats_and_polling_do_not_keep_a_page_from_settling(site):
    site.add("/poll", "{}")

    rendering = render(
        site,
        f"""{PROSE}<p id="clock"></p><script>
        setInterval(() => clock.textContent = Date.now(), 20);
        (function poll() {{ fetch('/poll?' + Date.now()).then((r) => r.json()); setTimeout(poll, 400) }})()
        </script>""",
    )

    assert rendering.settled


def test_failed_requests_and_errors_are_noted_and_the_deadline_holds(site):
    released = threading.Event()
    site.routes["/never"] = lambda _: released.wait(60)
    site.routes["/dropped"] = lambda _: None
    site.add("/broken", "", 500)

    rendering = render(
        site,
        f"""{PROSE}<script src="/absent.js"></script><script>
        for (const path of ['/never?key=secret', '/dropped', '/broken']) fetch(path).catch(() => {{}});
        throw new Error('boom')</script>""",
        timeout=3,
    )
    released.set()

    assert not rendering.settled
    assert "The harbour office" in rendering.html
    assert sorted(rendering.refused) == [
        ("fetch", site.url(path)) for path in ("/broken", "/dropped", "/never")
    ]
    assert rendering.missing == (("script", site.url("/absent.js")),)
    assert rendering.errors == ("boom",)
