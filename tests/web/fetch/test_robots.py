import asyncio
import gzip

import pytest
from support.fetching import fetch, fetcher

from jsgate.web.fetch.robots import MAX_ROBOTS_BYTES, Robots

GROUPS = {
    "bot": "/bot",
    "acme": "/acme",
    "example": "/example",
    "Mozilla": "/mozilla",
    "AcmeBot": "/own",
    "acmebot/2.1": "/versioned",
    "acmebot-news": "/news",
    "*": "/all",
}
RULES = "".join(f"User-agent: {name}\nDisallow: {path}\n\n" for name, path in GROUPS.items())


@pytest.mark.parametrize(
    ("user_agent", "closed"),
    [
        ("acmebot/1.0 (+https://acme.example/bot)", ["/own", "/versioned"]),
        ("Mozilla/5.0 (compatible; ACMEBOT/1.0; +https://acme.example/bot)", ["/own", "/versioned"]),
        ("Mozilla/5.0 (X11) Chrome/120.0 Safari/537.36 acmebot/1.0", ["/own", "/versioned"]),
        ("acmebot-news", ["/news"]),
        ("botany/1.0 (bot@acme.example)", ["/all"]),
    ],
)
def test_groups_are_matched_by_the_whole_product_token(user_agent, closed):
    robots = Robots(RULES, "http://a.test/robots.txt", user_agent)
    assert [path for path in GROUPS.values() if not robots.allows(f"http://a.test{path}")] == closed


@pytest.mark.parametrize(
    ("body", "status", "headers"),
    [
        (RULES[:40], 200, {"Content-Length": len(RULES)}),
        (gzip.compress(RULES.encode())[:-30], 200, {"Content-Encoding": "gzip"}),
        ("", 429, {}),
    ],
)
def test_a_robots_file_that_cannot_be_had_whole_closes_the_site_for_now(site, body, status, headers):
    site.add("/robots.txt", body, status, headers=headers)
    assert fetch(site.add("/", "page"), retries=0).passing_failure == "robots_unavailable"
    assert site.paths() == ["/robots.txt"]


def test_an_oversized_robots_file_counts_up_to_its_last_whole_line(site):
    rules = "User-agent: *\nDisallow: /closed\n"
    cut_short = "\nDisallow: /"
    site.add("/robots.txt", rules.ljust(MAX_ROBOTS_BYTES - len(cut_short), "#") + cut_short + "private\n")
    assert (fetch(site.url("/closed")).code, fetch(site.add("/", "page")).body) == ("robots", b"page")


def test_the_sitemaps_that_it_names_come_from_the_same_download(site):
    site.add("/robots.txt", "Sitemap: /map.xml\nUser-agent: other\nsitemap: http://b.test/map.xml\n")

    async def run():
        async with fetcher() as client:
            await client.fetch(site.url())
            return await client.named_sitemaps(site.url(), allow_private=True, named_url=site.url())

    assert asyncio.run(run()) == [site.url("/map.xml"), "http://b.test/map.xml"]
    assert site.paths() == ["/robots.txt", "/"]
