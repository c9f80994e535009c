"""The two results of a fetch: `Fetched` for a response, and `FetchError` when there is none."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote_from_bytes

from httpx import Headers

from jsgate.errors import JsgateError, LimitError
from jsgate.features.html.document import as_utf8, parse_page
from jsgate.features.html.media_types import declared_other_type, looks_like_html
from jsgate.features.html.refresh import parse_refresh
from jsgate.features.html.urls import is_url, normalise_url, resolve, without_login
from jsgate.web.fetch.cookies import PRINTABLE_ASCII, SiteCookies

REDIRECTS = frozenset({301, 302, 303, 307, 308})

_STUB_BYTES = 16 * 1024
_STUB_SECONDS = 30
_PASSING_CAUSES = frozenset(
    {"status_408", "status_429", "truncated"}
    | {"dns", "connection", "proxy", "timeout", "robots_unavailable", "asked_to_wait"}
    | {"hung", "crashed", "failed_request", "still_loading", "deadline"}
)


def is_passing(cause: str) -> bool:
    """Whether a failure is temporary, so that a later try may get the page. We call such a failure passing."""
    return cause in _PASSING_CAUSES or cause.startswith("status_5")


@dataclass(frozen=True, slots=True)
class Fetched:
    """The last response of a fetch, whatever its status."""

    url: str
    """The URL as the caller gave it, without any `user:password@`."""
    final_url: str
    status: int
    headers: Headers
    """They lack Content-Encoding, Content-Length and Transfer-Encoding, since `body` is already decoded."""
    content_type: str | None
    body: bytes
    truncated: bool = False
    """The body stops short of its end."""
    private: bool = False
    """It came from a private address, so its links and redirects may lead to private addresses too."""
    oversized: bool = False
    """The body is `truncated` because it passed our size limit, and not because the transfer failed."""
    cookies: SiteCookies | None = field(default=None, repr=False, compare=False)
    """The site's cookies. A render of the page uses them and adds to them."""
    sent_cookies: str | None = field(default=None, repr=False, compare=False)
    """The part of `cookies` that was sent with the request, as a Cookie header."""
    named_url: str = field(default="", repr=False, compare=False)
    """The user's URL whose credentials were used. It keeps its login, so never show or store it."""

    @property
    def passing_failure(self) -> str | None:
        """The cause, such as `status_503` or `truncated`, if a later try may give a better response."""
        if is_passing(cause := f"status_{self.status}"):
            return cause
        return "truncated" if self.truncated and not self.oversized and self.status < 300 else None

    @property
    def location(self) -> str | None:
        """Where an HTTP redirect leads, or None if this is no redirect.

        Bytes outside ASCII are escaped one by one, as a browser does. A login is dropped, because some servers
        send back the one that they were given.
        """
        targets = [value for name, value in self.headers.raw if name.lower() == b"location" and value]
        if self.status not in REDIRECTS or not targets:
            return None
        target = quote_from_bytes(targets[0], PRINTABLE_ASCII)
        return without_login(resolve(target, self.final_url) or target)

    def redirect_url(self) -> str:
        """Return `location` as a URL to request, or raise `FetchError` if it cannot be one."""
        if not self.location or not is_url(self.location):
            raise FetchError("bad_url", f"bad redirect to {self.location!r}")
        return normalise_url(self.location)

    def changed_cookies(self) -> bool:
        """Whether the same request would now carry different cookies."""
        return self.cookies is not None and self.cookies.header_for(self.final_url) != self.sent_cookies

    def reloads_itself(self) -> bool:
        """Whether it is a small page that soon loads its own URL again, by Refresh header or meta refresh."""
        if self.status >= 300 or len(self.body) > _STUB_BYTES:
            return False
        if "refresh" not in self.headers and b"refresh" not in self.body.lower():
            return False
        try:
            metas = parse_page(self.body, self.content_type).css('meta[http-equiv="refresh" i]')
        except LimitError:
            return False
        values = [self.headers.get("refresh", ""), *(meta.attrs.sget("content") for meta in metas)]
        here = self.final_url.partition("#")[0]
        return any(
            refresh.seconds <= _STUB_SECONDS and resolve(refresh.target or here, here) == here
            for refresh in filter(None, map(parse_refresh, values))
        )

    def is_html(self) -> bool:
        """Judge by both the content type and the body, as the gate does."""
        kind = self.content_type
        return not declared_other_type(kind) and looks_like_html(as_utf8(self.body, kind), kind)


class FetchError(JsgateError):
    """A URL could not be fetched. `jsgate.codes.FETCH_FAILURES` lists the codes."""

    def __init__(self, code: str, message: str, url: str = "", redirected: bool = False) -> None:
        super().__init__(message)
        self.code = code
        self.url = without_login(url)
        self.redirected = redirected
        """The failure was not at `url` itself, but at an address that it redirected to."""

    @property
    def passing_failure(self) -> str | None:
        """The code, if a later try may work."""
        return self.code if is_passing(self.code) else None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.code, str(self), self.url, self.redirected)
