"""The parser's stack of open elements, with the repairs that make it grow.

It follows the HTML Standard closely enough to see what nests without end. A test compares it with the parser.
"""

from collections import defaultdict
from typing import NamedTuple

from jsgate.errors import LimitError
from jsgate.features.html.limits.work import ATTRIBUTE_NAME, MAX_DEPTH, ParserWork, copy_cost


def names(text: str) -> frozenset[bytes]:
    return frozenset(text.encode().split())


FORMATTING_NAMES = names("a b big code em font i nobr s small strike strong tt u")
REPEATED_NAMES = sorted(FORMATTING_NAMES - {b"a"} | {b"html", b"body"})
"""The parser copies an unclosed formatting tag into each later block, and merges each `html` and `body` tag."""
VOID_NAMES = names(
    "area base basefont bgsound br col embed frame hr image img input keygen link meta param source track wbr"
)
TABLE_PARTS = names("caption colgroup table tbody td tfoot th thead tr")
_CELLS = names("applet caption marquee object td template th")
# A "drawing" is SVG or MathML, and its elements are named here with a prefix. The content of these is HTML again.
_HOLDS_HTML = names("svg:foreignobject svg:desc svg:title math:mi math:mo math:mn math:ms math:mtext")
_SCOPES = _CELLS | _HOLDS_HTML | names("table select frameset math:annotation-xml")
_ENDS_PARAGRAPH = names(
    "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure footer "
    "h1 h2 h3 h4 h5 h6 header hgroup li listing main menu nav ol p pre search section summary ul"
)
BLOCKS = _SCOPES | TABLE_PARTS | _ENDS_PARAGRAPH | names("button form")
# An `li`, `dd` or `dt` ends the one before it through these blocks, and through no others.
_SEE_THROUGH = names("address div p")
_ITEMS = {b"li": (b"li",), b"dd": (b"dd", b"dt"), b"dt": (b"dd", b"dt")}
_LEAVES_DRAWING = names(
    "b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img li listing menu "
    "meta nobr ol p pre ruby s small span strong strike sub sup table tt u ul var"
)
# The parts of a table that each part may stand in.
_HOLDERS = {
    name: tuple(holders.encode().split())
    for parts, holders in (
        ("td th", "tr tbody thead tfoot table template"),
        ("tr", "tbody thead tfoot table template"),
        ("caption colgroup tbody tfoot thead", "table template"),
    )
    for name in names(parts)
}
# Start tags that end the current element if it has the same name.
_ENDS_ITS_LIKE = names("option nobr form h1 table")
# Start tags that, within the element named here, end those of `_NEEDS_NO_END_TAG`.
_IMPLIES_ENDS = dict.fromkeys(names("rb rp rt rtc"), b"ruby") | dict.fromkeys(
    names("option optgroup"), b"select"
)
_NEEDS_NO_END_TAG = names("dd dt li option optgroup p rb rp rt rtc")
# The end tag of any heading ends any other.
_HEADINGS = names("h2 h3 h4 h5 h6")


class _Element(NamedTuple):
    name: bytes
    attributes: bytes = b""
    copy_cost: int = 0
    """Set on a copy of a formatting element, and 0 on any other."""
    drawing: int = -1
    """The place of the `svg` or `math` element that this one is part of."""


