"""A capture file is WARC 1.1 with each record gzipped on its own, and it passes `warcio check`.

The file opens with a `warcinfo` record whose `jsgate-capture-version` is 2. A later version is refused. Each
capture then consists of these records, in this order:

- `response`: the last response after HTTP redirects, with its body decompressed. It is absent if the fetch
  failed.
- `conversion`: the rendered DOM in UTF-8, with shadow roots as `<template shadowrootmode>`. It is absent if the
  page was not rendered.
- `resource`: one for each attachment, with the target URI `urn:NAME:URL`. `static-text` and `rendered-text`
  hold the text that the label compares, `static-main-text` and `rendered-main-text` the main content alone, and
  `static-screenshot` and `rendered-screenshot` a PNG image.
- `metadata`: a JSON object, which is always there.

A `resource` names its response in `WARC-Concurrent-To` (in version 1, `WARC-Refers-To`), and the other records
name it in `WARC-Refers-To`. The metadata has these fields:

- `version`: the version of the format.
- `url`: the URL as the list gave it.
- `final_url`: where the browser ended up.
- `settled`: whether the page came to rest before the time limit.
- `refused`: `[type, url]` for each awaited request that got no answer, or an error status other than 404 or 410.
- `missing`: the same for each request that got 404 or 410.
- `errors`: the messages of uncaught exceptions.
- `failure`, `message`: the cause of a failure and its description. The five fields before them are then there
  only if the page was read.

Each list holds at most 100 entries, and its URLs have no query. Cookies and logins are not stored, but a page
that was fetched with them may still hold private content.

You can label an archive of your own too. Follow each `response`, within the next 32 responses, with a
`conversion` record of type `text/html` and, if you like, a `metadata` record of type `application/json` that has
`final_url`, `refused` and `missing`. Both must name the response in `WARC-Refers-To`.
"""

import json
import re
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping
from http.client import responses
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, Self
from urllib.parse import quote

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import BufferWARCWriter

from jsgate.errors import InputError
from jsgate.features.html.urls import without_login
from jsgate.files.locks import lock_for_writing

CAPTURE_VERSION = 2

_VERSION_FIELD = "jsgate-capture-version"
_CHUNK = 16 * 1024
# The body is stored decoded, so these headers would no longer be true of it.
_TRANSPORT_HEADERS = frozenset({"content-encoding", "transfer-encoding", "content-length"})
# Whoever reads a capture must not be able to take over the session. Sites invent their own names for headers
# that carry credentials, such as X-Auth-Token, so any name with one of these words in it counts.
_CREDENTIAL_HEADER = re.compile(r"cookie|authorization|authentication-info|token|session|secret|api-?key|jwt")


