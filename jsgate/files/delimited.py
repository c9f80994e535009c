"""Reads CSV and TSV as people save them.

A file may use any usual separator, have titles, comments and blank rows, and spell its header in any letter case.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import mode

from jsgate.errors import InputError
from jsgate.files.streams import Location, as_text, open_bytes

HEAD_LINES = 200
"""How far into a file the header and the separator are looked for."""

_SEPARATORS = "\t;,|"
_HASH_VALUE = re.compile(r"#(?:\d+|N/A|[A-Z/0]+[!?])")


def read_records(location: Location, key: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Finds the header that has a column `key`, and yields each later row's line number and its cells by column."""
    with open_bytes(location) as stream:
        lines = as_text(stream)
        head = read_head(lines)
        header = find_header(head, key)
        if header is None:
            raise InputError(f"no header with a column named {key!r} in the first {HEAD_LINES} lines")
        header_line, separator, names = header
        for line, cells in split_rows(chain(head, lines), separator, skip=header_line):
            if any(cells[len(names) :]):
                raise InputError(f"line {line} has more cells than the header; is a {separator!r} unquoted?")
            yield line, dict(zip(names, cells + [""] * len(names), strict=False))


def read_head(lines: Iterator[str]) -> list[str]:
    """Reads until it has `HEAD_LINES` lines of data. Blank lines and comments are kept, but not counted."""
    head, count = [], 0
    while count < HEAD_LINES and (line := next(lines, "")):
        head.append(line)
        count += not is_filler([line.strip()])
    return head


def column_name(cell: str) -> str:
    """`Final URL`, `final-url` and `final_url` name one column."""
    return "_".join(cell.casefold().replace("-", " ").split())


def find_header(head: Sequence[str], key: str) -> tuple[int, str, list[str]] | None:
    """The line number, separator and column names of the header that has a column `key`."""
    candidates = [
        (number, separator, names)
        for number, line in enumerate(head, 1)
        for separator in _SEPARATORS
        if column_name(key) in (names := [column_name(cell) for cell in split_line(line, separator)])
    ]
    # A title such as "URL" may stand above the real header, so the line with the most names wins.
    header = max(candidates, key=lambda found: sum(map(bool, found[2])), default=None)
    if header and header[2].count(column_name(key)) > 1:
        raise InputError(f"line {header[0]} has two columns named {key!r}")
    return header


def find_separator(head: Sequence[str]) -> str | None:
    """The separator that cuts the most lines, and at least half, into the same number of cells."""
    lines = [line for line in head if not is_filler([line.strip()])]
    agreeing = {}
    for separator in _SEPARATORS:
        widths = [width for line in lines if (width := len(split_line(line, separator))) > 1]
        if widths and 2 * (count := widths.count(mode(widths))) >= len(lines):
            agreeing[separator] = count
    return max(agreeing, key=agreeing.__getitem__, default=None)


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line. A quote that is left open is no error here."""
    cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def split_rows(lines: Iterable[str], separator: str, skip: int = 0) -> Iterator[tuple[int, list[str]]]:
    """The first line number and the cells of each row that holds data, after the first `skip` lines."""
    # Strict, because a quote left open would otherwise swallow the rows below it unnoticed.
    rows = csv.reader(
        (line.rstrip() + "\n" for line in islice(lines, skip, None)),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    line = skip + 1
    try:
        for row in rows:
            if not is_filler(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = skip + rows.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} is not valid CSV ({error}); check its quotes") from error


def is_filler(cells: Sequence[str]) -> bool:
    """Whether a row is blank, a comment or a code fence.

    A rank such as `#1`, or a spreadsheet's error such as `#REF!`, does not start a comment.
    """
    if len(cells) > 1 and _HASH_VALUE.fullmatch(cells[0]):
        return False
    return not any(cells) or cells[0].startswith(("#", "```"))
