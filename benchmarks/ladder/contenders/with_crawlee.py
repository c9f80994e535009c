"""Does a job with Crawlee's `AdaptivePlaywrightCrawler` and its own predictor, at their defaults.

with_crawlee.py CHROMIUM
"""

import asyncio
import os
import sys
from contextlib import suppress
from urllib.parse import urldefrag, urljoin

from crawlee import ConcurrencySettings, Request
from crawlee.crawlers import AdaptivePlaywrightCrawler
from crawlee.http_clients import ImpitHttpClient
from crawlee.proxy_configuration import ProxyConfiguration
from crawlee.storage_clients import MemoryStorageClient
from job import WORKERS, Job, Page, keep

IDLE_SECONDS = 150
"""A crawl is over once it has finished no request for this long."""


def request(url: str, start: str) -> Request:
    return Request.from_url(url, keep_url_fragment=True, user_data={"start": start})


async def main(chromium: str) -> None:
    job, proxy, rendered = Job.read(), os.environ.get("HTTPS_PROXY"), set()
    launching = {"executable_path": chromium, "chromium_sandbox": False}
    crawler = AdaptivePlaywrightCrawler.with_parsel_static_parser(
        storage_client=MemoryStorageClient(),
        # A replaying proxy signs its own certificates.
        http_client=ImpitHttpClient(verify=not proxy),
        proxy_configuration=ProxyConfiguration(proxy_urls=[proxy]) if proxy else None,
        concurrency_settings=ConcurrencySettings(WORKERS, WORKERS, desired_concurrency=WORKERS),
        playwright_crawler_specific_kwargs={"browser_launch_options": launching},
    )

    @crawler.router.default_handler
    async def handle(context):
        url, start = context.request.url, context.request.user_data["start"]
        final_url, engine = context.request.loaded_url or url, None
        with suppress(RuntimeError):  # A static run has no page.
            final_url, engine = context.page.url, "chromium"
            rendered.add(url)
        tree = await context.parse_with_static_parser()
        # The predictor runs some pages both ways, and Crawlee then keeps the browser's result.
        if engine or url not in rendered:
            keep(start, Page(url, final_url, tree.get(), engine))
        base, links = urljoin(final_url, tree.xpath("//base/@href").get("")), set()
        for target in tree.xpath("//a/@href").getall():
            with suppress(ValueError):
                links |= {link := urljoin(base, target.strip()), urldefrag(link).url}
        # The predictor learns by comparing what the two kinds of run push.
        words = " ".join(tree.xpath("//body//text()[not(ancestor::script|ancestor::style)]").getall()).split()
        await context.push_data({"text": " ".join(words)})
        await context.add_requests([request(link, start) for link in job.starts[start] if link in links])

    crawling = asyncio.create_task(crawler.run([request(start, start) for start in job.starts]))
    # After a page has timed out, `run` may never return although every request is done.
    handled = -1
    while not (await asyncio.wait([crawling], timeout=IDLE_SECONDS))[0]:
        if handled == (handled := crawler.statistics.state.requests_total):
            os._exit(0)
    await crawling


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
