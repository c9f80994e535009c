"""One walk over the DOM that gathers what every signal needs. This is the hot path.

It enters every element but links, buttons and code, which the parser's own `text()` reads whole.
Attributes are read only where a signal needs them.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

# The kinds of piece, one byte each, so that `bytearray.count` can describe any part of a page.
TEXT, SENTENCE, HEADING, MENU_LINK, LONG_LINK, IMAGE, CONTROL = range(7)

# What the walk does with each element. The order matters: only those up to _BUTTON may have to be entered.
_BOX, _INLINE, _TABLE, _HEADING, _LIST, _ASIDE, _LANDMARK, _LINK, _BUTTON = range(9)
_TEXT, _MEDIA, _KEPT, _COMMENT, _CODE, _INPUT, _TEMPLATE, _IGNORED = range(9, 17)
_KEPT_TAGS = "script noscript meta link title"
_TAGS = {
    _INLINE: "i b em strong small sup sub u ins font label time td th tr li",
    _TABLE: "table",
    _HEADING: "h1 h2 h3 h4 h5 h6",
    _LIST: "ul",
    _ASIDE: "header footer nav aside dialog",
    _LANDMARK: "main article form",
    _LINK: "a",
    _BUTTON: "button select",
    _CODE: "pre code",
    _TEXT: "-text",
    _MEDIA: "img picture svg video audio canvas iframe object embed math",
    _KEPT: _KEPT_TAGS,
    _COMMENT: "-comment",
    _INPUT: "input textarea",
    _TEMPLATE: "template",
    _IGNORED: "base style br hr wbr source col colgroup frame area param",
}
# The parser's number for a tag is quicker to read than its name.
_SAMPLE = LexborHTMLParser("<body>text<!--comment-->")
_TAG_IDS = {node.tag: node.tag_id for node in _SAMPLE.tags("body")[0].iter(include_text=True)}
_TAG_IDS |= {
    tag: _SAMPLE.create_node(tag).tag_id for tags in _TAGS.values() for tag in tags.split() if tag[0] != "-"
}
_ACTIONS = {_TAG_IDS[tag]: action for action, tags in _TAGS.items() for tag in tags.split()}
_KEPT_NAMES = {_TAG_IDS[tag]: tag for tag in _KEPT_TAGS.split()}

ENOUGH_LINKS = 30
"""Past this many links, long menus are skimmed. The addresses of twice as many are read."""
_SENTENCE_LETTERS = 50
_LONGEST_LINK = 400
_LEAST_REGION = 3
_MOST_COLUMNS = 60
_MENU_LETTERS = 36
_SMALL_PRINT = 500
# The walk stops once it has seen both this many letters of sentences outside the menus and this many nodes.
_LONG_LETTERS = 3000
_LONG_NODES = 600
# The walk first tries to read a link or a menu in one go, and enters it if that fails. Nested tries would read the
# same text over and over, so they are limited.
_NESTED_TRIES = 3
# The depth keeps the walk within Python's stack, and what lies deeper is read as plain text. The next two bound time.
_WALKED_DEPTH = 200
_WALKED_NODES = 50_000
_MOST_SCRIPTS = 2000
_OUTER_DEPTH = 4


class Region(NamedTuple):
    """An element, with the ranges of `Outline.pieces` and `Outline.empty` that lie in it."""

    node: LexborNode
    tag: str
    start: int
    end: int
    first_empty: int
    end_empty: int


@dataclass(slots=True)
class Outline:
    """A page's content as a flat list of pieces, and the elements worth a closer look."""

    kept: dict[str, list[LexborNode]]
    """The `script`, `noscript`, `meta`, `link` and `title` elements."""
    pieces: list[str] = field(default_factory=list)
    """The text of each text node, link and button, in page order. An image or an input has none."""
    kinds: bytearray = field(default_factory=bytearray)
    """The kind of each piece."""
    anchors: list[LexborNode] = field(default_factory=list)
    regions: list[tuple[LexborNode, str, int, int, int, int]] = field(default_factory=list)
    """The fields of a `Region` for each landmark and each element of several pieces, inner ones first."""
    forms: list[LexborNode] = field(default_factory=list)
    """The forms that have anything in them."""
    tables: list[tuple[LexborNode, int]] = field(default_factory=list)
    """The tables that have only a few pieces in them, and the place that follows each."""
    titles: list[int] = field(default_factory=list)
    """The places of the `h1` elements. A place is an index of `pieces`."""
    empty: list[tuple[LexborNode, int]] = field(default_factory=list)
    """The elements with no piece in them, and the place of the next piece."""
    brief: list[tuple[LexborNode, int]] = field(default_factory=list)
    """The elements with a single piece, which may be a placeholder, and its place."""
    comments: list[tuple[LexborNode, int]] = field(default_factory=list)
    templates: list[tuple[LexborNode, int]] = field(default_factory=list)
    outer: list[list[LexborNode]] = field(default_factory=lambda: [[] for _ in range(_OUTER_DEPTH)])
    """The outermost elements, where frameworks leave their marks, by depth."""
    inputs: int = 0
    """How many `input` and `textarea` elements a visitor sees."""
    is_long: bool = False
    """Whether the page is so long that the walk stopped early. Of the rest, only the scripts are here."""


