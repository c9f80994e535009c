"""One walk over the DOM that gathers what every signal needs.

Paragraphs, list items and inline elements are read whole by the parser's own `text()`, and
attributes are read only where a signal needs them.
"""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

# The walk compares these by order: up to _LABEL an element may have to be entered.
_BOX, _HEADING, _LANDMARK, _WHOLE, _LABEL = range(5)
_TEXT, _MEDIA, _KEPT, _COMMENT, _CODE, _INPUT, _TEMPLATE, _IGNORED = range(5, 13)
_KEPT_TAGS = "script noscript meta link title base"
_KINDS = {
    tag: kind
    for kind, tags in (
        (_HEADING, "h1 h2 h3 h4 h5 h6"),
        (_LANDMARK, "header footer nav aside main article"),
        (_WHOLE, "p li span dd dt strong em b figure blockquote select"),
        (_LABEL, "a button label time th option"),
        (_CODE, "pre code textarea"),
        (_TEXT, "-text"),
        (_MEDIA, "img picture svg video audio canvas iframe object embed math"),
        (_KEPT, _KEPT_TAGS),
        (_COMMENT, "-comment"),
        (_INPUT, "input"),
        (_TEMPLATE, "template"),
        (_IGNORED, "style br hr wbr source col colgroup frame"),
    )
    for tag in tags.split()
}
_BOILERPLATE_NAME = re.compile(r"(?<![a-z])(?:foot|nav|menu|header|masthead|sidebar|cookie|consent)")
# Layouts are named for the sidebar or menu that stands beside them.
_WRAPPER_NAME = re.compile(r"(?:has|with|without|not?|content)[-_](?:sidebar|nav|foot)|nav-content|layout")
# Python's own stack sets this; what lies deeper is read as plain text.
_WALKED_DEPTH = 150
_WALKED_NODES = 60_000
_BOILERPLATE_DEPTH = 8
_SHALLOW = 3
# Past this many pieces a page is plainly long, and inner boxes are read whole too.
_MANY_PIECES = 160
_MOST_BRIEF = 60


@dataclass(slots=True)
class Outline:
    """A page's content as a flat list of pieces, and the elements worth a closer look."""

    anchors: list[LexborNode]
    kept: dict[str, list[LexborNode]]
    """The `script`, `noscript`, `meta`, `link`, `title` and `base` elements."""
    pieces: list[str] = field(default_factory=list)
    """Text in page order. An image or a control is an empty piece."""
    boilerplate: list[tuple[int, int]] = field(default_factory=list)
    """The ranges of pieces in elements named like a header, footer, menu or sidebar."""
    landmarks: list[tuple[str, int, int]] = field(default_factory=list)
    """Their tags and ranges of pieces."""
    headings: list[int] = field(default_factory=list)
    empty: list[tuple[LexborNode, int, bool]] = field(default_factory=list)
    """Elements with no piece in them, their place, and whether they hold no other such element."""
    brief: list[tuple[LexborNode, int]] = field(default_factory=list)
    """Elements with an id and a single piece, which may be a placeholder, and their place."""
    comments: list[tuple[LexborNode, int]] = field(default_factory=list)
    templates: list[LexborNode] = field(default_factory=list)
    shallow: list[LexborNode] = field(default_factory=list)
    """The outermost elements, where frameworks leave their marks."""
    controls: list[str] = field(default_factory=list)
    """The type of each `input`."""
    boxes: int = 0


def outline_of(tree: LexborHTMLParser) -> Outline:
    outline = Outline(tree.tags("a"), {tag: [] for tag in _KEPT_TAGS.split()})
    pieces, empty, brief, kind_of = outline.pieces, outline.empty, outline.brief, _KINDS.get
    boxes, unread = 0, _WALKED_NODES

    def visit(parent: LexborNode, depth: int) -> None:
        nonlocal boxes, unread
        for node in parent.iter(True, True):
            if not unread:
                return
            unread -= 1
            tag = node.tag or "br"
            kind = kind_of(tag, _BOX)
            if _WHOLE <= kind <= _LABEL or (kind == _BOX and depth > _SHALLOW and len(pieces) > _MANY_PIECES):
                text = node.text(True, " ").strip()
                # A brace or a bracket may come from a style sheet, script or noscript inside, which is not text.
                if (text or kind == _LABEL) and "{" not in text and "<" not in text:
                    pieces.append(text)
                    continue
            if kind <= _LABEL:
                start, holes = len(pieces), len(empty)
                if depth < _WALKED_DEPTH:
                    visit(node, depth + 1)  # noqa: F821 (deleted only after the walk)
                else:
                    pieces.append(node.text(True, " "))
                boxes += 1
                size = len(pieces) - start
                if depth <= _SHALLOW:
                    outline.shallow.append(node)
                if not size:
                    empty.append((node, start, len(empty) == holes))
                elif kind == _HEADING:
                    outline.headings.append(start + size - 1)
                elif size == 1 and len(brief) < _MOST_BRIEF and node.id:
                    brief.append((node, start))
                # Deep down there are too many small boxes to read the name of each.
                deepest = _BOILERPLATE_DEPTH if size > 4 else _SHALLOW
                if size and kind == _BOX and 0 < depth < deepest and _is_boilerplate(node):
                    outline.boilerplate.append((start, start + size))
                if kind == _LANDMARK:
                    outline.landmarks.append((tag, start, start + size))
            elif kind == _TEXT:
                if text := (node.text_content or "").strip():
                    pieces.append(text)
            elif kind == _MEDIA:
                pieces.append("")
            elif kind == _KEPT:
                outline.kept[tag].append(node)
            elif kind == _COMMENT:
                outline.comments.append((node, len(pieces)))
            elif kind == _CODE:
                pieces.append(node.text().replace("{{", "{"))  # Here a placeholder is quoted, not unfilled.
            elif kind == _INPUT:
                if (control := node.attrs.sget("type").lower()) != "hidden":
                    outline.controls.append(control)
                    pieces.append("")
            elif kind == _TEMPLATE:
                if "shadowrootmode" not in node.attrs:
                    outline.templates.append(node)
                elif depth < _WALKED_DEPTH:
                    for shadow_root in node.template_fragments()[:1]:
                        outline.anchors += shadow_root.css("a")
                        visit(shadow_root, depth + 1)  # noqa: F821

    if tree.root is not None:
        outline.shallow.append(tree.root)
        visit(tree.root, 0)
    del visit  # It refers to itself, which would keep the whole tree alive until the next collection.
    outline.boxes = boxes
    return outline


def _is_boilerplate(node: LexborNode) -> bool:
    attributes = node.attributes
    names = f"{attributes.get('id')} {attributes.get('role')} {attributes.get('class')}"
    names = names[:80].lower()
    return _BOILERPLATE_NAME.search(names) is not None and _WRAPPER_NAME.search(names) is None
