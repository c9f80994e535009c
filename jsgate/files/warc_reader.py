"""The one reader of WARC and ARC files, local or through fsspec."""

import gzip
import re
import zlib
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any

from warcio.exceptions import ArchiveLoadFailed
from warcio.limitreader import LimitReader
from warcio.recordloader import ArcWarcRecordLoader
from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParser

from jsgate.errors import InputError
from jsgate.features.html.limits import MAX_BYTES
from jsgate.files.payloads import dechunk, decode_body
from jsgate.files.streams import Location, Stream, open_bytes

ARCHIVE_SUFFIXES = (".warc", ".warc.gz", ".arc", ".arc.gz")

_MAX_HEADER_BYTES = 256 * 1024
# A little over the page limit, so that a body cut here is still refused as too large.
_MAX_BLOCK_BYTES = MAX_BYTES + 4 * _MAX_HEADER_BYTES
_REVISIT_CACHE_BYTES = 16 * 1024 * 1024
_STATUS_LINE = re.compile(rb"HTTP/[\d.]+ +(\d{3})", re.I)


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


@dataclass(frozen=True, slots=True)
class StoredResponse:
    """An HTTP response with its body decoded."""

    url: str
    status: int
    content_type: str | None
    location: str | None
    body: bytes
    truncated: bool
    error: str | None = None
    """Why the body is not to be had, in which case it is empty and must not be judged."""
    offset: int = 0


def read_records(location: Location) -> Iterator[Record]:
    """Every record in order. A cut file yields what it holds, then raises `BrokenArchiveError`."""
    count, offset, last_url = 0, 0, ""
    # Unzipping here, not in warcio, reads one gzip member as well as many, and reports a cut.
    with open_bytes(location) as stream:
        try:
            for record in _parse_records(stream):
                yield record
                count, offset, last_url = count + 1, stream.tell(), record.url or last_url
            return
        except EOFError:
            fault = "cut short"
        except (zlib.error, gzip.BadGzipFile, ArchiveLoadFailed, ValueError):
            fault = "damaged" if count else ""
    if not fault:
        raise BrokenArchiveError(f"{location} is not a WARC or ARC file")
    where = f"after record {count}, at uncompressed byte {offset}"
    if last_url:
        where += f" (last read: {last_url})"
    raise BrokenArchiveError(f"{location} is {fault} {where}")


def _parse_records(stream: Stream) -> Iterator[Record]:
    loader = ArcWarcRecordLoader()
    stored: Any = getattr(stream, "fileobj", stream)
    # warcio would take any line of five words for an ARC header.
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
        yield Record(
            head.rec_type or "", url, head.rec_headers, block, len(block) == head.length, stored.tell()
        )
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
    truncated = not record.complete or "WARC-Truncated" in record.headers
    if record.type == "resource":
        return StoredResponse(record.url, 200, record.headers["Content-Type"], None, record.block, truncated)
    status = _STATUS_LINE.match(record.block)
    if not status:
        return StoredResponse(
            record.url, 200, None, None, b"", truncated, "the record holds no HTTP response"
        )
    head = LimitReader(BytesIO(record.block), _MAX_HEADER_BYTES)
    headers = StatusAndHeadersParser([], verify=False).parse(head)
    body, cut, error = _payload(record.block[head.tell() :], headers)
    return StoredResponse(
        record.url,
        int(status[1]),
        headers["Content-Type"],
        headers["Location"],
        body,
        truncated or cut,
        error,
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

    A revisit takes the body of the recent response in this file that has its digest, or else has an `error`.
    """
    recent: OrderedDict[str, StoredResponse] = OrderedDict()
    held = 0
    for record in read_records(location):
        response = response_of(record)
        if response is None:
            continue
        digest = record.headers["WARC-Payload-Digest"]
        if record.type == "revisit":
            original = recent.get(digest)
            if original is None:
                error = "a revisit record whose body is stored elsewhere"
                response = replace(response, body=b"", truncated=False, error=error)
            else:
                recent.move_to_end(digest)
                # A revisit may have no HTTP headers of its own, or those of a 304.
                own = response if record.block and response.status != 304 else original
                response = replace(original, url=record.url, status=own.status, location=own.location)
        elif digest and digest not in recent:
            recent[digest] = response
            held += _cost(response)
            while held > _REVISIT_CACHE_BYTES:
                held -= _cost(recent.popitem(last=False)[1])
        yield replace(response, offset=record.offset)


def _cost(response: StoredResponse) -> int:
    """Roughly its bytes in memory, so that empty responses cannot pile up either."""
    return len(response.body) + 1024
