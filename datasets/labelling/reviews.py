"""`jsgate review` appends a line of JSON for each answer to `reviews.jsonl` in the reviewed folder.

Both `review` and `label` look for the file in and under each folder that they are given, and `label` also looks beside
each file. The last line for a URL stands, even after the page is captured again. Between files the newest line stands,
with a warning if they disagree. A line has these fields:

- `version` is 1. A later version is refused.
- `url` is the page's URL, or `./` and the path of its static file within the folder.
- `answer` is `render`, `static`, `unsure`, or null where an answer was cleared.
- `time` is when the answer was given, in UTC.
- `undo` is true on a line that Undo wrote, and absent from the others. Such a line holds the restored answer.
"""

import heapq
import json
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from jsgate.errors import InputError

Answer = Literal["render", "static", "unsure"]

_NAME = "reviews.jsonl"
_VERSION = 1
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Review:
    """One line of a reviews file."""

    answer: Answer | None
    """None where the answer was withdrawn."""
    time: datetime
    file: Path
    is_undo: bool = False
    """The line takes back the latest change to its page that was not yet undone."""


def save_review(
    folder: Path, url: str, answer: Answer | None, replaces: Review | None = None, *, is_undo: bool = False
) -> Review:
    """Append an answer, or None to withdraw one. It is on disk when this returns."""
    # The review that it replaces may be from a machine whose clock is ahead.
    time = max(datetime.now(UTC), (replaces.time if replaces else _LONG_AGO) + timedelta(microseconds=1))
    entry = {
        "version": _VERSION,
        # Plain files are named relative to the folder, so that it can be moved.
        "url": url.replace(_folder_url(folder), "./", 1),
        "answer": answer,
        "time": time.isoformat(),
        **({"undo": True} if is_undo else {}),
    }
    with (folder / _NAME).open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        # An editor may have saved the last line without its line break.
        start = "" if file.read() in (b"", b"\n") else "\n"
        file.write(f"{start}{json.dumps(entry)}\n".encode())
        file.flush()
        os.fsync(file.fileno())
    return Review(answer, time, folder / _NAME, is_undo)


def find_reviews(paths: Iterable[Path], warn: Callable[[str], object] | None = None) -> dict[str, Review]:
    """The reviews stored beside the named files, and in or under the named folders, by URL.

    Within a file the last line stands, and between files the newest. `warn` is called if files disagree.
    """
    files = []
    for path in map(Path.resolve, paths):
        files += sorted(path.rglob(_NAME)) if path.is_dir() else [path.with_name(_NAME)]
    reviews: dict[str, Review] = {}
    disputed = {}
    for file in filter(Path.exists, dict.fromkeys(files)):
        for url, review in dict(_read_file(file)).items():
            older, reviews[url] = sorted([reviews.get(url, review), review], key=lambda found: found.time)
            if older.answer and older.answer != reviews[url].answer:
                disputed[url] = older
    if disputed and warn:
        url, older = next(iter(disputed.items()))
        warn(
            f"reviews files disagree on {len(disputed):,} pages, and the newest answer stands; "
            f"for {url}, {reviews[url].file} overrides {older.file}"
        )
    return reviews


def review_history(folder: Path) -> Iterator[tuple[str, Review]]:
    """The URL and review of every line in or under a folder, oldest first. Each file keeps its own order."""
    files = sorted(folder.resolve().rglob(_NAME))
    return heapq.merge(*map(_read_file, files), key=lambda line: line[1].time)


def answers_of(reviews: dict[str, Review]) -> dict[str, Answer]:
    return {url: review.answer for url, review in reviews.items() if review.answer}


def _read_file(path: Path) -> Iterator[tuple[str, Review]]:
    folder_url = _folder_url(path.parent)
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            entry = None
        match entry:
            case {"version": int(version)} if version > _VERSION:
                raise InputError(f"{path} has reviews of version {version}; upgrade jsgate to read them")
            case {"url": str(url), "answer": "render" | "static" | "unsure" | None as answer}:
                url = folder_url + url[2:] if url.startswith("./") else url
                yield url, Review(answer, _time_of(entry.get("time")), path, entry.get("undo") is True)
            case _ if "\0" in line:
                raise InputError(f"{path} is not UTF-8; save it as UTF-8")
            case _:
                raise InputError(f"{path}: line {number} is not a review; mend or delete it")


def _time_of(text: object) -> datetime:
    """A line written by hand may have no time, and then counts as older than any other."""
    try:
        time = datetime.fromisoformat(str(text))
    except ValueError:
        return _LONG_AGO
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _folder_url(folder: Path) -> str:
    return f"{folder.resolve().as_uri()}/"
