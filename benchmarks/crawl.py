"""Crawls a generated loopback web never rendering, always rendering, and gated.

    python benchmarks/crawl.py [--pages 300] [--seed 0] [--also '--recall 0.9']

About 15% of the pages need JavaScript, and what they link to is reachable in no other way. CPU time
is that of `jsgate crawl` with every process that it starts, start-up included. Linux only.
"""

import ctypes
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import click

from jsgate.cli.terminal import print_table

MODES = {"never": ["--never-render", "*"], "always": ["--always-render", "*"], "gated": []}
PR_SET_CHILD_SUBREAPER = 36

FRAME = """<header><nav><a href="/">Home</a> <a href="/1/">News</a> <a href="/2/">Guides</a>
<a href="/3/">About</a></nav></header>{}<footer><p>Written and kept up by the harbour office.</p></footer>"""
MENU = '<script src="/js/menu.js" defer></script>'
# Head and body. A page that needs JavaScript fetches its content from data.json.
STATIC_TEMPLATES = {
    "plain": ("", FRAME.format("<main>{content}</main>")),
    "blog": (
        MENU + '<script async src="/js/stats.js"></script>',
        FRAME.format("<article>{content}</article>"),
    ),
    "prerendered": (
        '<script src="/_next/static/chunks/main-9c1e77ab.js" defer></script>',
        '<div id="__next">' + FRAME.format("<main>{content}</main>") + "</div>"
        '<script id="__NEXT_DATA__" type="application/json">{{"props":{{}},"page":"/[id]"}}</script>',
    ),
}
SCRIPT_TEMPLATES = {
    "shell": ('<script type="module" src="/assets/index-4f9c2a1b.js"></script>', '<div id="root"></div>'),
    "framed app": (
        MENU + '<script src="/js/app.js" defer></script>',
        FRAME.format('<main id="app"><div class="spinner">Loading...</div></main>'),
    ),
    "listing": (
        MENU + '<script src="/js/listing.js" defer></script>',
        FRAME.format('<main><h1>Latest</h1>{lead}<h2>All entries</h2><div id="entries"></div></main>'),
    ),
}
FILL = "fetch('data.json').then(r => r.json()).then(html => document.getElementById('{}').innerHTML = html)"
SCRIPTS = {
    "assets/index-4f9c2a1b.js": FILL.format("root"),
    "js/app.js": FILL.format("app"),
    "js/listing.js": FILL.format("entries"),
    "js/menu.js": "document.querySelector('nav').onclick = e => e.currentTarget.classList.toggle('open')",
    "js/stats.js": "window.visits = [location.pathname]",
    "_next/static/chunks/main-9c1e77ab.js": "window.next = JSON.parse(__NEXT_DATA__.textContent)",
}


def write_web(root: Path, pages: int, seed: int) -> int:
    """A tree in which page n links to pages 4n+1 to 4n+4. Gives the number that need JavaScript."""
    rng = random.Random(seed)
    syllables = [consonant + vowel for consonant in "bdfklmnprst" for vowel in "aeiou"]
    vocabulary = ["".join(rng.choices(syllables, k=rng.randint(1, 3))) for _ in range(3000)]
    scripted = set(rng.sample(range(4, pages), round(0.15 * pages)))

    def paragraph() -> str:
        return f"<p>{' '.join(rng.choices(vocabulary, k=rng.randint(30, 80))).capitalize()}.</p>"

    files = dict(SCRIPTS)
    for number in range(pages):
        children = range(4 * number + 1, min(4 * number + 5, pages))
        links = "".join(f'<li><a href="/{child}/">{rng.choice(vocabulary)}</a></li>' for child in children)
        title = " ".join(rng.choices(vocabulary, k=3)).capitalize()
        content = f"<h1>{title}</h1>{''.join(paragraph() for _ in range(rng.randint(2, 8)))}<ul>{links}</ul>"
        head, body = rng.choice(list((SCRIPT_TEMPLATES if number in scripted else STATIC_TEMPLATES).values()))
        folder = f"{number}/" if number else ""
        files[f"{folder}data.json"] = json.dumps(content)
        files[f"{folder}index.html"] = (
            f"<!doctype html><html><head><title>{title}</title>{head}</head>"
            f"<body>{body.format(content=content, lead=paragraph())}</body></html>"
        )
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return len(scripted)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args: object) -> None:
        pass


def cpu_of_children() -> float:
    with suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def crawl(url: str, output: Path, flags: list[str]) -> tuple[list[dict], float]:
    before = cpu_of_children()
    command = [sys.executable, "-m", "jsgate", "crawl", url, "-o", output, "--delay", "0", *flags]
    subprocess.run([*command, "--host-concurrency", "4"], check=True, stdout=subprocess.DEVNULL, cwd=output)
    rows = [json.loads(line) for line in (output / "pages.jsonl").read_text().splitlines()]
    return rows, cpu_of_children() - before


def share(rows: list[dict], reference: list[dict], items) -> float:
    """How much of what the reference found on each page was found on that page here too."""
    found, wanted = (
        Counter((row["url"], item) for row in side for item in items(row)) for side in (rows, reference)
    )
    return (found & wanted).total() / wanted.total()


@click.command(help=__doc__)
@click.option("--pages", type=click.IntRange(10), default=300)
@click.option("--seed", default=0)
@click.option("--also", metavar="FLAGS", multiple=True, help="Add a gated crawl with these flags.")
def main(pages: int, seed: int, also: tuple[str, ...]) -> None:
    modes = MODES | {f"gated {flags}": flags.split() for flags in also}
    # Chromium leaves orphans, whose CPU time counts only if they become our children.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with tempfile.TemporaryDirectory() as scratch:
        web = Path(scratch, "web")
        scripted = write_web(web, pages, seed)
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=web)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            url = f"http://127.0.0.1:{server.server_port}/"
            runs = {
                mode: crawl(url, Path(tempfile.mkdtemp(dir=scratch)), flags) for mode, flags in modes.items()
            }
            server.shutdown()

    reference, reference_cpu = runs["always"]
    click.echo(
        f"{pages} pages, of which {scripted} need JavaScript. Shares are of what 'always' got and spent."
    )
    print_table(
        ("mode", "pages", "rendered", "words", "links", "CPU s", "CPU"),
        [
            (
                mode,
                len(rows),
                sum(row["rendered"] for row in rows),
                f"{share(rows, reference, lambda row: row['text'].split()):.1%}",
                f"{share(rows, reference, lambda row: row['links']):.1%}",
                f"{cpu:.1f}",
                f"{cpu / reference_cpu:.1%}",
            )
            for mode, (rows, cpu) in runs.items()
        ],
    )
    click.echo("Target for gated: at least 98% of the words and links, for at most 35% of the CPU time.")


if __name__ == "__main__":
    main()
