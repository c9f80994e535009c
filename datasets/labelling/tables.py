"""A table is a Parquet file of labelled pages, which `label` writes and `train` reads. It holds no page content.

Its version is under `jsgate.table` in the schema's metadata. You may filter or edit it with pandas and save it
again, as long as every row keeps its `url` and `group`, and every labelled row its `features`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

from jsgate.errors import InputError
from jsgate.extras import needs_extra
from jsgate.features.extract import EXTRACTOR_VERSION

with needs_extra("parquet"):
    import pyarrow as pa
    import pyarrow.parquet as pq

LABELS = ("render", "static", "redirect", "blocked")

_VERSION = 2
_VERSION_KEY = b"jsgate.table"


@dataclass(frozen=True, slots=True)
class LabelledPage:
    """A row of the table, which stands for one page."""

    url: str
    """The address as it was asked for."""
    group: str
    """Pages of one group stay on one side of every split."""
    label: str | None
    """`render`, `static`, `redirect` or `blocked`. It is None when `unusable` gives a reason."""
    unusable: str | None = None
    """Why the page has no label."""
    evidence: str = "rendered"
    """What the label rests on: a rendered copy, or whatever the labels file says."""
    stack: str = ""
    """The page's frameworks, as the labels file gives them or as they were found."""
    origin: str = "automatic"
    """Where the label comes from: "automatic", "labels" or "review"."""
    automatic_label: str | None = None
    """What the rule said, whatever overrode it."""
    static_words: float | None = None
    """The words in the static copy. This and the other counts and gains are None without a rendered copy."""
    rendered_words: float | None = None
    """The words in the rendered copy."""
    new_words: float | None = None
    """The rendered words that the static copy lacks."""
    text_gain: float | None = None
    """The new words' share of the rendered words."""
    new_links: int | None = None
    """How many more links the rendered copy has."""
    link_gain: float | None = None
    """The new links' share of the rendered links."""
    synthetic: bool = False
    """Made up for training; never part of a score."""
    features: dict[str, float] = field(default_factory=dict)
    """The page's signals, by name. An older table lacks the newer signals, and an unreadable page has none."""
    extractor: int = EXTRACTOR_VERSION
    """The version of the extractor that computed `features`. Version 1 gave 13 of today's names other values."""
    main_words: float | None = None
    """The new words in the main content."""
    main_gain: float | None = None
    """Their share of the rendered main content."""
    fetched_at: datetime | None = None
    """When the page was fetched, in UTC. It is None for plain files and in tables of version 1."""
    batch: str = ""
    """The set of pages that it was gathered with, if the labels file names one."""


_COLUMNS = {
    **dict.fromkeys(
        ("url", "group", "label", "unusable", "evidence", "stack", "origin", "automatic_label"), pa.string()
    ),
    **dict.fromkeys(("static_words", "rendered_words", "new_words", "text_gain"), pa.float64()),
    "new_links": pa.int64(),
    **dict.fromkeys(("link_gain", "main_words", "main_gain"), pa.float64()),
    "fetched_at": pa.timestamp("us", "UTC"),
    "synthetic": pa.bool_(),
    "extractor": pa.int64(),
    "batch": pa.string(),
}


def write_table(rows: Iterable[LabelledPage], path: str | PathLike[str]) -> None:
    """Write the whole table or, if that fails, leave what was there."""
    rows = list(rows)
    types = dict(_COLUMNS)
    if names := dict.fromkeys(name for row in rows for name in row.features):
        types["features"] = pa.struct(dict.fromkeys(names, pa.float64()))
    columns = {name: [getattr(row, name) for row in rows] for name in types}
    table = pa.table(columns, pa.schema(types, metadata={_VERSION_KEY: str(_VERSION)}))
    partial = Path(f"{path}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("wb") as file:
            pq.write_table(table, file, compression="zstd", write_page_checksum=True)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def is_table(path: Path) -> bool:
    """Whether `write_table` made this file."""
    try:
        return _VERSION_KEY in (pq.read_schema(path).metadata or {})
    except (pa.ArrowException, OSError):
        return False


def read_table(path: str | PathLike[str]) -> list[LabelledPage]:
    try:
        file = pa.BufferReader(Path(path).read_bytes())
        table = pq.ParquetFile(file, page_checksum_verification=True).read()
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read {path} as a Parquet table: {error}") from error
    # A table filtered and saved again with pandas has lost the mark, and is read by its columns.
    version = (table.schema.metadata or {}).get(_VERSION_KEY, b"1").decode()
    if version not in map(str, range(1, _VERSION + 1)):
        raise InputError(f"{path} is a table of version {version}; upgrade jsgate to read it")
    if absent := [name for name in ("url", "group", "label") if name not in table.column_names]:
        raise InputError(f"{path} is not a table from `jsgate label`: it has no {', '.join(absent)} column")
    columns = {}
    for name in (name for name in (*_COLUMNS, "features") if name in table.column_names):
        try:
            columns[name] = table[name].cast(_COLUMNS.get(name) or _features_type(table[name].type))
        except (pa.ArrowException, TypeError) as error:
            raise InputError(f"{path}: the {name} column is not as `jsgate label` writes it") from error
    rows = pa.table(columns).to_pylist()
    return [_row(fields, f"{path}: row {number}") for number, fields in enumerate(rows, 1)]


def _features_type(stored: pa.DataType) -> pa.DataType:
    """`TypeError` for anything but a struct, or the column of nulls that pandas saves when no row has any."""
    if pa.types.is_null(stored):
        return stored
    return pa.struct({signal.name: pa.float64() for signal in stored})


def _row(fields: dict[str, Any], place: str) -> LabelledPage:
    """Check each row, since the table may have been edited and training would silently skip a bad one."""
    label = fields.pop("label") or None
    features = _without_nulls(fields.pop("features", None) or {})
    if not (fields["url"] and fields["group"]):
        raise InputError(f"{place} needs both a url and a group")
    if label and label not in LABELS:
        raise InputError(f"{place}: the label {label!r} is none of {', '.join(LABELS)}")
    if label and not features:
        raise InputError(f"{place} has a label but no features, which `jsgate label` takes from the page")
    fields["extractor"] = fields.get("extractor") or 1
    return LabelledPage(**_without_nulls(fields), label=label, features=features)


def _without_nulls(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
