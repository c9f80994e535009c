"""The gaps of a page: the places in its content that script is likely to fill, of every kind that we know.

`containers` finds the empty elements that have a name or another sign of a purpose. This file adds what it passes
over: a table with a head and no rows, an empty custom element that a script defines, a server island, and prose
that the server streams in as data. The signals count all kinds together, so what the model learns from the common
kinds also holds for the rare ones, of which no training set has enough.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from jsgate.features.signals.containers import Containers
from jsgate.features.signals.outline import Outline
from jsgate.features.signals.scripts import Scripts
from jsgate.features.signals.state import unseen_words
from jsgate.features.signals.text import PageText

ANNOUNCING = frozenset({"waiting", "comment", "sourced", "named_like_script", "fetched"})
"""The signs by which the page itself says that a container will be filled."""

# The page says outright what is missing from these, so they count as a container does that shows this many signs.
_SIGNS_OF_A_SURE_GAP = 5
_FILLED_CELL = "tbody > tr > td:not([colspan], :empty)"
# A server streams late data as a script that settles a numbered promise, such as `app.resolve(1, ...)`.
_DELIVERY = re.compile(r"\s*+[\w$.]{1,80}(?:\.resolve\w*+\(|\((?:\{id:)?\d{1,4},\s*+[\[{(\w])")
# Astro leaves this comment where the browser is to fetch a part of the page.
_SERVER_ISLAND = "server-island-start"
_LEAST_STREAMED_WORDS = 20
_STREAM_READ = 15_000
_MOST_TABLES = 12
_MOST_FILES = 100


class Gap(NamedTuple):
    node: LexborNode
    at: int
    """Its place among the pieces of the page."""
    signs: int
    """How many signs it shows of awaiting content."""
    is_announced: bool
    """Whether the page itself says that it will be filled."""
    state: str = ""
    """What is missing from it, for an explanation, unless it is an ordinary open container."""


def find_gaps(outline: Outline, text: PageText, scripts: Scripts, containers: Containers) -> list[Gap]:
    """The gaps, the one with the most signs first. An empty menu is no gap, since it is no part of the content."""
    gaps = [
        *_open_containers(containers, scripts),
        *_tables_without_rows(outline, text, containers),
        *_server_islands(outline, text),
        *_streamed_prose(outline, text, scripts),
    ]
    return sorted(gaps, key=lambda gap: -gap.signs)


def _sure_gap(node: LexborNode, at: int, state: str) -> Gap:
    return Gap(node, at, _SIGNS_OF_A_SURE_GAP, True, state)


def _open_containers(containers: Containers, scripts: Scripts) -> Iterator[Gap]:
    addresses = " ".join([file.address for file in scripts.files[:_MOST_FILES]]) if containers.open else ""
    for node, at, signs, *_ in containers.open:
        if "menu" in signs:
            continue
        tag = node.tag or ""
        if "-" in tag and "mount" not in signs and (tag in addresses or scripts.mentions(tag)):
            yield _sure_gap(node, at, "is empty, and a script defines it")
        else:
            yield Gap(node, at, len(signs), not signs.isdisjoint(ANNOUNCING))


def _tables_without_rows(outline: Outline, text: PageText, containers: Containers) -> Iterator[Gap]:
    """One row across all columns, such as "No data", is no row. A cart's table waits for a visitor, not for data."""
    for table, at in outline.tables[:_MOST_TABLES]:
        if text.around.pieces[at - 1] or table.css_first(_FILLED_CELL) or len(table.css("tr")) > 2:
            continue
        cell = table.css_first("th, thead td")
        if cell and not (containers.in_dialog(cell) or containers.in_dialog(table)):
            yield _sure_gap(table, at, "has a head and no rows")


def _server_islands(outline: Outline, text: PageText) -> Iterator[Gap]:
    for (comment, at), words in zip(outline.comments, text.comments, strict=False):
        if _SERVER_ISLAND in words and comment.parent is not None:
            yield _sure_gap(comment.parent, at, "awaits a part that the server sends later")


def _streamed_prose(outline: Outline, text: PageText, scripts: Scripts) -> Iterator[Gap]:
    if late := [script for script in scripts.data if _DELIVERY.match(script[1])]:
        nodes, sources = zip(*late, strict=True)
        if unseen_words(sources, text.whole, _STREAM_READ) >= _LEAST_STREAMED_WORDS:
            yield _sure_gap(nodes[0], len(outline.pieces), "streams in text that the page does not show")
