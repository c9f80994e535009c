"""Follows a page's tags as the parser would, closely enough to tell what parsing it will cost."""

import re
from collections import defaultdict
from typing import NamedTuple

from jsgate.errors import LimitError

MAX_DEPTH = 1024
MAX_ATTRIBUTES = 1000
MAX_COPIED_BYTES = 100 * 1024 * 1024


def _names(text: str) -> frozenset[bytes]:
    return frozenset(text.encode().split())


FORMATTING_NAMES = _names("a b big code em font i nobr s small strike strong tt u")
VOID_NAMES = _names(
    "area base basefont br col embed frame hr image img input keygen link meta param source track wbr"
)
_RAW_TEXT = _names("iframe noembed noframes noscript script style textarea title xmp")
_CELLS = _names("applet caption marquee object td template th")
_SCOPES = _CELLS | {b"table"}
_TABLE_PARTS = _names("caption colgroup table tbody td tfoot th thead tr")
_BLOCKS = (
    _SCOPES
    | _TABLE_PARTS
    | _names(
        "address article aside blockquote button center dd details dir div dl dt fieldset figcaption figure "
        "footer form h1 h2 h3 h4 h5 h6 header hgroup li listing main menu nav ol p pre section select summary ul"
    )
)
# A start tag, the open elements that it ends, and the elements that shield those from it.
_IMPLIED_ENDS = {
    name: (_names(ended), _names(shields))
    for names, ended, shields in (
        ("li", "li", "ul ol menu dl section article aside nav blockquote center main form td th"),
        ("dd dt", "dd dt", "dl ul ol menu li section article aside nav blockquote center main form td th"),
        ("td th", "td th", "table template"),
        ("tr", "td th tr", "table template"),
        ("tbody tfoot thead", "td th tr tbody tfoot thead", "table template"),
        ("a", "a", "applet caption marquee object td template th"),
    )
    for name in _names(names)
}
_ENDS_ITS_LIKE = _names("option optgroup rp rt nobr form")

ATTRIBUTE = rb"[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:\"[^\"]*+\"?|'[^']*+'?|[^\s>]*+))?+"
_ONE_ATTRIBUTE = re.compile(ATTRIBUTE)
_TOKEN = re.compile(
    rb"<(?:!--(?:-?>|.*?(?:--!?>|\Z))|[!?][^>]*+|(/?)([a-z][^\s/>]*+)((?:%b){0,%d}+)([\s/]*+)(.?)([^<]*+</\2>)?)"
    % (ATTRIBUTE, MAX_ATTRIBUTES),
    re.S,
)


def copy_cost(tag: bytes) -> int:
    """At most how many bytes the parser spends on a copy of this tag."""
    return 200 + len(tag) + 160 * len(_ONE_ATTRIBUTE.findall(tag))


class _Element(NamedTuple):
    name: bytes
    attributes: bytes
    copy_cost: int = 0
    """Set on a copy of a formatting element, and 0 on any other."""


