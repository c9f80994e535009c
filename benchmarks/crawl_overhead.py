"""Crawls a generated site of static pages with `jsgate crawl` and with a plain Scrapy spider.

    python benchmarks/crawl_overhead.py [--pages 5000]

The spider writes each page's URL, text and links as JSON Lines, with Scrapy's default components. Both also
crawl a site of 40 pages, where starting up counts most. CPU time includes start-up, and the engines of site
memory's checks and audits. Memory is the peak of the crawling process, also for a fifth of the pages. Linux only.
"""

import json
import os
import random
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import click
from ladder import meter

from jsgate.cli.terminal import print_table

SPIDER = """
import scrapy

class Plain(scrapy.Spider):
    name = "plain"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        links = [response.urljoin(href) for href in response.css("a::attr(href)").getall()]
        yield {"url": response.url, "text": " ".join(response.css("body ::text").getall()), "links": links}
        yield from response.follow_all(links)
"""
NOTE_PEAK = """
import atexit, pathlib, resource, runpy
atexit.register(lambda: pathlib.Path("peak").write_text(str(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)))
runpy.run_module("{}", run_name="__main__")
"""
# Cookies are off because Scrapy's middleware for them downloads the public suffix list.
SCRAPY_SETTINGS = (
    "LOG_LEVEL=WARNING",
    "COOKIES_ENABLED=0",
    "TELNETCONSOLE_ENABLED=0",
    "REMOTE_CONTROL_ENABLED=0",
    "CONCURRENT_REQUESTS_PER_DOMAIN=8",
)
FEW = 40
SYLLABLES = [consonant + vowel for consonant in "bdfklmnprst" for vowel in "aeiou"]


def write_page(number: int, pages: int) -> bytes:
    """A page of about 700 words and 25 links. Page n links to pages 4n+1 to 4n+4."""
    rng = random.Random(number)

    def words(count: int) -> str:
        return " ".join("".join(rng.choices(SYLLABLES, k=rng.randint(1, 3))) for _ in range(count))

    menu = "".join(f'<li><a href="/{other}/">Section {other}</a></li>' for other in range(15))
    onward = [*range(4 * number + 1, min(4 * number + 5, pages)), *rng.choices(range(pages), k=8)]
    related = "".join(f'<li><a href="/{other}/">{words(3)}</a></li>' for other in onward)
    sections = "".join(f"<h2>{words(3)}</h2><p>{words(80)}.</p><p>{words(80)}.</p>" for _ in range(4))
    return (
        f'<!doctype html><html lang="en"><head><title>{words(4)}</title><script src="/menu.js" defer></script>'
        f"</head><body><nav><ul>{menu}</ul></nav><main><h1>{words(4)}</h1>{sections}<ul>{related}</ul></main>"
        "<footer><p>Written and kept up by the harbour office.</p></footer></body></html>"
    ).encode()


@contextmanager
def serve(pages: int) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        wbufsize = -1

        def do_GET(self) -> None:
            name = self.path.strip("/")
            body = write_page(int(name), pages) if name.isdecimal() else b""
            self.send_response(200 if body or name == "menu.js" else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8" if body else "text/javascript")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/0/"
        server.shutdown()


def measure(crawler: str, pages: int) -> tuple[int, int, float, float]:
    """Return the rows, how many of them were rendered, the CPU seconds and the peak megabytes."""
    with tempfile.TemporaryDirectory() as scratch, serve(pages) as url:
        folder = Path(scratch)
        if crawler == "scrapy":
            (folder / "plain.py").write_text(SPIDER)
            settings = [f"--set={setting}" for setting in SCRAPY_SETTINGS]
            arguments = ["runspider", "plain.py", "-a", f"url={url}", "-o", "pages.jsonl", *settings]
        else:
            arguments = ["crawl", url, "-o", ".", "--delay", "0", "--host-concurrency", "8"]
        cpu, _ = meter.measure(
            [sys.executable, "-c", NOTE_PEAK.format(crawler), *arguments], folder, os.environ
        )
        with (folder / "pages.jsonl").open() as rows:
            rendered = [json.loads(row).get("rendered", False) for row in rows]
        return len(rendered), sum(rendered), cpu, int((folder / "peak").read_text()) / 1024


@click.command(help=__doc__)
@click.option("--pages", type=click.IntRange(100), default=5000)
def main(pages: int) -> None:
    plan = [("scrapy", pages), ("jsgate", pages), ("jsgate", pages // 5), ("scrapy", FEW), ("jsgate", FEW)]
    plain, gated, smaller, few_plain, few_gated = runs = [measure(*run) for run in plan]
    print_table(
        ("crawler", "rows", "rendered", "CPU s", "pages per CPU s", "peak MB"),
        [
            (crawler, rows, rendered, f"{cpu:.1f}", f"{rows / cpu:.0f}", f"{peak:.0f}")
            for (crawler, _), (rows, rendered, cpu, peak) in zip(plan, runs, strict=True)
        ],
    )
    click.echo(f"CPU against plain Scrapy: {gated[2] / plain[2]:.2f} times (target: at most 2).")
    click.echo(f"The same for {FEW} pages: {few_gated[2] / few_plain[2]:.2f} times.")
    click.echo(f"Memory for five times the pages: {gated[3] / smaller[3]:.2f} times (target: flat).")


if __name__ == "__main__":
    main()
