"""The links between sites in a crawl's `pages.jsonl`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from jsgate.errors import InputError
from jsgate.features.html.sites import site_of
from jsgate.features.html.urls import normalise_url
from jsgate.files.streams import as_text, open_bytes
from jsgate.serving.crawl.folder import PAGES, withdrawn_urls

_MAX_REDIRECTS = 10


@dataclass(frozen=True, slots=True)
class LinkGraph:
    """Pages and targets are stored as numbers, which are indexes into `urls` and `sites`."""

    urls: list[str]
    sites: list[str]
    links: dict[int, frozenset[int]]
    js_links: dict[int, frozenset[int]]
    """For the pages that have any, the part of `links` that only the render had."""
    crawled_sites: int
    funnel: dict[str, int]
    """The number of links after each step."""


class _Page(NamedTuple):
    static_links: tuple[int, ...]
    js_links: tuple[int, ...]
    text_digest: bytes | None


def read_link_graph(path: Path) -> LinkGraph:
    """Read the graph, without links within a site or duplicate pages. `path` is a crawl's folder or its file."""
    file = path / PAGES if path.is_dir() else path
    withdrawn = withdrawn_urls(file.parent) if file.name == PAGES else set()
    urls, pages, moved = _read_pages(row for row in _read_rows(file) if row["url"] not in withdrawn)
    sites = [site_of(url) for url in urls]

    def final(target: int) -> int:
        for _ in range(_MAX_REDIRECTS):
            if target not in moved:
                break
            target = moved[target]
        return target

    def outside(page: int, targets: tuple[int, ...]) -> frozenset[int]:
        return frozenset(target for target in map(final, targets) if sites[target] != sites[page])

    links, js_links, seen = {}, {}, set()
    funnel = Counter({"crawled": 0, "to other sites": 0, "not from a duplicate page": 0})
    for number in sorted(pages, key=urls.__getitem__):
        page = pages[number]
        static = outside(number, page.static_links)
        scripted = outside(number, page.js_links) - static
        targets = static | scripted if scripted else static
        funnel["crawled"] += len(page.static_links) + len(page.js_links)
        funnel["to other sites"] += len(targets)
        if page.text_digest and (page.text_digest, targets) in seen:
            continue
        seen.add((page.text_digest, targets))
        funnel["not from a duplicate page"] += len(targets)
        links[number] = targets
        if scripted:
            js_links[number] = scripted
    return LinkGraph(urls, sites, links, js_links, len({sites[page] for page in links}), dict(funnel))


def _read_pages(rows: Iterable[dict[str, Any]]) -> tuple[list[str], dict[int, _Page], dict[int, int]]:
    """Return every URL met, the pages by their final URL, and the redirects. A URL's last row wins."""
    numbers: dict[str, int] = {}

    def numbered(urls: list[str]) -> Iterator[int]:
        for url in urls:
            try:
                yield numbers.setdefault(normalise_url(url), len(numbers))
            except InputError:
                continue

    pages: dict[int, _Page] = {}
    moved: dict[int, int] = {}
    for row in rows:
        end = row.get("redirect_to") or row.get("final_url") or row["url"]
        if not (route := list(numbered([row["url"], end]))):
            continue
        if route[0] != route[-1]:
            moved[route[0]] = route[-1]
            pages.pop(route[0], None)
            if row.get("redirect_to"):
                continue
        moved.pop(route[-1], None)
        scripted = set(row.get("js_links") or ())
        text = " ".join((row.get("text") or "").split())
        pages[route[-1]] = _Page(
            static_links=tuple(numbered([url for url in row.get("links") or () if url not in scripted])),
            js_links=tuple(numbered(sorted(scripted))),
            text_digest=blake2b(text.encode(errors="replace"), digest_size=16).digest() if text else None,
        )
    return list(numbers), pages, moved


def _read_rows(path: Path) -> Iterator[dict[str, Any]]:
    with open_bytes(path) as stream:
        for number, line in enumerate(as_text(stream, errors="replace"), 1):
            try:
                row = json.loads(line)
            except (ValueError, RecursionError) as error:
                # A crawl that is running, or was killed, may end in half a line.
                if line.isspace() or (number > 1 and not line.endswith("\n")):
                    continue
                raise InputError(f"line {number} is not JSON") from error
            if not _is_page(row):
                raise InputError(
                    f"line {number} is not a page: it needs a `url`, and `links` as a list of URLs"
                )
            yield row


def _is_page(row: object) -> bool:
    if not isinstance(row, dict) or "links" not in row:
        return False
    links, js_links = row["links"] or [], row.get("js_links") or []
    if not (isinstance(links, list) and isinstance(js_links, list)):
        return False
    optional = (row.get(name) or "" for name in ("final_url", "redirect_to", "text"))
    return all(isinstance(text, str) for text in (row.get("url"), *optional, *links, *js_links))
