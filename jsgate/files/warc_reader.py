"""Archives are read from WARC or ARC files, which may be plain, gzipped or Zstandard, and from WACZ files.

- An interim status, such as 100 or 103, is skipped in favour of the real response.
- A chunked, gzip, deflate, Brotli or Zstandard body is decoded, up to the limit on a page's size.
- A `resource` record of an `http` or `https` URL is taken for a response with status 200.
- For a `revisit` record, `score` uses the body that it refers to by `WARC-Refers-To`, by digest, or by URI and
  date. That body must be among the file's last 16 MiB of bodies, or the row gets an error. `label` skips revisits.
- A page is marked as truncated if its record has `WARC-Truncated`, or if its body is shorter than its
  `Content-Length`, lacks its last chunk or the end of its compressed data, or is a first segment or range.
- A range that starts later in the page gets an error.
- A cut or damaged file is read up to the break. The error then names the record and the byte.
"""

import re
import zipfile
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from io import BufferedReader, BytesIO, StringIO
from os import fspath
from typing import Any

from warcio.exceptions import ArchiveLoadFailed
from warcio.limitreader import LimitReader
from warcio.recordloader import ArcWarcRecordLoader
from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParser

from jsgate.errors import InputError
from jsgate.features.html.limits import MAX_BYTES
from jsgate.features.outcomes.headers import select_headers
from jsgate.files.payloads import dechunk, decode_body
from jsgate.files.streams import DAMAGE, Location, Stream, decompressed, open_stored

ARCHIVE_SUFFIXES = (".warc", ".warc.gz", ".warc.zst", ".warc.zstd", ".arc", ".arc.gz", ".wacz")

_MAX_HEADER_BYTES = 256 * 1024
# A little over the page limit, so that a body cut here is still refused as too large.
_MAX_BLOCK_BYTES = MAX_BYTES + 4 * _MAX_HEADER_BYTES
_REVISIT_CACHE_BYTES = 16 * 1024 * 1024
_ZIP_MAGIC = b"PK\x03\x04"
_STATUS_LINE = re.compile(rb"HTTP/[\d.]+ +(\d{3})", re.I)
_END_OF_HEAD = re.compile(rb"\n\r?\n|\Z")
_RANGE_FROM_START = re.compile(r"bytes[ =]*0-\d+/(\S+)", re.I)


class BrokenArchiveError(InputError):
    """An archive is cut or damaged. Everything before the break has been yielded."""

    code = "broken_archive"


@dataclass(frozen=True, slots=True)
class Record:
    """A WARC record, or an ARC record under WARC's names."""

    type: str
    url: str
    headers: StatusAndHeaders
    """Read with `headers["WARC-Refers-To"]`, in any letter case; an absent header is None."""
    block: bytes
    complete: bool
    """False when the file ends inside the block, or the block is past the size limit."""
    offset: int
    """Roughly how much of the stored file has been read, for progress bars."""

    @property
    def owner_id(self) -> str:
        """The id of the response that this record belongs to. It is empty if there is none."""
        concurrent = self.headers["WARC-Concurrent-To"] if self.type == "resource" else None
        return str(self.headers["WARC-Refers-To"] or concurrent or "")


@dataclass(frozen=True, slots=True)
class StoredResponse:
    """An HTTP response with its body decoded."""

    url: str
    status: int
    content_type: str | None
    location: str | None
    body: bytes
    truncated: bool
    """The body is only the start of the page: it was cut, or is a first range or segment."""
    error: str | None = None
    """Why the body could not be read. It is then empty, and must not be judged."""
    offset: int = 0
    headers: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Only the headers that a decision depends on."""


def is_archive(name: Location) -> bool:
    """Whether a file's name is that of an archive which `read_records` reads."""
    return fspath(name).lower().endswith(ARCHIVE_SUFFIXES)


def read_records(location: Location) -> Iterator[Record]:
    """Every record in order. A cut file yields what it holds, then raises `BrokenArchiveError`."""
    faults: list[str] = []
    with open_stored(location) as file:
        read = _read_package if file.peek(4).startswith(_ZIP_MAGIC) else _read_warc
        yield from read(file, file, fspath(location), faults)
    if faults:
        raise BrokenArchiveError("; ".join(faults[:3]))


