"""Flattens a page into passages and links, and keeps the elements around them as boxes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from selectolax.lexbor import LexborNode

from jsgate.errors import LimitError
from jsgate.features.content.links import is_anchor
from jsgate.features.content.walk import notation
from jsgate.features.content.walk.boxes import (
    DIALOG,
    FRAME,
    HIDDEN,
    IMAGE,
    INLINE,
    KIND_OF_ROLE,
    KIND_OF_TAG,
    LINK,
    MAIN,
    MAX_NAME_CHARS,
    MEDIA,
    NAV,
    TITLE,
    Attributes,
    Box,
)
from jsgate.features.content.walk.marks import (
    MARKING_ATTRIBUTES,
    marks_of_attributes,
    marks_of_class,
)
from jsgate.features.content.walk.placing import Document, Segments, by_slot, unnested
from jsgate.features.content.walk.spacing import CLOSED, OPENED, are_two_words, collapse, joins_across_lines
from jsgate.features.html.document import parse
from jsgate.features.html.urls import resolve

MAX_DEPTH = 128
"""Elements that lie deeper are read as plain text and links, since Python's recursion is limited."""
_MIN_MAIN_CHARS = 50
_MAX_MAINS = 10
_LONG_PASSAGE = 40
_LITTLE_PROSE = 1000
_OUTSIDE_SHARE = 1.5
_MAX_FRAME_DEPTH = 3
_MAX_FRAMES = 100

# The parser keeps the inside of `noembed` and `noframes` as raw markup. A ruby reading (`rt`) would split its word.
_NOT_TEXT = frozenset({"-comment", "style", "noembed", "noframes", "rt", "rp", "rtc", "path", "link", "meta"})
_SPECIAL_TAGS = _NOT_TEXT | {
    "script", "template", "slot", "noscript", "iframe", "frame", "math", "mjx-container", "sub", "sup", "pre",
    "code",
}  # fmt: skip
_WHOLE_WHEN_DEEP = _SPECIAL_TAGS | {"a", "img", "br", "p"}
_TEX_ATTRIBUTES = frozenset(notation.TEX_ATTRIBUTES)
_RARE_ATTRIBUTES = _TEX_ATTRIBUTES | MARKING_ATTRIBUTES | {"role", "aria-modal", "popover"}
_REGIONS = MAIN | NAV
_DRAWN_FORMULAS = ("katex", "MathJax")
_SET_APART = frozenset({"a", "span", "time", "small"})
_ONLY_LAYOUT = frozenset({"div", "span", "ul", "li", "p", "section", "svg", "g", "use", "option", "label"})


@dataclass(frozen=True, slots=True)
class _Scope:
    """The context that all the nodes under an element share."""

    document: Document
    base: str | None
    segments: Segments
    frames: tuple[str | None, ...] = ()
    """The addresses of the frames that the nodes stand in."""
    slots: dict[str, list[LexborNode]] = field(default_factory=dict)
    host: "_Scope | None" = None
    """In a shadow root, the scope of the nodes in `slots`."""
    in_noscript: bool = False
    in_main: bool = False
    skims: bool = False
    """Only the text and links matter here, so elements that just lay them out get no box."""


