"""`label` and `review` read a page's two copies from an archive, or from a pair of plain HTML files.

With a renderer of your own, save the downloaded bytes and the rendered DOM (in UTF-8) under any of these names:

- `page.static.html` or `page.html`, beside `page.rendered.html`;
- `static/page.html` and `rendered/page.html`;
- `page/static.html` and `page/rendered.html`.

Give each static file's URL in a labels file. Otherwise every file is a group of its own, so pages of one site can
fall on both sides of a split and make the scores look better than they are.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from jsgate.errors import InputError
from jsgate.features.copy import Copy
from jsgate.features.html.limits import MAX_BYTES
from jsgate.features.html.refresh import parse_refresh
from jsgate.files.warc_reader import (
    BrokenArchiveError,
    Record,
    StoredResponse,
    is_archive,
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

    def copies(self) -> tuple[Copy, Copy | None]:
        """The static and the rendered copy of a capture that has a response."""
        assert self.response is not None
        static = Copy(self.response.body, self.response.url, self.response.content_type)
        if (refresh := parse_refresh(self.response.headers.get("refresh", ""))) and refresh.target:
            static.content.refreshes = True
        return static, None if self.rendered is None else static.after_render(self.rendered, self.final_url)


def read_captures(paths: Iterable[str | Path], warn: Warn | None = None) -> Iterator[Capture]:
    """The captures in these files and folders.

    A broken archive or record, an unreadable HTML file or a stray rendered copy is told to `warn` and passed
    over. Without `warn` it raises.
    """
    warn = warn or _refuse
    html_files = []
    for file in find_files(paths)[0]:
        if file.name.lower().endswith(HTML_SUFFIXES):
            html_files.append(file)
        else:
            yield from _read_archive(file, warn)
    yield from _read_html_files(html_files, warn)


def find_files(paths: Iterable[str | Path]) -> tuple[list[Path], list[Path]]:
    """The files to read, each once, and those under the named folders that are neither archives nor HTML."""
    files, others = [], []
    for path in (Path(path).resolve() for path in paths):
        if not path.is_dir():
            files.append(path)
            continue
        for file in filter(Path.is_file, sorted(path.rglob("*"))):
            if is_archive(file) or file.name.lower().endswith(HTML_SUFFIXES):
                files.append(file)
            elif not any(part.startswith(".") for part in file.relative_to(path).parts):
                others.append(file)
    return list(dict.fromkeys(files)), sorted(set(others).difference(files))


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
                _add_metadata(capture, record, file, warn)
                if not owner and capture.failure:
                    open_captures[key] = capture
            elif record.type == "conversion" and _has_type(record, "html"):
                if not owner:
                    warn(f"{file}: the rendered copy of {record.url} does not follow its response")
                elif _is_whole(record):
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


def _is_whole(record: Record) -> bool:
    return record.complete and not (record.headers["WARC-Truncated"] or record.headers["WARC-Segment-Number"])


def _has_type(record: Record, kind: str) -> bool:
    return kind in (record.headers["Content-Type"] or "").lower()


def _is_page(capture: Capture) -> bool:
    """Whether it is a page, and not one of the images, scripts and redirects that an archive also holds."""
    response = capture.response
    if response is None or capture.failure or capture.rendered is not None:
        return True
    return "html" in (response.content_type or "html").lower() and not 300 <= response.status < 400


def _add_metadata(capture: Capture, record: Record, file: Path, warn: Warn) -> None:
    try:
        fields = json.loads(record.block)
        if not isinstance(fields, dict) or (capture.response is None and "failure" not in fields):
            return  # The record was written by another program.
        version = int(fields.get("version", 1))
        # JSON can hold a lone surrogate, which Parquet cannot store.
        capture.url = str(fields.get("url") or capture.url).encode(errors="replace").decode()
        capture.final_url, capture.failure = (
            str(fields[name]) if fields.get(name) else None for name in ("final_url", "failure")
        )
        capture.refused, capture.missing = (
            [(str(kind), str(url)) for kind, url in fields.get(name) or ()] for name in ("refused", "missing")
        )
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        warn(f"{file}: the metadata record of {record.url} is not valid: {error}")
        if capture.response:
            # The record may have listed failed requests, and without that list the page could be labelled static.
            capture.rendered, capture.failure = None, "metadata"
        return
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
        if file in not_static:
            continue
        try:
            body, rendered = _read_file(file), _read_file(pairs[file]) if file in pairs else None
        except OSError as error:
            warn(str(error))
        else:
            kind = "application/xhtml+xml" if file.suffix.lower() == ".xhtml" else None
            yield Capture(
                file.as_uri(), StoredResponse(file.as_uri(), 200, kind, None, body, False), rendered
            )


def _static_names(rendered: Path) -> Iterator[str]:
    """The path with its word "rendered" changed to "static", or dropped."""
    name = str(rendered).lower()
    for word in reversed(list(_RENDERED.finditer(name))):
        before, after = name[: word.start()], name[word.end() :]
        yield f"{before}static{after}"
        yield before[:-1] + after


def _read_file(file: Path) -> bytes:
    """The file's bytes. Of an oversized file, only as many as the size limit needs to refuse it."""
    with file.open("rb") as stream:
        return stream.read(MAX_BYTES + 1)
