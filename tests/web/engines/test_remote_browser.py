"""A Chromium and a Playwright server that were started apart, with none of the switches that jsgate gives."""

import asyncio
import json
import logging
import re
import shutil
import socket
import subprocess
import sys
import threading
import traceback
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest
from playwright.async_api import async_playwright
from support.browser import render_all
from support.fetching import fetcher, redirect
from support.internet import PRIVATE, PUBLIC, stand_in_policy
from support.loopback import LoopbackSite
from support.pages import PROSE, page
from websockets.sync.server import serve

from jsgate.errors import InputError
from jsgate.serving.reader import Reader
from jsgate.web.browser.launch import find_browser, launch_options
from jsgate.web.engines.chromium.engine import ChromiumEngine
from jsgate.web.rendering import RenderSettings

SCRIPT = {"content_type": "text/javascript"}
APP = page("<p id=out></p><script src=/app.js></script>")
# Whatever a browser tries by itself goes nowhere.
LOOPBACK_ONLY = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {PRIVATE}, EXCLUDE {PUBLIC}"


@contextmanager
def running(*command):
    """Yields the endpoint that the program prints."""
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            endpoint = next(found[0] for line in process.stdout if (found := re.search(r"ws://\S+", line)))
            threading.Thread(target=process.stdout.read, daemon=True).start()
            yield endpoint
        finally:
            for each in (*process.children(recursive=True), process):
                with suppress(psutil.NoSuchProcess):
                    each.kill()


def chromium_apart(profile, port=0, program=None):
    switches = (
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-popup-blocking",
        "--site-per-process",
    )
    own = (f"--user-data-dir={profile}", f"--remote-debugging-port={port}", LOOPBACK_ONLY)
    return running(program or find_browser(), *switches, *own, "about:blank")


def over_http(endpoint):
    return "http://" + endpoint.split("/")[2]


@pytest.fixture(scope="module")
def cdp(tmp_path_factory):
    with chromium_apart(tmp_path_factory.mktemp("profile"), program=shutil.which("chromium")) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def playwright_server(tmp_path_factory):
    config = tmp_path_factory.mktemp("server") / "config.json"
    config.write_text(
        json.dumps({"executablePath": find_browser(), "host": PRIVATE, "args": [LOOPBACK_ONLY]})
    )
    command = ("-m", "playwright", "launch-server", "--browser=chromium", f"--config={config}")
    with running(sys.executable, *command) as endpoint:
        yield endpoint


