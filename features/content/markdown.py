"""Writes a tree as GitHub's Markdown, after mending what Markdown has no way to say."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from turbohtml import Element, Markdown, Text

from jsgate.features.content.declarations import AddressOf
from jsgate.features.content.shown import text_length

_STYLE = Markdown(tables=Markdown.Tables(cell_blocks="text"))
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_CONTACT = re.compile(r"\s*(?:mailto|tel):", re.I)
_WORD = re.compile(r"\w")
_SIDE_BY_SIDE = ":is(a, span, label, time, button, small) + :is(a, span, label, time, button, small)"
_FENCE = re.compile(r"[-\d. >]*+(`{3,}+)[^`]*+")
_NO_TEXT = re.compile(r"(?:#+|-)?(?:\s|&#160;)*+")
_EXPONENT = re.compile(r"[-+−]?\d")
# Gitea, GitHub, highlight.js and Doxygen give each line of a listing an element, and use no `pre`.
_LINES_OF_CODE = "td:is(.lines-code, .blob-code, .hljs-ln-code), div.fragment > div.line"
_TABLE_ROLE = ":is([role=table], [role=grid])"
_CELL_TAGS = {"columnheader": "th", "rowheader": "th", "cell": "td", "gridcell": "td"}
_MAX_SPAN = 100
# Spans and short rows are filled with empty cells, which must not multiply the page's size.
_MAX_FILLING = 4


def write_markdown(content: Element, address_of: AddressOf) -> str:
    """Addresses become absolute. The tree is changed on the way."""
    content.remove("td.gutter:has(> pre)")  # The line numbers beside a listing.
    _join_lines_of_code(content)
    _tag_tables_by_role(content)
    for power in content.select("sup"):
        if _EXPONENT.match(next(power.strings, "")) and not power.select_one("a"):
            power.insert_before(Text("^"))  # 10 to the power of 3 is not 103.
    for formula in reversed(content.select("math")):
        _write_as_tex(formula)
    for image in content.select("img"):
        _mend_image(image, address_of)
    in_code: set[Element] = set()
    for block in content.select("pre, code"):
        if block not in in_code:
            in_code.update(block.iter_elements())
    for element in content.select(_SIDE_BY_SIDE):
        if element not in in_code:
            _part_from_neighbour(element)
    for link in reversed(content.select("a")):
        _mend_link(link, address_of)
    for table in content.select("table"):
        _mend_table(table)
    return "\n".join(_without_empty_blocks(content.to_markdown(_STYLE).split("\n"))).strip("\n")


def _without_empty_blocks(lines: list[str]) -> Iterator[str]:
    """Spacers, and headings and items that held only a control, leave lines with no text."""
    fence, after_blank = "", True
    for line in lines:
        if fence:
            fence = "" if line.lstrip(" >") == fence else fence
        elif "```" in line:
            fence = opening[1] if (opening := _FENCE.fullmatch(line)) else ""
        elif _NO_TEXT.fullmatch(line):
            if after_blank or line.startswith("-"):
                continue
            line = ""
        after_blank = not line
        yield line


def _join_lines_of_code(content: Element) -> None:
    listings: dict[Element, list[str]] = {}
    for line in reversed(content.select(_LINES_OF_CODE)):
        if listing := line.closest("table" if line.tag == "td" else "div.fragment"):
            listings.setdefault(listing, []).append(line.extract().text.strip("\n"))
    for listing, lines in listings.items():
        code = Text("\n".join(reversed(lines)))
        listing.replace_with(code if listing.closest("pre") else Element("pre", children=[code]))


def _tag_tables_by_role(content: Element) -> None:
    """Apps build tables of `div`s. One whose text is not all in its rows' cells stays plain blocks."""
    for table in content.select(f"div{_TABLE_ROLE}"):
        if table.select_one(_TABLE_ROLE):
            continue
        lines = table.select("[role=row]:not(:has([role=row]))")
        rows = [
            [cell for cell in line if isinstance(cell, Element) and cell.attr("role") in _CELL_TAGS]
            for line in lines
        ]
        cells = [cell for row in rows for cell in row]
        if sum(map(text_length, cells)) == text_length(table):
            for cell in cells:
                cell.tag = _CELL_TAGS[cell.attr("role") or ""]
            table.replace_with(Element("table", children=[Element("tr", children=[*row]) for row in rows]))


def _write_as_tex(formula: Element) -> None:
    source = formula.select_one('annotation[encoding="application/x-tex"]')
    if tex := (source.text if source else formula.attr("alttext")):
        formula.replace_with(Element("code", children=[Text(tex)]))


