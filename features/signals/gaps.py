"""The gaps of a page: the places in its content that script is likely to fill, of every kind that we know.

`containers` finds the empty elements that have a name or another sign of a purpose. This file adds what it passes
over: a table with a head and no rows, an empty custom element that a script defines, a server island, and prose
that the server streams in as data. The signals count all kinds together, so what the model learns from the common
kinds also holds for the rare ones, of which no training set has enough.
"""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from jsgate.features.html.phrases import folded
from jsgate.features.signals.containers import Container, Containers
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
_MOST_EXAMINED = 12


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
    gaps = [_gap_of(each, scripts) for each in containers.open if "menu" not in each.signs]
    for table, at in outline.tables[:_MOST_EXAMINED]:
        if (
            not table.css_first(_FILLED_CELL)
            and len(table.css("tr")) <= 2
            and table.css_first("th, thead td")
        ):
            gaps.append(Gap(table, at, _SIGNS_OF_A_SURE_GAP, True, "has a head and no rows"))
    gaps += [
        Gap(node, at, _SIGNS_OF_A_SURE_GAP, True, "awaits a part that the server sends later")
        for (comment, at), words in zip(outline.comments, text.comments, strict=False)
        if _SERVER_ISLAND in words and (node := comment.parent) is not None
    ]
    late = [(node, source) for node, source in scripts.data if _DELIVERY.match(source)]
    if (
        late
        and unseen_words([source for _, source in late], text.whole, _STREAM_READ) >= _LEAST_STREAMED_WORDS
    ):
        state = "streams in text that the page does not show"
        gaps.append(Gap(late[0][0], len(outline.pieces), _SIGNS_OF_A_SURE_GAP, True, state))
    return sorted(gaps, key=lambda gap: -gap.signs)


def _gap_of(container: Container, scripts: Scripts) -> Gap:
    node, at, signs, *_ = container
    if "-" in (tag := node.tag or "") and "mount" not in signs and _defines(scripts, tag):
        return Gap(node, at, _SIGNS_OF_A_SURE_GAP, True, "is empty, and a script defines it")
    return Gap(node, at, len(signs), not signs.isdisjoint(ANNOUNCING))


def _defines(scripts: Scripts, tag: str) -> bool:
    """Whether inline code or the address of a script names this custom element."""
    return scripts.mentions(tag) or folded(tag) in folded(" ".join([file.address for file in scripts.files]))
