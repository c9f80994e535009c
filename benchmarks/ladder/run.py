"""Runs contenders on the same pages and saves what each got and spent. `table.py` compares them.

    python benchmarks/ladder/run.py FOLDER --sites SITES -s pages -s crawls chromium never ladder
    python benchmarks/ladder/run.py FOLDER -s shops chromium never ladder

`chromium` renders every page and must come first, since the pages that it finds are those that the others
are asked for. Contenders may be run at different times, and a new result replaces the old. docs/benchmarks.md
has the method. Linux only.
"""

import json
import os
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

import built_sites
import click
import httpx
from contenders.job import Job, Page, is_page_of_host
from meter import Relay, environment_with_proxy, measure, relay
from results import BASELINE, Result, load, path_of, save
from sites import Site, read_sites
from table import CONTENDERS, SUITES
from words import links_of

from jsgate.datasets.labelling.captures import read_captures
from jsgate.features.html.document import decode
from jsgate.web.browser.launch import find_browser

SCRIPTS = Path(__file__).resolve().with_name("contenders")
BUILT_SUITES = {"shops": built_sites.SHOPS, "manuals": built_sites.MANUALS}
BUILT_PORT = 8471
"""It is fixed so that a page has the same URL in every run."""
CRAWL_PAGES = {"crawls": 40, "manuals": 40, "shops": 100}
"""The most pages of a site. A shop has fewer, and so is crawled whole."""
LINKS_TRIED = 10


@dataclass
class Network:
    """How contenders reach the sites."""

    relays: list[Relay]
    environment: dict[str, str]


@contextmanager
def through_proxy() -> Iterator[Network]:
    if not (proxy := urlsplit(os.environ.get("HTTPS_PROXY", ""))).hostname:
        yield Network([], dict(os.environ))
        return
    with relay(("127.0.0.1", 0), (proxy.hostname, proxy.port or 80)) as counter:
        yield Network([counter], environment_with_proxy(counter.url.rstrip("/")))


@contextmanager
def to_built_sites(cache: Path, suite: str) -> Iterator[Network]:
    with built_sites.serve(cache, BUILT_SUITES[suite]) as addresses, ExitStack() as stack:
        relays = [
            stack.enter_context(relay((host, BUILT_PORT), (host, port))) for host, port in addresses.values()
        ]
        yield Network(relays, environment_with_proxy(None))


