"""Undoes the transfer and content encodings of an HTTP body stored as it came off the wire."""

import re
import sys
import zlib
from collections.abc import Callable
from typing import Any

import brotli

from jsgate.features.html.limits import MAX_BYTES

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

GZIP_MAGIC = b"\x1f\x8b"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_CHUNK_HEADER = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,8})[ \t]*(?:;[^\n]*)?\r?\n")
_MOST_ENCODINGS = 5
_MOST_MEMBERS = 10_000
_PIECE = 64 * 1024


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


def decode_body(body: bytes, encoding: str, limit: int = MAX_BYTES) -> tuple[bytes, bool] | None:
    """At most `limit + 1` bytes of the decoded content, and whether they stop short of its end.

    Gives None if the body is not valid in that `Content-Encoding`. An unknown encoding is ignored, as in a browser.
    """
    decoders = [_DECODERS[name] for name in re.findall(r"[^\s,]+", encoding.lower()) if name in _DECODERS]
    if len(decoders) > _MOST_ENCODINGS:
        return None
    cut = False
    for decoder in reversed(decoders if body else []):
        try:
            body, whole = decoder(body, limit + 1)
        except (zlib.error, brotli.error, zstd.ZstdError):
            return None
        cut |= not whole
    return body[: limit + 1], cut or len(body) > limit


def _members(body: bytes, most: int, start: Callable[[], Any], magic: bytes | None) -> tuple[bytes, bool]:
    """The content of the compressed streams that follow one another, and whether the last one ended."""
    content, at = bytearray(), 0
    for _ in range(_MOST_MEMBERS):
        member = start()
        while not member.eof and at < len(body) and len(content) < most:
            piece = body[at : at + _PIECE]
            content += member.decompress(piece, most - len(content))
            at += len(piece) - len(member.unused_data)
        if not (member.eof and magic and body.startswith(magic, at)):
            return bytes(content), member.eof
    return bytes(content), False


def _gzip(body: bytes, most: int) -> tuple[bytes, bool]:
    return _members(body, most, lambda: zlib.decompressobj(16 + zlib.MAX_WBITS), GZIP_MAGIC)


def _deflate(body: bytes, most: int) -> tuple[bytes, bool]:
    """Some servers send deflate with zlib's header, and some without."""
    try:
        return _members(body, most, zlib.decompressobj, None)
    except zlib.error:
        return _members(body, most, lambda: zlib.decompressobj(-zlib.MAX_WBITS), None)


def _zstd(body: bytes, most: int) -> tuple[bytes, bool]:
    return _members(body, most, zstd.ZstdDecompressor, ZSTD_MAGIC)


def _brotli(body: bytes, most: int) -> tuple[bytes, bool]:
    stream = brotli.Decompressor()
    return stream.process(body, output_buffer_limit=most), stream.is_finished()


_DECODERS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "zstd": _zstd, "br": _brotli}
