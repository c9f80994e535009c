"""Mends the response heads that browsers accept and h11's strict parser refuses."""

import re

END_OF_HEAD = re.compile(rb"\n\r?\n")

_STATUS_LINE = re.compile(rb"HTTP(?:/(\d)(?:\.(\d))?)?[ \t]+(\d{3})", re.IGNORECASE)
_FOLD = re.compile(rb"\n[ \t]+")
_NAME = re.compile(rb"[\w!#$%&'*+.^`|~-]+")
_CONTROLS_TO_SPACES = bytes.maketrans(b"\0\r\v\f", b"    ")


def mend_head(head: bytes) -> bytes:
    """Return a well-formed head, without the lines that make no sense. What is not HTTP is left as it is."""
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