def _read_package(
    file: BufferedReader, stored: BufferedReader, name: str, faults: list[str]
) -> Iterator[Record]:
    """The archives in a WACZ, which is a ZIP file. A crawl's download may pack several WACZ in one."""
    if not file.seekable():
        faults.append(f"{name} is a WACZ file, which cannot be read from a pipe; give its path")
        return
    try:
        with zipfile.ZipFile(file) as package:
            members = [
                member
                for member in package.infolist()
                if is_archive(member.filename) and not member.filename.startswith("__MACOSX/")
            ]
            if not members:
                faults.append(f"{name} is a ZIP file with no WARC file in it")
            for member in members:
                read = _read_package if file is stored and member.filename.endswith(".wacz") else _read_warc
                content: Any = package.open(member)
                with BufferedReader(content) as inner:
                    yield from read(inner, stored, f"{member.filename} in {name}", faults)
    except (zipfile.BadZipFile, EOFError, OSError, RuntimeError, ValueError) as error:
        faults.append(f"{name} is cut short or damaged, and cannot be opened as a WACZ file ({error})")


def _read_warc(
    file: BufferedReader, stored: BufferedReader, name: str, faults: list[str]
) -> Iterator[Record]:
    """Yields the records up to any break in the file, and describes the break in `faults`.

    `stored` is the outermost file, whose position tells how far the reading has come.
    """
    count, offset, last_url = 0, 0, ""
    try:
        # warcio's own decompression refuses a file that is gzipped as a whole, and misses some cuts.
        stream = decompressed(file)
        for record in _parse_records(stream, stored):
            yield record
            count, offset, last_url = count + 1, stream.tell(), record.url or last_url
        return
    except EOFError:
        fault = "cut short"
    except InputError as error:
        faults.append(f"{name}: {error}")
        return
    except (*DAMAGE, zipfile.BadZipFile, ArchiveLoadFailed, ValueError):
        fault = "damaged" if count else ""
    where = f"after record {count}, at uncompressed byte {offset}"
    if last_url:
        where += f" (last read: {last_url})"
    faults.append(f"{name} is {fault} {where}" if fault else f"{name} is not a WARC or ARC file")


def _parse_records(stream: Stream, stored: BufferedReader) -> Iterator[Record]:
    loader = ArcWarcRecordLoader()
    # The first line fixes the format. Left to guess, warcio takes any line of five words for an ARC header.
    kind = None
    while line := stream.readline(_MAX_HEADER_BYTES):
        if not line.strip():
            continue
        kind = kind or ("arc" if line.startswith(b"filedesc://") else "warc")
        head = loader.parse_record_stream(
            LimitReader(stream, _MAX_HEADER_BYTES), line, kind, no_record_parse=True
        )
        if not (head.rec_headers["Content-Length"] or "").isdecimal():
            raise ValueError if stream.read(1) else EOFError
        block, unread = _read_block(stream, head.length)
        url = head.rec_headers["WARC-Target-URI"] or ""
        offset = stored.tell() if stored.seekable() else 0
        yield Record(head.rec_type or "", url, head.rec_headers, block, len(block) == head.length, offset)
        if unread:
            raise EOFError


def _read_block(stream: Stream, length: int) -> tuple[bytes, int]:
    """The block up to the size limit, and how many of its bytes the file lacks."""
    block = BytesIO()
    try:
        # `read1` hands over what precedes a cut in a gzip stream; `read` would lose it.
        while length and (piece := stream.read1(min(length, 1 << 20))):
            length -= len(piece)
            if block.tell() < _MAX_BLOCK_BYTES:
                block.write(piece)
    except EOFError:
        pass
    return block.getvalue(), length