class Walk:
    """Reads a document at once. `frames` has the documents of frames that were fetched apart, by address.

    Half of a page is often outside its `main`. With `skim`, elements there that only lay out text get no box, which
    saves time. A rendered copy is skimmed only inside `nav`, because its dialogs and banners must be found
    wherever they are. A page whose content turns out to lie outside `main` is read again in full.
    """

    def __init__(
        self, document: Document, frames: Mapping[str, Document] | None = None, *, skim: bool = True
    ) -> None:
        self.document, self.base = document, document.base()
        kept = document.tree.css("main, [role=main]") if skim else []
        if kept and document.rendered:
            # The dialog of a site's search often stands inside its menu.
            kept += document.tree.css("[role*=dialog], [aria-modal]")
        self._not_skimmed = {node.mem_id for node in kept}
        self._read_page(frames or {}, skims=bool(kept) and not document.rendered)
        if kept and not self._is_all_in_main():
            self._not_skimmed.clear()
            self._read_page(frames or {}, skims=False)

    def _read_page(self, frames: Mapping[str, Document], *, skims: bool) -> None:
        self.texts: list[str] = []
        """The passages. Each starts with the line break or space, if any, that separates it from the last."""
        self.hrefs: list[str] = []
        self.links: list[Box] = []
        self._frames = dict(frames)
        self._frames_read = 0
        self._gap = "\n"
        """The white space since the last passage. "\\n" is a block's edge, and "\\r" a line break in the source."""
        self._edges = 0
        """Whether an element such as `a` or `span` has opened or closed since the last passage."""
        self._in_pre = self._in_code = False
        document = self.document
        root = document.tree.body or document.tree.root
        assert root is not None, "the parser always makes an html element"
        self.body = Box(root, "body", {}, 0, 0, 0, 0, [])
        self._read_document(self.body, _Scope(document, self.base, Segments(document.tree), skims=skims), 0)
        self.body.end, self.body.end_href = len(self.texts), len(self.hrefs)

    def _is_all_in_main(self) -> bool:
        """False if the zones may take content from outside `main`, and so need the boxes there."""
        mains = list(self.body.find(MAIN))[:_MAX_MAINS]
        inside = [len(text) for box in mains for text in self.texts[box.start : box.end]]
        if sum(inside) < _MIN_MAIN_CHARS:
            return False
        if self.document.rendered:
            return True
        title = next(self.body.find(TITLE), None)
        if title and not any(box.holds & TITLE for box in mains) and not title.holds & (LINK | IMAGE):
            return False
        in_main = sum(length for length in inside if length > _LONG_PASSAGE)
        in_page = sum(length for length in map(len, self.texts) if length > _LONG_PASSAGE)
        return in_page - in_main < max(_OUTSIDE_SHARE * in_main, _LITTLE_PROSE)

    def text_of(self, box: Box) -> str:
        return "".join(self.texts[box.start : box.end]).strip()

    def _read_document(self, box: Box, scope: _Scope, depth: int) -> None:
        tree = scope.document.tree
        # A browser without script would show the text of a `noscript` in the head as part of the body.
        outside = (*(tree.head.iter() if tree.head else ()), *(tree.root.iter() if tree.root else ()))
        self._fill(box, (node for node in outside if node.tag in ("noscript", "frameset")), scope, depth)
        if tree.body is not None:
            self._fill(box, tree.body.iter(include_text=True), scope, depth)

    def _fill(self, box: Box, nodes: Iterator[LexborNode], scope: _Scope, depth: int) -> None:
        box.holds |= self._read(nodes, box.children, scope, depth)

    def _read(self, nodes: Iterator[LexborNode], children: list[Box | str], scope: _Scope, depth: int) -> int:
        """Adds to `children`, and returns the kinds and marks of all that it read."""
        # This loop is most of the cost of reading a page. It is long because calls to helpers would slow it.
        texts, hrefs, placed, holds = self.texts, self.hrefs, scope.segments.placed, 0
        skims = scope.skims
        if depth >= MAX_DEPTH:
            nodes = self._unnested(nodes, depth)
        for node in nodes:
            if node.is_text_node:
                if self._gap and node.is_empty_text_node and not self._in_pre:
                    continue
                raw = node.text_content or ""
                if self._in_pre:
                    children.append(raw)
                if not (text := raw.strip()):
                    if raw and not self._gap:
                        self._gap = "\r" if "\n" in raw else " "
                elif self._gap == "\n" and text is raw and text.isprintable() and "  " not in text:
                    texts.append(text := "\n" + text)
                    if not self._in_pre:
                        children.append(text)
                    self._gap, self._edges = "", 0
                else:
                    self._add_text(raw, text, children)
                continue
            tag = node.tag or "-comment"
            if tag in _NOT_TEXT or (placed and node.mem_id in placed):
                continue
            if skims and tag in _ONLY_LAYOUT and node.mem_id not in self._not_skimmed:
                if tag == "span":
                    self._edges |= OPENED
                    holds |= self._read(node.iter(True), children, scope, depth + 1)
                    self._edges |= CLOSED
                else:
                    self._gap = "\n"
                    holds |= self._read(node.iter(True), children, scope, depth + 1)
                    self._gap = "\n"
                continue
            attrs, kind, marks = node.attributes, KIND_OF_TAG.get(tag, 0), 0
            is_special, start, first_href = tag in _SPECIAL_TAGS, len(texts), len(hrefs)
            if attrs:
                if (names := attrs.get("class")) and not skims:
                    marks = marks_of_class(names[:MAX_NAME_CHARS])
                    is_special = is_special or names.startswith(_DRAWN_FORMULAS)
                if not _RARE_ATTRIBUTES.isdisjoint(attrs):
                    marks |= marks_of_attributes(tag, attrs)
                    kind = _kind_by_role(attrs, kind)
                    is_special = is_special or not _TEX_ATTRIBUTES.isdisjoint(attrs)
                if (tag == "a" or tag == "area") and (href := attrs.get("href")):
                    hrefs.append(self._address(href, scope) if scope.frames else href)
            inner: list[Box | str] = []
            if is_special:
                box = Box(node, tag, attrs, kind, marks, start, first_href, inner)
                self._read_special(box, nodes, scope, depth + 1)
                if not inner and kind != FRAME:
                    continue
            else:
                if tag not in INLINE or kind & _REGIONS:
                    inner_scope = self._scope_of(kind, scope) if kind & _REGIONS else scope
                    self._gap = "\n"
                    inside = self._read(node.iter(True), inner, inner_scope, depth + 1)
                    self._gap = "\n"
                elif tag in _SET_APART:
                    self._edges |= OPENED
                    inside = self._read(node.iter(True), inner, scope, depth + 1)
                    self._edges |= CLOSED
                else:
                    inside = self._read(node.iter(True), inner, scope, depth + 1)
                if not inner and (not kind or kind == MEDIA):
                    if "aria-label" not in attrs:
                        continue
                    kind = IMAGE  # An empty element with a label is an icon.
                elif tag == "span" and not (kind or marks):
                    children += inner
                    holds |= inside
                    continue
                if kind == MAIN and scope.frames:
                    kind = 0  # A `main` inside a frame is not the main region of the page.
                box = Box(node, tag, attrs, kind, marks, start, first_href, inner)
                box.holds = inside
            box.end, box.end_href = len(texts), len(hrefs)
            if tag == "a" and box.end_href > first_href:
                self.links.append(box)
            holds |= box.holds | box.kind | marks
            children.append(box)
        return holds

    def _scope_of(self, kind: int, outer: _Scope) -> _Scope:
        if kind == MAIN:
            return replace(outer, skims=False, in_main=True)
        return replace(outer, skims=True) if self._not_skimmed and not outer.in_main else outer

    def _unnested(self, nodes: Iterator[LexborNode], depth: int) -> Iterator[LexborNode]:
        for node in unnested(nodes, _WHOLE_WHEN_DEEP if depth < MAX_DEPTH + 4 else _NOT_TEXT | {"script"}):
            self._gap = self._gap or " "
            yield node

    def _add_text(self, raw: str, text: str, children: list[Box | str]) -> None:
        """`text` is `raw` stripped."""
        # The space is the only white space that is printable, and most text needs no splitting.
        if not text.isprintable() or "  " in text:
            text = collapse(text)
        gap = self._gap
        if not gap and raw[0].isspace():
            gap = "\r" if raw[0] == "\n" else " "
        if gap == "\r":
            # A line break in the source is a space, but not within Chinese or Japanese text.
            between_links = self.links and self.links[-1].end == len(self.texts) and self._edges & OPENED
            gap = "" if joins_across_lines(self.texts[-1], text) and not between_links else " "
        elif not gap and not self._in_code and are_two_words(self.texts[-1], text, self._edges):
            gap = " "
        self.texts.append(passage := gap + text)
        if not self._in_pre:
            children.append(passage)
        self._edges = 0
        self._gap = "" if not raw[-1].isspace() else "\r" if raw.rstrip(" \t")[-1] == "\n" else " "

    def _read_special(self, box: Box, siblings: Iterator[LexborNode], scope: _Scope, depth: int) -> None:
        tag, inside = box.tag, box.node.iter(include_text=True)
        if tag == "script":
            if box.get("type").startswith("math/tex"):
                self._add_formula(box, box.node.text())
        elif tag == "template":
            self._read_template(box, siblings, scope, depth)
        elif tag == "slot":
            assigned = scope.slots.pop(box.get("name"), [])
            if scope.host and any(not node.is_empty_text_node for node in assigned):
                inside, scope = iter(assigned), scope.host
            self._fill(box, inside, scope, depth)
        elif tag == "noscript":
            # Its content is parsed anew. Nested ones are skipped, or many unclosed ones would take quadratic time.
            if not (scope.document.rendered or scope.in_noscript):
                body = parse(f"<body>{box.node.text()}").body
                nodes = body.iter(include_text=True) if body else iter(())
                self._read_block(box, nodes, replace(scope, in_noscript=True), depth)
                # A parsed tree takes much memory however small it is, so no box may keep a node of this one.
                for inner in box.find():
                    inner.node = box.node
        elif tag in ("iframe", "frame"):
            self._read_frame(box, scope, depth)
        elif tag in ("pre", "code"):
            before = self._in_pre, self._in_code
            self._in_pre, self._in_code = self._in_pre or tag == "pre", True
            (self._read_block if tag == "pre" else self._fill)(box, inside, scope, depth)
            self._in_pre, self._in_code = before
        elif tag in ("sub", "sup"):
            self._read_sup_or_sub(box, scope, depth)
        elif box.get("class").startswith("MathJax") and notation.is_drawn_from_script(box.node):
            pass
        elif formula := notation.formula_text(box.node, box.attrs):
            self._add_formula(box, formula)
        else:
            self._fill(box, inside, scope, depth)

    def _read_block(self, box: Box, nodes: Iterator[LexborNode], scope: _Scope, depth: int) -> None:
        self._gap = "\n"
        self._fill(box, nodes, scope, depth)
        self._gap = "\n"

    def _add_formula(self, box: Box, text: str) -> None:
        if text := text.strip():
            box.tag, box.attrs, box.marks = "code", {}, 0
            if self._in_pre:
                box.children.append(text)
            self._add_text(text, text, box.children)

    def _read_sup_or_sub(self, box: Box, scope: _Scope, depth: int) -> None:
        """Reads a subscript or an exponent. One that holds a link is a footnote's mark."""
        if box.tag == "sup" and notation.is_numerator(box.node):
            self._gap = self._gap or " "
        has_base, in_code = not self._gap, self._in_code
        self._in_code = True  # As in code, no space is added before it or between its parts.
        if has_base and box.node.css_first("a[href]") and box.node.text(strip=True)[:1].isalnum():
            self._add_text("^", "^", box.children)
        self._fill(box, box.node.iter(include_text=True), scope, depth)
        self._in_code = in_code
        if has_base and len(self.hrefs) == box.first_href and len(self.texts) > box.start:
            text = "".join(self.texts[box.start :]).strip()
            if script := notation.spell_sup_or_sub(box.tag, self.texts[box.start - 1], text):
                self.texts[box.start :] = box.children[:] = [script]
                box.holds = 0

    def _read_template(self, box: Box, siblings: Iterator[LexborNode], scope: _Scope, depth: int) -> None:
        if (segment := scope.segments.take(box.get("id"), siblings)) is not None:
            self._fill(box, segment.iter(include_text=True), scope, depth)
        elif "shadowrootmode" in box.attrs or "shadowroot" in box.attrs:
            slots = by_slot(siblings)
            for root in box.node.template_fragments()[:1]:
                self._read_block(
                    box, root.iter(include_text=True), replace(scope, slots=slots, host=scope), depth
                )
            # Children that no slot takes are hidden.
            rest = Box(box.node, "div", {}, 0, HIDDEN, len(self.texts), len(self.hrefs), [])
            self._fill(rest, (node for nodes in slots.values() for node in nodes), scope, depth)
            if rest.children:
                rest.end, rest.end_href = len(self.texts), len(self.hrefs)
                box.holds |= rest.holds | HIDDEN
                box.children.append(rest)

    def _read_frame(self, box: Box, scope: _Scope, depth: int) -> None:
        """Sets the box's `src` to the frame's absolute address. If the frame is read, `base` is that of its links."""
        outer = scope.document
        source = (box.get("data-src") or box.get("src")).strip()
        address = resolve(source, scope.base, outer.encoding) if source else None
        if address == self.document.url or address in scope.frames:
            address = None  # Browsers refuse a frame inside itself.
        box.attrs["src"], box.attrs["base"] = address, None
        if len(scope.frames) >= _MAX_FRAME_DEPTH or self._frames_read >= _MAX_FRAMES:
            return
        try:
            if inline := box.get("srcdoc"):
                document = outer._replace(tree=parse(inline), url=address or scope.base)
            elif address in self._frames:
                document = self._frames.pop(address)
            else:
                return
        except LimitError:
            return
        self._frames_read += 1
        base = document.base()
        box.attrs["base"] = base or "about:blank"
        self._gap = "\n"
        self._read_document(
            box, _Scope(document, base, Segments(document.tree), (*scope.frames, address)), depth
        )
        self._gap = "\n"

    @staticmethod
    def _address(href: str, scope: _Scope) -> str:
        return href if is_anchor(href) else resolve(href, scope.base, scope.document.encoding) or href


def _kind_by_role(attrs: Attributes, kind: int) -> int:
    if attrs.get("aria-modal") == "true" or "popover" in attrs:
        return DIALOG
    return KIND_OF_ROLE.get(role.strip().lower(), kind) if (role := attrs.get("role")) else kind
