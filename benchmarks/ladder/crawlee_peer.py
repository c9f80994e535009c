"""Crawls with Crawlee's own AdaptivePlaywrightCrawler and predictor, for benchmarks/crawl.py.

    python benchmarks/crawlee_peer.py PAGES.jsonl PATTERN URL...

Pages are read with jsgate's definition of text and links, so that only the crawling differs.
"""

import asyncio
import json
import re
import sys
from contextlib import suppress
from pathlib import Path

from crawlee import ConcurrencySettings, Request
from crawlee.crawlers import AdaptivePlaywrightCrawler
from crawlee.storage_clients import MemoryStorageClient

from jsgate.errors import InputError
from jsgate.features.content.text import read_content
from jsgate.features.html.urls import normalise_url
from jsgate.web.browser.launch import find_browser

WORKERS = 4


def normalised(links):
    for link in links:
        with suppress(InputError):
            yield normalise_url(link)


async def main(output: str, pattern: str, *starts: str) -> None:
    launching = {"executable_path": find_browser(), "chromium_sandbox": False}
    crawler = AdaptivePlaywrightCrawler.with_parsel_static_parser(
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(WORKERS, WORKERS, desired_concurrency=WORKERS),
        playwright_crawler_specific_kwargs={"browser_launch_options": launching},
    )
    rendered = set()

    @crawler.router.default_handler
    async def handle(context):
        url = context.request.loaded_url or context.request.url
        content = static = read_content(await context.http_response.read(), url)
        with suppress(RuntimeError):  # A static run has no page.
            content = read_content(await context.page.content(), context.page.url, rendered=True)
            rendered.add(context.request.url)
        links = sorted(set(normalised([*content.links, *static.links])))
        # The predictor learns by comparing what the two kinds of run push.
        await context.push_data({"url": context.request.url, "text": content.text, "links": links})
        await context.add_requests(
            [Request.from_url(link, keep_url_fragment=True) for link in links if re.search(pattern, link)]
        )

    await crawler.run(list(starts))
    rows = [row | {"rendered": row["url"] in rendered} for row in (await crawler.get_data()).items]
    Path(output).write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
