"""A Scrapy project with the gate on. It reads its settings and requests from standard input."""

import json
import sys

import scrapy
from scrapy.crawler import AsyncCrawlerProcess

from jsgate.web.browser.launch import launch_options

PLAYWRIGHT = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"
SETTINGS = {
    "DOWNLOADER_MIDDLEWARES": {"jsgate.serving.scrapy_middleware.GateMiddleware": 540},
    "DOWNLOAD_HANDLERS": {"http": PLAYWRIGHT, "https": PLAYWRIGHT},
    "PLAYWRIGHT_LAUNCH_OPTIONS": launch_options(),
    "HTTPERROR_ALLOW_ALL": True,
    "COOKIES_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "LOG_LEVEL": "INFO",
}


class Spider(scrapy.Spider):
    name = "test"

    async def start(self):
        for request in self.requests:
            yield scrapy.Request(callback=self.note, cb_kwargs={"asked": request["url"]}, **request)

    def note(self, response, asked):
        seen = {"url": response.url, "status": response.status, "body": response.body.decode()}
        if outcome := response.meta.get("jsgate"):
            seen |= outcome.decision.to_dict() | {"rendered": outcome.rendered, "cause": outcome.not_rendered}
        self.seen.setdefault(asked, []).append(seen)


if __name__ == "__main__":
    job = json.load(sys.stdin)
    process = AsyncCrawlerProcess(SETTINGS | job["settings"])
    crawler, seen = process.create_crawler(Spider), {}
    process.crawl(crawler, requests=job["requests"], seen=seen)
    process.start()
    json.dump({"seen": seen, "stats": crawler.stats.get_stats()}, sys.stdout, default=str)
