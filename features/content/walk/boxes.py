"""A box is an element that holds text, a link or a control, in a form that is quick to read many times."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from operator import attrgetter

from selectolax.lexbor import LexborNode

Attributes = dict[str, str | None]

MAX_NAME_CHARS = 300
"""How much of a `class` or an `id` is read."""

# Each kind of element is a bit, so that one number tells all the kinds that a box holds. `IntFlag` is too slow.
(
    MAIN, ARTICLE, SECTION, TITLE, HEADING, PARAGRAPH, NAV, ASIDE, HEADER, FOOTER, DIALOG, LINK, BUTTON, TAB,
    CONTROL, CHOICES, FIELD, FORM, IMAGE, FRAME, TABLE, CELL, CODE, QUOTE, BREAK, MEDIA,
) = (1 << bit for bit in range(26))  # fmt: skip
# A mark is a further bit, which an element gets from its class, its id or another attribute.
HIDDEN, NAMED_CONSENT, NAMED_DIALOG, NEVER_CONTENT, CONTENT_UNLESS_LINKS, NAMED_TABS, NAMED_LISTING = (
    1 << bit for bit in range(26, 33)
)


def _by_name(names: dict[int, str]) -> dict[str, int]:
    return {name: kind for kind, spaced in names.items() for name in spaced.split()}


KIND_OF_TAG = _by_name({
    MAIN: "main", ARTICLE: "article", SECTION: "section", TITLE: "h1", HEADING: "h2 h3 h4 h5 h6", PARAGRAPH: "p",
    NAV: "nav", ASIDE: "aside", HEADER: "header", FOOTER: "footer", DIALOG: "dialog", LINK: "a area",
    BUTTON: "button", CONTROL: "label", CHOICES: "select datalist search", FIELD: "input textarea", FORM: "form",
    IMAGE: "img source", FRAME: "iframe frame", TABLE: "table", CELL: "td th", CODE: "pre",
    QUOTE: "blockquote",
    BREAK: "br hr", MEDIA: "svg canvas audio video progress meter title noscript",
})  # fmt: skip
KIND_OF_ROLE = _by_name({
    MAIN: "main", ARTICLE: "article", NAV: "navigation", ASIDE: "complementary", HEADER: "banner",
    FOOTER: "contentinfo", DIALOG: "dialog alertdialog", BUTTON: "button", TAB: "tab",
    CONTROL: "checkbox radio switch slider spinbutton option menuitem menuitemcheckbox menuitemradio",
    CHOICES: "listbox combobox menu menubar radiogroup toolbar tooltip search",
    TABLE: "table grid", CELL: "cell gridcell columnheader rowheader",
})  # fmt: skip
INLINE = frozenset({
    "a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i",
    "img", "ins", "kbd", "mark", "nobr", "picture", "q", "rb", "ruby", "s", "samp", "slot", "small", "source",
    "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr",
})  # fmt: skip


class Box:
    """An element. It does not refer to its parent, since cycles would keep a page in memory for longer."""

    __slots__ = (
        "_boxes", "attrs", "children", "end", "end_href", "first_href", "holds", "kind", "marks", "node", "start",
        "tag",
    )  # fmt: skip

    def __init__(
        self,
        node: LexborNode,
        tag: str,
        attrs: Attributes,
        kind: int,
        marks: int,
        start: int,
        first_href: int,
        children: list["Box | str"],
    ) -> None:
        self.node, self.tag, self.attrs = node, tag, attrs
        self.kind, self.marks = kind, marks
        self.holds = 0
        """The kinds and the marks of all the elements inside it."""
        self.children = children
        self._boxes: list[Box] | None = None
        self.start = self.end = start
        """The slice of the page's passages that it holds."""
        self.first_href = self.end_href = first_href
        """The slice of the page's links that it holds."""

    def get(self, attribute: str) -> str:
        return self.attrs.get(attribute) or ""

    def boxes(self) -> list["Box"]:
        """The children that are elements."""
        if self._boxes is None:
            self._boxes = [child for child in self.children if type(child) is Box]
        return self._boxes

    def child_at(self, passage: int) -> "Box | None":
        """The child element that holds the passage at this position."""
        boxes = self.boxes()
        at = bisect_right(boxes, passage, key=attrgetter("end"))
        return boxes[at] if at < len(boxes) and boxes[at].start <= passage else None

    def path_to(self, passage: int) -> list["Box"]:
        """The boxes from this one down to the innermost that holds the passage at this position."""
        path = [self]
        while child := path[-1].child_at(passage):
            path.append(child)
        return path

    def shape(self) -> tuple[str, ...]:
        """Its tag and its first class, which the items of a series have in common."""
        return self.tag, *self.get("class")[:MAX_NAME_CHARS].split()[:1]

    def find(self, kinds: int = 0) -> Iterator["Box"]:
        """The elements of these kinds inside it, in page order. With no kinds, it gives them all."""
        waiting = self.children[::-1] if self.holds & kinds or not kinds else []
        while waiting:
            if type(box := waiting.pop()) is Box:
                if box.kind & kinds or not kinds:
                    yield box
                if box.holds & kinds or not kinds:
                    waiting += box.children[::-1]

    def outermost(self, kinds: int, enters: Callable[["Box"], object] = lambda box: True) -> Iterator["Box"]:
        """Like `find`, but it looks inside neither an element that it gives nor one that `enters` refuses."""
        for box in self.boxes():
            if box.kind & kinds:
                yield box
            elif box.holds & kinds and enters(box):
                yield from box.outermost(kinds, enters)
