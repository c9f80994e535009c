"""Site memory in a crawl."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from support.crawling import DEADLINE, Crawl, crawl_offline, prose, story
from support.pages import NAV, PROSE, page
from support.service import wait_until

BOATS = [f"/boats/{number}" for number in range(8)]
ALIKE = BOATS[6:]
SCOPE = ("--include", "/(boats|log)/", "--threshold", 0.5)
OPTIONS = (*SCOPE, "--audit-share", 0, "--host-concurrency", 8, "--workers", 1)
ADD = "html => document.querySelector('main').insertAdjacentHTML('beforeend', html)"


def add_boats(site, script):
    """Pages that look whole, two of them alike. A hash route is always rendered, so it teaches their kind."""
    site.add("/js/menu.js", script, content_type="text/javascript")
    for path in [*BOATS, "/boats/new"]:
        body = f"{NAV}<main><h1>Boat</h1>{PROSE}{prose(path.replace('7', '6'), 40)}</main>"
        site.add(path, page(body, '<script src="/js/menu.js"></script>'))
    return site.add("/", story("home", *BOATS, "/boats/new#/report"))


@pytest.fixture
def start(site):
    """Script adds a report and a link to each boat's page."""
    for path in [*BOATS, "/boats/new"]:
        log = site.add(path.replace("boats", "log"), story(f"log of {path}"))
        report = f'{prose(path * 2, 300)}<a href="{log}">Log</a>'
        site.add(f"{path}.json", json.dumps(report), content_type="application/json")
    return add_boats(site, f"fetch(location.pathname + '.json').then(answer => answer.json()).then({ADD})")


@contextmanager
def crawling_with_reports_held(site, crawl, *arguments):
    """No render ends inside the block, so memory learns nothing until then."""
    release = threading.Event()
    for path, answer in site.routes.items():
        if path.endswith(".json"):
            site.routes[path] = lambda handler, answer=answer: release.wait(DEADLINE) and answer(handler)
    command = crawl.arguments(*arguments, *OPTIONS, "--render-timeout", DEADLINE)
    with subprocess.Popen([sys.executable, *command]) as process:
        try:
            yield process
        finally:
            release.set()


def crawl_with_most_boats_left_static(site, crawl, *arguments):
    pages = crawl.folder / "pages.jsonl"
    with crawling_with_reports_held(site, crawl, *arguments) as process:
        wait_until(lambda: pages.exists() and pages.read_text().count("\n") >= len(BOATS) - 2)
    assert process.returncode == 0


def test_pages_left_static_are_rendered_before_the_end_and_their_links_followed(site, start, tmp_path):
    crawl = Crawl(tmp_path)
    crawl_with_most_boats_left_static(site, crawl, start)
    pages = crawl.pages()
    assert all(pages[site.url(path)]["js_links"] for path in BOATS)
    assert all(site.url(path.replace("boats", "log")) in pages for path in BOATS)
    assert (tmp_path / "memory.db").exists()


def test_the_second_look_keeps_to_the_render_limit_and_survives_a_kill(site, start, tmp_path):
    crawl = Crawl(tmp_path)
    crawl_with_most_boats_left_static(site, crawl, start, "--max-renders", 4)
    assert sum(row["rendered"] for row in crawl.rows()) == 4
    assert not any(row["not_rendered"] for row in crawl.rows())

    asked = len(site.requests)
    with crawling_with_reports_held(site, crawl) as process:
        wait_until(lambda: any(path.endswith(".json") for path in site.paths()[asked:]))
        process.kill()
    rendered = sorted(row["url"] for row in crawl.run(*OPTIONS).rows() if row["js_links"])
    assert rendered == [site.url(path) for path in [*BOATS, "/boats/new#/report"]]


def test_without_memory_no_page_is_looked_at_again(site, start, tmp_path):
    crawl = Crawl(tmp_path).run(start, "--no-learn", *SCOPE)
    rendered = sorted(url for url, row in crawl.pages().items() if row["rendered"])
    assert rendered == [site.url(path) for path in (*ALIKE, "/boats/new#/report")]
    assert not (tmp_path / "memory.db").exists()


def test_skip_repeats_spares_the_renders_of_a_menu_and_loses_nothing(site, tmp_path):
    guides, shops = [f"/guide/{number}" for number in range(16)], [f"/shop/{number}" for number in range(3)]
    menu = "".join(f'<a href="{path}">{prose(path, 4)}</a>' for path in [*guides, *shops])
    script = f"""menu.innerHTML = {json.dumps(menu)};
        if (window.stock) fetch(location.pathname + '.txt').then(answer => answer.text()).then({ADD});"""
    site.add("/menu.js", script, content_type="text/javascript")
    end = '<nav id="menu"></nav><script src="/menu.js"></script>'
    for path in guides:
        site.add(path, story(path, after=end))
    for path in shops:
        site.add(path, story(path, more='<div id="stock"></div>', after=end))
        site.add(f"{path}.txt", f"<p>In stock</p>{prose(path * 2, 200)}", content_type="text/plain")

    options = ("--skip-repeats", "--audit-share", 0, "--concurrency", 1)
    pages = Crawl(tmp_path).run(site.url(f"{guides[0]}#/first"), *options).pages()
    assert sum(pages[site.url(path)]["reason"] == "repeat" for path in guides[1:]) >= 10
    assert all("In stock" in pages[site.url(path)]["text"] for path in shops)


def test_a_revisit_that_gets_304_finds_what_a_changed_script_adds(site, tmp_path):
    def conditional(answer):
        def route(handler):
            if handler.headers["If-None-Match"]:
                return handler.reply("", 304)
            handler.send_response = lambda status, send=handler.send_response: (
                send(status) or handler.send_header("ETag", '"v1"')
            )
            return answer(handler)

        return route

    add_boats(site, "window.counted = true")
    start = site.add("/", story("home", *BOATS[:6]))
    site.routes.update({path: conditional(site.routes[path]) for path in BOATS})
    crawl = Crawl(tmp_path).run(start, *OPTIONS)
    rows = crawl.rows()
    assert crawl.run("--revisit-after", 0, *OPTIONS).rows() == rows
    assert ("fetched", "not_modified") in crawl.statuses().values()

    reports = {path: prose(path * 2, 300) for path in BOATS}
    site.add(
        "/js/menu.js",
        f"addEventListener('load', () => ({ADD})({json.dumps(reports)}[location.pathname]))",
        content_type="text/javascript",
    )
    pages = crawl.run("--revisit-after", 0, *OPTIONS).pages()
    assert [path for path in BOATS[:6] if not pages[site.url(path)]["js_text"]] == []


def test_a_damaged_memory_does_not_stop_a_resume(site, tmp_path):
    crawl_offline(tmp_path, lambda _: story("home"), [site.url("/"), site.url("/a")], max_pages=1)
    (tmp_path / "memory.db").write_bytes(b"torn" * 1000)
    waiting = site.add("/a", story("a"))
    crawl = Crawl(tmp_path).run()
    assert waiting in crawl.pages()
    assert "goes on without it" in crawl.errors
