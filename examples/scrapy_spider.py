"""A Scrapy spider that renders only the pages that need it.

scrapy runspider examples/scrapy_spider.py -a url=https://example.com/ -o pages.jsonl
"""

from urllib.parse import urlsplit

import scrapy
from scrapy.linkextractors import LinkExtractor

from jsgate.datasets.browser import launch_options

PLAYWRIGHT = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"


class GatedSpider(scrapy.Spider):
    name = "gated"
    custom_settings = {  # noqa: RUF012
        # These three turn the gate on.
        "DOWNLOADER_MIDDLEWARES": {"jsgate.serving.scrapy_middleware.GateMiddleware": 540},
        "DOWNLOAD_HANDLERS": {"http": PLAYWRIGHT, "https": PLAYWRIGHT},
        "PLAYWRIGHT_LAUNCH_OPTIONS": launch_options(),
        # This one puts the light engine before Chromium, where the `light` extra is installed.
        "JSGATE_ENGINE": "auto",
        "ROBOTSTXT_OBEY": True,
        "CLOSESPIDER_ITEMCOUNT": 20,
        # Scrapy's two consoles open ports.
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        outcome = response.meta["jsgate"]
        if outcome.decision.action == "skip":
            return
        yield {
            "url": response.url,
            "heading": response.css("h1::text").get(),
            "reason": outcome.decision.reason,
            "rendered": outcome.rendered,
        }
        on_site = LinkExtractor(allow_domains=urlsplit(response.url).netloc)
        yield from response.follow_all(on_site.extract_links(response))
