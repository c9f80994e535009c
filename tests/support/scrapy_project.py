"""A Scrapy project with the gate on. It reads its settings and requests from standard input."""

import json
import subprocess
import sys
from types import SimpleNamespace

import scrapy
from scrapy.crawler import AsyncCrawlerProcess

from jsgate.web.browser.launch import launch_options

PLAYWRIGHT = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"
OUTSIDE_HOSTS = []
SETTINGS = {
    "DOWNLOADER_MIDDLEWARES": {"jsgate.serving.scrapy_middleware.GateMiddleware": 540},
    "DOWNLOAD_HANDLERS": {"http": PLAYWRIGHT, "https": PLAYWRIGHT},
    "PLAYWRIGHT_LAUNCH_OPTIONS": launch_options(),
    "HTTPERROR_ALLOW_ALL": True,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "LOG_LEVEL": "INFO",
}


def refuse_lookups(event, arguments):
    if event == "socket.getaddrinfo" and not str(arguments[0]).startswith(("127.", "localhost")):
        OUTSIDE_HOSTS.append(arguments[0])
        raise OSError("tests stay on loopback")


def is_unwanted(request):
    return request.url.endswith("/unwanted")


class Spider(scrapy.Spider):
    name = "test"

    async def start(self):
        for request in self.requests:
            yield self.request(**request)

    def request(self, url, then=None, **options):
        """`then` is a request to make once this one is answered."""
        return scrapy.Request(url, self.note, cb_kwargs={"asked": url, "then": then}, **options)

    def look_again(self, urls):
        return map(self.request, urls)

    def note(self, response, asked, then):
        seen = {"url": response.url, "status": response.status, "body": response.body.decode()}
        if outcome := response.meta.get("jsgate"):
            seen |= outcome.decision.to_dict() | {"rendered": outcome.rendered, "cause": outcome.not_rendered}
            seen |= {"partial": outcome.partial, "engine": outcome.engine}
        self.seen.setdefault(asked, []).append(seen)
        if then:
            yield self.request(**then)


def run_spider(*requests, **settings):
    """Runs this file in a process of its own. `seen` has the answers for each URL that was asked for."""
    requests = [{"url": request} if isinstance(request, str) else request for request in requests]
    job = json.dumps({"requests": requests, "settings": settings})
    result = subprocess.run(
        [sys.executable, __file__], input=job, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert report["outside"] == []
    seen = {url: [SimpleNamespace(**each) for each in answers] for url, answers in report["seen"].items()}
    return SimpleNamespace(seen=seen, stats=report["stats"], log=result.stderr)


if __name__ == "__main__":
    sys.addaudithook(refuse_lookups)
    job = json.load(sys.stdin)
    process = AsyncCrawlerProcess(SETTINGS | job["settings"])
    crawler, seen = process.create_crawler(Spider), {}
    process.crawl(crawler, requests=job["requests"], seen=seen)
    process.start()
    report = {"seen": seen, "stats": crawler.stats.get_stats(), "outside": OUTSIDE_HOSTS}
    json.dump(report, sys.stdout, default=str)
