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
from jsgate.datasets.labelling.reviews import answers_of, find_reviews, save_review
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


def read_reviews(folder):
    return answers_of(find_reviews([folder]))


def look(tab):
    """Wait until the page takes an answer, and return its address."""
    expect(tab.locator("#done:visible, [data-answer=render]:enabled")).to_have_count(1)
    return tab.inner_text("#url")


def move(tab, key):
    before = look(tab)
    tab.keyboard.press(key)
    expect(tab.locator("#url")).not_to_have_text(before)
    return look(tab)


def add_apps(writer, names):
    for name in names:
        writer.write(URL + name, SHELL.encode(), rendered=ARTICLE)


def press(tab, key, progress):
    look(tab)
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
        expect(tab.locator(".uncounted")).to_have_text("We use cookies")
        expect(tab.locator(".uncounted")).to_have_css("opacity", "0.4")
        expect(tab.locator("#rendered img")).to_have_js_property("naturalWidth", 1280)


def test_answers_outlive_a_kill_can_be_undone_and_reach_the_next_table(writer, tab, tmp_path):
    add_apps(writer, "abc")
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
    expect(tab.locator("#error")).to_contain_text("may or may not be saved")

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
        for path in ("api/state", "api/pages", "api/pages/0"):
            assert not re.search('"(label|unusable|probability|differs)"', httpx.get(address + path).text)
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
        expect(tab.locator("#undoes")).to_contain_text(markup[-40:])
        tab.keyboard.press("l")
        expect(tab.locator("#rows")).to_contain_text(markup)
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


def test_the_gain_leads_with_its_counts_and_the_keyboard_scrolls(writer, tab, tmp_path):
    old = "".join(f"<p>{PROSE}{number}</p>" for number in range(30))
    new = "<p>gulls cry</p><select><option>port side</select><a href=/a></a><a href=/b></a>"
    writer.write(
        URL + "late", f"{old}<a href=/old></a>".encode(), status=404, rendered=old + new,
        metadata={"url": URL + "asked", "final_url": "https://xn--e1afmkfd.example/%E6%B8%AF%E2%80%AE"},
    )  # fmt: skip
    writer.write(
        URL + "same", ARTICLE.encode(), headers=[("Refresh", "20; url=/next")], rendered=ARTICLE,
        metadata={"final_url": URL + "same#top"},
    )  # fmt: skip
    tab.set_viewport_size({"width": 390, "height": 700})
    with reviewing(tmp_path) as address:
        visit(tab, address, "0 of 2")
        assert look(tab) == URL + "same"
        expect(tab.locator("#gain")).to_have_text("Nothing was gained: no new words and no new links")
        expect(tab.locator("#facts li")).to_have_text(
            ["Status 200", f"The render did not reach the target of a refresh after 20 s: {URL}next"]
        )
        move(tab, "s")
        expect(tab.locator("#gain h2")).to_have_text("Gained 2 words (1% of the page) and 1 link")
        expect(tab.locator("#gain .passages mark")).to_have_text("gulls cry")
        expect(tab.locator("#gain .links")).to_be_in_viewport(ratio=1)
        expect(tab.locator("#gain summary")).to_contain_text("Not counted: 2 words")
        expect(tab.locator("#facts li")).to_have_text(
            [
                "Status 404",
                f"The server redirected to {URL}late",
                "Script redirected to https://пример.example/%E6%B8%AF%E2%80%AE",
            ]
        )
        assert tab.evaluate("[...document.querySelectorAll('html, main')].every(e => e.scrollWidth <= 390)")
        tab.keyboard.press("End")
        expect(tab.locator("#rendered .links")).to_be_in_viewport()


