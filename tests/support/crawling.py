"""Pages for crawlers to visit, and ways to run the crawlers, which each need a process of their own."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

from support.pages import PROSE, page

DEADLINE = 300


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

    def run(self, *more):
        result = python(*self.arguments(*more))
        assert result.returncode == 0, result.stdout + result.stderr
        self.output = result.stdout
        return self

    def rows(self):
        return json_lines((self.folder / "pages.jsonl").read_text())

    def pages(self):
        return {row["url"]: row for row in self.rows()}

    def statuses(self):
        with closing(sqlite3.connect(self.folder / "state.sqlite")) as db:
            return {
                url: (status, why) for url, status, why in db.execute("SELECT url, status, reason FROM urls")
            }
