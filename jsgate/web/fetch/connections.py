"""Opens connections to the addresses that the policy allows, and keeps them for later requests.

It uses httpcore itself, because httpx has no public way to say how connections are made.
"""

import contextlib
import os
import ssl
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import httpcore
import httpx

from jsgate.features.html.urls import without_login
from jsgate.web.fetch.fetched import FetchError
from jsgate.web.fetch.lenient import LenientStream
from jsgate.web.fetch.settings import FetchSettings

MOST_IDLE = 64
_IDLE_SECONDS = 5


@dataclass(slots=True)
class Connection:
    """Carries one request at a time to one origin, and connects again when it has to."""

    origin: str
    allow_private: bool
    pool: httpcore.AsyncConnectionPool
    behind_proxy: list[str] | None
    """The origin's addresses as they resolve here, if a proxy makes the connection. Otherwise None."""
    idle_since: float = 0

    def addresses_of(self, response: httpcore.Response) -> list[str]:
        """Where the response came from, as far as that is known."""
        if self.behind_proxy is not None:
            return self.behind_proxy
        return [response.extensions["network_stream"].get_extra_info("server_addr")[0]]


class Connections:
    """Each connection has an httpcore pool to itself.

    A shared pool polls all of its connections twice for each request, and closes idle ones as soon as the
    busy ones outnumber its limit. That cost a crawl of many hosts a TLS handshake for most pages.
    """

    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings
        self._idle: list[Connection] = []
        self._most_idle = MOST_IDLE

    @contextlib.asynccontextmanager
    async def lend(self, url: str, allow_private: bool) -> AsyncIterator[Connection]:
        origin = "/".join(url.split("/", 3)[:3])
        await self._close_unneeded()
        connection = self._take_idle(origin, allow_private) or await self._new(origin, allow_private)
        try:
            yield connection
        finally:
            connection.idle_since = time.monotonic()
            self._idle.append(connection)
        await self._close_unneeded()

    async def aclose(self) -> None:
        self._most_idle = 0
        await self._close_unneeded()

    def _take_idle(self, origin: str, allow_private: bool) -> Connection | None:
        """It must match in `allow_private` too, or a public page could borrow a private connection."""
        for at in reversed(range(len(self._idle))):
            if (self._idle[at].origin, self._idle[at].allow_private) == (origin, allow_private):
                return self._idle.pop(at)
        return None

    async def _close_unneeded(self) -> None:
        idle = self._idle
        while len(idle) > self._most_idle or (idle and idle[0].idle_since < time.monotonic() - _IDLE_SECONDS):
            await idle.pop(0).pool.aclose()

    async def _new(self, origin: str, allow_private: bool) -> Connection:
        settings = self._settings
        proxy = settings.proxy_for(origin)
        addresses = await settings.addresses_for(origin, allow_private=allow_private) if proxy else None
        pool = httpcore.AsyncConnectionPool(
            ssl_context=_tls_for(origin),
            proxy=_proxy(proxy) if proxy else None,
            network_backend=_NetworkToProxy() if proxy else _Network(settings, allow_private),
        )
        return Connection(origin, allow_private, pool, addresses)


class _Network(httpcore.AnyIOBackend):
    """Connects to the very addresses that were checked, so a second DNS answer cannot change them."""

    def __init__(self, settings: FetchSettings, allow_private: bool) -> None:
        self._settings = settings
        self._allow_private = allow_private

    async def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> LenientStream:
        url = f"http://[{host}]" if ":" in host else f"http://{host}"
        *others, last = await self._settings.policy.acheck(url, allow_private=self._allow_private)
        for address in others:
            with contextlib.suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return LenientStream(await super().connect_tcp(address, port, self._settings.timeout / 6))
        return LenientStream(await super().connect_tcp(last, port))


class _NetworkToProxy(httpcore.AnyIOBackend):
    """The user chose the proxy, so its address is not checked."""

    async def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> LenientStream:
        return LenientStream(await super().connect_tcp(host, port))


def _proxy(address: str) -> httpcore.Proxy:
    try:
        proxy = httpx.Proxy(address)
    except (ValueError, httpx.InvalidURL) as error:
        raise FetchError("proxy", f"cannot use the proxy {without_login(address)}") from error
    return httpcore.Proxy(str(proxy.url), proxy.raw_auth, ssl_context=_tls_for(str(proxy.url)))


def _tls_for(url: str) -> ssl.SSLContext | None:
    if not url.startswith("https:"):
        return None
    return _tls_context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@lru_cache(1)
def _tls_context(*authorities: str | None) -> ssl.SSLContext:
    """Loading the certificates is costly, so it is done again only when the environment names others."""
    return httpx.create_ssl_context()
