"""Real Chromium for tests, launched as the product launches it."""

import asyncio
from contextlib import asynccontextmanager, contextmanager

from playwright.async_api import async_playwright
from playwright.sync_api import sync_playwright

from jsgate.datasets.labelling.captures import read_captures
from jsgate.datasets.labelling.collecting import Collection
from jsgate.web.browser.launch import launch_options
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import RenderSettings


@contextmanager
def chromium():
    """A sync Browser. While it is open its thread cannot call `asyncio.run`, so keep it to one module."""
    with sync_playwright() as playwright, playwright.chromium.launch(**launch_options()) as browser:
        yield browser


@asynccontextmanager
async def async_chromium():
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(**launch_options()) as browser,
    ):
        yield browser


def collect(folder, urls, *, timeout=60, screenshots=False, workers=2, **fetching):
    """Run the collector in process. Returns each URL's Capture."""
    fetching = FetchSettings(**{"delay": 0, "host_concurrency": workers, "obey_robots": False, **fetching})
    rendering = RenderSettings(timeout=timeout, screenshots=screenshots)
    with Collection(folder) as collection:
        asyncio.run(collection.collect(urls, fetching, rendering, workers=workers, advance=lambda _: None))
    return {capture.url: capture for capture in read_captures([folder])}
