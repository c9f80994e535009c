"""The cost of one browser render beside `Gate.decide`, on the same loopback pages.

The pages have a tiny script and nothing to wait for, so this is the least that a render costs.

python benchmarks/render_cost.py [--pages 50]
"""

import argparse
import asyncio
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from playwright.async_api import async_playwright

from jsgate import Gate
from jsgate.web.browser.renderer import Renderer, RenderSettings
from jsgate.web.fetch.fetcher import Fetcher, FetchSettings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.loopback import LoopbackSite
from support.pages import NAV, PROSE, page

DECIDE_REPEATS = 20


def clocks():
    """Wall time, and the CPU time of this process and its descendants, the ended ones included."""
    cpu = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.Error):
            cpu += sum(process.cpu_times()[:4])
    return time.perf_counter(), cpu


def milliseconds_each(start, count):
    return [(end - begin) * 1000 / count for begin, end in zip(start, clocks(), strict=True)]


async def measure(urls):
    settings, gate = FetchSettings(delay=0), Gate()
    async with Fetcher(settings) as fetcher:
        pages = [await fetcher.fetch(url) for url in urls]

    start = clocks()
    for fetched in pages * DECIDE_REPEATS:
        gate.decide(fetched.body, fetched.url, fetched.content_type)
    decide = milliseconds_each(start, len(pages) * DECIDE_REPEATS)

    async with async_playwright() as playwright:
        renderer = Renderer(playwright, settings, RenderSettings())
        await renderer.render(pages[0], urls[0])  # Starts the browser, which is not charged.
        start = clocks()
        for fetched in pages:
            await renderer.render(fetched, fetched.url)
        return decide, milliseconds_each(start, len(pages))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=50)
    count = parser.parse_args().pages
    html = page(f'{NAV * 20}<main>{PROSE * 40}</main><script src="/app.js"></script>')
    with LoopbackSite() as site:
        site.add("/app.js", "document.body.append('Closed on Sundays.')", content_type="text/javascript")
        decide, render = asyncio.run(measure([site.add(f"/{number}", html) for number in range(count)]))
    print(f"{count} pages of {len(html) / 1000:.0f} kB, ms a page")
    for name, decided, rendered in zip(("wall", "CPU"), decide, render, strict=True):
        print(f"{name:5} decide {decided:6.2f}   render {rendered:6.0f}   ratio {rendered / decided:5.0f}")


if __name__ == "__main__":
    main()
