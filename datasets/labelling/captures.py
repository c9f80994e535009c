"""Reads captures, a page's static and rendered copies, from WARC files or plain HTML files."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from jsgate.errors import InputError
from jsgate.features.gain.content import Content, read_content
from jsgate.features.html.limits import MAX_BYTES
from jsgate.files.warc_reader import (
    ARCHIVE_SUFFIXES,
    BrokenArchiveError,
    Record,
    StoredResponse,
    read_records,
    response_of,
)
from jsgate.files.warc_writer import CAPTURE_VERSION

Warn = Callable[[str], object]

HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_OPEN_CAPTURES = 32
"""How many later responses may stand between a response and the records that refer to it."""
_SCREENSHOT = re.compile(r"urn:(static|rendered)-screenshot:")
_RENDERED = re.compile(r"(?<![a-z])rendered(?![a-z])", re.I)


@dataclass(slots=True)
class Capture:
    """What is stored of one page."""

    url: str
    """As it was asked for; for a plain file, its `file:` URL."""
    response: StoredResponse | None
    """None when the fetch failed."""
    rendered: bytes | None = None
    """The rendered DOM in UTF-8."""
    final_url: str | None = None
    """Where the browser ended up."""
    refused: list[tuple[str, str]] = field(default_factory=list)
    missing: list[tuple[str, str]] = field(default_factory=list)
    failure: str | None = None
    """The cause of a failed fetch or render."""
    screenshots: dict[str, bytes] = field(default_factory=dict)
    """PNG images of the "static" and the "rendered" side."""
    fetched_at: datetime | None = None

    def contents(self) -> tuple[Content, Content] | None:
        """The static and the rendered text and links, if both copies are there."""
        if self.response is None or self.rendered is None:
            return None
        url = self.response.url
        static = read_content(self.response.body, url, self.response.content_type)
        # A serialised DOM keeps the `<meta charset>` of the bytes that it came from.
        return static, read_content(
            self.rendered,
            self.final_url or url,
            "text/html; charset=utf-8",
            rendered=True,
            encoding=static.encoding,
        )


def read_captures(paths: Iterable[str | Path], warn: Warn | None = None) -> Iterator[Capture]:
    """The captures in these files and folders.

    A broken archive or a stray rendered copy is told to `warn` and passed over; without `warn` it raises.
    """
    warn = warn or _refuse
    html_files = []
    for file in _find_files(paths):
        if file.name.lower().endswith(HTML_SUFFIXES):
            html_files.append(file)
        else:
            yield from _read_archive(file, warn)
    yield from _read_html_files(html_files, warn)


def _find_files(paths: Iterable[str | Path]) -> list[Path]:
    """The named files, and the archives and HTML files under the named folders, each once."""
    files = []
    for path in (Path(path).resolve() for path in paths):
        if path.is_dir():
            found = (file for file in sorted(path.rglob("*")) if file.is_file())
            files += [file for file in found if file.name.lower().endswith(ARCHIVE_SUFFIXES + HTML_SUFFIXES)]
        else:
            files.append(path)
    return list(dict.fromkeys(files))


def _refuse(message: str) -> None:
    raise InputError(message)


def _read_archive(file: Path, warn: Warn) -> Iterator[Capture]:
    open_captures: dict[str, Capture] = {}
    try:
        for number, record in enumerate(read_records(file), 1):
            key = record.headers["WARC-Record-ID"] or str(number)
            owner = open_captures.get(record.owner_id)
            if record.type == "metadata" and _has_type(record, "application/json") and record.complete:
                capture = owner or Capture(record.url, None)
                _add_metadata(capture, record, file)
                if not owner and capture.failure:
                    open_captures[key] = capture
            elif record.type == "conversion" and _has_type(record, "html"):
                if not owner:
                    warn(f"{file}: the rendered copy of {record.url} does not follow its response")
                elif record.complete:
                    owner.rendered = record.block
            elif owner and (side := _SCREENSHOT.match(record.url)):
                owner.screenshots[side[1]] = record.block
            elif record.type != "revisit" and (response := response_of(record)):
                open_captures[key] = Capture(response.url, response, fetched_at=_date_of(record))
            if len(open_captures) > _OPEN_CAPTURES:
                yield from filter(_is_page, [open_captures.pop(next(iter(open_captures)))])
    except BrokenArchiveError as error:
        warn(str(error))
    yield from filter(_is_page, open_captures.values())


def _date_of(record: Record) -> datetime | None:
    try:
        date = datetime.fromisoformat(record.headers["WARC-Date"] or "")
        return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def _has_type(record: Record, kind: str) -> bool:
    return kind in (record.headers["Content-Type"] or "").lower()


def _is_page(capture: Capture) -> bool:
    """A crawler's archive also holds each page's images, scripts and redirects."""
    response = capture.response
    if response is None or capture.failure or capture.rendered is not None:
        return True
    return "html" in (response.content_type or "html").lower() and not 300 <= response.status < 400


def _add_metadata(capture: Capture, record: Record, file: Path) -> None:
    try:
        fields = json.loads(record.block)
        if not isinstance(fields, dict) or (capture.response is None and "failure" not in fields):
            return  # Another program's.
        version = int(fields.get("version", 1))
        capture.url = str(fields.get("url") or capture.url)
        capture.final_url, capture.failure = (
            str(fields[name]) if fields.get(name) else None for name in ("final_url", "failure")
        )
        capture.refused, capture.missing = (
            [(str(kind), str(url)) for kind, url in fields.get(name) or ()] for name in ("refused", "missing")
        )
    except (ValueError, TypeError) as error:
        raise InputError(f"{file}: the metadata record of {record.url} is not valid: {error}") from error
    if version > CAPTURE_VERSION:
        raise InputError(f"{file} holds captures of version {version}; upgrade jsgate to read them")


def _read_html_files(files: list[Path], warn: Warn) -> Iterator[Capture]:
    by_name = {str(file).lower(): file for file in files}
    pairs = {}
    strays = set()
    for file in files:
        static = next((by_name[name] for name in _static_names(file) if name in by_name), None)
        if static:
            pairs[static] = file
        elif _RENDERED.search(f"{file.parent.name}/{file.name}"):
            strays.add(file)
    for file in sorted(strays - pairs.keys()):
        warn(f"{file} has no static copy; name them like page.static.html and page.rendered.html")
    not_static = {*pairs.values(), *strays} - pairs.keys()
    for file in files:
        if file not in not_static:
            kind = "application/xhtml+xml" if file.suffix.lower() == ".xhtml" else None
            response = StoredResponse(file.as_uri(), 200, kind, None, _read_file(file), truncated=False)
            yield Capture(response.url, response, _read_file(pairs[file]) if file in pairs else None)


def _static_names(rendered: Path) -> Iterator[str]:
    """The path with its word "rendered" changed to "static", or dropped."""
    name = str(rendered).lower()
    for word in reversed(list(_RENDERED.finditer(name))):
        before, after = name[: word.start()], name[word.end() :]
        yield f"{before}static{after}"
        yield before[:-1] + after


def _read_file(file: Path) -> bytes:
    """Enough of an oversized file for the size limit to refuse it."""
    with file.open("rb") as stream:
        return stream.read(MAX_BYTES + 1)
