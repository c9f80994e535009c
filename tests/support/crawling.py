"""Pages for crawlers to visit, and ways to run the crawlers, which each need a process of their own."""

import json
import random
import sqlite3
import subprocess
import sys
from contextlib import closing

from httpx import Headers
from support.pages import PROSE, page

from jsgate import Decision
from jsgate.features.copy import Copy
from jsgate.serving.crawl.folder import CrawlFolder
from jsgate.serving.crawl.frontier import Frontier
from jsgate.serving.crawl.recorder import Recorder
from jsgate.serving.crawl.rows import Visited
from jsgate.serving.crawl.runner import run_crawl
from jsgate.serving.crawl.scope import Rules, Scope
from jsgate.serving.crawl.visits import CrawlJob
from jsgate.visit.outcome import Outcome, Visit
from jsgate.visit.settings import GateSettings
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import Rendering, RenderSettings

DEADLINE = 300
HOME = "https://a.test/"
STATIC = Decision("static", 0.1, "content_present")
RENDER = Decision("render", 0.9, "empty_shell")


def prose(seed, words=80):
    """A paragraph that shares hardly a word with that of another seed."""
    rng = random.Random(seed)
    syllables = [consonant + vowel for consonant in "bdfklmnprst" for vowel in "aeiou"]
    return f"<p>{' '.join(''.join(rng.choices(syllables, k=3)) for _ in range(words))}.</p>"


def story(seed, *links, head="", more="", after=""):
    """An article whose text follows from `seed`. `more` ends its main content, and `after` the page."""
    anchors = "".join(f'<a href="{link}">Read on</a> ' for link in links)
    return page(f"<main><h1>About {seed}</h1>{prose(seed)}{more}</main><nav>{anchors}</nav>{after}", head)


def rendering(html, url=HOME, failure=None):
    return Rendering(html, url, True, (), (), (), failure)


def article(heading, *links, more=""):
    anchors = "".join(f'<a href="{link}">Read on</a> ' for link in links)
    return page(f"<main><h1>{heading}</h1>{PROSE}{more}</main><nav>{anchors}</nav>")


def add_app(site, path, heading, *links, script=None):
    """A shell whose script writes an article, part of it in a shadow root."""
    content = json.dumps(
        f"<h1>{heading}</h1>{PROSE}<div></div>" + "".join(f'<a href="{a}">On</a>' for a in links)
    )
    fill = f"""const root = document.getElementById("root"); root.innerHTML = {content};
        root.querySelector("div").attachShadow({{mode: "open"}}).innerHTML = "<p>Kept in the shade</p>";"""
    bundle = f"/assets{path}/index-4f9c2a1b.js"
    site.add(bundle, script or fill, content_type="text/javascript")
    return site.add(path, page('<div id="root"></div>', f'<script type="module" src="{bundle}"></script>'))


def add_listing(site):
    """Three pages of a shop that are one download. Script adds the product that the query asks for."""
    script = """const number = new URLSearchParams(location.search).get("page") || 1;
        const link = `<p><a href="/product/${number}">Product ${number}</a></p>`;
        document.querySelector("main").insertAdjacentHTML("beforeend", link);"""
    site.add("/js/shop.js", script, content_type="text/javascript")
    site.add("/shop", story("shop", more=PROSE, head='<script defer src="/js/shop.js"></script>'))
    for number in (1, 2, 3):
        site.add(f"/product/{number}", story(f"product {number}"))
    return ["/shop", "/shop?page=2", "/shop?page=3"]


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE, **options)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


class Crawl:
    """Runs `jsgate crawl` into one folder, and reads what it left."""

    def __init__(self, folder):
        self.folder = folder

    def arguments(self, *more):
        return ["-m", "jsgate", "crawl", "-o", str(self.folder), "--delay", "0", *map(str, more)]

    def run(self, *more, exit_code=0):
        result = python(*self.arguments(*more))
        assert result.returncode == exit_code, result.stdout + result.stderr
        self.output, self.errors = result.stdout, result.stderr
        return self

    def rows(self):
        return json_lines((self.folder / "pages.jsonl").read_text())

    def pages(self):
        return {row["url"]: row for row in self.rows()}

    def statuses(self):
        """The status of each page, with its reason. Sitemaps are left out."""
        with closing(sqlite3.connect(self.folder / "state.sqlite")) as db:
            rows = db.execute("SELECT url, status, reason FROM urls WHERE url NOT LIKE '%#sitemap'")
            return {url: (status, why) for url, status, why in rows}


def crawl_here(folder, starts, **fetching):
    """A whole crawl in the test's own process. Gives its summary."""
    job = CrawlJob(
        Rules(sitemaps=False), GateSettings(), FetchSettings(**fetching), RenderSettings(), workers=1
    )
    return run_crawl(starts, folder, job, overwrite=False, advance=bool, warn=print)


class Session:
    """One run over a folder, in which the test answers for the network and the gate."""

    def __init__(self, path, starts=(HOME,), overwrite=False, has_chromium=False, **rules):
        scope = Scope(Rules(**{"sitemaps": False, **rules}), 10)
        self.folder = CrawlFolder(path, scope, overwrite=overwrite)
        self.close = self.folder.close
        self.store = self.folder.store
        self.store.resume(starts, has_chromium=has_chromium)
        self.frontier = Frontier(self.store, scope, FetchSettings())
        self.recorder = Recorder(self.folder, self.frontier, scope, "acmebot/1.0")

    def take(self):
        with self.store.transaction():
            return self.frontier.take()

    def available(self):
        return [entry.url for entry in iter(self.take, None)]

    def answer(self, entry, html, status=200, headers=None, decision=STATIC, **outcome):
        headers = Headers({"Content-Type": "text/html", **(headers or {})})
        fetched = Fetched(entry.url, entry.url, status, headers, "text/html", html.encode())
        static, shown = Copy(fetched.body, entry.url, "text/html"), outcome.get("rendering")
        rendered = shown and static.after_render(shown.html, shown.final_url)
        with self.store.transaction():
            self.recorder.page(Visited(entry, fetched, Visit(Outcome(decision, **outcome), static, rendered)))

    def visit(self, *links, rendering=None):
        entry = self.take()
        self.answer(entry, story(entry.url, *links, more=PROSE), rendering=rendering)
        return entry

    def fail(self, cause, entry=None):
        entry = entry or self.take()
        with self.store.transaction():
            self.recorder.failure(entry, cause)


def crawl_offline(path, site, starts=(HOME,), **rules):
    """Crawl `site`, a mapping or a function from a path to HTML or to `Session.answer`'s keywords.

    Gives the paths that were requested, in order.
    """
    requested = []
    with closing(Session(path, starts, **rules)) as session:
        while entry := session.take():
            requested.append(entry.url.removeprefix(HOME[:-1]))
            reply = site(requested[-1]) if callable(site) else site.get(requested[-1])
            if isinstance(reply, dict):
                session.answer(entry, **reply)
            else:
                session.answer(entry, reply or page("Not found"), 200 if reply else 404)
    return requested


def kept_paths(path):
    return [row["url"].removeprefix(HOME[:-1]) for row in Crawl(path).rows()]