def test_back_skip_and_the_list_reach_any_page_and_erase_nothing(writer, tab, tmp_path):
    add_apps(writer, ["a", "b", "%E6%B8%AF", "d"])
    with reviewing(tmp_path) as address:
        visit(tab, address, "0 of 4")
        first, second, third, _ = look(tab), move(tab, "y"), move(tab, "s"), move(tab, "y")
        assert [move(tab, "b") for _ in range(3)] == [third, second, first]
        expect(tab.locator("#standing")).to_contain_text("You said yes")
        assert move(tab, "n") == second
        expect(tab.locator("#progress")).to_have_text("2 of 4 answered")
        tab.keyboard.press("l")
        for only, expected in [("skipped", second), ("differs", first), ("render", third)]:
            tab.select_option("#only", only)
            expect(tab.locator("#rows bdi")).to_have_text([expected])
        tab.select_option("#only", "all")
        tab.locator("#query").press_sequentially("HARBOUR 港")
        expect(tab.locator("#rows bdi")).to_have_text([URL + "港"])
        tab.click("#rows button")
        expect(tab.locator("#url")).to_have_text(URL + "港")
        tab.reload()
        expect(tab.locator("#last")).to_contain_text("you said no")
        tab.keyboard.press("z")
        expect(tab.locator("#standing")).to_contain_text("You said yes")
        assert list(read_reviews(tmp_path).values()) == ["render", "render"]
        tab.click("#clear")
        expect(tab.locator("#progress")).to_have_text("1 of 4 answered")


def test_only_a_page_that_was_seen_is_answered_on_any_keyboard_layout(writer, tab, tmp_path):
    add_apps(writer, "abcd")
    with reviewing(tmp_path) as address:
        visit(tab, address, "0 of 4")
        tab.get_by_role("button", name="Yes").click()
        expect(tab.locator("#progress")).to_have_text("1 of 4 answered")
        look(tab)
        tab.mouse.down(click_count=2)
        tab.mouse.up(click_count=2)
        tab.keyboard.press("Space")
        tab.keyboard.press("Enter")
        # A second key, pressed at the moment when the next page appears.
        tab.evaluate("""new MutationObserver((_, observer) => {
          observer.disconnect();
          document.dispatchEvent(new KeyboardEvent("keydown", {key: "y", code: "KeyY"}));
        }).observe(document.querySelector("#progress"), {childList: true})""")
        for count, (key, code) in enumerate([("т", "KeyN"), ("u", "KeyF")], 2):
            look(tab)
            tab.dispatch_event("main", "keydown", {"key": key, "code": code})
            expect(tab.locator("#progress")).to_have_text(f"{count} of 4 answered")
    assert list(read_reviews(tmp_path).values()) == ["render", "static", "unsure"]


def test_a_tab_undoes_the_answer_that_it_names_and_overwrites_none_of_another_tab(writer, tab, tmp_path):
    add_apps(writer, "abc")
    other = tab.context.new_page()
    with reviewing(tmp_path) as address:
        visit(tab, address, "0 of 3")
        first, second = look(tab), move(tab, "y")
        visit(other, address, "1 of 3")
        press(other, "n", "2 of 3")
        press(tab, "u", "2 of 3")
        expect(tab.locator("#error")).to_contain_text("changed meanwhile")
        press(tab, "u", "2 of 3")
        expect(tab.locator("#undoes")).to_have_text(f"Undo puts back “no” for {second}")
        press(other, "z", "2 of 3")
        expect(other.locator("#error")).to_contain_text("changed meanwhile")
        assert read_reviews(tmp_path) == {first: "render", second: "unsure"}


def undo(tab, action, url):
    """Check that the page names what Undo will do, where it can be seen, and then press it."""
    expect(tab.locator("#undoes")).to_have_text(f"Undo {action} for {url}")
    expect(tab.locator("#undoes bdi")).to_be_in_viewport(ratio=1)
    with tab.expect_response(re.compile("/undo/")):
        tab.click("#undo")
    expect(tab.locator("#url")).to_have_text(url)


