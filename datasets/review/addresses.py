"""A URL as a person reads and types it."""

import re
from urllib.parse import unquote

from ada_url import idna

_ENCODED_HOST = re.compile(r"(?<=://)[\w.-]*xn--[\w.-]+", re.ASCII)
_ENCODED_LETTERS = re.compile(r"(?:%[89a-f][\da-f])+", re.I)


def readable_url(url: str) -> str:
    """The URL with its host and path in their own alphabet. Invisible characters stay escaped."""
    url = _ENCODED_HOST.sub(lambda host: idna.decode(host[0]) or host[0], url, count=1)
    url = _ENCODED_LETTERS.sub(_decoded, url)
    return url if url.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in url)


def _decoded(escapes: re.Match[str]) -> str:
    text = unquote(escapes[0])
    return text if text.isprintable() and "\ufffd" not in text else escapes[0]
