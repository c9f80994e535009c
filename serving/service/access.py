"""Decides who may use the service.

Anyone who can report renders to site memory can make a crawl lose a site's content. So a service with memory
needs a token, unless only this machine's own programs can reach it.
"""

from contextlib import suppress
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import Request

from jsgate.errors import JsgateError
from jsgate.options import MemoryOptions
from jsgate.serving.service.settings import Settings

NEEDS_TOKEN = "site memory needs a token on any address but loopback; set JSGATE_TOKEN"


class Refusal(JsgateError):
    """An error that is answered with its own HTTP status and headers, and with any further `fields` in its JSON."""

    def __init__(
        self, status: int, code: str, message: str, headers: dict[str, str] | None = None, **fields: object
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.headers, self.fields = status, code, headers, fields


def is_unguarded(settings: Settings) -> bool:
    """Whether the service keeps site memory without a token."""
    return settings.token is None and MemoryOptions.of(settings).memory_on


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ip_address(host or "").is_loopback
    return False


def check_access(request: Request, settings: Settings) -> None:
    """Raise `Refusal` unless the request may be answered."""
    if settings.token is not None:
        _check_token(request.headers.get("authorization", ""), settings.token)
    elif is_unguarded(settings):
        _check_local(request)


def _check_token(authorization: str, token: str) -> None:
    scheme, _, given = authorization.partition(" ")
    if scheme.lower() != "bearer" or not compare_digest(given.strip().encode("latin-1"), token.encode()):
        message = "the service's token is missing or wrong; send 'Authorization: Bearer TOKEN'"
        raise Refusal(401, "unauthorized", message, {"WWW-Authenticate": "Bearer"})


def _check_local(request: Request) -> None:
    # In a Bento, BentoML chooses the address to listen on, so we learn it only from the connection.
    address, _ = request.scope.get("server") or (None, None)
    if not is_loopback(address):
        raise Refusal(403, "forbidden", NEEDS_TOKEN)
    # A web page in a browser on this machine can reach loopback too. Its requests give themselves away by
    # a foreign Origin, or by a Host name that the page's owner has pointed at loopback.
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    is_own_origin = origin in (None, f"{request.scope['scheme']}://{host}")
    with suppress(ValueError):
        if is_own_origin and is_loopback(urlsplit(f"//{host}").hostname):
            return
    message = "without a token, a service with site memory takes only a loopback Host and no other Origin"
    raise Refusal(403, "forbidden", message)
