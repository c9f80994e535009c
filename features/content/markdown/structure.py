"""Finds the cells of a table, the items of a list and the lines of a listing, however they are marked up."""

from collections.abc import Iterator

from jsgate.features.content.walk.boxes import CELL, CODE, HEADING, TABLE, TITLE, Box

Row = list[Box | None]

BLOCKS = frozenset({
    "address", "article", "aside", "body", "caption", "center", "dd", "details", "dialog", "div", "dl", "dt",
    "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "legend", "main", "nav", "noscript",
    "p", "section", "summary", "li", "table", "tbody", "td", "tfoot", "th", "thead", "tr",
})  # fmt: skip
# Gitea, GitHub and highlight.js give each line of a listing a row, and use no `pre`.
_LINES_OF_CODE = frozenset({"lines-code", "blob-code", "hljs-ln-code"})
_MAX_SPAN = 100
# Spans and short rows are filled with empty cells, which must not multiply the page's size.
_MAX_FILLING = 4


def rows_of(table: Box) -> list[list[Box]]:
    """The cells of each row, without the cells of nested tables."""
    return [cells for row in _outermost(table, is_row=True) if (cells := list(_outermost(row, is_row=False)))]


def _outermost(box: Box, *, is_row: bool) -> Iterator[Box]:
    for child in box.boxes():
        if (child.tag == "tr" or child.get("role") == "row") if is_row else _is_cell(child):
            yield child
        elif child.holds & CELL and child.kind != TABLE:
            yield from _outermost(child, is_row=is_row)


def _is_cell(box: Box) -> bool:
    return box.kind == CELL or box.tag in ("td", "th")


def lines_of_code(rows: list[list[Box]]) -> list[Box]:
    """The cells that hold a listing's lines, if the table is one."""
    return [row[-1] for row in rows if not _LINES_OF_CODE.isdisjoint(row[-1].get("class").split())]


def grid_of(table: Box, rows: list[list[Box]]) -> list[Row] | None:
    """Rows of one length, with None where a cell spans. None for a table that is better read as plain blocks."""
    if _is_layout(table, rows):
        return None
    allowed = _MAX_FILLING * sum(map(len, rows)) + _MAX_SPAN
    covered_until: dict[int, int] = {}  # For each column, the first row that no `rowspan` covers.
    grid: list[Row] = []
    for number, cells in enumerate(rows):
        row: Row = []
        grid.append(row)
        for cell in cells:
            while covered_until.get(len(row), 0) > number:
                row.append(None)
            row.append(cell)
            if cell.attrs:
                width, height = min(_span(cell, "colspan"), _MAX_SPAN), _span(cell, "rowspan")
                covered_until |= dict.fromkeys(range(len(row) - 1, len(row) - 1 + width), number + height)
                row += [None] * (width - 1)
            if len(row) * len(rows) > allowed:
                return None
    width = max(map(len, grid))
    return [row + [None] * (width - len(row)) for row in grid]


def _is_layout(table: Box, rows: list[list[Box]]) -> bool:
    if table.get("role") in ("presentation", "none") or max(map(len, rows), default=0) < 2:
        return True
    cells = [cell for row in rows for cell in row]
    captions = [child for child in table.boxes() if child.tag == "caption"]
    # An app's table of `div` elements may have text outside its cells, which a grid would lose.
    if sum(box.end - box.start for box in (*cells, *captions)) < table.end - table.start:
        return True
    if any(cell.tag == "th" or cell.get("role").endswith("header") for cell in cells):
        return False
    return len(rows) < 2 or bool(table.holds & (TABLE | CODE | TITLE | HEADING))


def _span(cell: Box, name: str) -> int:
    span = cell.get(name).strip()[:9]
    return max(1, int(span)) if span.isdecimal() else 1


def lines_of(listing: Box) -> list[Box]:
    """The lines of a listing that gives each a `div`."""
    return [line for line in listing.boxes() if line.get("class") == "line"]


def items_of(box: Box) -> Iterator[list[Box | str]]:
    """The items of a list. Anything between two items, such as an inner list, goes with the one before."""
    item: list[Box | str] = []
    for child in box.children:
        if not isinstance(child, str) and child.tag not in ("ul", "ol"):
            if child.tag != "li" and any(each.tag == "li" for each in child.boxes()):
                yield item
                *others, item = items_of(child)
                yield from others
                continue
            if child.tag in BLOCKS:
                yield item
                item = []
        item.append(child)
    yield item
