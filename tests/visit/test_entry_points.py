"""One set of rules for a visit, held through every way in which a page can be visited."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from uuid import uuid4

import pytest
from crawlee.storage_clients import MemoryStorageClient
from crawlee.storages import RequestQueue
from support.browser import collect
from support.crawling import Crawl, add_app, prose
from support.loopback import LoopbackSite
from support.pages import PROSE, SHELL, page
from support.scrapy_project import run_spider

from jsgate import Reader
from jsgate.serving.crawlee_adapter import GatedCrawler, GateSettings

TIMEOUT = 10
WALL = '<title>Just a moment...</title><div id="challenge-form">Checking your browser before accessing</div>'
BOATS = [f"{name} of {port}" for name in ("Gull", "Tern", "Skua") for port in ("Wick", "Oban", "Looe", "Rye")]


def add_pages(site, released):
    rows = "".join(f"<tr><td>{boat}<td>sails at dawn" for boat in BOATS)
    paged = """document.querySelectorAll("tbody tr").forEach((row, at) => at > 6 && row.remove());
        document.querySelector("main").append("Showing the first seven entries")"""
    late = f"""root.innerHTML = {json.dumps(f"<h1>Late</h1>{prose('late', 30)}")};
        fetch("/late.json").then(answer => answer.json()).then(more => root.append(more))"""
    site.routes["/late.json"] = lambda handler: released.wait(300)
    site.add("/assets/down-4f9c2a1b.js", "Try later", status=503)
    return {
        "app": add_app(site, "/app", "Filled"),
        "wall": add_app(site, "/wall", "", script=f"document.documentElement.innerHTML = `{WALL}`"),
        "paged": site.add(
            "/paged",
            page(
                f"<main><table><thead><tr><th>Boat<th>When<tbody>{rows}</table></main><script>{paged}</script>"
            ),
        ),
        "crashed": site.add(
            "/crashed",
            page(
                f'<div id="root">{PROSE}</div><script>root.innerHTML = "<h2>Application error</h2>"</script>'
            ),
        ),
        "late": add_app(site, "/late", "", script=late),
        "spoilt": site.add("/spoilt", SHELL.replace("index-", "down-")),
    }


def got(action, content, partial, not_rendered):
    return SimpleNamespace(
        blocked=action == "blocked", content=content, partial=partial, failure=not_rendered
    )


def by_reader(urls, folder, engine):
    options = {"allow_private": True, "delay": 0, "host_concurrency": 6, "workers": 2, "always_render": ["*"]}
    with Reader(**options, engine=engine, render_timeout=TIMEOUT) as reader, ThreadPoolExecutor(6) as threads:
        pages = list(threads.map(reader.read, urls))
    return [got(read.decision.action, read.markdown, read.partial, read.not_rendered) for read in pages]


def by_crawl(urls, folder, engine):
    flags = ("--always-render", "*", "--render-timeout", TIMEOUT, "--engine", engine, "--max-depth", 0)
    crawl = Crawl(folder).run(*urls, *flags, "--host-concurrency", 6, "--workers", 2, exit_code=1)
    rows, statuses = crawl.pages(), crawl.statuses()
    return [
        got(row["action"], row["markdown"], row["partial"], row["not_rendered"])
        if (row := rows.get(url))
        else got(statuses[url][1], "", None, statuses[url][1])
        for url in urls
    ]


def by_scrapy(urls, folder, engine):
    seen = run_spider(
        *urls, JSGATE_ALWAYS_RENDER="*", JSGATE_RENDER_TIMEOUT=TIMEOUT, JSGATE_ENGINE=engine
    ).seen
    return [got(answer.action, answer.body, answer.partial, answer.cause) for [answer] in map(seen.get, urls)]


def by_crawlee(urls, folder, engine):
    seen = {}

    async def crawl():
        storage = MemoryStorageClient()
        crawler = GatedCrawler(
            GateSettings(always_render=["*"], render_timeout=TIMEOUT),
            storage_client=storage,
            request_manager=await RequestQueue.open(name=uuid4().hex, storage_client=storage),
            configure_logging=False,
        )

        @crawler.router.default_handler
        async def note(context):
            outcome, html = crawler.outcome(context), (await context.parse_with_static_parser()).get()
            seen[context.request.url] = got(
                outcome.decision.action, html, outcome.partial, outcome.not_rendered
            )

        await crawler.run(urls)

    asyncio.run(crawl())
    return [seen[url] for url in urls]


def by_collect(urls, folder, engine):
    """A capture keeps both copies, and holds no render that a failure has touched."""
    captures = collect(folder, urls, timeout=TIMEOUT)
    return [
        got(each.failure, f"{each.response.body!r} {each.rendered!r}", each.failure, each.failure)
        for each in map(captures.get, urls)
    ]


ENTRY_POINTS = [
    (by_reader, "light"),
    (by_reader, "chromium"),
    (by_crawl, "auto"),
    (by_scrapy, "light"),
    (by_scrapy, "chromium"),
    (by_crawlee, "chromium"),
    (by_collect, "chromium"),
]


@pytest.fixture(scope="module", params=ENTRY_POINTS, ids=lambda entry: f"{entry[0].__name__}-{entry[1]}")
def run(request, tmp_path_factory):
    visit_all, engine = request.param
    released = threading.Event()
    with LoopbackSite() as site:
        urls = add_pages(site, released)
        try:
            results = visit_all(list(urls.values()), tmp_path_factory.mktemp("out") / "out", engine)
        finally:
            released.set()
    return SimpleNamespace(keeps_parts=visit_all is not by_collect, **dict(zip(urls, results, strict=True)))


def test_every_entry_point_keeps_the_rules_of_a_visit(run):
    """It is one test so that each entry point is started once, however the tests are dealt out to workers."""
    assert "Filled" in run.app.content and (run.app.partial, run.app.failure) == (None, None)
    assert run.wall.blocked, "a wall in a render is a wall"
    assert [boat for boat in BOATS if boat not in run.paged.content] == [], (
        "rows that script took away are kept"
    )
    assert "Buyers walk the quay" in run.crashed.content, "a crashed app does not wipe the static text"
    assert run.late.partial == "deadline", "a page whose data is late is marked"
    assert "Late" in run.late.content or not run.keeps_parts, "what was got of it is kept"
    assert run.spoilt.failure == "failed_request", "an app whose bundle was down is not given as rendered"


def start_of(site, path):
    return next(request.at for request in site.requests if request.path == path)


@pytest.mark.parametrize("entry", ["reader", "crawl", "scrapy", "collect"])
def test_a_render_takes_its_hosts_turn(entry, site, tmp_path):
    url, delay = add_app(site, "/app", "Filled"), 3
    if entry == "reader":
        with Reader(allow_private=True, obey_robots=False, delay=delay) as reader:
            reader.read(url)
    elif entry == "crawl":
        Crawl(tmp_path / "out").run(url, "--no-robots", "--no-sitemaps", "--delay", delay)
    elif entry == "scrapy":
        run_spider(url, DOWNLOAD_DELAY=delay, DOWNLOAD_DELAY_JITTER=0, JSGATE_ENGINE="light")
    else:
        collect(tmp_path, [url], delay=delay)
    assert start_of(site, "/assets/app/index-4f9c2a1b.js") - start_of(site, "/app") > delay / 2