def run_job(command: list[str | Path] | None, job: Job, network: Network, result: Result) -> None:
    """Adds the job's pages and costs to `result`. With no command, `jsgate crawl` does the job."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "job.json").write_text(json.dumps(asdict(job)))
        (folder / "pages.jsonl").touch()
        before = sum(each.downloaded for each in network.relays)
        cpu, peak = measure(command or crawl_command(job), folder, network.environment)
        rows = written_pages(folder) if command else crawled_pages(job, folder / "crawl")
        for (start, _), page in {(start, page.url): page for start, page in rows}.items():
            result.pages.setdefault(start, []).append(page)
    result.cpu += cpu
    result.peak_memory = max(result.peak_memory, peak)
    result.downloaded += sum(each.downloaded for each in network.relays) - before
    result.load = os.getloadavg()[0]


def written_pages(folder: Path) -> Iterator[tuple[str, Page]]:
    with (folder / "pages.jsonl").open() as lines:
        for start, *page in map(json.loads, lines):
            yield start, Page(*page)


def crawl_command(job: Job) -> list[str | Path]:
    """Like the other contenders, it finds pages by links alone, waits for nothing and ignores robots.txt."""
    command = [sys.executable, "-m", "jsgate", "crawl", *job.starts, "-o", "crawl", "--allow-site", "*"]
    command += ["--model", job.model] if job.model else []
    for links in job.starts.values():
        command += ["--include", f"^(?:{'|'.join(map(re.escape, links))})$"]
    return [*command, "--delay", "0", "--no-robots", "--no-sitemaps", "--max-failed", "1"]


def crawled_pages(job: Job, folder: Path) -> Iterator[tuple[str, Page]]:
    start_of = {link: start for start, links in job.starts.items() for link in links}
    with (folder / "pages.jsonl").open() as lines:
        rows = {row["url"]: row for row in map(json.loads, lines)}
    for capture in read_captures([folder / "pages.warc.gz"]):
        row, response = rows.get(capture.url), capture.response
        if row and response and capture.url in start_of and not row["redirect_to"]:
            has_dom = row["rendered"] and capture.rendered
            html = capture.rendered.decode() if has_dom else decode(response.body, response.content_type)
            yield start_of[capture.url], Page(capture.url, row["final_url"], html, row["engine"])


def choose_rounds(sites: list[Site], baseline: Result, count: int, seed: int) -> Iterator[list[str]]:
    """The home pages, and then in each round a random page of each site, which its earlier pages link to."""
    chosen = {site.home: [site.home] for site in sites}
    yield list(chosen)
    with httpx.Client(follow_redirects=True) as client:
        for _ in range(count - 1):
            urls = []
            for home, earlier in chosen.items():
                pages = [page for url in earlier for page in baseline.pages.get(url, [])]
                if url := choose_link(home, pages, client, random.Random(f"{seed} {home} {len(earlier)}")):
                    earlier.append(url)
                    urls.append(url)
            yield urls


def choose_link(home: str, pages: list[Page], client: httpx.Client, chance: random.Random) -> str | None:
    known = {
        url.removesuffix("index.html").rstrip("/") for page in pages for url in (page.url, page.final_url)
    }
    linked = {link for page in pages for link in links_of(page.html, page.final_url)}
    links = sorted(link for link in linked if is_page_of_host(link, home))
    for link in chance.sample(links, min(len(links), LINKS_TRIED)):
        with suppress(httpx.HTTPError, httpx.InvalidURL):
            response = client.get(link)
            is_html = response.status_code == 200 and "html" in response.headers.get("content-type", "")
            if is_html and str(response.url).removesuffix("index.html").rstrip("/") not in known:
                return link
    return None


def listed_links(baseline: Result) -> dict[str, list[str]]:
    return {
        start: list(dict.fromkeys(url for page in pages for url in (page.url, page.final_url)))
        for start, pages in baseline.pages.items()
    }


def command_of(contender: str, suite: str, rule: str | None, peers: str | None) -> list[str | Path] | None:
    if contender in ("crawlee", "crawl4ai"):
        if not peers:
            raise click.UsageError(f"{contender} needs --peers")
        return [Path(peers).absolute(), SCRIPTS / f"with_{contender}.py", find_browser() or ""]
    if contender == "rule":
        if not rule:
            raise click.UsageError("the contender `rule` needs --rule")
        return [sys.executable, SCRIPTS / "with_rule.py", Path(rule).absolute()]
    if contender == "ladder" and suite != "pages":
        return None
    return [sys.executable, SCRIPTS / "with_reader.py", contender.removesuffix("-again")]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.argument("contenders", nargs=-1, required=True, type=click.Choice(list(CONTENDERS)))
@click.option("-s", "--suite", "suites", multiple=True, required=True, type=click.Choice(SUITES))
@click.option("--sites", "listing", type=click.Path(exists=True, path_type=Path), help="The list of sites.")
@click.option("--sample", type=click.IntRange(1), help="Use only this many of the suite's sites, at random.")
@click.option("--seed", default=0, show_default=True, help="For the sample and the choice of single pages.")
@click.option("--rounds", default=3, show_default=True, help="The most single pages of a site.")
@click.option("--rule", metavar="FILE:FUNCTION", help="The rule of the contender `rule`.")
@click.option("--peers", metavar="PYTHON", help="A Python that has Crawlee and Crawl4AI.")
@click.option(
    "--model", type=click.Path(exists=True, resolve_path=True), help="A model that has not seen the sites."
)
@built_sites.cache_option
def main(folder, contenders, suites, listing, sample, seed, rounds, rule, peers, model, cache) -> None:
    def sites_for(suite: str, network: Network) -> list[Site]:
        if suite in BUILT_SUITES:
            return [Site(each.url, many=True) for each in network.relays]
        if not listing:
            raise click.UsageError(f"the baseline of {suite} needs --sites")
        sites = [site for site in read_sites(listing) if site.many or suite == "pages"]
        random.Random(seed).shuffle(sites)
        return sites[:sample]

    def jobs_for(contender: str, suite: str, network: Network, result: Result) -> Iterator[Job]:
        if contender == BASELINE and suite == "pages":
            for urls in choose_rounds(sites_for(suite, network), result, rounds, seed):
                result.rounds.append(urls)
                yield Job({url: [] for url in urls}, 1)
        elif contender == BASELINE:
            yield Job({site.home: None for site in sites_for(suite, network)}, CRAWL_PAGES[suite])
        elif not (path := path_of(folder, suite, BASELINE)).exists():
            raise click.UsageError(f"run {BASELINE} on {suite} first")
        elif suite == "pages":
            yield from (Job({url: [] for url in urls}, 1) for urls in load(path).rounds)
        else:
            yield Job(listed_links(load(path)), CRAWL_PAGES[suite])

    for suite in suites:
        with to_built_sites(cache, suite) if suite in BUILT_SUITES else through_proxy() as network:
            for contender in contenders:
                command, result = command_of(contender, suite, rule, peers), Result()
                for job in jobs_for(contender, suite, network, result):
                    run_job(command, replace(job, model=model), network, result)
                save(path_of(folder, suite, contender), result)
                count = sum(map(len, result.pages.values()))
                click.echo(f"{suite}, {contender}: {count} pages, {result.cpu:.1f} s of CPU", err=True)


if __name__ == "__main__":
    main()
