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

import gzip
import json
import re
import threading
import zlib
from base64 import b32encode
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from hashlib import sha1
from http.client import responses
from pathlib import Path
from typing import Any, BinaryIO, Self
from urllib.parse import quote
from uuid import uuid4

from jsgate.errors import InputError
from jsgate.features.html.urls import without_login
from jsgate.files.locks import lock_for_writing

CAPTURE_VERSION = 2

_VERSION_FIELD = "jsgate-capture-version"
_CHUNK = 16 * 1024
_GZIP_LEVEL = 5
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
        url, response = without_login(url), _new_id()
        fields = {"WARC-Record-ID": response, "Content-Type": "application/http; msgtype=response"}
        fields |= {"WARC-Truncated": "length"} if truncated else {}
        records = [_record("response", url, body, fields, _http_head(status, headers, len(body)))]
        link = {"WARC-Refers-To": response}
        if rendered is not None:
            records.append(
                _record("conversion", url, rendered, {**link, "Content-Type": "text/html; charset=utf-8"})
            )
        for name, content in (attachments or {}).items():
            kind = "text/plain; charset=utf-8" if isinstance(content, str) else "image/png"
            # WARC 1.1 forbids `WARC-Refers-To` in a resource record.
            fields = {"WARC-Concurrent-To": response, "Content-Type": kind}
            records.append(_record("resource", f"urn:{name}:{url}", content, fields))
        self._append(*records, _metadata_record(url, link, metadata or {}))

    def write_metadata(self, url: str, metadata: Mapping[str, Any]) -> None:
        """Store what is known of a URL that gave no response."""
        self._append(_metadata_record(without_login(url), {}, metadata))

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
            info = f"software: jsgate\r\n{_VERSION_FIELD}: {CAPTURE_VERSION}\r\n"
            self._append(_record("warcinfo", None, info, {"Content-Type": "application/warc-fields"}))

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

    def _append(self, *records: bytes) -> None:
        with self._lock:
            self._file.write(b"".join(records))
            self._file.flush()


def _record(
    kind: str, uri: str | None, content: str | bytes, fields: dict[str, str], http_head: bytes = b""
) -> bytes:
    """One gzipped record. warcio's writer is not used, because it compresses at the slowest level."""
    payload = content.encode("utf-8", "replace") if isinstance(content, str) else content
    block = http_head + payload
    head = {
        "WARC-Type": kind,
        "WARC-Record-ID": _new_id(),
        "WARC-Date": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        "WARC-Block-Digest": _digest(block),
        "Content-Length": str(len(block)),
        **fields,
    }
    if uri is not None:
        head["WARC-Target-URI"] = _escaped(r"[\s\x00-\x1f\ud800-\udfff]", uri)
        head["WARC-Payload-Digest"] = _digest(payload)
    return gzip.compress(_head("WARC/1.1", head.items()) + block + b"\r\n\r\n", _GZIP_LEVEL, mtime=0)


def _metadata_record(url: str, link: dict[str, str], metadata: Mapping[str, Any]) -> bytes:
    content = _without_logins(json.dumps({"version": CAPTURE_VERSION, "url": url, **metadata}))
    return _record("metadata", url, content, {**link, "Content-Type": "application/json"})


def _head(first_line: str, fields: Iterable[tuple[str, str]]) -> bytes:
    return "\r\n".join([first_line, *(f"{name}: {value}" for name, value in fields), "", ""]).encode()


def _new_id() -> str:
    return f"<{uuid4().urn}>"


def _digest(content: bytes) -> str:
    return f"sha1:{b32encode(sha1(content, usedforsecurity=False).digest()).decode()}"


def _escaped(unsafe: str, text: str) -> str:
    """Percent-encodes the characters that the pattern `unsafe` matches."""
    return re.sub(unsafe, lambda found: quote(found[0], errors="replace"), text)


def _without_logins(text: str) -> str:
    return re.sub(r'://[^\s/?#"\\]*@', "://", text)


def _http_head(status: int, headers: Iterable[tuple[str, str]], length: int) -> bytes:
    kept = [
        (_escaped("[^ -~]", name), _escaped("[^ -~]", _without_logins(value)))
        for name, value in headers
        if name.lower() not in _TRANSPORT_HEADERS and not _CREDENTIAL_HEADER.search(name.lower())
    ]
    return _head(
        f"HTTP/1.1 {status} {responses.get(status, 'Unknown')}", [*kept, ("Content-Length", str(length))]
    )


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
