"""Real Chromium for tests, launched as the product launches it."""

import asyncio
import shutil
from contextlib import asynccontextmanager, contextmanager

import pytest
from playwright.async_api import async_playwright
from playwright.sync_api import sync_playwright
from support.fetching import fetcher

from jsgate.datasets.labelling.captures import read_captures
from jsgate.datasets.labelling.collecting import Collection
from jsgate.web.browser.launch import launch_options
from jsgate.web.engines.chromium.engine import ChromiumEngine
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import RenderSettings

BUILDS = [
    pytest.param(name, marks=pytest.mark.skipif(not shutil.which(name), reason=f"{name} is not installed."))
    for name in ("chromium-headless-shell", "chromium")
]
"""The two builds know different switches, so the guards are tested on both."""


@contextmanager
def chromium():
    """Playwright's synchronous browser. While it is open, `asyncio.run` fails, so keep it to one test module."""
    with sync_playwright() as playwright, playwright.chromium.launch(**launch_options()) as browser:
        yield browser


@asynccontextmanager
async def async_chromium():
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(**launch_options()) as browser,
    ):
        yield browser


def render_all(urls, *, timeout=90, workers=4, fetching=None, **settings):
    """Fetch the URLs and render them in one engine. Each gives a Rendering or its RenderError."""

    async def run():
        async with (
            fetcher(obey_robots=False, **(fetching or {})) as client,
            ChromiumEngine(client.settings, RenderSettings(timeout=timeout, **settings), workers) as engine,
        ):
            pages = [await client.fetch(url) for url in urls]
            return await asyncio.gather(
                *(engine.render(each, each.url) for each in pages), return_exceptions=True
            )

    return asyncio.run(run())


def collect(folder, urls, *, timeout=60, screenshots=False, workers=2, **fetching):
    """Run the collector in process. Returns each URL's Capture."""
    fetching = FetchSettings(**{"delay": 0, "host_concurrency": workers, "obey_robots": False, **fetching})
    rendering = RenderSettings(timeout=timeout, screenshots=screenshots)
    with Collection(folder) as collection:
        asyncio.run(collection.collect(urls, fetching, rendering, workers=workers, advance=lambda _: None))
    return {capture.url: capture for capture in read_captures([folder])}
