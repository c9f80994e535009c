"""The parser's stack of open elements, with the repairs that make it grow."""

from collections import defaultdict
from typing import NamedTuple

from jsgate.errors import LimitError
from jsgate.features.html.limits.work import ATTRIBUTE_NAME, MAX_DEPTH, ParserWork, copy_cost


def names(text: str) -> frozenset[bytes]:
    return frozenset(text.encode().split())


FORMATTING_NAMES = names("a b big code em font i nobr s small strike strong tt u")
VOID_NAMES = names(
    "area base basefont br col embed frame hr image img input keygen link meta param source track wbr"
)
_CELLS = names("applet caption marquee object td template th")
_SCOPES = _CELLS | {b"table"}
TABLE_PARTS = names("caption colgroup table tbody td tfoot th thead tr")
BLOCKS = (
    _SCOPES
    | TABLE_PARTS
    | names(
        "address article aside blockquote button center dd details dir div dl dt fieldset figcaption figure "
        "footer form h1 h2 h3 h4 h5 h6 header hgroup li listing main menu nav ol p pre section select summary ul"
    )
)
# A start tag, the open elements that it ends, and the elements that shield those from it.
_IMPLIED_ENDS = {
    name: (names(ended), names(shields))
    for starts, ended, shields in (
        ("li", "li", "ul ol menu dl section article aside nav blockquote center main form td th"),
        ("dd dt", "dd dt", "dl ul ol menu li section article aside nav blockquote center main form td th"),
        ("td th", "td th", "table template"),
        ("tr", "td th tr", "table template"),
        ("tbody tfoot thead", "td th tr tbody tfoot thead", "table template"),
        ("a", "a", "applet caption marquee object td template th"),
    )
    for name in names(starts)
}
_ENDS_ITS_LIKE = names("option optgroup rp rt nobr form")


class _Element(NamedTuple):
    name: bytes
    attributes: bytes
    copy_cost: int = 0
    """Set on a copy of a formatting element, and 0 on any other."""


class OpenElements:
    """The parser's stack, with an index so that finding an element takes constant time."""

    def __init__(self, work: ParserWork) -> None:
        self._work = work
        self.stack: list[_Element] = []
        self.places: defaultdict[bytes, list[int]] = defaultdict(list)
        self.blocks = [-1]
        self.scopes = [-1]
        self._formatting = [-1]

    def innermost(self, name: bytes) -> int:
        places = self.places.get(name)
        return places[-1] if places else -1

    def push(self, element: _Element) -> None:
        place = len(self.stack)
        if place >= MAX_DEPTH:
            raise LimitError(f"the page's elements nest deeper than the limit of {MAX_DEPTH:,}")
        self.stack.append(element)
        self.places[element.name].append(place)
        if element.name in BLOCKS:
            self.blocks.append(place)
            if element.name in _SCOPES:
                self.scopes.append(place)
        elif element.name in FORMATTING_NAMES:
            self._formatting.append(place)

    def pop(self) -> _Element:
        element = self.stack.pop()
        place = self.places[element.name].pop()
        if self.blocks[-1] == place:
            self.blocks.pop()
            if self.scopes[-1] == place:
                self.scopes.pop()
        elif self._formatting[-1] == place:
            self._formatting.pop()
        return element

    def reopen(self, element: _Element) -> None:
        cost = element.copy_cost or copy_cost(element.attributes)
        self._work.copy_element(cost)
        self.push(element if element.copy_cost or element.name in BLOCKS else _Element(*element[:2], cost))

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
            if count <= 3 if element.name in FORMATTING_NAMES else keep_blocks and element.name in BLOCKS:
                self.reopen(element)

    def start(self, name: bytes, attributes: bytes) -> None:
        if implied := _IMPLIED_ENDS.get(name):
            for ended in implied[0]:
                place = self.innermost(ended)
                if place < 0:
                    continue
                if place == len(self.stack) - 1:
                    self.pop()
                elif place > max(map(self.innermost, implied[1])):
                    self.close(place, keep_blocks=name == b"a")
        elif name in _ENDS_ITS_LIKE and self.stack and self.stack[-1].name == name:
            self.pop()
        copies = []
        if name in BLOCKS and name not in _CELLS and name not in (b"button", b"select"):
            self.end(b"p")
            # The parser makes its copies inside the new block, so they end with it and are made again.
            while self.stack and self.stack[-1].copy_cost and name not in TABLE_PARTS:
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
        elif name in TABLE_PARTS:
            if place >= self.innermost(b"table"):
                self.close(place)
        elif name in FORMATTING_NAMES or name == b"form":
            if place >= self.scopes[-1]:
                self.close(place, keep_blocks=True)
        elif (name == b"p" and place < self.innermost(b"button")) or (
            name == b"li" and place < max(self.innermost(b"ul"), self.innermost(b"ol"))
        ):
            return
        elif place >= (self.scopes if name in BLOCKS else self.blocks)[-1]:
            self.close(place)

    def compare_with_open(self, name: bytes, attributes: bytes) -> None:
        """The parser compares a formatting tag with each open one of its name, attribute by attribute."""
        if name in FORMATTING_NAMES:
            steps = len(self.places[name]) * (3 + len(ATTRIBUTE_NAME.findall(attributes)) ** 2)
            self._work.search(steps, "hundreds of unclosed formatting tags")

    def has_open_formatting(self) -> bool:
        """Whether a formatting element is open in the current table cell, or outside any."""
        return self._formatting[-1] > self.scopes[-1]

    def in_drawing(self) -> bool:
        """SVG and MathML have self-closing tags and no raw text."""
        if not self.places.get(b"svg") and not self.places.get(b"math"):
            return False
        return max(self.innermost(b"svg"), self.innermost(b"math")) > self.blocks[-1]
