"""Results are written as JSON Lines, CSV or Parquet, according to the ending of the file's name.

A row has the fields of a decision, and these columns, which say where the page came from:

- `url`: the URL or the file's name as it was given. For an archive it is the record's URL.
- `final_url`, `status`: the URL and the status of the response that was judged.
- `truncated`: whether the body was cut short. A cut page can look like a shell, so doubt its `render`.
- `error`: why there is no decision. `action` is then empty, and `reason` holds the code of the cause.
- `source`: the list, archive or file that the row came from.

CSV is UTF-8, with lists joined by ` | `. A cell that a spreadsheet would run as a formula gets a leading `'`, and
control characters are spelt out, so that a line break becomes a backslash and an `n`.
"""

import csv
import io
import json
import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import IO, Any

from jsgate.decision import Decision, Failure
from jsgate.errors import InputError
from jsgate.extras import needs_extra
from jsgate.features.html.urls import without_login

ResultRow = dict[str, Any]

COLUMNS: dict[str, type] = {
    "url": str,
    "action": str,
    "needs_js": bool,
    "probability": float,
    "reason": str,
    "detail": str,
    "redirect_to": str,
    "frameworks": list,
    "final_url": str,
    "status": int,
    "truncated": bool,
    "error": str,
    "source": str,
    "model_version": str,
    "explanation": list,
}

_URL_COLUMNS = ("url", "final_url", "redirect_to", "source")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_ROW_GROUP = 5000


def result_row(outcome: Decision | Failure, **fields: object) -> ResultRow:
    """Every column, from the outcome and from `fields`, which say where the page came from."""
    values = fields | outcome.to_dict()
    values |= {name: without_login(url) for name in _URL_COLUMNS if isinstance(url := values.get(name), str)}
    return {name: _encodable(values.get(name)) for name in COLUMNS}


def _encodable(value: object) -> object:
    """A file name may hold bytes that are not UTF-8, which no result format can store."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


class JsonLinesWriter:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def write(self, rows: Iterable[ResultRow]) -> None:
        for row in rows:
            self._stream.write(json.dumps(row).encode() + b"\n")

    def finish(self) -> None:
        pass


class CsvWriter:
    def __init__(self, stream: IO[bytes]) -> None:
        self._text = io.TextIOWrapper(stream, "utf-8", newline="", write_through=True)
        self._csv = csv.writer(self._text)
        self._csv.writerow(COLUMNS)

    def write(self, rows: Iterable[ResultRow]) -> None:
        self._csv.writerows(map(csv_cell, row.values()) for row in rows)

    def finish(self) -> None:
        self._text.detach()


def csv_cell(value: object) -> object:
    """The value as a spreadsheet or a terminal may safely show it: no formula and no control character."""
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, list):
        value = " | ".join(value)
    if not isinstance(value, str):
        return value
    text = _CONTROL.sub(lambda control: ascii(control[0])[1:-1], value)
    return "'" + text if value.lstrip().startswith(_FORMULA_STARTS) else text


class ParquetWriter:
    def __init__(self, stream: IO[bytes]) -> None:
        with needs_extra("parquet"):
            import pyarrow as pa
            import pyarrow.parquet as pq

        types = {
            str: pa.string(),
            bool: pa.bool_(),
            float: pa.float64(),
            int: pa.int64(),
            list: pa.list_(pa.string()),
        }
        self._schema = pa.schema({name: types[kind] for name, kind in COLUMNS.items()})
        self._to_table = pa.Table.from_pylist
        self._parquet = pq.ParquetWriter(stream, self._schema, compression="zstd")
        self._group: list[ResultRow] = []

    def write(self, rows: Iterable[ResultRow]) -> None:
        for row in rows:
            if len(self._group) == _ROW_GROUP:
                self._write_group()
            self._group.append(row)

    def finish(self) -> None:
        self._write_group()
        self._parquet.close()

    def _write_group(self) -> None:
        self._parquet.write_table(self._to_table(self._group, self._schema))
        self._group.clear()


ResultWriter = JsonLinesWriter | CsvWriter | ParquetWriter
"""Writes rows to a binary stream. Flushing and closing the stream is left to the caller."""

_WRITERS: dict[str, type[ResultWriter]] = {
    ".jsonl": JsonLinesWriter,
    ".csv": CsvWriter,
    ".parquet": ParquetWriter,
}


def writer_for(location: str) -> type[ResultWriter]:
    """The writer for the format that the name's ending asks for."""
    writer = _WRITERS.get(PurePosixPath(location).suffix.lower())
    if writer is None:
        raise InputError(f"{location}: the name of a result file must end in one of {', '.join(_WRITERS)}")
    return writer
