"""A list of URLs is a path, an fsspec URL such as `s3://bucket/urls.csv.gz`, or `-` for standard input.

It is streamed, it may be compressed with gzip or Zstandard, and its form is told from its content. Text is
UTF-8, or UTF-16 with a byte-order mark. These forms are read:

- Plain text: each line is a URL, which a ` # comment` may follow.
- A table with commas, semicolons, tabs or `|` between its cells, JSON Lines, or Parquet: the URLs stand in one
  column.
- A sitemap, an RSS feed or an Atom feed: each entry gives a URL.

The column is the one that `--column` gives by name or by number. Without that option it is the one named `url`,
in any letter case, or else the one that holds URLs in the first 200 rows. If several do, the command stops and
lists them.

Blank lines, `#` comments and titles above the first URL are skipped. Any other line that is not a URL is passed
on, and gets the error `bad_url`. A URL may contain commas, so a file that has no header and starts its lines with
URLs is split at commas, semicolons or bars only if its name ends in `.csv`. A stored sitemap index, a JSON array
and a workbook are refused, with a message that says what to give instead.
"""

import io
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from os import fspath

from jsgate.errors import InputError
from jsgate.extras import needs_extra
from jsgate.features.html.urls import is_url
from jsgate.files import delimited, sitemaps
from jsgate.files.streams import Location, Stream, as_text, has_suffix, open_bytes

MAX_LIST_BYTES = 256 * 2**20
"""The most that a list which is held in memory may take, after decompression."""

TABLE_SUFFIXES = (".txt", ".csv", ".tsv", ".jsonl", ".parquet")
"""The endings of the lists that are not sitemaps or feeds."""

_HAS_SCHEME = re.compile(r"[a-z]+:(?://|\S+$)", re.IGNORECASE)
_TRAILING_COMMENT = re.compile(r"\s#.*")


def read_urls(location: Location, column: str | None = None) -> Iterator[str]:
    """Stream a list's entries as they are written, bad ones too, so that each can get its error.

    `location` is a path, an fsspec URL or "-". `column` is a column's name, or its number from 1.
    """
    with open_bytes(location) as stream:
        yield from _read(stream, fspath(location), column, _refuse_index)


def urls_in(body: bytes, name: str, column: str | None, on_sitemap: Callable[[str], None]) -> Iterator[str]:
    """Like `read_urls`, for a list in memory. The entries of a sitemap index go to `on_sitemap`."""
    return _read(sitemaps.unzipped(body, MAX_LIST_BYTES), name, column, on_sitemap)


def _refuse_index(sitemap: str) -> None:
    raise InputError("this is a sitemap index; give its URL, or the sitemaps that it lists")


def _read(stream: Stream, name: str, column: str | None, on_sitemap: Callable[[str], None]) -> Iterator[str]:
    if stream.peek(4).startswith(b"PAR1"):
        yield from _from_parquet(stream, column)
        return
    if stream.peek(4).startswith(b"PK\x03\x04"):
        raise InputError("this is a ZIP file or a workbook; unpack it, or save it as CSV")
    text = as_text(stream, errors="replace")
    start = text.read(4096)
    if start.lstrip().startswith("<"):
        for entry in sitemaps.parse_xml(chain([start], iter(lambda: text.read(65_536), ""))):
            if entry.is_sitemap:
                on_sitemap(entry.url)
            else:
                yield entry.url
        return
    lines = chain(io.StringIO(start + text.readline()), text)
    head = delimited.read_head(lines)
    first = next(_entries(head), "")
    if re.match(r'\[\s*(["{]|$)', first):
        raise InputError("this is a JSON array; give one item a line (jq -c '.[]')")
    records = list(dropwhile(lambda line: not line.lstrip().startswith("{"), head))
    if (
        records
        and not _holds_url(head[: -len(records)], ",")
        and (first[0] == "{" or _json_record(records[0]))
    ):
        yield from _from_json_lines(records, lines, column)
    elif first:
        yield from _from_table(head, lines, column, is_csv=has_suffix(name, ".csv"))


def _entries(lines: Iterable[str]) -> Iterator[str]:
    return (entry for line in lines if not delimited.is_filler([entry := line.strip()]))


def _url_likeness(cell: str) -> int:
    """How much a cell looks like a URL: 2 if it has a scheme, 1 if it is a bare domain, and otherwise 0."""
    return 2 if _HAS_SCHEME.match(cell) else int(is_url(cell))