def response_of(record: Record) -> StoredResponse | None:
    """What a `response`, `resource` or `revisit` record of an http(s) URL holds; None for any other."""
    if record.type not in ("response", "resource", "revisit") or not re.match("(?i)https?:", record.url):
        return None
    cut = not record.complete or "WARC-Truncated" in record.headers or "WARC-Segment-Number" in record.headers
    if record.type == "resource":
        return StoredResponse(record.url, 200, record.headers["Content-Type"], None, record.block, cut)
    block, start, end, status = record.block, 0, 0, 0
    # Interim responses, such as 100 Continue and 103 Early Hints, precede the real one.
    while status < 200 and (line := _STATUS_LINE.match(block, end, _MAX_HEADER_BYTES)):
        blank_line = _END_OF_HEAD.search(block, end, _MAX_HEADER_BYTES)
        assert blank_line
        start, end, status = end, blank_line.end(), int(line[1])
    if not status:
        return StoredResponse(record.url, 200, None, None, b"", cut, "the record holds no HTTP response")
    if status < 200:
        return None
    head = StringIO(block[start:end].decode("ascii", "surrogateescape"))
    headers = StatusAndHeadersParser([], verify=False).parse(head)
    body, body_cut, error = _payload(block[end:], headers)
    if status == 206 and (first_range := _RANGE_FROM_START.match(headers["Content-Range"] or "")):
        cut |= first_range[1] != (headers["Content-Length"] or str(len(block) - end))
    elif status == 206:
        body, cut, error = b"", True, "a 206 response that holds only a part of the page"
    kept = select_headers(headers.headers)
    return StoredResponse(
        record.url,
        status,
        kept.get("content-type"),
        kept.get("location"),
        body,
        cut or body_cut,
        error,
        headers=kept,
    )


def _payload(body: bytes, headers: StatusAndHeaders) -> tuple[bytes, bool, str | None]:
    """The body, whether it is cut, and the error if it cannot be decoded."""
    if "chunked" in (headers["Transfer-Encoding"] or "").lower():
        body, cut = dechunk(body)
    else:
        length = headers["Content-Length"] or ""
        cut = bool(re.fullmatch(r"\d{1,18}", length)) and len(body) < int(length)
    if encoding := headers["Content-Encoding"]:
        if decoded := decode_body(body, encoding):
            body, cut = decoded[0], cut or decoded[1]
        # Markup here means that the archiver decoded the body and kept the header.
        elif not re.match(rb"(?:\xef\xbb\xbf)?\s*<", body):
            return b"", cut, f"the body is not valid {encoding} data"
    return body, cut or len(body) > MAX_BYTES, None


def read_responses(location: Location) -> Iterator[StoredResponse]:
    """Every stored response in order, as `read_records` reads them.

    A revisit takes the body of the recent response in this file that it refers to, or else has an `error`.
    """
    recent = _RecentResponses()
    for record in read_records(location):
        if (response := response_of(record)) is None:
            continue
        if record.type != "revisit":
            recent.add(record, response)
        elif original := recent.original_of(record):
            # A revisit may have no HTTP headers of its own, or those of a 304.
            own = response if record.block and response.status != 304 else original
            response = replace(
                original, url=record.url, status=own.status, location=own.location, headers=own.headers
            )
        else:
            error = "a revisit record whose body is stored elsewhere"
            response = replace(response, body=b"", truncated=False, error=error)
        yield replace(response, offset=record.offset)


class _RecentResponses:
    """A cache of the responses that were used last, under each name by which a revisit may refer to them."""

    def __init__(self) -> None:
        self._responses: OrderedDict[tuple[str, ...], StoredResponse] = OrderedDict()
        self._keys: dict[str, tuple[str, ...]] = {}
        self._bytes = 0

    def add(self, record: Record, response: StoredResponse) -> None:
        headers = record.headers
        dated = f"{record.url} {headers['WARC-Date']}"
        names = tuple(filter(None, (headers["WARC-Record-ID"], headers["WARC-Payload-Digest"], dated)))
        if names in self._responses:
            self._forget(names)
        self._responses[names] = response
        self._keys.update(dict.fromkeys(names, names))
        self._bytes += self._cost(response)
        while self._bytes > _REVISIT_CACHE_BYTES:
            self._forget(next(iter(self._responses)))

    def original_of(self, revisit: Record) -> StoredResponse | None:
        headers = revisit.headers
        url = (headers["WARC-Refers-To-Target-URI"] or revisit.url).strip("<>")
        date = headers["WARC-Refers-To-Date"]
        for name in (headers["WARC-Refers-To"], headers["WARC-Payload-Digest"], date and f"{url} {date}"):
            if names := self._keys.get(name):
                self._responses.move_to_end(names)
                return self._responses[names]
        return None

    def _forget(self, names: tuple[str, ...]) -> None:
        self._bytes -= self._cost(self._responses.pop(names))
        for name in names:
            if self._keys.get(name) == names:
                del self._keys[name]

    @staticmethod
    def _cost(response: StoredResponse) -> int:
        """Roughly the bytes that it takes in memory. An empty response costs some too, or they would pile up."""
        return len(response.body) + 1024