def test_undo_follows_the_file_through_clearing_history_and_restarts_on_a_phone(writer, tab, site, tmp_path):
    add_apps(writer, [f"{'timetables-and-fares/' * 3}{name}" for name in "abc"])
    tab.set_viewport_size({"width": 390, "height": 700})
    with reviewing(tmp_path) as address:
        visit(tab, address, "0 of 3")
        expect(tab.locator("#undo")).to_be_disabled()
        first, second, third = look(tab), move(tab, "y"), move(tab, "y")
        move(tab, "b"), move(tab, "b")
        tab.click("#clear")
        undo(tab, "puts back “yes”", first)
        assert read_reviews(tmp_path) == {first: "render", second: "render"}
        expect(tab.locator("#standing")).to_be_visible()
        assert move(tab, "n") == third
    with reviewing(tmp_path) as address:
        visit(tab, address, "2 of 3")
        press(tab, "u", "3 of 3")
        tab.goto(site.add("/", ARTICLE))
        tab.go_back()
        tab.go_forward()
        tab.go_back()
        undo(tab, "clears the answer", third)
        undo(tab, "puts back “yes”", first)
        assert read_reviews(tmp_path) == {first: "render", second: "render"}
        undo(tab, "clears the answer", second)
        undo(tab, "clears the answer", first)
        expect(tab.locator("#undo")).to_be_disabled()
    assert read_reviews(tmp_path) == {}


def test_a_change_whose_reply_is_lost_is_made_once_and_shown_as_saved(writer, tab, tmp_path):
    def lose_reply(route):
        route.fetch()
        route.abort()

    add_apps(writer, "abc")
    with reviewing(tmp_path) as address:
        visit(tab, address, "0 of 3")
        first, _ = look(tab), move(tab, "y")
        for key, progress in [("n", "2 of 3"), ("z", "1 of 3")]:
            tab.route(re.compile("/answer|/undo"), lose_reply, times=1)
            press(tab, key, progress)
            expect(tab.locator("#error")).to_be_hidden()
    assert read_reviews(tmp_path) == {first: "render"}
    assert len((tmp_path / "reviews.jsonl").read_text().splitlines()) == 3


def test_answers_stay_within_a_search_until_it_is_finished(writer, tab, tmp_path):
    add_apps(writer, [f"{part}/{number}" for part in ("boats", "tides", "walks") for number in range(3)])
    with reviewing(tmp_path) as address:
        visit(tab, address, "0 of 9")
        tab.keyboard.press("l")
        tab.fill("#query", "tides")
        expect(tab.locator("#rows li")).to_have_count(3)
        tab.locator("#rows button").nth(1).click()
        expect(tab.locator("#within")).to_contain_text("Staying within “tides”")
        shown = {look(tab), move(tab, "y"), move(tab, "y")}
        assert shown == {f"{URL}tides/{number}" for number in range(3)}
        assert "tides" not in move(tab, "y")
        expect(tab.locator("#error")).to_contain_text("That search has no more pages")
        expect(tab.locator("#within")).to_be_hidden()


@pytest.mark.server
def test_review_shows_the_capture_and_the_answers_that_label_uses(writer, tmp_path):
    writer.write(URL, ARTICLE.encode(), rendered=ARTICLE)
    writer.write(URL, SHELL.encode(), rendered=ARTICLE)
    writer.write(URL, SHELL.encode(), rendered=SHELL)
    (tmp_path / "sub").mkdir()
    save_review(tmp_path / "sub", URL, "render")
    with reviewing(tmp_path) as address:
        state = httpx.get(address + "api/pages/0").json()
        assert (state["page"]["answer"], state["page"]["gain"]["text_gain"]) == ("render", 1)
        change = {"answer": "static", "replaces": "render"}
        httpx.post(address + "api/pages/0/answer", json=change, headers={"X-Review-Token": state["token"]})
    CliRunner().invoke(main, ["label", str(tmp_path), "-o", str(tmp_path / "t.parquet")])
    [row] = read_table(tmp_path / "t.parquet")
    assert (row.label, row.text_gain) == ("static", 1)


def test_a_folder_with_no_pairs_is_refused(writer, tmp_path):
    writer.write(URL, ARTICLE.encode())
    result = CliRunner().invoke(main, ["review", str(tmp_path), "--port", "0"])
    assert result.exit_code == 1 and "holds no page with both" in result.stderr
