"""`jsgate review` as a reviewer meets it: the real command, and its page in Chromium."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect
from support.browser import chromium
from support.pages import ARTICLE, NAV, PROSE, SHELL

from jsgate.cli.main import main
from jsgate.datasets.labelling.reviews import read_reviews
from jsgate.datasets.labelling.tables import read_table
from jsgate.files.warc_writer import CaptureWriter

URL = "https://harbour.example/"
BANNER = '<div class="cookie-banner">We use cookies</div>'
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def tab(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def writer(tmp_path):
    with CaptureWriter(tmp_path / "captures.warc.gz") as writer:
        yield writer


@contextmanager
def reviewing(folder):
    command = [sys.executable, "-m", "jsgate", "review", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
        finally:
            process.send_signal(signal.SIGKILL)


def press(tab, key, progress):
    tab.keyboard.press(key)
    expect(tab.locator("#progress")).to_have_text(f"{progress} answered")


def visit(tab, address, progress):
    tab.goto(address)
    expect(tab.locator("#progress")).to_have_text(f"{progress} answered")


def test_gains_are_highlighted_consent_is_dimmed_and_screenshots_show(writer, tab, tmp_path):
    rendered = f"{NAV}{BANNER}<p>🐟 The boats come in: gulls cry, 満潮!</p>"
    static = '<a href="/news">news</a><p>The boats come in</p>'
    writer.write(
        URL, static.encode(), rendered=rendered, attachments={"rendered-screenshot": tab.screenshot()}
    )
    with reviewing(tmp_path) as address:
        visit(tab, address, "0 of 1")
        expect(tab.locator("#static .text")).to_have_text("news The boats come in")
        expect(tab.locator("#rendered .text mark")).to_have_text(
            ["tides", "walks", "museum", "about", "gulls cry, 満潮"]
        )
        expect(tab.locator("#rendered .links li")).to_have_count(6)
        expect(tab.locator("#rendered .links mark").first).to_have_text(URL + "boats")
        expect(tab.locator("#static mark, #static img")).to_have_count(0)
        expect(tab.locator(".consent")).to_have_text("We use cookies")
        expect(tab.locator(".consent")).to_have_css("opacity", "0.4")
        expect(tab.locator("#rendered img")).to_have_js_property("naturalWidth", 1280)


def test_answers_outlive_a_kill_can_be_undone_and_reach_the_next_table(writer, tab, tmp_path):
    for name in "abc":
        writer.write(URL + name, SHELL.encode(), rendered=ARTICLE)
    shown = []
    with reviewing(tmp_path) as address:
        visit(tab, address, "0 of 3")
        for count, key in enumerate("yNu", 1):
            shown.append(tab.inner_text("#url"))
            press(tab, key, f"{count} of 3")
        expect(tab.locator("#done")).to_be_visible()
        expect(tab.locator("#agreement")).to_contain_text("1 of 2")
    assert read_reviews(tmp_path) == dict(zip(shown, ["render", "static", "unsure"], strict=True))
    tab.keyboard.press("z")
    expect(tab.locator("#error")).to_contain_text("Not saved")

    with reviewing(tmp_path) as address:
        visit(tab, address, "3 of 3")
        press(tab, "z", "2 of 3")
        expect(tab.locator("#url")).to_have_text(shown[2])
    CliRunner().invoke(main, ["label", str(tmp_path), "-o", str(tmp_path / "t.parquet")])
    rows = {row.url: (row.label, row.origin) for row in read_table(tmp_path / "t.parquet")}
    assert [rows[url] for url in shown] == [
        ("render", "review"),
        ("static", "review"),
        ("render", "automatic"),
    ]


def test_the_automatic_label_is_not_sent_until_the_answer_is_in(writer, tab, tmp_path):
    writer.write(URL, ARTICLE.encode(), rendered=ARTICLE)
    with reviewing(tmp_path) as address:
        state = httpx.get(address + "api/state").json()
        assert state["last"] is None and state["page"].keys() == {"number", "url", "static", "rendered"}
        visit(tab, address, "0 of 1")
        assert "rule" not in tab.inner_text("body")
        tab.get_by_role("button", name="Yes").click()
        expect(tab.locator("#last")).to_contain_text("you said yes, the rule said no")


def test_captured_content_stays_text(writer, tab, site, tmp_path):
    markup = f"<img src='{site.url('/seen')}' onerror='document.title=1'><script>document.title=1</script>"
    html = f"{markup}<p>{markup.replace('<', '&lt;')}</p><a href='{site.url('/link')}'>go</a>{PROSE}"
    writer.write(URL, html.encode(), rendered=html, metadata={"url": URL + markup})
    with reviewing(tmp_path) as address:
        visit(tab, address, "0 of 1")
        expect(tab.locator("#rendered .text")).to_contain_text(markup)
        expect(tab.locator("main :is(img, script, a)")).to_have_count(0)
        press(tab, "n", "1 of 1")
        expect(tab.locator("#last")).to_contain_text(markup)
        assert (tab.title(), site.paths()) == ("jsgate review", [])


def test_another_site_can_neither_post_nor_read_nor_frame(writer, tab, site, tmp_path):
    writer.write(URL, SHELL.encode(), rendered=ARTICLE)
    with reviewing(tmp_path) as address:
        answer = address + "api/pages/0/answer"
        tab.goto(site.add("/", f'<iframe src="{address}"></iframe>'))
        assert tab.frames[1].url != address
        outcomes = tab.evaluate(
            """([answer, state]) => Promise.allSettled([
              fetch(answer, {method: "POST", mode: "no-cors", body: new Blob(['{"answer": "static"}'])}),
              fetch(state),
            ]).then(results => results.map(result => result.status))""",
            [answer, address + "api/state"],
        )
        assert outcomes[1] == "rejected"
        assert httpx.post(answer, json={"answer": "static"}).status_code == 403
        assert httpx.get(address + "api/state", headers={"Host": "rebound.example"}).status_code == 403

        own = {"X-Review-Token": httpx.get(address + "api/state").json()["token"]}
        assert httpx.post(answer, json={"answer": "maybe"}, headers=own).status_code == 422
        assert (
            httpx.post(address + "api/pages/-1/answer", json={"answer": "static"}, headers=own).status_code
            == 404
        )
    assert read_reviews(tmp_path) == {}


def test_a_folder_with_no_pairs_is_refused(writer, tmp_path):
    writer.write(URL, ARTICLE.encode())
    result = CliRunner().invoke(main, ["review", str(tmp_path), "--port", "0"])
    assert result.exit_code == 1 and "holds no page with both" in result.stderr
