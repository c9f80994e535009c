"""Mends the response heads that browsers accept and httpcore's strict parser refuses."""

import math
import re
import ssl
from typing import Any

from httpcore import AsyncNetworkStream

_LONGEST_HEAD = 100 * 1024
"""httpcore refuses a longer one."""
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_REQUEST_LINE = re.compile(rb"[A-Z]+ \S+ HTTP/1\.1\r\n")
_STATUS_LINE = re.compile(rb"HTTP(?:/(\d)(?:\.(\d))?)?[ \t]+(\d{3})", re.IGNORECASE)
_LENGTH = re.compile(rb"\ncontent-length: (\d{1,18})\r", re.IGNORECASE)
_FOLD = re.compile(rb"\n[ \t]+")
_NAME = re.compile(rb"[\w!#$%&'*+.^`|~-]+")
_CONTROLS_TO_SPACES = bytes.maketrans(b"\0\r\v\f", b"    ")


def mend_head(head: bytes) -> bytes:
    """A well-formed head, less the lines that make no sense. What is not HTTP comes back as it is."""
    first, *lines = _FOLD.sub(b" ", head.translate(_CONTROLS_TO_SPACES).rstrip()).split(b"\n")
    if not (status := _STATUS_LINE.match(first)):
        return head
    minor = b"0" if status[1] is None or status.group(1, 2) == (b"1", b"0") else b"1"
    mended = [b"HTTP/1.%b %b " % (minor, status[3])]
    chunked = False
    for line in lines:
        name, colon, value = (part.strip() for part in line.partition(b":"))
        if name.lower() == b"transfer-encoding":
            chunked |= b"chunked" in value.lower()
        elif colon and _NAME.fullmatch(name) and (name.lower() != b"content-length" or value[:1].isdigit()):
            mended.append(b"%b: %b" % (name, value))
    return b"\r\n".join([*mended, *[b"Transfer-Encoding: chunked"] * chunked, b"", b""])


class LenientStream(AsyncNetworkStream):
    """A connection on which the head that follows each request is mended."""

    def __init__(self, stream: AsyncNetworkStream) -> None:
        self._stream = stream
        self._head_is_next = False
        self._unread = b""
        self._body_left = math.inf
        """How many bytes of its body the last response still owes. Below zero, the server has sent too many."""

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._head_is_next |= _REQUEST_LINE.match(buffer) is not None
        await self._stream.write(buffer, timeout)

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self._head_is_next:
            return await self._read_head(max_bytes, timeout)
        unread, self._unread = self._unread, b""
        data = unread or await self._stream.read(max_bytes, timeout)
        self._body_left -= len(data)
        return data

    async def _read_head(self, max_bytes: int, timeout: float | None) -> bytes:
        data, self._unread = self._unread.lstrip(), b""
        while not (end := _END_OF_HEAD.search(data)):
            if len(data) > _LONGEST_HEAD or not (more := await self._stream.read(max_bytes, timeout)):
                self._head_is_next = False
                return data
            data = (data + more).lstrip()
        head = mend_head(data[: end.end()])
        # An interim answer, such as 103 Early Hints, is followed by another head.
        self._head_is_next = head.startswith((b"HTTP/1.1 1", b"HTTP/1.0 1"))
        if self._head_is_next:
            self._unread = data[end.end() :]
            return head
        length = _LENGTH.search(head)
        self._body_left = (int(length[1]) if length else math.inf) - (len(data) - end.end())
        return head + data[end.end() :]

    async def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> AsyncNetworkStream:
        return LenientStream(await self._stream.start_tls(ssl_context, server_hostname, timeout))

    async def aclose(self) -> None:
        await self._stream.aclose()

    def get_extra_info(self, info: str) -> Any:
        # httpcore drops an idle connection that is readable. Otherwise it would take surplus bytes for the next answer.
        return (info == "is_readable" and self._body_left < 0) or self._stream.get_extra_info(info)
