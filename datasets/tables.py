"""The Parquet table of labelled pages that `label` writes and `train` reads."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from jsgate.errors import InputError
from jsgate.extras import needs_extra

with needs_extra("parquet"):
    import pyarrow as pa
    import pyarrow.parquet as pq

_VERSION = 1
_VERSION_KEY = b"jsgate.table"


@dataclass(frozen=True, slots=True)
class Row:
    """One page. The word counts and gains are None where there is no rendered copy."""

    url: str
    group: str
    """Pages of one group stay on one side of every split."""
    label: str | None
    """One of render, static, redirect and blocked; None when `unusable` gives a reason."""
    unusable: str | None = None
    evidence: str = "rendered"
    """What the label rests on: a rendered copy, or whatever the labels file says."""
    stack: str = ""
    origin: str = "automatic"
    """Where the label comes from: "automatic", "labels" or "review"."""
    automatic_label: str | None = None
    """What the rule said, whatever overrode it."""
    static_words: float | None = None
    rendered_words: float | None = None
    new_words: float | None = None
    text_gain: float | None = None
    new_links: int | None = None
    link_gain: float | None = None
    synthetic: bool = False
    """Made up for training; never part of a score."""
    features: dict[str, float] = field(default_factory=dict)
    """By name. An older table lacks the features added since; a page that could not be read has none."""


_COLUMNS = {
    **dict.fromkeys(
        ("url", "group", "label", "unusable", "evidence", "stack", "origin", "automatic_label"), pa.string()
    ),
    **dict.fromkeys(("static_words", "rendered_words", "new_words", "text_gain"), pa.float64()),
    "new_links": pa.int64(),
    "link_gain": pa.float64(),
    "synthetic": pa.bool_(),
}


def write_table(rows: Iterable[Row], path: str | PathLike[str]) -> None:
    """Write the whole table or, if that fails, leave what was there."""
    rows = list(rows)
    types = dict(_COLUMNS)
    if names := dict.fromkeys(name for row in rows for name in row.features):
        types["features"] = pa.struct(dict.fromkeys(names, pa.float64()))
    columns = {name: [getattr(row, name) for row in rows] for name in types}
    table = pa.table(columns, pa.schema(types, metadata={_VERSION_KEY: str(_VERSION)}))
    partial = Path(f"{path}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    with partial.open("wb") as file:
        pq.write_table(table, file, compression="zstd")
    partial.replace(path)


def is_table(path: Path) -> bool:
    """Whether `write_table` made this file."""
    try:
        return _VERSION_KEY in (pq.read_schema(path).metadata or {})
    except (pa.ArrowException, OSError):
        return False


def read_table(path: str | PathLike[str]) -> list[Row]:
    try:
        table = pq.ParquetFile(pa.BufferReader(Path(path).read_bytes())).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot read {path} as a Parquet table: {error}") from error
    # A table filtered and saved again with pandas has lost the mark, and is read as the first version.
    version = (table.schema.metadata or {}).get(_VERSION_KEY, b"1").decode()
    if version != str(_VERSION):
        raise InputError(f"{path} is a table of version {version}; upgrade jsgate to read it")
    if absent := [name for name in ("url", "group", "label") if name not in table.column_names]:
        raise InputError(f"{path} is not a table from `jsgate label`: it has no {', '.join(absent)} column")
    rows = []
    for fields in table.to_pylist():
        features = {
            name: value for name, value in (fields.get("features") or {}).items() if value is not None
        }
        rows.append(Row(**{name: fields[name] for name in _COLUMNS if name in fields}, features=features))
    return rows
