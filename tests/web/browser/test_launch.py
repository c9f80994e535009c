import asyncio
import json

import pytest
from playwright.async_api import async_playwright
from support.pages import ARTICLE

from jsgate import InputError
from jsgate.web.browser.launch import find_browser, launch_options


def program(folder, name):
    path = folder / name
    path.touch(0o755)
    return str(path)


def test_the_browser_is_the_setting_then_the_variable_then_on_path_then_playwrights(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JSGATE_BROWSER", raising=False)
    assert find_browser() is None
    assert program(tmp_path, "chromium") == find_browser()
    assert program(tmp_path, "chromium-headless-shell") == find_browser()
    monkeypatch.setenv("JSGATE_BROWSER", program(tmp_path, "by-variable"))
    assert find_browser() == str(tmp_path / "by-variable")
    assert program(tmp_path, "by-setting") == find_browser("by-setting")


def test_a_named_browser_that_does_not_exist_is_an_error(tmp_path):
    with pytest.raises(InputError, match="not a program"):
        find_browser(str(tmp_path / "chromium"))


def test_chromium_requests_nothing_of_its_own(site, tmp_path):
    log = tmp_path / "net.json"
    options = launch_options()
    # Should it try, the attempt is logged but goes nowhere.
    options["args"] += [f"--log-net-log={log}", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]

    async def browse():
        async with async_playwright() as playwright, await playwright.chromium.launch(**options) as browser:
            page = await browser.new_page()
            await page.goto(site.add("/", ARTICLE))
            await asyncio.sleep(2)

    asyncio.run(browse())

    urls = {event.get("params", {}).get("url") for event in json.loads(log.read_text())["events"]} - {None}
    assert site.url() in urls
    assert [url for url in urls if not url.startswith(site.url())] == []
