"""Does a job with Crawl4AI's `AsyncWebCrawler` at its defaults, which render every page.

with_crawl4ai.py CHROMIUM
"""

import asyncio
import os
import sys
from contextlib import suppress
from functools import partialmethod
from pathlib import Path
from urllib.parse import urldefrag, urljoin

from job import Job, Page, crawl
from lxml import html
from playwright.async_api import BrowserType


def links_of(page: Page) -> list[str]:
    """Crawl4AI's own list rewrites addresses, which then would not match those that the job allows."""
    tree, links = html.fromstring(page.html.encode(), parser=html.HTMLParser(encoding="utf-8")), []
    base = urljoin(page.final_url, tree.xpath("string(//base/@href)"))
    for target in tree.xpath("//a/@href"):
        with suppress(ValueError):
            links += [link := urljoin(base, target.strip()), urldefrag(link).url]
    return links


async def main(chromium: str) -> None:
    # These keep it out of the home folder, and stop a library of its own from downloading a price list.
    os.environ |= {"CRAWL4_AI_BASE_DIRECTORY": str(Path.cwd()), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    from crawl4ai import AsyncWebCrawler, BrowserConfig, CrawlerRunConfig

    # It has no setting for the browser's path.
    BrowserType.launch = partialmethod(BrowserType.launch, executable_path=chromium)
    proxy = os.environ.get("HTTPS_PROXY")
    async with AsyncWebCrawler(config=BrowserConfig(verbose=False, proxy_config=proxy)) as crawler:

        async def read(url: str):
            result = await crawler.arun(url, CrawlerRunConfig(verbose=False))
            if not result.html:
                return None
            page = Page(url, result.redirected_url or url, result.html, "chromium")
            return page, links_of(page)

        await crawl(Job.read(), read)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
