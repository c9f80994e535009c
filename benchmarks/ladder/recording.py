"""The format that `record.py` writes, and `load`, which reads it.

A recording has the folders `static`, `chromium` and `light`. Each holds a gzipped file for each site, with
a line of JSON for each page in the order of the crawl.
"""

import gzip
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from jsgate.web.fetch.fetched import Fetched
from jsgate.web.rendering import Rendering


@dataclass(frozen=True)
class Response:
    url: str
    final_url: str
    content_type: str | None
    latin_body: str
    """The body with a character for each byte, since JSON holds no bytes."""

    @classmethod
    def of(cls, fetched: Fetched) -> Self:
        return cls(fetched.url, fetched.final_url, fetched.content_type, fetched.body.decode("latin-1"))

    @property
    def body(self) -> bytes:
        return self.latin_body.encode("latin-1")


@dataclass(frozen=True)
class Render:
    """The fields from `html` on are those of `Rendering`."""

    url: str
    cpu: float
    """Seconds, in our process and the engine's. A site's first page pays for opening the site."""
    error: str | None
    """The code of a render that gave nothing."""
    html: str = ""
    final_url: str = ""
    settled: bool = False
    partial: str | None = None
    passing_failure: str | None = None
    refused: Sequence[Sequence[str]] = ()
    missing: Sequence[Sequence[str]] = ()
    errors: Sequence[str] = ()

    @classmethod
    def of(cls, url: str, cpu: float, rendering: Rendering) -> Self:
        return cls(url, cpu, None, *(getattr(rendering, field.name) for field in fields(cls)[3:]))


class RecordedPage(NamedTuple):
    static: Response
    chromium: Render
    light: Render | None
    """None until the light engine's side is recorded."""


_Record = TypeVar("_Record", Response, Render)


def write_records(path: Path, records: Sequence[Response | Render]) -> None:
    """The file appears whole, so a recording can be read while it grows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = "".join(json.dumps(asdict(record)) + "\n" for record in records)
    unfinished = path.with_suffix(".part")
    unfinished.write_bytes(gzip.compress(lines.encode(), 3))
    unfinished.replace(path)


def read_records(path: Path, kind: type[_Record]) -> list[_Record]:
    with gzip.open(path) as lines:
        return [kind(**json.loads(line)) for line in lines]


def load(folder: Path | str) -> Iterator[tuple[str, list[RecordedPage]]]:
    """Each site's name and its pages, one site in memory at a time."""
    for path in sorted(Path(folder, "chromium").glob("*.jsonl.gz")):
        static, light = (Path(folder, side, path.name) for side in ("static", "light"))
        responses = read_records(static, Response)
        lights = read_records(light, Render) if light.exists() else [None] * len(responses)
        pages = zip(responses, read_records(path, Render), lights, strict=True)
        yield path.name.removesuffix(".jsonl.gz"), [RecordedPage(*page) for page in pages]
