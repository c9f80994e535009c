"""Records sites as the fetcher and each engine see them, so that a policy can be tuned with no browser.

    python benchmarks/ladder/record.py SITES FOLDER chromium
    python benchmarks/ladder/record.py SITES FOLDER light

The first command crawls each site breadth first, and keeps every response with Chromium's render of it. The
second renders the same pages in the light engine. A site that is already recorded is skipped, so several
processes can share the work. `recording.py` loads the result. Linux only.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from pathlib import Path

import click
import psutil
from meter import adopt_orphans
from recording import Render, Response, read_records, write_records
from sites import Site, host_of, read_sites

from jsgate.errors import JsgateError, LimitError
from jsgate.features.copy import Copy
from jsgate.visit.engines import OwnEngines
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.fetch.fetcher import Fetcher
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import RenderError, RenderSettings

FETCHING = FetchSettings(delay=0, obey_robots=False, retries=0)
FETCHES_PER_PAGE = 5
"""A crawl stops after this many fetches for each page that it may keep, since most links can be dead."""


def cpu_of_descendants() -> float:
    """The ended ones are included."""
    cpu = sum(psutil.Process().cpu_times()[2:4])
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            cpu += sum(process.cpu_times()[:4])
    return cpu


async def render(engine: OwnEngines, fetched: Fetched) -> Render:
    # Listing processes is slow, so our own clock is read inside the two listings.
    before = cpu_of_descendants() + time.process_time()
    try:
        outcome = await engine.renderer(fetched, fetched.url).render(engine.at_hand[0])
    except (RenderError, LimitError) as error:
        outcome = error
    cpu = time.process_time() + cpu_of_descendants() - before
    if isinstance(outcome, Exception):
        return Render(fetched.url, cpu, getattr(outcome, "code", "limit"))
    return Render.of(fetched.url, cpu, outcome)


def links_of(fetched: Fetched, rendered: Render) -> list[str]:
    static = Copy(fetched.body, fetched.final_url, fetched.content_type)
    copies = [static] if rendered.error else [static.after_render(rendered.html, rendered.final_url), static]
    with suppress(JsgateError):
        return [link for copy in copies for link in copy.content.links]
    return []


async def crawl(site: Site, most: int, fetcher: Fetcher, engine) -> AsyncIterator[tuple[Response, Render]]:
    queue, kept = [site.home], set()
    for tries, url in enumerate(queue):
        if len(kept) == most or tries == most * FETCHES_PER_PAGE:
            return
        fetched = await fetcher.try_fetch(url)
        if not isinstance(fetched, Fetched) or fetched.status != 200 or not fetched.is_html():
            continue
        if (address := fetched.final_url.removesuffix("index.html")) in kept:
            continue
        kept.add(address)
        rendered = await render(engine, fetched)
        yield Response.of(fetched), rendered
        links = dict.fromkeys(links_of(fetched, rendered))
        queue += [link for link in links if host_of(link) == host_of(site.home) and link not in queue]


async def record(sites: list[Site], folder: Path, name: str, many: int, few: int) -> None:
    async with (
        Fetcher(FETCHING) as fetcher,
        aclosing(OwnEngines(name, fetcher, RenderSettings(), 1)) as engine,
    ):
        for site in sites:
            static, target = (folder / side / f"{site.name}.jsonl.gz" for side in ("static", name))
            claim = target.with_suffix(".started")
            if target.exists() or claim.exists() or (name == "light" and not static.exists()):
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            claim.touch()
            try:
                if static.exists():
                    urls = [response.url for response in read_records(static, Response)]
                    renders = [await render(engine, await fetcher.fetch(url)) for url in urls]
                else:
                    pages = [page async for page in crawl(site, many if site.many else few, fetcher, engine)]
                    renders = [rendered for _, rendered in pages]
                    write_records(static, [response for response, _ in pages])
                write_records(target, renders)
            finally:
                claim.unlink()
            click.echo(f"{site.name}: {len(renders)} pages, {sum(each.cpu for each in renders):.1f} s of CPU")


@click.command(help=__doc__)
@click.argument("listing", metavar="SITES", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.argument("engine", type=click.Choice(["chromium", "light"]))
@click.option("--many", default=40, show_default=True, help="The most pages of a site marked `many`.")
@click.option("--few", default=4, show_default=True, help="The most pages of any other site.")
def main(listing: Path, folder: Path, engine: str, many: int, few: int) -> None:
    adopt_orphans()
    asyncio.run(record(read_sites(listing), folder, engine, many, few))


if __name__ == "__main__":
    main()