class OpenElements:
    """The parser's stack, with indexes so that finding an element takes constant time."""

    def __init__(self, work: ParserWork) -> None:
        self._work = work
        self.stack: list[_Element] = []
        self.places: defaultdict[bytes, list[int]] = defaultdict(list)
        self._blocks = [-1]
        self._opaque_blocks = [-1]
        self._scopes = [-1]
        self._formatting = [-1]

    def innermost(self, name: bytes) -> int:
        places = self.places.get(name)
        return places[-1] if places else -1

    def has_open_formatting(self) -> bool:
        """Whether a formatting element is open in the current table cell, or outside any."""
        return self._formatting[-1] > self._scopes[-1]

    def awaiting_an_end(self) -> list[bytes]:
        """The names of the open elements that a start tag here could end."""
        ended = (b"p", b"button", b"select")
        found = [name for name in ended if self.innermost(name) >= max(0, self._shield_of(name))]
        block = self.stack[self._opaque_blocks[-1]].name if self._opaque_blocks[-1] >= 0 else b""
        return [*found, block] if block in _ITEMS else found

    def in_drawing(self) -> bool:
        """Whether the next tag is SVG or MathML, which have self-closing tags and no raw text or void elements."""
        return bool(self.stack) and self.stack[-1].drawing >= 0 and self.stack[-1].name not in _HOLDS_HTML

    def start_in_drawing(self, name: bytes, *, closed: bool) -> bool:
        """Take a start tag that begins a drawing or lies in one. False if it is a tag of HTML."""
        if not self.in_drawing():
            if name not in (b"svg", b"math") or self.places.get(b"frameset"):
                return False
            element = _Element(b"%b:%b" % (name, name), drawing=len(self.stack))
        elif name in _LEAVES_DRAWING:
            while self.in_drawing():
                self._pop()
            return False
        else:
            parent = self.stack[-1]
            element = _Element(parent.name.partition(b":")[0] + b":" + name, drawing=parent.drawing)
        if not closed:
            self._push(element)
        return True

    def start(self, name: bytes, attributes: bytes) -> None:
        name = b"h1" if name in _HEADINGS else name
        if name in _HOLDERS:
            if not self._clear_for_table_part(name):
                return
        elif name in _ITEMS:
            if (place := self._opaque_blocks[-1]) >= 0 and self.stack[place].name in _ITEMS[name]:
                self._close(place)
        elif name == b"select" and self.innermost(name) >= max(0, self._scopes[-1]):
            self.end(name)
            return
        elif name in (b"a", b"button"):
            self.end(name)
        elif name in _IMPLIES_ENDS and self.innermost(_IMPLIES_ENDS[name]) >= max(0, self._scopes[-1]):
            while self.stack[-1].name in _NEEDS_NO_END_TAG:
                self._pop()
        elif name in _ENDS_ITS_LIKE and self.stack and self.stack[-1].name == name:
            self._pop()
        copies = []
        if name in _ENDS_PARAGRAPH:
            self.end(b"p")
            # The parser makes its copies inside the new block, so they end with it and are made again.
            while self.stack and self.stack[-1].copy_cost:
                copies.append(self._pop())
        self._push(_Element(name, attributes))
        for copy in reversed(copies):
            self._reopen(copy)

    def end(self, name: bytes) -> None:
        while name in (b"br", b"p") and self.in_drawing():
            self._pop()
        if self.stack and (drawing := self.stack[-1].drawing) >= 0:
            place = max(self.innermost(b"svg:" + name), self.innermost(b"math:" + name))
            if place >= drawing:
                self._close(place)
                return
        name = b"h1" if name in _HEADINGS else name
        place = self.innermost(name)
        if place < 0:
            return
        if place == len(self.stack) - 1:
            self._pop()
        elif name in TABLE_PARTS:
            if place >= max(self.innermost(b"table"), self.innermost(b"template")):
                self._close(place)
        elif name in FORMATTING_NAMES:
            if place >= self._scopes[-1]:
                self._close(place, keep_blocks=True)
        elif name == b"template" or place >= self._shield_of(name):
            self._close(place)

    def compare_with_open(self, name: bytes, attributes: bytes) -> None:
        """The parser compares a formatting tag with each open one of its name, attribute by attribute."""
        if name in FORMATTING_NAMES:
            steps = len(self.places[name]) * (3 + len(ATTRIBUTE_NAME.findall(attributes)) ** 2)
            self._work.search(steps, "hundreds of unclosed formatting tags")

    def _shield_of(self, name: bytes) -> int:
        """The place of the innermost element that an end tag of this name cannot reach past."""
        if name == b"form":
            return len(self.stack)
        if name == b"p":
            return max(self._scopes[-1], self.innermost(b"button"))
        if name == b"li":
            return max(self._scopes[-1], self.innermost(b"ul"), self.innermost(b"ol"))
        return (self._scopes if name in BLOCKS else self._blocks)[-1]

    def _clear_for_table_part(self, name: bytes) -> bool:
        """Close what a row or cell ends. Returns False outside a table, where the parser drops the tag."""
        if (table := self.innermost(b"table")) <= self.innermost(b"template"):
            # In a template the tag may be dropped as well, and then it closes nothing.
            return bool(self.places.get(b"template"))
        holder = max(table, *map(self.innermost, _HOLDERS[name]))
        if holder + 1 < len(self.stack):
            self._close(holder + 1)
        return True

    def _push(self, element: _Element) -> None:
        place = len(self.stack)
        if place >= MAX_DEPTH:
            raise LimitError(f"the page's elements nest deeper than the limit of {MAX_DEPTH:,}")
        self.stack.append(element)
        self.places[element.name].append(place)
        if element.name in BLOCKS:
            self._blocks.append(place)
            if element.name not in _SEE_THROUGH:
                self._opaque_blocks.append(place)
            if element.name in _SCOPES:
                self._scopes.append(place)
        elif element.name in FORMATTING_NAMES:
            self._formatting.append(place)

    def _pop(self) -> _Element:
        element = self.stack.pop()
        place = self.places[element.name].pop()
        if self._blocks[-1] == place:
            self._blocks.pop()
            if self._opaque_blocks[-1] == place:
                self._opaque_blocks.pop()
            if self._scopes[-1] == place:
                self._scopes.pop()
        elif self._formatting[-1] == place:
            self._formatting.pop()
        return element

    def _reopen(self, element: _Element) -> None:
        cost = element.copy_cost or copy_cost(element.attributes)
        self._work.copy_element(cost)
        self._push(element if element.copy_cost or element.name in BLOCKS else _Element(*element[:2], cost))

    def _close(self, place: int, *, keep_blocks: bool = False) -> None:
        """End an element. The formatting left open inside it is copied, three of a kind at most."""
        inner = [self._pop() for _ in range(len(self.stack) - place - 1)]
        if self._pop().name in _CELLS:
            return
        alike: dict[tuple[bytes, bytes], int] = {}
        for element in reversed(inner):
            if element.name in _CELLS:
                break
            count = alike[element[:2]] = alike.get(element[:2], 0) + 1
            if count <= 3 if element.name in FORMATTING_NAMES else keep_blocks and element.name in BLOCKS:
                self._reopen(element)
