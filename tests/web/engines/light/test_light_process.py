"""The light engine's processes: their caps, what they are told, and their end."""

import asyncio
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from jsgate.errors import InputError
from jsgate.web.engines.light import tab
from jsgate.web.engines.light.engine import LightEngine
from jsgate.web.engines.light.program import can_run
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import RenderError

WHOLE = "<body><script>document.body.append('FOU' + 'ND')</script>"


def programs(parent=None):
    children = psutil.Process(parent).children(recursive=True)
    return [child for child in children if child.name() == "lightpanda"]


@pytest.mark.parametrize(
    "settings",
    [{"user_agent": "Mozilla/5.0"}, {"user_agent": "Käfer"}, {"headers": (("User-Agent", "mozilla/5.0"),)}],
)
def test_a_user_agent_that_the_program_refuses_is_not_disguised(settings):
    assert can_run(FetchSettings())
    assert not can_run(FetchSettings(**settings))
    with pytest.raises(InputError, match="user agent"):
        LightEngine(FetchSettings(**settings), timeout=1, workers=1)


def test_an_endless_script_is_stopped_and_the_next_page_is_whole(open_light, site, monkeypatch):
    monkeypatch.setattr(tab, "MOST_CPU", 0.3)
    light = open_light()
    with pytest.raises(RenderError) as caught:
        light.render(site.add("/", "<script>for (;;);</script>"))
    assert caught.value.code == "cpu_limit"
    assert programs() == []
    assert "FOUND" in light.render(site.add("/", WHOLE)).html


def test_a_page_that_never_rests_gives_what_it_has(open_light, site, monkeypatch):
    monkeypatch.setattr(tab, "MOST_CPU", 0.3)
    script = "setInterval(() => { for (let n = 0; n < 1e6; n++); document.body.append('.') }, 1)"
    rendering = open_light().render(site.add("/", f"{WHOLE}<script>{script}</script>"))
    assert "FOUND" in rendering.html
    assert (rendering.partial, rendering.settled) == ("cpu_limit", False)


def test_a_page_that_hoards_memory_is_stopped(open_light, site, monkeypatch):
    monkeypatch.setattr(tab, "MOST_MEMORY", 150 * 2**20)
    script = "const kept = new Uint8Array(2e8).fill(1); for (;;);"
    with pytest.raises(RenderError) as caught:
        open_light().render(site.add("/", f"<script>{script}</script>"))
    assert caught.value.code == "memory_limit"


@pytest.mark.parametrize(
    "script",
    [
        "JSON.stringify = Array.prototype.map = String.prototype.slice = null",
        "String.prototype.toWellFormed = () => 5",
        "document.documentElement.remove()",
        "document.body.append('\\ud800'); fetch('/\\ud800', {headers: {a: 'é'}}); document.cookie = '\\ud800=\\0'",
        "fetch('http://[bad'); fetch('http://a.test:99999/'); fetch('http://' + 'a'.repeat(300) + '.test/')",
        "alert(1); confirm(2); prompt(3); document.open(); document.write('x')",
    ],
)
def test_a_page_that_misbehaves_gives_a_rendering_or_a_render_error(light, site, script):
    try:
        assert isinstance(light.render(site.add("/", f"<body><script>{script}</script>")).html, str)
    except RenderError as error:
        assert error.code == "unreadable"
    assert "FOUND" in light.render(site.add("/", WHOLE)).html


def test_pages_share_a_few_processes_and_a_dead_one_is_replaced(open_light, site):
    before, light = set(programs()), open_light(workers=2)
    urls = [site.add(f"/{n}", f"<body><script>document.body.append({n} * 111)</script>") for n in range(1, 7)]

    async def render_all():
        pages = [await light.fetcher.fetch(url) for url in urls]
        return await asyncio.gather(*(light.engine.render(page, page.url) for page in pages))

    for _ in range(2):
        assert all(str(n * 111) in each.html for n, each in enumerate(light.runner.run(render_all()), 1))
        started = set(programs()) - before
        assert len(started) == 2
        for program in started:
            program.kill()


def test_a_cancelled_render_leaves_no_process(open_light, site):
    before, light = set(programs()), open_light()

    async def cancel():
        page = await light.fetcher.fetch(site.add("/", "<script>fetch('/slow')</script>"))
        render = asyncio.create_task(light.engine.render(page, page.url))
        while "/slow" not in site.paths():
            await asyncio.sleep(0.01)
        render.cancel()
        await asyncio.wait([render])

    site.routes["/slow"] = lambda handler: handler.rfile.read(1)
    light.runner.run(cancel())
    assert set(programs()) == before


OWNER = """
import asyncio, sys
sys.modules["playwright"] = None
from jsgate.web.engines.light.engine import LightEngine
from jsgate.web.fetch.fetcher import Fetcher, FetchSettings

async def main():
    settings = FetchSettings(obey_robots=False, cookies=(("key", "secret"),))
    page = await Fetcher(settings).fetch(sys.argv[1])
    await LightEngine(settings, timeout=60, workers=1).render(page, page.url)
    print("lightpanda" in sys.modules, flush=True)
    input()

asyncio.run(main())
"""


def test_the_program_learns_no_secret_and_ends_when_its_owner_is_killed(site, monkeypatch, tmp_path):
    monkeypatch.setenv("API_KEY", "secret")
    (deep := tmp_path / ("deep" * 30)).mkdir()
    monkeypatch.setenv("TMPDIR", str(deep))
    command = [sys.executable, "-c", OWNER, site.add("/", WHOLE)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as owner:
        assert owner.stdout.readline() == "False\n"
        [program] = programs(owner.pid)
        assert "secret" not in str([program.cmdline(), program.environ()])
        assert program.environ()["LIGHTPANDA_DISABLE_TELEMETRY"] == "true"
        folder = Path(program.cwd())
        assert [path.name for path in folder.rglob("*") if path.is_file()] == []
        owner.kill()
    program.wait(30)
    end = time.monotonic() + 30
    while folder.exists() and time.monotonic() < end:
        time.sleep(0.01)
    assert not folder.exists()
