"""The cost of one browser render beside `Gate.decide`, on the same loopback pages.

The pages have a tiny script and nothing to wait for, so this is the least that a render costs. They are
rendered as pages of one site, and then each in a new context, as the first page of a site is. The
last figure is for one page with the start and end of a browser, which a run that seldom renders pays.

python benchmarks/render_cost.py [--pages 50]
"""

import argparse
import asyncio
import ctypes
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from jsgate import Gate
from jsgate.web.engines.chromium.engine import ChromiumEngine
from jsgate.web.fetch.fetcher import Fetcher, FetchSettings
from jsgate.web.rendering import RenderSettings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.loopback import LoopbackSite
from support.pages import NAV, PROSE, page

DECIDE_REPEATS = 20
COLD_STARTS = 5
PR_SET_CHILD_SUBREAPER = 36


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

    costs = {"decide": decide}
    for name, keep in (("render, same site", True), ("render, new site", False)):
        async with ChromiumEngine(replace(settings, keep_cookies=keep), RenderSettings()) as browsers:
            await browsers.render(pages[0], urls[0])  # This starts the browser, and is not measured.
            start = clocks()
            for fetched in pages:
                await browsers.render(fetched, fetched.url)
            costs[name] = milliseconds_each(start, len(pages))

    start = clocks()
    for fetched in pages[:COLD_STARTS]:
        async with ChromiumEngine(settings, RenderSettings()) as browsers:
            await browsers.render(fetched, fetched.url)
    costs["render, cold start"] = milliseconds_each(start, len(pages[:COLD_STARTS]))
    return costs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=50)
    count = parser.parse_args().pages
    if sys.platform == "linux":
        # Adopt a browser's processes when their parent ends, so that they are counted.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    html = page(f'{NAV * 20}<main>{PROSE * 40}</main><script src="/app.js"></script>')
    with LoopbackSite() as site:
        site.add("/app.js", "document.body.append('Closed on Sundays.')", content_type="text/javascript")
        costs = asyncio.run(measure([site.add(f"/{number}", html) for number in range(count)]))
    print(f"{count} pages of {len(html) / 1000:.0f} kB, ms a page")
    for name, (wall, cpu) in costs.items():
        print(
            f"{name:18} wall {wall:7.1f}   CPU {cpu:7.1f}   CPU against decide {cpu / costs['decide'][1]:4.0f}"
        )


if __name__ == "__main__":
    main()
