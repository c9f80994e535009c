"""Real Chromium for tests, launched as the product launches it."""

from contextlib import asynccontextmanager, contextmanager

from playwright.async_api import async_playwright
from playwright.sync_api import sync_playwright

from jsgate.datasets.browser import launch_options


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