def outline_of(tree: LexborHTMLParser) -> Outline:
    outline = Outline({tag: [] for tag in _KEPT_TAGS.split()})
    pieces, kinds, empty, action_of = outline.pieces, outline.kinds, outline.empty, _ACTIONS.get
    anchors, regions, brief, outer = outline.anchors, outline.regions, outline.brief, outline.outer
    letters, nodes_left = 0, _WALKED_NODES

    def visit(parent: LexborNode, depth: int, aside: bool, tries: int) -> None:
        nonlocal letters, nodes_left
        for node in parent.iter(True, True):
            if not nodes_left:
                return
            nodes_left -= 1
            action = action_of(node.tag_id, _BOX)
            if action > _BUTTON:
                if action == _TEXT:
                    if text := (node.text_content or "").strip():
                        pieces.append(text)
                        kinds.append(SENTENCE if (size := len(text)) >= _SENTENCE_LETTERS else TEXT)
                        if size >= _SENTENCE_LETTERS and not aside:
                            letters += size
                            if letters > _LONG_LETTERS and nodes_left < _WALKED_NODES - _LONG_NODES:
                                nodes_left = 0
                elif action == _MEDIA:
                    pieces.append("")
                    kinds.append(IMAGE)
                elif action == _KEPT:
                    outline.kept[_KEPT_NAMES[node.tag_id]].append(node)
                elif action == _COMMENT:
                    outline.comments.append((node, len(pieces)))
                elif action == _TEMPLATE and depth < _WALKED_DEPTH and "shadowrootmode" in node.attrs:
                    for shadow_root in node.template_fragments()[:1]:
                        visit(shadow_root, depth + 1, aside, tries)  # noqa: F821 (deleted only after the walk)
                elif action != _IGNORED:
                    _read_leaf(outline, node, action)
                continue
            if action == _LINK:
                anchors.append(node)
            tried = False
            if action >= _LINK and tries < 2 * _NESTED_TRIES:
                text = node.text(True, " ").strip()
                if len(text) >= _SENTENCE_LETTERS:
                    text = " ".join(text.split())
                # A brace or a bracket may come from a style sheet, script or noscript inside, which is not text.
                if "{" not in text and "<" not in text and (size := len(text)) < _LONGEST_LINK:
                    pieces.append(text)
                    link = IMAGE if not size else MENU_LINK if size < _SENTENCE_LETTERS else LONG_LINK
                    kinds.append(CONTROL if action == _BUTTON else link)
                    continue
                tried = True
            elif _LIST <= action <= _ASIDE and len(anchors) > ENOUGH_LINKS and tries < _NESTED_TRIES:
                if _read_as_menu(outline, node, action):
                    continue
                tried = True
            start, first_empty = len(pieces), len(empty)
            if depth < _WALKED_DEPTH:
                visit(node, depth + 1, aside or action == _ASIDE, tries + tried)  # noqa: F821
            elif text := node.text(True, " ").strip():
                pieces.append(text)
                kinds.append(SENTENCE)
            if action == _INLINE:
                continue
            if depth < _OUTER_DEPTH:
                outer[depth].append(node)
            size = len(pieces) - start
            if not size:
                empty.append((node, start))
                continue
            if size == 1:
                brief.append((node, start))
            if action == _TABLE and size <= _MOST_COLUMNS:
                outline.tables.append((node, start + size))
            if action == _HEADING:
                kinds[-1] = HEADING
                if node.tag == "h1":
                    outline.titles.append(start)
            elif size >= _LEAST_REGION or _ASIDE <= action <= _LANDMARK:
                regions.append((node, tag := node.tag or "", start, start + size, first_empty, len(empty)))
                if tag == "form":
                    outline.forms.append(node)

    if tree.root is not None:
        outer[0].append(tree.root)
        visit(tree.root, 0, False, 0)
    del visit  # It refers to itself, which would keep the whole tree alive until the next collection.
    outline.is_long = not nodes_left
    scripts = tree.css("script") if outline.is_long else outline.kept["script"]
    outline.kept["script"] = scripts[:_MOST_SCRIPTS]
    return outline


def _read_as_menu(outline: Outline, node: LexborNode, action: int) -> bool:
    """Record an element that holds little but links without entering it, or return False.

    This saves much time, because menus make up most of a large page's elements.
    """
    found = node.css("a, script, h1, main")
    if len(found) < _LEAST_REGION or [each for each in found if each.tag_id != _TAG_IDS["a"]]:
        return False
    text = node.text(True, " ", True)
    if (
        "{" in text
        or "<" in text
        or len(text) > _MENU_LETTERS * len(found) + (action == _ASIDE) * _SMALL_PRINT
    ):
        return False
    start, empty = len(outline.pieces), len(outline.empty)
    outline.pieces += [text] + [""] * (len(found) - 1)
    outline.kinds += bytes([MENU_LINK]) * len(found)
    outline.regions.append((node, node.tag or "", start, len(outline.pieces), empty, empty))
    return True


def _read_leaf(outline: Outline, node: LexborNode, action: int) -> None:
    pieces, kinds = outline.pieces, outline.kinds
    if action == _CODE:
        pieces.append(node.text().replace("{{", "{"))  # Braces in a code sample are no placeholder.
        kinds.append(TEXT)
    elif action == _INPUT and node.attrs.sget("type").lower() != "hidden":
        outline.inputs += 1
        pieces.append("")
        kinds.append(CONTROL)
    elif action == _TEMPLATE and "shadowrootmode" not in node.attrs:
        outline.templates.append((node, len(pieces)))
