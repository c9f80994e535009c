"""The few response headers that bear on a decision."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote_from_bytes

from jsgate.errors import InputError

Headers = Mapping[Any, Any]
"""Headers by name, in any letter case. A value is text, bytes or a list of those, as HTTP clients hold it."""


class _WallHeader(NamedTuple):
    name: str
    value: str | None
    """None matches any value."""
    reason: str
    least_status: int = 0
    """Some vendors send the header with the pages that they let through as well."""


_WALL_HEADERS = (
    _WallHeader("cf-mitigated", "challenge", "bot_challenge"),  # Cloudflare
    _WallHeader("x-amzn-waf-action", "challenge", "bot_challenge"),  # AWS WAF
    _WallHeader("x-amzn-waf-action", "captcha", "captcha"),
    _WallHeader("x-vercel-mitigated", "challenge", "bot_challenge"),  # Vercel
    _WallHeader("x-vercel-mitigated", "deny", "access_denied"),
    _WallHeader("sg-captcha", "challenge", "captcha"),  # SiteGround
    _WallHeader("cdn-challenge", "true", "bot_challenge"),  # Bunny Shield
    _WallHeader("x-dd-b", None, "captcha", 400),  # DataDome
    _WallHeader("x-kpsdk-ct", None, "bot_challenge", 400),  # Kasada
    _WallHeader("x-sucuri-block", None, "access_denied", 400),  # Sucuri
)
_ADDRESS_HEADERS = ("location", "refresh")
_NAMES = frozenset({"content-type", *_ADDRESS_HEADERS, *(header.name for header in _WALL_HEADERS)})
_LONGEST_VALUE = 32 * 1024
_ASCII = bytes(range(128))
# These libraries hand over a header's bytes as if they were Latin-1.
_LATIN1_LIBRARIES = ("requests.", "urllib3.", "http.")


def relevant_headers(headers: Headers) -> dict[str, str]:
    """The headers that a decision reads, as text under lower-case names. Cookies are never among them."""
    if not callable(getattr(headers, "items", None)):
        raise InputError(f"headers must be a mapping of names to values, not {type(headers).__name__}")
    # httpx guesses at an encoding and joins repeated headers, but keeps what it received.
    raw = getattr(headers, "raw", None)
    pairs = raw if isinstance(raw, list) else headers.items()
    return select_headers(pairs, latin1=type(headers).__module__.startswith(_LATIN1_LIBRARIES))


def select_headers(pairs: Iterable[tuple[Any, Any]], *, latin1: bool = False) -> dict[str, str]:
    """`relevant_headers` for `(name, value)` pairs."""
    found: dict[str, str] = {}
    for name, values in pairs:
        if not isinstance(name, str | bytes):
            raise InputError(f"a header's name must be str or bytes, not {type(name).__name__}")
        name = (name if isinstance(name, str) else name.decode("latin-1")).strip().lower()
        for value in values if isinstance(values, list | tuple) else [values]:
            if not isinstance(value, str | bytes | None):
                raise InputError(f"the header {name[:50]!r} must be str or bytes, not {type(value).__name__}")
            if value and name in _NAMES:
                text = _as_text(value[:_LONGEST_VALUE], latin1)
                first = found.setdefault(name, text)
                # As in a browser, the last content type counts, unless it only repeats one without its charset.
                if name == "content-type" and not first.lower().startswith(text.lower()):
                    found[name] = text
    return found


def wall_in_headers(headers: Mapping[str, str], status: int) -> tuple[str, str] | None:
    """The kind of wall that `relevant_headers` announce, and the name of the header that does."""
    for name, value, reason, least_status in _WALL_HEADERS:
        if name in headers and status >= least_status and value in (None, headers[name].lower()):
            return reason, name
    return None


def _as_text(value: str | bytes, latin1: bool) -> str:
    """Bytes past ASCII become `%XX`, which is how a browser requests the address in a `Location`."""
    return quote_from_bytes((value if isinstance(value, bytes) else _as_bytes(value, latin1)).strip(), _ASCII)


def _as_bytes(value: str, latin1: bool) -> bytes:
    try:
        return value.encode("latin-1" if latin1 else "utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return value.encode("utf-8", "replace")
