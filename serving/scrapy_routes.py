"""Keeps the hash routes of an app apart in Scrapy, whose fingerprints leave out what follows `#`."""

from hashlib import sha1

from scrapy import Request
from scrapy.http import TextResponse
from scrapy.utils.request import RequestFingerprinter

from jsgate.features.html.urls import resolve
from jsgate.serving.crawl.duplicates.addresses import Addresses

_ROUTE_MARKS = ("#/", "#!")


class RouteFingerprinter(RequestFingerprinter):
    """`#/guide` and `#!guide` are pages of their own. `#top` is not, nor is an anchor within a route."""

    def __init__(self) -> None:
        super().__init__()
        self._addresses = Addresses()
        self._with_second_mark: set[str] = set()

    def fingerprint(self, request: Request) -> bytes:
        document = super().fingerprint(request)
        if not any(mark in request.url for mark in _ROUTE_MARKS):
            return document
        route = self._addresses.tidy(self.without_anchor(request.url)).partition("#")[2]
        return sha1(document + route.encode()).digest() if route.startswith(("/", "!")) else document

    def without_anchor(self, url: str) -> str:
        """Cut the anchor off `#/guide#install`. Scrapy escapes the second `#`, so the app would see another route."""
        document, mark, route = url.partition("#")
        return document + mark + route.partition("%23")[0] if document in self._with_second_mark else url

    def learn_anchors(self, rendered: TextResponse) -> None:
        """Learn how an app writes an anchor, such as docsify's `?id=`, from its links to its own headings."""
        if any(mark in rendered.text for mark in _ROUTE_MARKS):
            hrefs = rendered.xpath("//a/@href[contains(., '#')]").getall()
            links = [link for href in hrefs if (link := resolve(href, rendered.url))]
            self._with_second_mark.update(link.partition("#")[0] for link in links if link.count("#") > 1)
            headings = set(rendered.xpath("(//h1 | //h2 | //h3 | //h4 | //section | //a)/@id").getall())
            self._addresses.learnt |= self._addresses.anchor_parameters(rendered.url, links, headings)
