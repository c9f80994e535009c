"""A row of `pages.jsonl` describes one page. The last row for a URL is the current one.

- `url`: the normalised URL.
- `final_url`: where the render ended, or where a redirect to another address of the same page led.
- `status`, `content_type`: those of the response.
- `fetched_at`: the time of the visit, in UTC.
- `depth`: the number of links from a start URL.
- `truncated`: whether the body is cut short, as a file that is not HTML is at `--max-bytes`.
- `action`, `needs_js`, `probability`, `reason`, `detail`, `redirect_to`, `frameworks`, `model_version`,
  `explanation`: the fields of the decision.
- `rendered`: whether the content comes from an engine.
- `engine`: the last engine that ran, which is `light`, `chromium` or null.
- `partial`: why the page holds more than the row does, such as `deadline` or `scroll_limit`, or null.
- `not_rendered`: why a page that needs a render did not get one, such as `max_renders` or `no_browser`, or
  null.
- `title`, `language`, `canonical`, `robots`: what the page declares, as in a `ReadPage`.
- `noindex`: whether `robots` has `noindex`. It is always false with `--no-robots-tags`.
- `markdown`: the main content.
- `text`: the whole page's text, with a line for each block. After a render it also keeps the content that
  scripts took away. It is empty for a file that is not HTML.
- `links`: the links of the downloaded and the rendered page, with the addresses of the main content's frames.
- `js_links`, `js_text`: the links, and the lines of `text`, that only the render had.
- `js_title`: whether the render changed the title.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import Any

from selectolax.lexbor import LexborNode

from jsgate.errors import InputError
from jsgate.features.content.links import resolve_links
from jsgate.features.copy import Copy
from jsgate.features.html.urls import normalise_url, without_login
from jsgate.features.signals.scripts import can_run_script
from jsgate.features.whole_page import read_whole
from jsgate.serving.crawl.duplicates.addresses import Addresses
from jsgate.serving.crawl.duplicates.content import main_digest, text_digest
from jsgate.serving.crawl.store import Entry
from jsgate.visit.outcome import Visit
from jsgate.web.fetch.fetched import Fetched

_EMBEDDED = "frame[src], iframe[src], embed[src], video[src], audio[src], source[src], object[data]"
_ANCHORS = ":is(h1, h2, h3, h4, h5, h6, section, a)[id]"
_FOOTERS = "footer, [role=contentinfo], #footer, .footer"
_SECTIONS = ("main", "article", "section", "aside", "blockquote", "figure")


@dataclass(frozen=True)
class Visited:
    """A URL of the crawl, with its response and what the gate and the engines made of it."""

    entry: Entry
    fetched: Fetched
    visit: Visit

    @cached_property
    def static_digest(self) -> str | None:
        """Digest the downloaded text of an ordinary page, or return None for any other. May raise `LimitError`."""
        is_page = self.fetched.status == 200 and self.visit.outcome.decision.action in ("static", "render")
        return text_digest(self.entry.url, self.visit.static.content.text) if is_page else None

    @property
    def script_changed_it(self) -> bool:
        if not self.visit.rendered:
            return False
        before, after = self.visit.static.content, self.visit.rendered.content
        return (before.text, before.links) != (after.text, after.links)


class CrawledPage:
    """Builds a visit's row, and what else the crawl needs from the page. Raises `LimitError` past the limits."""

    def __init__(self, visited: Visited, addresses: Addresses, agent: str, *, robots_tags: bool) -> None:
        self.entry, self.fetched = entry, fetched = visited.entry, visited.fetched
        self.outcome = outcome = visited.visit.outcome
        self.static_digest = visited.static_digest
        is_file = outcome.decision.action == "skip"
        static = Copy(b"", fetched.final_url) if is_file else visited.visit.static
        rendered = visited.visit.rendered
        self._copies = [rendered, static] if rendered else [static]
        whole = read_whole(static, rendered, headers=fetched.headers, agent=agent)
        self.words, self.gain = whole.words, whole.gain
        self.row: dict[str, Any] = {
            "url": entry.url,
            "final_url": without_login(self._copies[0].url or fetched.final_url),
            "status": fetched.status,
            "content_type": fetched.content_type,
            "fetched_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "depth": entry.depth,
            "truncated": fetched.truncated,
            **outcome.decision.to_dict(),
            "rendered": rendered is not None,
            "engine": outcome.engine,
            "partial": outcome.partial,
            "not_rendered": outcome.not_rendered,
            "title": whole.article.title,
            "language": whole.article.language,
            "canonical": whole.article.canonical,
            "robots": list(whole.article.robots),
            "noindex": robots_tags and "noindex" in whole.article.robots,
            "markdown": whole.article.markdown,
            "text": whole.text,
            "links": normalised(whole.links),
            "js_links": normalised(whole.js_links),
            "js_text": whole.js_text,
            "js_title": whole.js_title,
        }
        self.frames = normalised(url for copy in self._copies for url in _frames(copy))
        media = (_source(node) for node in self._copies[0].tree.css(_EMBEDDED) if not _is_frame(node))
        embedded = [*map(addresses.tidy, self.frames), *media]
        self.digest = main_digest(self.row, embedded, fetched.body if is_file else b"")

    @property
    def has_no_more_to_show(self) -> bool:
        """Whether scripts cannot add to the row, because the page has none or they have run to their end."""
        if self.row["rendered"]:
            return not self.row["partial"]
        return not can_run_script(self._copies[0].tree)

    def headings(self) -> set[str]:
        """The ids to which a link within the page may jump."""
        return {anchor.id or "" for anchor in self._copies[0].tree.css(_ANCHORS)}

    def in_footer(self, line: str) -> bool:
        """Whether a line of the text stands in the site's own footer, and not in an article's."""
        return "".join(line.split()) in self._footer

    @cached_property
    def _footer(self) -> str:
        footers = (node for copy in self._copies for node in copy.tree.css(_FOOTERS) if _is_site_footer(node))
        return "".join("".join(node.text().split()) for node in footers)


def normalised(urls: Iterable[str]) -> list[str]:
    """Normalise the URLs, and drop the repeats and those that cannot be fetched."""
    return list(dict.fromkeys(filter(None, map(_normalised, urls))))


@lru_cache(1024)
def _normalised(url: str) -> str | None:
    with suppress(InputError):
        return without_login(normalise_url(url))
    return None


def _frames(copy: Copy) -> tuple[str, ...]:
    if not (frames := copy.tree.css("frame[src], iframe[src]")):
        return ()
    base = node.attrs.get("href") if (node := copy.tree.css_first("base[href]")) else None
    return resolve_links(map(_source, frames), copy.url, base, copy.encoding)


def _is_frame(node: LexborNode) -> bool:
    return node.tag in ("frame", "iframe")


def _source(node: LexborNode) -> str:
    return node.attrs.sget("src") or node.attrs.sget("data")


def _is_site_footer(footer: LexborNode) -> bool:
    node = footer.parent
    while node is not None and node.tag not in _SECTIONS:
        node = node.parent
    return node is None