@contextmanager
def echoing_socket():
    def echo(connection):
        headers = connection.request.headers
        connection.send(f"[{connection.recv()} {headers['Cookie']} {headers['Origin']}]")

    with serve(echo, PUBLIC, 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://{PUBLIC}:{server.socket.getsockname()[1]}/"


async def contexts_in(endpoint):
    async with async_playwright() as playwright:
        connect = (
            playwright.chromium.connect_over_cdp if "devtools" in endpoint else playwright.chromium.connect
        )
        session = await (await connect(endpoint)).new_browser_cdp_session()
        return (await session.send("Target.getBrowserContexts"))["browserContextIds"]


@pytest.mark.parametrize("kind", ["cdp", "playwright_server"])
def test_a_public_page_gets_its_content_reaches_nothing_private_and_leaves_nothing(kind, request):
    endpoint = request.getfixturevalue(kind)
    with (
        LoopbackSite(PUBLIC) as site,
        echoing_socket() as echo,
        socket.create_server((PRIVATE, 0)) as private,
    ):
        inside = f"{PRIVATE}:{private.getsockname()[1]}"
        tries = f"""new WebSocket('ws://{inside}/'); fetch('http://{inside}/').catch(() => {{}});
            fetch('{redirect(site, "/in", f"http://{inside}/")}', {{mode: 'no-cors'}}).catch(() => {{}});"""
        site.add("/worker.js", f"{tries} fetch('/data').then(r => r.text()).then(postMessage)", **SCRIPT)
        site.add("/frame", f"<script>{tries} parent.postMessage('[frame]', '*')</script>")
        site.add("/data", "[worker]")
        redirect(site, "/post", "/posted", **{"Set-Cookie": "b=2"})
        site.add("/posted", "[posted]")
        site.routes["/echo"] = lambda h: h.reply(h.rfile.read(int(h.headers["Content-Length"])))
        script = f"""{tries}
            const show = text => out.append(text);
            onmessage = new Worker('/worker.js').onmessage = event => show(event.data);
            const socket = new WebSocket('{echo}');
            socket.onopen = () => socket.send('socket');
            socket.onmessage = event => {{
                show(event.data);
                document.body.insertAdjacentHTML('beforeend', `<iframe src="http://other.test:{site.server_port}/frame">`);
                fetch('/post', {{method: 'POST'}}).then(r => r.text()).then(show);
            }};
            fetch('/echo', {{method: 'POST', body: new Blob(['[Málaga]'])}}).then(r => r.text()).then(show);
            open('http://{inside}/'); show(`[${{typeof RTCPeerConnection}}]`)"""
        site.add("/app.js", script, content_type="text/javascript; charset=utf-8")
        url = site.add("/", APP.replace("<p ", f"{PROSE}<p "), headers={"Set-Cookie": "a=1"})

        [rendering] = render_all(
            [url], browser=endpoint, fetching={"policy": stand_in_policy({"other.test": PUBLIC})}
        )

        private.setblocking(False)
        with pytest.raises(BlockingIOError):
            private.accept()
    shown = {"worker", "frame", "posted", "Málaga", "undefined", f"socket a=1 {site.url('')}"}
    assert set(re.findall(r"\[(.*?)\]", rendering.html)) == shown
    assert [each.headers["Cookie"] for each in site.requests if each.path == "/posted"] == ["a=1; b=2"]
    assert asyncio.run(contexts_in(endpoint)) == []


def test_requests_go_through_the_users_proxy_and_a_sites_script_is_fetched_once(site, cdp):
    site.add("http://far.test/app.js", "out.append('R' + 'AN'); fetch(location + '/data')", **SCRIPT)
    site.add("http://far.test/1/data", "", 407)
    urls = ["http://far.test/0", "http://far.test/1"]
    for url in urls:
        site.add(url, APP.replace("<p ", f"{PROSE}<p "))

    results = render_all(urls, workers=1, browser=over_http(cdp), fetching={"proxy": site.url("")})

    assert [("RAN" in each.html, each.passing_failure) for each in results] == [
        (True, None),
        (True, "failed_request"),
    ]
    assert site.paths().count("http://far.test/app.js") == 1


def test_a_browser_that_restarts_is_connected_to_again(site, tmp_path):
    url = site.add("/", APP)
    site.add("/app.js", "out.append('R' + 'AN')", **SCRIPT)

    async def run():
        async with fetcher(obey_robots=False) as client:
            fetched = await client.fetch(url)
            with chromium_apart(tmp_path / "first") as endpoint:
                address = over_http(endpoint)
                engine = ChromiumEngine(client.settings, RenderSettings(address))
                await engine.render(fetched, url)
            async with engine:
                rendering = asyncio.create_task(engine.render(fetched, url))
                await asyncio.sleep(1)
                with chromium_apart(tmp_path / "second", httpx.URL(address).port):
                    return await rendering

    assert "RAN" in asyncio.run(run()).html


def test_the_token_of_a_refusing_endpoint_is_in_no_log_or_result(site, monkeypatch, caplog):
    site.routes["/SECRET"] = site.routes["/SECRET/json/version/"] = lambda h: h.reply(h.path, 401)
    host = f"{PRIVATE}:{site.server_port}"
    monkeypatch.setenv("JSGATE_BROWSER", f"http://me:SECRET@{host}/SECRET?token=SECRET")
    caplog.set_level(logging.DEBUG)

    with Reader(engine="chromium", allow_private=True, obey_robots=False) as reader:
        result = reader.read(site.add("/", APP), render=True)

    assert result.not_rendered == "no_browser"
    assert f"{host}, over CDP (401) or as a Playwright server (401)" in caplog.text
    assert "SECRET" not in caplog.text + repr(result) + repr(RenderSettings(find_browser()))


@pytest.mark.parametrize(
    "typed",
    ["wws://pool.test/SECRET", "pool.test:3000/SECRET", "ws://pool.test:x/SECRET", "ws://pool.test/SECRET"],
)
def test_what_cannot_be_launched_is_refused_without_its_token(typed):
    with pytest.raises(InputError, match="JSGATE_BROWSER") as refusal:
        launch_options(typed)
    assert "SECRET" not in "".join(traceback.format_exception(refusal.value))


def test_an_endpoint_is_taken_as_people_paste_it():
    assert find_browser(" WSS://Pool.test?token=Ab\n") == "wss://pool.test/?token=Ab"
