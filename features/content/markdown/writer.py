"""Writes the boxes of a page's main content as Markdown."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from urllib.parse import unquote

from jsgate.features.content.links import absolute, is_anchor
from jsgate.features.content.markdown import images, structure, syntax
from jsgate.features.content.markdown.structure import BLOCKS
from jsgate.features.content.walk.boxes import CODE, FRAME, IMAGE, NAMED_LISTING, TABLE, Box
from jsgate.features.content.walk.reader import Walk
from jsgate.features.content.zones.zoning import Zoning

_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*", "s": "~~", "del": "~~", "strike": "~~"}
_MAX_NESTING = 8
"""Lists and quotes that lie deeper are not indented further, which would multiply the page's size."""
_CONTACT = re.compile(r"(?:mailto|tel):", re.I)
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight)-([\w+#-]{1,30})", re.A)
_CLOSES_HEADING = re.compile(r" #(?=#*$)")
_WORD = re.compile(r"\w")
_NOT_A_PARAGRAPH = re.compile(r"```|[-|>]|\d+\. ")


def write_markdown(walk: Walk, zoning: Zoning) -> str:
    return "\n\n".join(_Writer(walk, zoning).blocks_of(zoning.roots))


class _Writer:
    """Text gathers in `_plain`, is escaped into `_line` when markup follows, and ends up in `_blocks`."""

    def __init__(self, walk: Walk, zoning: Zoning) -> None:
        self._walk, self._left_out, self._labels = walk, zoning.left_out, zoning.labels
        self._moved = set(self._labels.values())
        self._base = walk.base
        self._plain: list[str] = []
        self._line: list[str] = []
        self._blocks: list[str] = []
        self._open: set[str] = set()
        """The marks that are open around the current text, such as "**", or "[" for a link."""
        self._in_one_line = False
        """True inside a heading or a cell, which cannot hold blocks."""
        self._nesting = 0
        self._heading_id = ""
        self._last_image = ""

    def blocks_of(self, children: Iterable[Box | str]) -> list[str]:
        """Writes these children as blocks of their own, and returns them without adding them to the output."""
        outer = self._plain, self._line, self._blocks
        self._plain, self._line, self._blocks = [], [], []
        self._write(children)
        self._end_paragraph()
        blocks = self._blocks
        self._plain, self._line, self._blocks = outer
        return blocks

    def _write(self, children: Iterable[Box | str]) -> None:
        left_out, plain = self._left_out, self._plain
        for box in children:
            if isinstance(box, str):
                plain.append(box)
                continue
            if self._labels:
                if box in self._moved:
                    continue
                if label := self._labels.get(box):
                    self._add_line(f"**{syntax.escape(' '.join(self._walk.text_of(label).split()))}**")
            tag = box.tag
            if box in left_out:
                if tag in BLOCKS:
                    self._end_paragraph()
                elif box.end > box.start:
                    plain.append(" ")
            elif box.kind == TABLE:
                self._write_table(box)
            elif box.marks & NAMED_LISTING and (lines := structure.lines_of(box)):
                self._add_lines(lines)
            elif tag in BLOCKS:
                self._write_item(box)
            elif method := _METHODS.get(tag):
                method(self, box)
            else:
                self._write(box.children)

    def _escape_plain(self, *, before_markup: bool = True) -> None:
        if self._plain:
            self._line.append(syntax.escape("".join(self._plain), before_markup=before_markup))
            self._plain.clear()

    def _end_paragraph(self) -> None:
        if not (self._plain or self._line):
            return
        self._escape_plain(before_markup=False)
        lines = filter(None, map(str.strip, syntax.finish("".join(self._line)).split("\n")))
        self._line = []
        if text := " ".join(lines) if self._in_one_line else "  \n".join(map(syntax.escape_start, lines)):
            self._blocks.append(text)

    def _add_block(self, block: str) -> None:
        self._end_paragraph()
        self._blocks.append(block)

    def _add_line(self, line: str) -> None:
        self._add_block(syntax.finish(line))

    def _one_line(self, children: Iterable[Box | str]) -> str:
        before, self._in_one_line = self._in_one_line, True
        text = " ".join(self.blocks_of(children))
        self._in_one_line = before
        return text

    def _text(self, box: Box) -> str:
        return " ".join("".join(self._raw(box)).split())

    def _raw(self, box: Box) -> Iterator[str]:
        """A box's text with its line breaks and no escapes, as code needs it."""
        for child in box.children:
            if isinstance(child, str):
                yield child
            elif child.tag == "br":
                yield "\n"
            elif child not in self._left_out:
                text = "".join(self._raw(child))
                is_line = child.tag in ("div", "p", "tr", "li") and not text.endswith("\n")
                yield f"{text}\n" if is_line else text

    def _write_between(self, box: Box, opening: str, closing: str) -> bool:
        """Writes a box between two marks. If it holds blocks, it is written without them, and this gives False."""
        self._escape_plain()
        line, start = self._line, len(self._line)
        line.append("")
        self._open.add(opening)
        self._write(box.children)
        self._open.discard(opening)
        if self._line is not line:
            return False
        self._escape_plain()
        text = "".join(line[start:])
        if inner := text.strip():
            before, _, after = text.partition(inner)
            # Two runs of the same emphasis in a row are one.
            if not before and start and line[start - 1] == closing == opening:
                line[start - 1 :] = [inner, closing, after] if after else [inner, closing]
            else:
                line[start:] = [before + opening + inner, closing, *filter(None, [after])]
        return True

    def _write_emphasis(self, box: Box) -> None:
        mark = _EMPHASIS[box.tag]
        if box.end == box.start:
            self._write_icon(box)
        elif mark in self._open:
            self._write(box.children)
        else:
            self._write_between(box, mark, mark)

    def _write_link(self, box: Box) -> None:
        href = box.get("href").strip()
        within_page = is_anchor(href)
        if within_page and not box.holds & IMAGE and not _WORD.search(self._walk.text_of(box)):
            return  # The ¶ or # beside a heading.
        # Within a hash route an anchor is a parameter, as in `#/guide?id=install`.
        name = self._heading_id
        stays_on_page = within_page or (name and unquote(href).endswith((f"#{name}", f"={name}")))
        target = None if stays_on_page or not href or "[" in self._open else self._address(href)
        if not target:
            self._write(box.children)
            return
        # A link in Markdown cannot hold blocks, so a link around a card is put on its heading or its first line.
        holds_text_before = bool(self._plain or self._line)
        first = len(self._blocks)
        if not self._write_between(box, "[", f"]({target})"):
            self._end_paragraph()
            self._link_a_block(first + holds_text_before, target)

    def _link_a_block(self, first: int, target: str) -> None:
        blocks = self._blocks
        places = [at for at in range(first, len(blocks)) if not _NOT_A_PARAGRAPH.match(blocks[at])]
        if places:
            at = min(places, key=lambda at: (blocks[at][0] != "#", blocks[at].startswith("![")))
            marks, space, text = blocks[at].partition(" ") if blocks[at][0] == "#" else ("", "", blocks[at])
            blocks[at] = f"{marks}{space}[{text}]({target})"

    def _address(self, href: str) -> str | None:
        url = href if _CONTACT.match(href) else absolute(href, self._base, self._walk.document.encoding)
        return url and syntax.address(url)

    def _write_code(self, box: Box) -> None:
        if box.holds & CODE:
            self._write(box.children)
        elif code := self._text(box):
            if self._walk.texts[box.start : box.start + 1] and self._walk.texts[box.start][0].isspace():
                self._plain.append(" ")
            self._add_code(code)

    def _add_code(self, code: str) -> None:
        if "[" in self._open and "]:" in code:
            self._plain.append(code)  # At the start of a line this would define a link.
            return
        self._escape_plain()
        self._line.append(syntax.code_span(code))

    def _write_listing(self, box: Box) -> None:
        names = " ".join(each.get("class") for each in (*box.boxes()[:1], box))
        language = _LANGUAGE.search(names)
        self._add_listing("".join(self._raw(box)), language[1] if language else "")

    def _add_listing(self, code: str, language: str = "") -> None:
        if code.strip() and self._in_one_line:
            self._plain.append(" ")
            self._add_code(" ".join(code.split()))
        elif code.strip():
            self._add_block(syntax.code_block(code, language))

    def _add_lines(self, lines: Sequence[Box]) -> None:
        # Only the parsed page has the indentation, and a `noscript` is not parsed with it.
        texts = (self._text(line) if line.node.tag == "noscript" else line.node.text() for line in lines)
        self._add_listing("\n".join(text.strip("\n") for text in texts))

    def _write_heading(self, box: Box) -> None:
        self._heading_id = box.get("id")
        text = self._one_line(box.children)
        self._heading_id = ""
        if text and not self._in_one_line:
            # A last `#` after a space would be taken to close the heading.
            text = "#" * int(box.tag[1]) + _CLOSES_HEADING.sub(r" \\#", f" {text}")
        if text:
            self._add_block(text)

    def _write_list(self, box: Box) -> None:
        self._end_paragraph()
        if self._in_one_line:
            self._add_parts(self._one_line([item]) for item in box.children)
            return
        if self._nesting >= _MAX_NESTING:
            self._write(box.children)
            return
        start = box.get("start")[:6]
        number = int(start) if start.isdecimal() else 1
        items: list[str] = []
        self._nesting += 1
        for item in structure.items_of(box):
            if blocks := self.blocks_of(item):
                marker = f"{number + len(items)}. " if box.tag == "ol" else "- "
                parts = (("\n" if each.startswith(("- ", "1. ")) else "\n\n") + each for each in blocks[1:])
                items.append(syntax.indent(blocks[0] + "".join(parts), marker, " " * len(marker)))
        self._nesting -= 1
        if items:
            self._blocks.append("\n".join(items))

    def _write_item(self, box: Box) -> None:
        self._end_paragraph()
        self._write(box.children)
        self._end_paragraph()

    def _add_parts(self, parts: Iterable[str]) -> None:
        """Joins the items of a list, or the rows of a table, where they have to fit in one line."""
        if text := "; ".join(filter(None, parts)):
            self._add_block(text)

    def _write_quote(self, box: Box) -> None:
        if self._in_one_line or self._nesting >= _MAX_NESTING:
            self._write_item(box)
            return
        # Editors indent text with quotes inside quotes, which are one quote.
        while len(box.children) == 1 and (inner := box.boxes()) and inner[0].tag == "blockquote":
            box = inner[0]
        self._nesting += 1
        blocks = self.blocks_of(box.children)
        self._nesting -= 1
        if blocks:
            self._add_block(syntax.indent("\n\n".join(blocks), "> ", "> "))

    def _write_table(self, box: Box) -> None:
        rows = structure.rows_of(box)
        if lines := structure.lines_of_code(rows):
            self._add_lines(lines)
        elif len(rows) == 1 and rows[0][0].holds & CODE and "gutter" in rows[0][0].get("class"):
            self._write(rows[0][1:])  # The first cell has a listing's line numbers.
        elif not (grid := structure.grid_of(box, rows)):
            if self._in_one_line and box.tag == "table" and not box.holds & TABLE:
                self._add_parts(self._one_line([row]) for part in box.boxes() for row in part.children)
            else:
                self._write_item(box)
        else:
            self._write(child for child in box.boxes() if child.tag == "caption")
            # A table's first row is shown in bold anyway, so it gets no marks for that.
            outer, self._open = self._open, {*self._open, "**"}
            texts = [list(map(self._cell, grid[0]))]
            self._open = outer
            texts += [list(map(self._cell, row)) for row in grid[1:]]
            texts = [row for number, row in enumerate(texts) if any(row) or (not number and len(texts) > 1)]
            if self._in_one_line:
                self._add_parts(", ".join(filter(None, row)) for row in texts)
            elif any(map(any, texts)):
                texts.insert(1, ["---"] * len(texts[0]))
                parts = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in texts)
                self._add_block("\n".join(f"| {line} |" for line in parts))

    def _cell(self, cell: Box | None) -> str:
        if cell is None or cell in self._left_out:
            return ""
        return self._one_line([cell]) or self._one_line([images.meaning_of_icon(cell)])

    def _write_image(self, box: Box, alternatives: Sequence[Box] = ()) -> None:
        alt = " ".join(box.get("alt").split())
        source = images.source_of(box, alternatives)
        url = source and not _CONTACT.match(source) and self._address(source)
        # An image that loads late often has a copy in `noscript`.
        if url and url != self._last_image:
            self._plain.append(" " if self._plain or any(self._line) else "")
            self._escape_plain()
            self._line.append(f"![{syntax.escape(alt)}]({url})")
            self._last_image = "" if self._in_one_line else url
        elif not url and alt and images.shows_something(box):
            self._plain.append(f" {alt}")

    def _write_picture(self, box: Box) -> None:
        sources = [each for each in box.find(IMAGE) if each.tag == "source"]
        if image := next((each for each in box.find(IMAGE) if each.tag == "img"), None):
            self._write_image(image, sources)

    def _write_icon(self, box: Box) -> None:
        """Writes an icon's name, since an icon such as a tick is often all that a table's cell holds."""
        if box.kind == IMAGE and self._in_one_line and "[" not in self._open and not self._heading_id:
            self._plain.append(f" {' '.join(box.get('aria-label').split())} ")
        self._write(box.children)

    def _write_drawing(self, box: Box) -> None:
        if box.end > box.start:
            self._plain.append(f" {self._text(box)} ")
        else:
            self._write_icon(box)

    def _write_input(self, box: Box) -> None:
        """A checkbox that is disabled is an item of a task list."""
        if box.get("type") == "checkbox" and "disabled" in box.attrs:
            self._plain.append(" ☑" if "checked" in box.attrs else " ☐")

    def _write_break(self, box: Box) -> None:
        after_break = not self._plain and self._line[-1:] == ["\n"]
        if box.tag == "hr" or (after_break and not self._open):
            self._end_paragraph()
        else:
            self._escape_plain(before_markup=False)
            self._line.append("\n")

    def _write_frame(self, box: Box) -> None:
        if box.children:
            outer, self._base = self._base, box.get("base")
            self._write_item(box)
            self._base = outer
        elif box.kind == FRAME and (url := box.get("src")) and not box.get("base") and "[" not in self._open:
            name = " ".join(box.get("title").split()) or url.partition("://")[2].partition("/")[0] or url
            self._add_line(f"[{syntax.escape(name)}]({syntax.address(url)})")


_METHODS: dict[str, Callable[[_Writer, Box], None]] = {
    tag: method
    for tags, method in (
        (" ".join(_EMPHASIS), _Writer._write_emphasis),
        ("a", _Writer._write_link),
        ("code kbd samp tt", _Writer._write_code),
        ("pre", _Writer._write_listing),
        ("h1 h2 h3 h4 h5 h6", _Writer._write_heading),
        ("ul ol", _Writer._write_list),
        ("blockquote", _Writer._write_quote),
        ("img", _Writer._write_image),
        ("picture", _Writer._write_picture),
        ("span", _Writer._write_icon),
        ("svg", _Writer._write_drawing),
        ("input", _Writer._write_input),
        ("br hr", _Writer._write_break),
        ("iframe frame", _Writer._write_frame),
    )
    for tag in tags.split()
}
