"""Admits a request and reads its body, refusing at the first byte past a limit."""

import asyncio
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request

from jsgate.errors import InputError, LimitError
from jsgate.serving.service.access import Refusal, check_access
from jsgate.serving.service.limits import HELD_BODIES, UPLOAD_SECONDS
from jsgate.serving.service.settings import Settings

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


def _busy(cause: str) -> Refusal:
    return Refusal(429, "busy", f"the service is busy: {cause}", {"Retry-After": "1"})


class _Inflater:
    """Decompresses a stream of one or more gzip members, piece by piece."""

    def __init__(self) -> None:
        self._member = zlib.decompressobj(_GZIP_OR_ZLIB)

    def feed(self, data: bytes, room: int) -> bytes:
        """Decompress the next piece, up to one byte more than `room`, however far the data would expand."""
        output = bytearray()
        while data and len(output) <= room:
            if self._member.eof:
                self._member = zlib.decompressobj(_GZIP_OR_ZLIB)
            try:
                output += self._member.decompress(data, room + 1 - len(output))
            except zlib.error as error:
                raise InputError(f"the body is not the gzip that Content-Encoding says: {error}") from None
            data = self._member.unused_data
        return bytes(output)

    def finish(self) -> None:
        if not self._member.eof:
            raise InputError("the gzip body is cut short")


def _inflater_for(headers: Headers) -> _Inflater | None:
    encoding = headers.get("content-encoding", "").lower()
    if encoding in ("gzip", "x-gzip", "deflate"):
        return _Inflater()
    if encoding in ("", "identity"):
        return None
    raise Refusal(415, "media_type", f"Content-Encoding {encoding!r} is not supported; use gzip or none")


class Intake:
    """Counts the requests and bytes that one worker holds. Use it only on the event loop's thread."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._requests = 0
        self._bytes = 0

    @asynccontextmanager
    async def admit(self, request: Request) -> AsyncIterator[bytes]:
        """Yields the decompressed body, which counts against the limits until the block ends."""
        check_access(request, self._settings)
        self._check_size(int(request.headers.get("content-length", 0)))
        if self._requests >= self._settings.concurrency:
            raise _busy(f"the limit is {self._settings.concurrency} requests at a time")
        pieces: list[bytes] = []
        self._requests += 1
        try:
            await self._read(request, pieces)
            pieces = [b"".join(pieces)]
            yield pieces[0]
        finally:
            self._requests -= 1
            self._bytes -= sum(map(len, pieces))

    async def alone(self) -> bool:
        """Whether this is the only request, after those that arrived with it have had their turn to be admitted."""
        await asyncio.sleep(0)
        return self._requests == 1

    def _check_size(self, size: int) -> None:
        if size > self._settings.max_body:
            raise LimitError(f"the body is larger than the limit of {self._settings.max_body:,} bytes")

    async def _read(self, request: Request, pieces: list[bytes]) -> None:
        inflater = _inflater_for(request.headers)
        received = size = 0
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                async for chunk in request.stream():
                    piece = inflater.feed(chunk, self._settings.max_body - size) if inflater else chunk
                    received += len(chunk)
                    size += len(piece)
                    self._check_size(max(received, size))
                    if self._bytes + len(piece) > HELD_BODIES * self._settings.max_body:
                        raise _busy("it holds too many large bodies")
                    pieces.append(piece)
                    self._bytes += len(piece)
        except (TimeoutError, ClientDisconnect):
            raise Refusal(408, "timeout", f"the body did not arrive within {UPLOAD_SECONDS} s") from None
        if inflater:
            inflater.finish()
