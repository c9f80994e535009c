"""Reads one sitemap, or the sitemaps that a robots.txt names. Each is a URL in the store, so reading can resume."""

import logging
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from jsgate.errors import InputError
from jsgate.features.html.urls import resolve
from jsgate.files.sitemaps import MAX_SITEMAP_BYTES, parse_sitemap
from jsgate.serving.crawl.store import Entry
from jsgate.web.fetch.fetched import Fetched, FetchError
from jsgate.web.fetch.fetcher import Fetcher

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class Listing:
    """The pages and the further sitemaps that one sitemap or robots.txt lists."""

    entry: Entry
    private: bool = False
    """It came from a private address, so the URLs in it may be private too."""
    reason: str = "read"
    """`read`, `missing`, or the cause of a failure."""
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)


def robots_of(url: str) -> str:
    """The URL of the host's robots.txt, which names its sitemaps."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}/robots.txt"


def looks_like_sitemap(fetched: Fetched) -> bool:
    start = fetched.body[:2048]
    return b"<urlset" in start or b"<sitemapindex" in start or fetched.url.endswith(".xml.gz")


async def read_listing(fetcher: Fetcher, entry: Entry, named_url: str) -> Listing:
    url = entry.url.partition("#")[0]
    try:
        if url == robots_of(url):
            named = await fetcher.named_sitemaps(url, named_url=named_url, allow_private=entry.allow_private)
            usual = url.removesuffix("robots.txt") + "sitemap.xml"
            return Listing(entry, entry.allow_private, sitemaps=list(named) or [usual])
        fetched = await fetcher.fetch_link(
            url, named_url=named_url, allow_private=entry.allow_private, max_bytes=MAX_SITEMAP_BYTES
        )
    except FetchError as error:
        return _failed(entry, error.code)
    if fetched.passing_failure:
        return _failed(entry, fetched.passing_failure)
    if fetched.location:
        return Listing(entry, fetched.private, sitemaps=[fetched.location])
    return _parsed(entry, fetched) if fetched.status == 200 else Listing(entry, reason="missing")


def _parsed(entry: Entry, fetched: Fetched) -> Listing:
    listing = Listing(entry, fetched.private)
    try:
        for listed, is_sitemap in parse_sitemap(fetched.body):
            if url := resolve(listed, fetched.final_url):
                (listing.sitemaps if is_sitemap else listing.pages).append(url)
    except InputError as error:
        # Many apps answer /sitemap.xml with their HTML shell, which deserves no warning.
        if looks_like_sitemap(fetched):
            logger.warning("Could not read all of the sitemap %r: %r", fetched.url, error)
        if not (listing.pages or listing.sitemaps):
            listing.reason = "missing"
    return listing


def _failed(entry: Entry, cause: str) -> Listing:
    if cause != "robots":
        logger.warning("Could not fetch %r: %s", entry.url, cause)
    return Listing(entry, reason=cause.replace("status_", "http_"))
