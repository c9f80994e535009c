"""What a browser shows somewhere else than the markup has it: streamed segments, slots and frames."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jsgate.features.html.urls import resolve

# Every relative link repeats the base, so a huge one would multiply the page's size.
_MAX_BASE_CHARS = 1024
_PLACE_OF_SEGMENT = re.compile(r"(.*)([BP]):([0-9a-f]+)")


class Document(NamedTuple):
    """A page or a frame, parsed."""

    tree: LexborHTMLParser
    url: str | None
    encoding: str
    """The encoding in which a browser sends the queries of its links."""
    rendered: bool

    def base(self) -> str | None:
        """The address against which relative links are resolved."""
        base = self.tree.css_first("base[href]")
        address = (base and resolve(base.attrs.sget("href"), self.url, self.encoding)) or self.url
        return address and address[:_MAX_BASE_CHARS]


class Segments:
    """React sends a late part of a page in a hidden element at its end, and marks its place with a template."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self.placed: set[int] = set()
        """The `mem_id` of each segment that has been read in its place."""

    @cached_property
    def _waiting(self) -> dict[str | None, LexborNode]:
        return {node.id: node for node in self._tree.css('[hidden][id*="S:"], [hidden] > [id*="S:"]')}

    def take(self, name: str, siblings: Iterator[LexborNode]) -> LexborNode | None:
        """The segment that belongs at the template with this id, if there is one.

        This also advances `siblings` past the fallback, such as a spinner, that the segment replaces.
        """
        place = _PLACE_OF_SEGMENT.fullmatch(name)
        if not place or (segment := self._waiting.pop(f"{place[1]}S:{place[3]}", None)) is None:
            return None
        self.placed.add(segment.mem_id)
        open_boundaries = int(place[2] == "B")
        while open_boundaries and (node := next(siblings, None)) is not None:
            comment = node.comment_content or ""
            open_boundaries += (comment in ("$", "$?", "$!", "$~")) - (comment == "/$")
        return segment


def by_slot(nodes: Iterable[LexborNode]) -> dict[str, list[LexborNode]]:
    """The children of a shadow root's host, by the name of the slot that shows them."""
    slots: dict[str, list[LexborNode]] = {}
    for node in nodes:
        slots.setdefault(node.attrs.sget("slot") if node.is_element_node else "", []).append(node)
    return slots


def unnested(nodes: Iterator[LexborNode], whole: frozenset[str]) -> Iterator[LexborNode]:
    """The text under these nodes, and the elements with a tag in `whole`, as if they were all siblings."""
    stack = [nodes]
    while stack:
        for node in stack[-1]:
            if node.is_element_node and node.tag not in whole:
                stack.append(node.iter(include_text=True))
                break
            yield node
        else:
            stack.pop()
