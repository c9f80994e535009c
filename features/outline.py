"""One walk over the DOM that gathers what every signal needs. This is the hot path.

Inline elements are read whole by the parser's own `text()`, and attributes are read only where a
signal needs them.
"""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jsgate.features.nesting import check_nesting

_BOX, _TEXT, _INLINE, _LINK, _HEADING, _MEDIA, _CONTROL, _COMMENT, _TEMPLATE, _KEPT, _IGNORED = range(11)
_KINDS = {
    tag: kind
    for kind, tags in (
        (_TEXT, "-text"),
        (_COMMENT, "-comment"),
        (_LINK, "a"),
        (_HEADING, "h1 h2 h3 h4 h5 h6"),
        (_INLINE, "button label time pre code th option textarea"),
        (_MEDIA, "img picture svg video audio canvas iframe object embed math"),
        (_CONTROL, "input"),
        (_TEMPLATE, "template"),
        (_KEPT, "script noscript meta link title base frame"),
        (_IGNORED, "-other style br hr wbr source col colgroup"),
    )
    for tag in tags.split()
}
_LANDMARKS = frozenset({"header", "footer", "nav", "aside", "main", "article"})
_FRAME_NAME = re.compile(r"(?:^|[\s_-])(?:foot|nav|menu|header|masthead|sidebar|cookie|consent)", re.I)
# Python's own stack sets this; what lies deeper is read as plain text.
_WALKED_DEPTH = 150
_SHALLOW = 3
_MOST_BRIEF = 100


@dataclass(slots=True)
class Outline:
    """A page's content as a flat list of pieces, and the elements worth a closer look."""

    pieces: list[str] = field(default_factory=list)
    """Text in page order. An image or a control is an empty piece."""
    frame: list[tuple[int, int]] = field(default_factory=list)
    """The ranges of pieces in headers, footers, menus and sidebars."""
    landmarks: list[tuple[str, int, int, int]] = field(default_factory=list)
    """Tag, range of pieces and number of links."""
    headings: list[int] = field(default_factory=list)
    link_pieces: list[int] = field(default_factory=list)
    hrefs: list[str] = field(default_factory=list)
    empty: list[tuple[LexborNode, int, bool]] = field(default_factory=list)
    """Elements with no piece in them, their place, and whether they hold no other such element."""
    brief: list[tuple[LexborNode, int]] = field(default_factory=list)
    """Elements with an id and a single piece, which may be a placeholder, and their place."""
    comments: list[tuple[str, int]] = field(default_factory=list)
    templates: list[LexborNode] = field(default_factory=list)
    shallow: list[LexborNode] = field(default_factory=list)
    """The outermost elements, where frameworks leave their marks."""
    kept: dict[str, list[LexborNode]] = field(default_factory=dict)
    """The `script`, `noscript`, `meta`, `link`, `title`, `base` and `frame` elements."""
    boxes: int = 0
    media: int = 0
    controls: list[str] = field(default_factory=list)
    """The type of each `input`."""


def outline_of(tree: LexborHTMLParser) -> Outline:
    outline = Outline(kept={tag: [] for tag, kind in _KINDS.items() if kind == _KEPT})
    pieces, hrefs, empty, kind_of = outline.pieces, outline.hrefs, outline.empty, _KINDS.get
    too_deep = False

    def visit(parent: LexborNode, depth: int) -> None:
        nonlocal too_deep
        for node in parent.iter(True, True):
            tag = node.tag or "-other"
            kind = kind_of(tag, _BOX)
            if kind == _TEXT:
                if not (text := node.text_content or " ").isspace():
                    pieces.append(text)
                continue
            start = len(pieces)
            if kind == _LINK:
                hrefs.append(node.attrs.sget("href"))
                outline.link_pieces.append(start)
                text = node.text(True, " ")
                if len(text) < 80 or "{" not in text:
                    pieces.append(text)
                    continue
                kind = _BOX  # There is a style sheet or a script inside, which is not text.
            if kind in (_BOX, _HEADING):
                links, holes = len(hrefs), len(empty)
                if depth < _WALKED_DEPTH:
                    visit(node, depth + 1)
                else:
                    too_deep = True
                    pieces.append(node.text(True, " "))
                outline.boxes += 1
                end = len(pieces)
                if depth <= _SHALLOW:
                    outline.shallow.append(node)
                if end == start:
                    empty.append((node, start, len(empty) == holes))
                elif kind == _HEADING:
                    outline.headings.append(end - 1)
                elif end - start == 1 and len(outline.brief) < _MOST_BRIEF and node.id:
                    outline.brief.append((node, start))
                if tag in _LANDMARKS:
                    outline.landmarks.append((tag, start, end, len(hrefs) - links))
                elif len(hrefs) - links > 2 and depth > 1 and _is_frame(node):
                    outline.frame.append((start, end))
            elif kind == _KEPT:
                outline.kept[tag].append(node)
            elif kind == _MEDIA:
                outline.media += 1
                pieces.append("")
            elif kind == _INLINE:
                text = node.text(True, " ")
                pieces.append("" if tag == "button" and len(text) > 80 else text)
            elif kind == _CONTROL:
                if (control := node.attrs.sget("type").lower()) != "hidden":
                    outline.controls.append(control)
                    pieces.append("")
            elif kind == _COMMENT:
                outline.comments.append((node.comment_content or "", start))
            elif kind == _TEMPLATE:
                if not {"shadowrootmode", "shadowroot"} & node.attributes.keys():
                    outline.templates.append(node)
                elif depth < _WALKED_DEPTH and (content := template_content(node)):
                    visit(content, depth + 1)

    if tree.root is not None:
        outline.shallow.append(tree.root)
        visit(tree.root, 0)
    del visit  # It refers to itself, which would keep the whole tree alive until the next collection.
    if too_deep:
        check_nesting(tree.raw_html)
    return outline


def template_content(template: LexborNode) -> LexborNode | None:
    return next(iter(template.template_fragments()), None)


def _is_frame(node: LexborNode) -> bool:
    attributes = node.attributes
    names = f"{attributes.get('id')} {(attributes.get('class') or '')[:60]} {attributes.get('role')}"
    return _FRAME_NAME.search(names) is not None