class CaptureWriter:
    """Appends captures to a `.warc.gz` file. Threads may share one writer; each process needs its own file.

    Every capture ends with its `metadata` record. Opening a file drops whatever follows the last of
    those, which is the half-written capture of a process that was killed.

    No credential is stored: neither a header that carries one, such as Set-Cookie, nor a URL's login.
    """

    def __init__(self, path: str | Path, *, overwrite: bool = False) -> None:
        self.path = Path(path)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        self._file = self.path.open("a+b")
        try:
            self._prepare_to_append(overwrite)
        except BaseException:
            self._file.close()
            raise

    def write(
        self,
        url: str,
        body: bytes,
        *,
        status: int = 200,
        headers: Iterable[tuple[str, str]] = (),
        truncated: bool = False,
        rendered: str | None = None,
        attachments: Mapping[str, str | bytes] | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        """Store a response, with its rendered DOM if there is one.

        `body` is decompressed. `attachments` are plain texts (str) and PNG images (bytes) by name.
        `metadata` takes `Rendering.metadata()`, and any other JSON fields.
        """
        warc, url = BufferWARCWriter(warc_version="1.1"), without_login(url)
        fields = {"WARC-Truncated": "length"} if truncated else {}
        response = _add_record(warc, "response", url, body, fields, _http_headers(status, headers, len(body)))
        link = {"WARC-Refers-To": response}
        if rendered is not None:
            _add_record(
                warc, "conversion", url, rendered, {**link, "Content-Type": "text/html; charset=utf-8"}
            )
        for name, content in (attachments or {}).items():
            kind = "text/plain; charset=utf-8" if isinstance(content, str) else "image/png"
            # WARC 1.1 forbids `WARC-Refers-To` in a resource record.
            _add_record(
                warc,
                "resource",
                f"urn:{name}:{url}",
                content,
                {"WARC-Concurrent-To": response, "Content-Type": kind},
            )
        self._finish(warc, url, link, metadata or {})

    def write_metadata(self, url: str, metadata: Mapping[str, Any]) -> None:
        """Store what is known of a URL that gave no response."""
        self._finish(BufferWARCWriter(warc_version="1.1"), without_login(url), {}, metadata)

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()

    def _prepare_to_append(self, overwrite: bool) -> None:
        if not lock_for_writing(self._file):
            raise InputError(f"another process is writing to {self.path}")
        length = 0 if overwrite else self._complete_length()
        self._file.truncate(length)
        if not length:
            warc = BufferWARCWriter(warc_version="1.1")
            info = {"software": "jsgate", _VERSION_FIELD: CAPTURE_VERSION}
            warc.write_record(warc.create_warcinfo_record(None, info))
            self._append(warc)

    def _complete_length(self) -> int:
        """How many bytes of the file hold whole captures."""
        length = 0
        try:
            for end, head in _gzip_members(self._file):
                if not length:
                    self._check_version(head)
                if not length or b"\nWARC-Type: metadata\r" in head.partition(b"\n\r\n")[0]:
                    length = end
        except zlib.error as error:
            raise InputError(f"cannot append to {self.path}: it is damaged after byte {length}") from error
        return length

    def _check_version(self, warcinfo: bytes) -> None:
        """A file of an earlier version takes new captures too, since each capture states its own."""
        version = re.search(rf"\n{_VERSION_FIELD}: (\d{{1,9}})\r".encode(), warcinfo)
        if not version:
            raise InputError(f"{self.path} is not a jsgate capture file")
        if int(version[1]) > CAPTURE_VERSION:
            raise InputError(f"{self.path} is a capture file of version {int(version[1])}; upgrade jsgate")

    def _finish(
        self, warc: BufferWARCWriter, url: str, link: dict[str, str], metadata: Mapping[str, Any]
    ) -> None:
        content = _without_logins(json.dumps({"version": CAPTURE_VERSION, "url": url, **metadata}))
        _add_record(warc, "metadata", url, content, {**link, "Content-Type": "application/json"})
        self._append(warc)

    def _append(self, warc: BufferWARCWriter) -> None:
        with self._lock:
            self._file.write(warc.get_contents())
            self._file.flush()


def _add_record(
    warc: BufferWARCWriter,
    kind: str,
    uri: str,
    content: str | bytes,
    fields: dict[str, str],
    http_headers: StatusAndHeaders | None = None,
) -> str:
    """Write one record and return its id."""
    payload = content.encode("utf-8", "replace") if isinstance(content, str) else content
    record = warc.create_warc_record(
        re.sub(r"[\s\x00-\x1f\ud800-\udfff]", lambda unsafe: quote(unsafe[0], errors="replace"), uri),
        kind,
        payload=BytesIO(payload),
        length=len(payload),
        warc_headers_dict={"WARC-Type": kind, **fields},
        http_headers=http_headers,
    )
    warc.write_record(record)
    return str(record.rec_headers["WARC-Record-ID"])


def _without_logins(text: str) -> str:
    return re.sub(r'://[^\s/?#"\\]*@', "://", text)


def _http_headers(status: int, headers: Iterable[tuple[str, str]], length: int) -> StatusAndHeaders:
    def printable(text: str) -> str:
        return re.sub(r"[^ -~]", lambda unsafe: quote(unsafe[0], errors="replace"), text)

    kept = [
        (printable(name), printable(_without_logins(value)))
        for name, value in headers
        if name.lower() not in _TRANSPORT_HEADERS and not _CREDENTIAL_HEADER.search(name.lower())
    ]
    status_line = f"{status} {responses.get(status, 'Unknown')}"
    return StatusAndHeaders(status_line, [*kept, ("Content-Length", str(length))], protocol="HTTP/1.1")


def _gzip_members(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """For each whole gzip member, where it ends in the file and the first bytes of its content.

    warcio is not used for this, because it does not notice every member that is cut short.
    """
    file.seek(0)
    member, head = zlib.decompressobj(wbits=31), b""
    while chunk := member.unused_data or file.read(_CHUNK):
        if member.eof:
            member, head = zlib.decompressobj(wbits=31), b""
        head = (head + member.decompress(chunk))[:_CHUNK]
        if member.eof:
            yield file.tell() - len(member.unused_data), head
