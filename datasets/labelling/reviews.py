"""The reviews file: one JSON line for each answer given in `jsgate review`, the last one winning."""

import json
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from jsgate.errors import InputError

Answer = Literal["render", "static", "unsure"]

_NAME = "reviews.jsonl"
_VERSION = 1


def save_review(folder: Path, url: str, answer: Answer | None) -> None:
    """Append an answer, or None to withdraw one. It is on disk when this returns."""
    entry = {
        "version": _VERSION,
        # Plain files are named relative to the folder, so that it can be moved.
        "url": url.replace(_folder_url(folder), "./", 1),
        "answer": answer,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    with (folder / _NAME).open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        # An editor may have left the last line open.
        start = "" if file.read() in (b"", b"\n") else "\n"
        file.write(f"{start}{json.dumps(entry)}\n".encode())
        file.flush()
        os.fsync(file.fileno())


def read_reviews(folder: Path) -> dict[str, Answer]:
    """The folder's standing answers by URL, oldest first."""
    path = folder / _NAME
    lines = path.read_text("utf-8-sig", "replace").split("\n") if path.exists() else []
    answers: dict[str, Answer] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line)
        except ValueError:
            entry = None
        match entry:
            case {"version": int(version)} if version > _VERSION:
                raise InputError(f"{path} has reviews of version {version}; upgrade jsgate to read them")
            case {"url": str(url), "answer": "render" | "static" | "unsure" | None as answer}:
                url = _folder_url(folder) + url[2:] if url.startswith("./") else url
                answers.pop(url, None)
                if answer:
                    answers[url] = answer
            case _:
                raise InputError(f"{path}: line {number} is not a review; mend or delete it")
    return answers


def find_reviews(paths: Iterable[Path]) -> dict[str, Answer]:
    """The answers stored beside the named files, and in or under the named folders."""
    folders = []
    for path in paths:
        folders += [file.parent for file in sorted(path.rglob(_NAME))] if path.is_dir() else [path.parent]
    return {url: answer for folder in dict.fromkeys(folders) for url, answer in read_reviews(folder).items()}


def _folder_url(folder: Path) -> str:
    return f"{folder.resolve().as_uri()}/"