class _OpenElements:
    """The parser's stack, with an index so that finding an element takes constant time."""

    def __init__(self) -> None:
        self.stack: list[_Element] = []
        self.places: defaultdict[bytes, list[int]] = defaultdict(list)
        self.blocks = [-1]
        self.scopes = [-1]
        self.copied_bytes = 0

    def innermost(self, name: bytes) -> int:
        places = self.places.get(name)
        return places[-1] if places else -1

    def push(self, element: _Element) -> None:
        place = len(self.stack)
        if place >= MAX_DEPTH:
            raise LimitError(f"the page's elements nest deeper than the limit of {MAX_DEPTH:,}")
        self.stack.append(element)
        self.places[element.name].append(place)
        if element.name in _BLOCKS:
            self.blocks.append(place)
            if element.name in _SCOPES:
                self.scopes.append(place)

    def pop(self) -> _Element:
        element = self.stack.pop()
        place = self.places[element.name].pop()
        if self.blocks[-1] == place:
            self.blocks.pop()
            if self.scopes[-1] == place:
                self.scopes.pop()
        return element

    def reopen(self, element: _Element) -> None:
        cost = element.copy_cost or copy_cost(element.attributes)
        self.copied_bytes += cost
        if self.copied_bytes > MAX_COPIED_BYTES:
            raise LimitError("repairing the page's unclosed tags would take more memory than the limit")
        self.push(element if element.copy_cost or element.name in _BLOCKS else _Element(*element[:2], cost))

    def close(self, place: int, *, keep_blocks: bool = False) -> None:
        """End an element. The formatting left open inside it is copied, three of a kind at most."""
        inner = [self.pop() for _ in range(len(self.stack) - place - 1)]
        if self.pop().name in _CELLS:
            return
        alike: dict[tuple[bytes, bytes], int] = {}
        for element in reversed(inner):
            if element.name in _CELLS:
                break
            count = alike[element[:2]] = alike.get(element[:2], 0) + 1
            if count <= 3 if element.name in FORMATTING_NAMES else keep_blocks and element.name in _BLOCKS:
                self.reopen(element)

    def start(self, name: bytes, attributes: bytes) -> None:
        if implied := _IMPLIED_ENDS.get(name):
            for ended in implied[0]:
                place = self.innermost(ended)
                if place >= 0 and place > max(map(self.innermost, implied[1])):
                    self.close(place, keep_blocks=name == b"a")
        elif name in _ENDS_ITS_LIKE and self.stack and self.stack[-1].name == name:
            self.pop()
        copies = []
        if name in _BLOCKS and name not in _CELLS and name not in (b"button", b"select"):
            self.end(b"p")
            # The parser makes its copies inside the new block, so they end with it and are made again.
            while self.stack and self.stack[-1].copy_cost and name not in _TABLE_PARTS:
                copies.append(self.pop())
        self.push(_Element(name, attributes))
        for copy in reversed(copies):
            self.reopen(copy)

    def end(self, name: bytes) -> None:
        place = self.innermost(name)
        if place < 0:
            return
        if place == len(self.stack) - 1:
            self.pop()
        elif name in _TABLE_PARTS:
            if place >= self.innermost(b"table"):
                self.close(place)
        elif name in FORMATTING_NAMES or name == b"form":
            if place >= self.scopes[-1]:
                self.close(place, keep_blocks=True)
        elif (name == b"p" and place < self.innermost(b"button")) or (
            name == b"li" and place < max(self.innermost(b"ul"), self.innermost(b"ol"))
        ):
            return
        elif place >= (self.scopes if name in _BLOCKS else self.blocks)[-1]:
            self.close(place)

    def in_drawing(self) -> bool:
        """SVG and MathML have self-closing tags and no raw text."""
        if self.innermost(b"svg") < 0 and self.innermost(b"math") < 0:
            return False
        return max(self.innermost(b"svg"), self.innermost(b"math")) > self.blocks[-1]


def check_nesting(markup: bytes) -> None:
    """Raise `LimitError` if the page nests too deep, crowds a tag, or multiplies when repaired."""
    markup = markup.lower()
    elements = _OpenElements()
    merged: set[bytes] = set()
    at = 0
    while token := _TOKEN.search(markup, at):
        at = token.end()
        closing, name, attributes, slash, last, ends_at_once = token.groups()
        if name is None:
            continue
        if name in (b"html", b"body"):
            merged.update(_ONE_ATTRIBUTE.findall(attributes))
        if last not in (b">", b"") or len(merged) > MAX_ATTRIBUTES:
            raise LimitError(f"a tag has more than the limit of {MAX_ATTRIBUTES:,} attributes")
        if closing:
            for _ in range(2 if ends_at_once else 1):
                elements.end(name)
        elif ends_at_once:
            if name in _BLOCKS:
                elements.start(name, attributes)
                elements.end(name)
        elif name in _RAW_TEXT and not elements.in_drawing():
            at = markup.find(b"</" + name, at)
            if at < 0:
                return
        elif not (
            name in VOID_NAMES
            or name in (b"html", b"head", b"body")
            or (slash.endswith(b"/") and name not in _BLOCKS and (name == b"svg" or elements.in_drawing()))
        ):
            elements.start(name, attributes)
