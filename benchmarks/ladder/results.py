"""One contender's result on one suite, and the file that keeps it."""

import gzip
import json
from dataclasses import dataclass, field
from pathlib import Path

from contenders.job import Page

BASELINE = "chromium"


@dataclass
class Result:
    pages: dict[str, list[Page]] = field(default_factory=dict)
    """By start URL."""
    cpu: float = 0
    """In seconds."""
    peak_memory: int = 0
    downloaded: int = 0
    """In bytes, as the memory is. It is 0 on the open web, where nothing counts them."""
    load: float = 0
    """The machine's load at the end. The same work takes more CPU time on a busy machine."""
    rounds: list[list[str]] = field(default_factory=list)
    """For single pages, the URLs that each process was given."""


def path_of(folder: Path, suite: str, contender: str) -> Path:
    return folder / suite / f"{contender}.json.gz"


def save(path: Path, result: Result) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(json.dumps(vars(result)).encode(), 3))


def load(path: Path) -> Result:
    result = Result(**json.loads(gzip.decompress(path.read_bytes())))
    result.pages = {start: [Page(*page) for page in pages] for start, pages in result.pages.items()}
    return result
