"""Undoes the transfer and content encodings of an HTTP body stored as it came off the wire."""

import re
from io import BytesIO

from urllib3 import HTTPResponse
from urllib3.exceptions import DecodeError

from jsgate.features.html.limits import MAX_BYTES

_CHUNK_HEADER = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,8})[ \t]*(?:;[^\n]*)?\r?\n")


def dechunk(body: bytes) -> tuple[bytes, bool]:
    """The body without its chunk framing, and whether the last chunk is missing.

    Many archivers remove the framing and keep the header; such a body comes back as it is.
    """
    chunks: list[bytes] = []
    position = 0
    while header := _CHUNK_HEADER.match(body, position):
        size = int(header[1], 16)
        if not size:
            return b"".join(chunks), False
        position = header.end() + size
        chunks.append(body[header.end() : position])
    return (b"".join(chunks), True) if chunks else (body, False)


def decompress(body: bytes, encoding: str) -> bytes | None:
    """At most `MAX_BYTES + 1` bytes of a gzip, deflate, br or zstd body, or None if it is not one."""
    response = HTTPResponse(BytesIO(body), {"Content-Encoding": encoding}, preload_content=False)
    try:
        return response.read(MAX_BYTES + 1)
    except DecodeError:
        return None
