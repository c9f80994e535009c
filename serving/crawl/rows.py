"""Reads a visit into its row, and into what else the crawl takes from the page. It writes nothing."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from jsgate.errors import InputError, LimitError
from jsgate.features.content.article import Article, read_article
from jsgate.features.content.diff import Diff, compare
from jsgate.features.content.links import resolve_links
from jsgate.features.content.text import Content, read_content
from jsgate.features.html.document import parse_page
from jsgate.features.html.urls import normalise_url
from jsgate.serving.crawl.duplicates.addresses import Addresses, without_any_session
from jsgate.serving.crawl.duplicates.content import Fingerprints
from jsgate.serving.crawl.visitor import Visit
from jsgate.serving.crawler_gate import Outcome

_FRAME = re.compile(rb"<i?frame\b", re.IGNORECASE)
_ANCHORS = ":is(h1, h2, h3, h4, h5, h6, section, a)[id]"


@dataclass(frozen=True, slots=True)
class CrawledPage:
    visit: Visit
    row: dict[str, Any]
    fingerprints: Fingerprints
    static_digest: str
    """The digest that the row would have without a render."""
    words: float
    gain: Diff | None
    """None without a render."""
    frames: list[str]
    headings: frozenset[str]
    """In an app with hash routes, the ids to which a link may jump."""


class _Copy(NamedTuple):
    """The page as downloaded, or as rendered."""

    content: Content
    article: Article
    links: list[str]
    frames: list[str]
    headings: frozenset[str]


class PageReader:
    def __init__(self, addresses: Addresses, agent: str, *, robots_tags: bool) -> None:
        self._addresses = addresses
        self._agent = agent
        self._robots_tags = robots_tags

    def read(self, visit: Visit) -> CrawledPage:
        """Raises `LimitError` for a static page past the limits. A rendered one is left out instead."""
        fetched, outcome = visit.fetched, visit.outcome
        html = b"" if outcome.decision.action == "skip" else fetched.body
        static = self._copy(visit, html, fetched.final_url, None)
        row = self._row(visit, static)
        static_prints = self._fingerprints(visit, row, static.frames)
        if not (rendering := outcome.rendering):
            words = static.content.words
            return CrawledPage(
                visit, row, static_prints, static_prints.whole, words, None, static.frames, static.headings
            )
        try:
            rendered = self._copy(visit, rendering.html.encode(errors="replace"), rendering.final_url, static)
        except LimitError as error:
            return self.read(replace(visit, outcome=Outcome(outcome.decision, not_rendered=error.code)))
        # An app that crashes can wipe a page that the server had filled.
        shown = rendered if 2 * rendered.content.words >= static.content.words else static
        static_links, static_lines = set(static.links), set(static.content.text.split("\n"))
        row = self._row(visit, shown) | {
            "final_url": rendering.final_url,
            "links": list(dict.fromkeys([*rendered.links, *static.links])),
            "js_links": [link for link in rendered.links if link not in static_links],
            "js_text": "\n".join(line for line in shown.content.text.split("\n") if line not in static_lines),
            "js_title": shown.article.title != static.article.title,
        }
        frames = list(dict.fromkeys([*rendered.frames, *static.frames]))
        prints = self._fingerprints(visit, row, frames)
        gain = compare(static.content, shown.content)
        return CrawledPage(
            visit, row, prints, static_prints.whole, shown.content.words, gain, frames, rendered.headings
        )

    def _copy(self, visit: Visit, html: bytes, url: str, static: _Copy | None) -> _Copy:
        """Given the `static` copy, `html` is the rendered one."""
        rendered = static is not None
        kind = "text/html; charset=utf-8" if static else visit.fetched.content_type
        encoding = static.content.encoding if static else None
        content = read_content(html, url, kind, rendered=rendered, encoding=encoding)
        article = read_article(
            html,
            url,
            kind,
            headers=visit.fetched.headers,
            agent=self._agent,
            rendered=rendered,
            encoding=encoding,
        )
        links = normalised(content.links)
        frames: list[str] = []
        headings: frozenset[str] = frozenset()
        if _FRAME.search(html) or any("#" in link for link in links):
            tree = parse_page(html, kind)
            sources = (frame.attrs.sget("src") for frame in tree.css("frame[src], iframe[src]"))
            base = node.attrs.get("href") if (node := tree.css_first("base[href]")) else None
            frames = normalised(resolve_links(sources, url, base, content.encoding))
            headings = frozenset(anchor.id or "" for anchor in tree.css(_ANCHORS))
        return _Copy(content, article, links, frames, headings)

    def _row(self, visit: Visit, copy: _Copy) -> dict[str, Any]:
        entry, fetched, outcome, article = visit.entry, visit.fetched, visit.outcome, copy.article
        return {
            "url": entry.url,
            "final_url": fetched.final_url,
            "status": fetched.status,
            "content_type": fetched.content_type,
            "fetched_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "depth": entry.depth,
            "truncated": fetched.truncated,
            **outcome.decision.to_dict(),
            "rendered": outcome.rendered,
            "not_rendered": outcome.not_rendered,
            "title": article.title,
            "language": article.language,
            "canonical": article.canonical,
            "robots": list(article.robots),
            "noindex": self._robots_tags and "noindex" in article.robots,
            "markdown": article.markdown,
            "text": copy.content.text,
            "links": copy.links,
            "js_links": [],
            "js_text": "",
            "js_title": False,
        }

    def _fingerprints(self, visit: Visit, row: dict[str, Any], frames: list[str]) -> Fingerprints:
        links = set(map(without_any_session, row["links"]))
        file = visit.fetched.body if row["action"] == "skip" else b""
        return Fingerprints(row, links, map(self._addresses.tidy, frames), file)


def normalised(urls: Iterable[str]) -> list[str]:
    """The distinct ones that can be fetched."""
    return list(dict.fromkeys(filter(None, map(_normalised, urls))))


@lru_cache(1024)
def _normalised(url: str) -> str | None:
    with suppress(InputError):
        return normalise_url(url)
    return None
