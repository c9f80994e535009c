"""Crawls the real software of benchmarks/real_web.py never rendering, always, gated, and with Crawlee.

    python benchmarks/crawl.py [--cache FOLDER] [--also '--recall 0.9']

Text is the words of each site's distinct lines, and links are each site's distinct targets. CPU time is
that of the crawler with every process that it starts, start-up included. Linux only.
"""

import ctypes
import json
import re
import resource
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import click
import psutil
import real_web

from jsgate.cli.terminal import print_table

MODES = {
    "never": ["--never-render", "*", "--no-learn"],
    "always": ["--always-render", "*", "--no-learn"],
    "jsgate": [],
    "jsgate --skip-repeats": ["--skip-repeats"],
    "crawlee": None,
}
PR_SET_CHILD_SUBREAPER = 36


class CrawlResult(NamedTuple):
    cpu: float
    pages: Counter[str]
    rendered: Counter[str]
    lines: set[tuple[str, str]]
    """With the host of their page, as the links are."""
    links: set[tuple[str, str]]


def cpu_of(command: list, folder: Path) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    servers, before = set(psutil.Process().children()), spent()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise click.ClickException(done.stdout + done.stderr)
    while orphans := set(psutil.Process().children()) - servers:
        psutil.wait_procs(orphans)
    return spent() - before


def crawl(addresses: dict[str, str], flags: list[str] | None, folder: Path) -> CrawlResult:
    """With Crawlee if `flags` is None."""
    scope = "|".join(f"^{re.escape(addresses[name])}{site.paths}$" for name, site in real_web.SITES.items())
    if flags is None:
        command = [Path(__file__).resolve().with_name("crawlee_peer.py"), "pages.jsonl", scope]
    else:
        # Crawlee has no delay and follows `nofollow` links, of which a new wiki is full.
        like_crawlee = ["--delay", "0", "--host-concurrency", "4", "--no-robots-tags"]
        command = ["-m", "jsgate", "crawl", "-o", ".", "--include", scope, *like_crawlee, *flags]
    cpu = cpu_of([sys.executable, *command, *addresses.values()], folder)
    # A page that was looked at again has a second row, which replaces its first.
    rows = {row["url"]: row for row in map(json.loads, (folder / "pages.jsonl").open())}
    pages = [(urlsplit(url).netloc, row) for url, row in rows.items() if not row.get("redirect_to")]
    return CrawlResult(
        cpu,
        Counter(host for host, _ in pages),
        Counter(host for host, row in pages if row["rendered"]),
        {(host, line) for host, row in pages for line in row["text"].splitlines()},
        {(host, link) for host, row in pages for link in row["links"]},
    )


def text_share(found: set[tuple[str, str]], wanted: set[tuple[str, str]]) -> str:
    got, whole = (sum(len(line.split()) for _, line in lines) for lines in (found & wanted, wanted))
    return f"{got / whole:.2%}" if whole else "-"


def link_share(found: set[tuple[str, str]], wanted: set[tuple[str, str]]) -> str:
    return f"{len(found & wanted) / len(wanted):.2%}" if wanted else "-"


def print_totals(crawls: dict[str, CrawlResult]) -> None:
    always, never = crawls["always"], crawls["never"]
    print_table(
        ("mode", "pages", "rendered", "text", "links", "text that needs script", "CPU s", "CPU"),
        [
            (
                mode,
                run.pages.total(),
                run.rendered.total(),
                text_share(run.lines, always.lines),
                link_share(run.links, always.links),
                text_share(run.lines, always.lines - never.lines),
                f"{run.cpu:.1f}",
                f"{run.cpu / always.cpu:.0%}",
            )
            for mode, run in crawls.items()
        ],
    )


def print_sites(crawls: dict[str, CrawlResult], addresses: dict[str, str]) -> None:
    rows = []
    for name, address in addresses.items():
        host = urlsplit(address).netloc
        lines = {line for line in crawls["always"].lines if line[0] == host}
        links = {link for link in crawls["always"].links if link[0] == host}
        for mode, run in crawls.items():
            shares = text_share(run.lines, lines), link_share(run.links, links)
            rows.append((name, mode, run.pages[host], run.rendered[host], *shares))
    print_table(("site", "mode", "pages", "rendered", "text", "links"), rows)


@click.command(help=__doc__)
@real_web.cache_option
@click.option("--also", metavar="FLAGS", multiple=True, help="Add a gated crawl with these flags.")
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Keep the crawls in this new folder.")
def main(cache: Path, also: tuple[str, ...], output: Path | None) -> None:
    modes = MODES | {f"jsgate {flags}": shlex.split(flags) for flags in also}
    # Chromium leaves orphans, whose CPU time counts only if they become our children.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    crawls = {}
    with tempfile.TemporaryDirectory() as scratch, real_web.serve(cache) as addresses:
        for mode, flags in modes.items():
            folder = (output or Path(scratch)) / re.sub(r"\W+", "-", mode)
            folder.mkdir(parents=True)
            crawls[mode] = crawl(addresses, flags, folder)
    print_sites(crawls, addresses)
    click.echo("\nShares are of what 'always' got and spent.")
    print_totals(crawls)
    click.echo("Goal: 99% of the text and links for 25% of the CPU, and less CPU than Crawlee for no less.")


if __name__ == "__main__":
    main()
