"""Keeps the cookies that sites set, in memory and within limits. No site sees another's."""

import time
from collections.abc import Iterable
from functools import lru_cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from types import SimpleNamespace
from typing import Any
from urllib.parse import quote_from_bytes, urlsplit
from urllib.request import Request

import setcookie

from jsgate.features.html.sites import site_of
from jsgate.features.html.urls import without_login

MOST_SITES = 2048
MOST_COOKIES = 180
MOST_BYTES = 32 * 1024
"""The limit for all of one site's cookies together."""
PRINTABLE_ASCII = bytes(range(0x20, 0x7F))
_LONGEST_LIFE = 400 * 24 * 3600
"""Browsers keep no cookie for more than these seconds."""

# A cookie with no Domain stays with its host, as in a browser.
_POLICY = DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)


def session_of(url: str) -> tuple[str, int | None]:
    """Return a URL's site and any port that it names. Pages share cookies and storage if both are equal.

    Another port is another service, especially on localhost. Normalised URLs leave out the default ports.
    """
    return site_of(url), urlsplit(url).port


def merge_cookies(given: str | None, kept: str | None) -> str:
    """Join the user's cookies and the site's into one header. The site's replace those of the same name."""
    kept_names = {pair.partition("=")[0].strip() for pair in (kept or "").split(";")}
    pairs = [pair.strip() for pair in (given or "").split(";")]
    return "; ".join(filter(None, [*(p for p in pairs if p.partition("=")[0] not in kept_names), kept]))


class SiteCookies:
    """One site's cookies. Bytes that are not UTF-8 are kept as surrogates, and go back as they came."""

    def __init__(self) -> None:
        self.jar = CookieJar(_POLICY)

    def header_for(self, url: str) -> str | None:
        if not len(self.jar):
            return None
        request = _request(url)
        self.jar.add_cookie_header(request)
        return request.get_header("Cookie")

    def store(self, url: str, set_cookies: Iterable[bytes]) -> None:
        """Keep the cookies that a response from `url` sets."""
        values = list(filter(None, map(_well_formed, set_cookies)))
        if not values:
            return
        # The jar expects a urllib response, but calls only `info().get_all`.
        headers = SimpleNamespace(get_all=lambda name, absent: values if name == "Set-Cookie" else absent)
        response: Any = SimpleNamespace(info=lambda: headers)
        self.jar.extract_cookies(response, _request(url))
        self.trim()

    def trim(self) -> None:
        """Drop the oldest cookies until the rest are within the bounds."""
        size = 0
        for number, cookie in enumerate(reversed(list(self.jar)), 1):
            size += len(cookie.name) + len(cookie.value or "") + len(cookie.path)
            if number > MOST_COOKIES or size > MOST_BYTES:
                self.jar.clear(cookie.domain, cookie.path, cookie.name)


class CookieStore:
    """Holds a `SiteCookies` for each of the most recently used sites."""

    def __init__(self) -> None:
        self._of_session = lru_cache(MOST_SITES)(lambda _session: SiteCookies())

    def of(self, url: str) -> SiteCookies:
        return self._of_session(session_of(url))


def _request(url: str) -> Request:
    """Wrap a URL for the jar, without its login, which the jar would take for a part of the host."""
    return Request(without_login(url))


def _well_formed(set_cookie: bytes) -> str | None:
    """Rewrite a Set-Cookie value as RFC 6265 reads it. Return None if a browser would ignore it.

    The standard library's jar follows older rules, and would drop a whole cookie for one bad attribute.
    """
    pair, semicolon, attributes = set_cookie.partition(b";")
    try:
        cookie = setcookie.parse(
            pair.decode("utf-8", "surrogateescape")
            + quote_from_bytes(semicolon + attributes, PRINTABLE_ASCII)
        )
    except setcookie.CookieError:
        return None
    seconds = cookie.max_age
    if seconds is None and cookie.expires:
        seconds = int(cookie.expires.timestamp() - time.time())
    parts = [
        f"{cookie.name}={cookie.value}" if cookie.name else cookie.value,
        seconds is not None and f"Max-Age={max(0, min(seconds, _LONGEST_LIFE))}",
        cookie.domain and f"Domain={cookie.domain}",
        cookie.path and f"Path={cookie.path}",
        cookie.same_site and f"SameSite={cookie.same_site}",
        cookie.secure and "Secure",
        cookie.http_only and "HttpOnly",
    ]
    return "; ".join(part for part in parts if part)