def _holds_url(lines: Iterable[str], separator: str) -> bool:
    return any(
        _url_likeness(cell) for line in _entries(lines) for cell in delimited.split_line(line, separator)
    )


def _url_column(names: Sequence[str], rows: Collection[Sequence[str]], column: str | None) -> int:
    """The column that the user names, else the one named `url`, else the one that holds URLs."""
    keys = [delimited.column_name(name) for name in names]
    if (key := delimited.column_name(column or "url")) in keys:
        return keys.index(key)
    if column and column.isdecimal() and 0 < int(column) <= max(map(len, [names, *rows])):
        return int(column) - 1
    if column:
        raise InputError(f"no column {column!r}" + (f" among {', '.join(names)}" if names else ""))
    likeness: Counter[int] = Counter()
    for row in rows:
        likeness.update(dict(enumerate(map(_url_likeness, row))))
    best = max(likeness.values(), default=0)
    if not best:
        raise InputError(f"no URL in the first {delimited.HEAD_LINES} rows")
    rivals = [index for index, score in likeness.items() if score > 0.75 * best]
    if len(rivals) > 1:
        choices = ", ".join(names[index] if index < len(names) else str(index + 1) for index in rivals)
        raise InputError(f"several columns hold URLs ({choices}); choose one with --column")
    return rivals[0]


def _from_table(head: list[str], rest: Iterable[str], column: str | None, is_csv: bool) -> Iterator[str]:
    """Reads delimited text. A plain list is treated as a table with one column."""
    separator: str | None
    header = delimited.find_header(head, column or "url")
    if header and not _holds_url(head[: header[0] - 1], header[1]):
        skip, separator, names = header
        index = _url_column(names, [], column)
        is_table = len(names) > 1
    else:
        separator = delimited.find_separator(head)
        rows = [delimited.split_line(line, separator or "\t") for line in head]
        data = {number: row for number, row in enumerate(rows) if not delimited.is_filler(row)}
        skip = next((number for number, row in data.items() if any(map(_url_likeness, row))), len(rows))
        titles = [row for number, row in data.items() if number < skip]
        names = titles[-1] if titles and len(titles[-1]) > 1 else []
        index = _url_column(names, data.values(), column)
        # URLs may hold commas and semicolons, so those alone do not make a table.
        is_table = is_csv or index > 0 or bool(names)
    if not (separator and is_table):
        yield from _from_plain(chain(head[skip:], rest), index)
        return
    for _, cells in delimited.split_rows(chain(head, rest), separator, skip):
        yield cells[index] if index < len(cells) else separator.join(cells)


def _from_plain(lines: Iterable[str], index: int) -> Iterator[str]:
    for entry in _entries(lines):
        if "\t" in entry or entry.startswith('"'):
            cells = delimited.split_line(entry, "\t")
            entry = cells[index] if index < len(cells) else entry
        if entry:
            yield _TRAILING_COMMENT.sub("", entry).rstrip() if "#" in entry else entry


def _from_json_lines(head: list[str], rest: Iterable[str], column: str | None) -> Iterator[str]:
    records = [_json_record(entry) for entry in _entries(head)]
    names = list(dict.fromkeys(chain.from_iterable(records)))
    rows = [[str(record.get(name, "")) for name in names] for record in records]
    name = names[_url_column(names, rows, column)]
    for entry in _entries(chain(head, rest)):
        url = _json_record(entry).get(name)
        yield url if isinstance(url, str) else entry


def _json_record(line: str) -> dict[str, object]:
    try:
        record = json.loads(line.rstrip().removesuffix(","))
    except (ValueError, RecursionError):
        return {}
    if not isinstance(record, dict):
        return {}
    return {delimited.column_name(name): value for name, value in record.items()}


def _from_parquet(stream: Stream, column: str | None) -> Iterator[str]:
    with needs_extra("parquet"):
        import pyarrow as pa
        import pyarrow.parquet as pq
    try:
        # The footer is read first, which a pipe does not allow.
        file = pq.ParquetFile(stream if stream.seekable() else io.BytesIO(stream.read()))
        for head in islice(file.iter_batches(delimited.HEAD_LINES), 1):
            rows = [[str(value) for value in row.values()] for row in head.to_pylist()]
            name = head.schema.names[_url_column(head.schema.names, rows, column)]
            for batch in file.iter_batches(columns=[name]):
                yield from ("" if url is None else str(url) for url in batch.column(0).to_pylist())
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"the Parquet data is cut or damaged ({error})") from error
