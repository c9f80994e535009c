"""A Crawlee crawler that renders only the pages that need it.

python examples/crawlee_crawler.py https://example.com/
"""

import asyncio
import json
import sys

from crawlee.storage_clients import MemoryStorageClient

from jsgate.serving.crawlee_adapter import GatedCrawler, GateSettings


async def main(url):
    crawler = GatedCrawler(
        GateSettings(max_renders=10),
        max_requests_per_crawl=20,
        respect_robots_txt_file=True,
        storage_client=MemoryStorageClient(),
    )

    @crawler.router.default_handler
    async def handle(context):
        outcome = crawler.outcome(context)
        if outcome.decision.redirect_to:
            await context.add_requests([outcome.decision.redirect_to], strategy="same-origin")
            return
        # After a render, `context.parsed_content` is still the shell.
        page = await context.parse_with_static_parser()
        item = {
            "url": context.request.url,
            "heading": page.css("h1::text").get(),
            "reason": outcome.decision.reason,
            "rendered": outcome.rendered,
        }
        print(json.dumps(item))
        await context.enqueue_links(strategy="same-origin")

    await crawler.run([url])
    print(dict(crawler.gate_stats), file=sys.stderr)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