def _mend_image(image: Element, address_of: AddressOf) -> None:
    """An empty `alt` marks a decoration. Pages that load images late keep the address in `data-src`."""
    given, alt = image.attr("data-src") or image.attr("src"), image.attr("alt")
    if alt != "" and given and (source := address_of(given)):
        image.attrs["src"] = source
    else:
        image.replace_with(Text(alt or " "))


def _part_from_neighbour(element: Element) -> None:
    """Style sheets part `<a>Home</a><a>About</a>`. Single letters are one word, animated."""
    neighbour = element.previous_sibling
    if isinstance(neighbour, Element):
        left, right = next(reversed(list(neighbour.strings)), ""), next(element.strings, "")
        if left[-1:].isalnum() and right[:1].isalnum() and len(left) + len(right) > 2:
            element.insert_before(Text(" "))


def _mend_link(link: Element, address_of: AddressOf) -> None:
    href = (link.attr("href") or "").strip()
    within_page = href.startswith("#") and not href.startswith(("#/", "#!"))
    target = href if _CONTACT.match(href) else address_of(href) if href and not within_page else None
    if not any(map(str.strip, link.strings)) and not link.select_one("img"):
        link.unwrap()
    elif within_page and not any(map(_WORD.search, link.strings)) and not link.select_one("img"):
        link.extract()  # The ¶ or # beside a heading.
    elif not target or _leads_to_own_heading(link, href):
        link.unwrap()
    elif heading := link.select_one(_HEADINGS):
        # A link cannot hold blocks, so that of a card moves into its heading.
        heading.wrap_children(Element("a", {"href": target}))
        link.unwrap()
    else:
        link.attrs.clear()  # A title would repeat the text.
        link.attrs["href"] = target


def _leads_to_own_heading(link: Element, href: str) -> bool:
    """Within a hash route an anchor is a parameter, as in `#/guide?id=install`."""
    heading = link.parent
    name = heading.attr("id") if isinstance(heading, Element) and heading.matches(_HEADINGS) else None
    return bool(name) and unquote(href).endswith((f"#{name}", f"={name}"))


def _mend_table(table: Element) -> None:
    """Makes a grid of a table of data, and plain blocks of one that only lays the page out."""
    sections = [table, *(child for child in table if _is(child, "thead", "tbody", "tfoot"))]
    lines = [child for section in sections for child in section if _is(child, "tr")]
    rows = [[cell for cell in line if isinstance(cell, Element) and _is(cell, "td", "th")] for line in lines]
    if _is_layout(table, rows) or not _fill_spans(rows):
        for part in (*sections, *lines, *(cell for row in rows for cell in row)):
            assert isinstance(part, Element)
            part.tag = "div"


def _is(node: object, *tags: str) -> bool:
    return isinstance(node, Element) and node.tag in tags


def _is_layout(table: Element, rows: list[list[Element]]) -> bool:
    if table.attr("role") in ("presentation", "none") or max(map(len, rows), default=0) < 2:
        return True
    has_header = any(cell.tag == "th" for row in rows for cell in row)
    return not has_header and (len(rows) < 2 or table.select_one("table, pre, h1, h2, h3") is not None)


def _fill_spans(rows: list[list[Element]]) -> bool:
    """Puts empty cells where a cell spans, so that each value stays in its column. False if too many."""
    allowed = _MAX_FILLING * sum(map(len, rows)) + _MAX_SPAN
    covered_until: dict[int, int] = {}  # By column, the first row that is free again.
    for number, row in enumerate(rows):
        column = 0
        for cell in row:
            while covered_until.get(column, 0) > number:
                cell.insert_before(Element("td"))
                column += 1
            if "colspan" in cell.attrs or "rowspan" in cell.attrs:
                width, height = _take_span(cell, "colspan"), _take_span(cell, "rowspan")
                covered_until |= dict.fromkeys(range(column, column + width), number + height)
                for _ in range(width - 1):
                    cell.insert_after(Element("td"))
                column += width - 1
            column += 1
            if column * len(rows) > allowed:
                return False
    return True


def _take_span(cell: Element, name: str) -> int:
    span = (cell.attr(name) or "").strip()[:9]
    if name in cell.attrs:
        del cell.attrs[name]
    number = max(1, int(span)) if span.isdecimal() else 1
    return min(number, _MAX_SPAN) if name == "colspan" else number
