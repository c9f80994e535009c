"""One HTTP exchange, over a connection that the address policy allowed, with a capped body."""

import asyncio
import contextlib
import os
import ssl
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import httpcore
import httpx
from ada_url import URL
from socksio import SOCKSError

from jsgate.features.html.media_types import plain_type
from jsgate.features.html.urls import without_login
from jsgate.files.payloads import decode_body
from jsgate.web.fetch.cookies import SiteCookies, merge_cookies
from jsgate.web.fetch.fetched import REDIRECTS, Fetched, FetchError
from jsgate.web.fetch.lenient import LenientStream
from jsgate.web.fetch.settings import FetchSettings

_DEFAULT_HEADERS = {
    "accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "accept-encoding": "gzip, deflate",
    "connection": "keep-alive",
}
_TRANSFER_HEADERS = ("content-encoding", "content-length", "transfer-encoding")
_PROXY_WANTS_LOGIN = 407
_IDLE_CONNECTIONS = 20
_REMEMBERED_ORIGINS = 2048
_IDLE_SECONDS = 5
_REDIRECT_BODY_SECONDS = 0.25
_REDIRECT_BODY_BYTES = 64 * 1024
_BROKEN = (httpcore.NetworkError, httpcore.ProtocolError, httpcore.TimeoutException)


class _Network(httpcore.AnyIOBackend):
    """Connects to the very addresses that were checked, so a second DNS answer cannot change them."""

    def __init__(self, settings: FetchSettings, allow_private: bool) -> None:
        self._settings = settings
        self._allow_private = allow_private

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.AsyncNetworkStream:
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


class Transport:
    """Keeps connections open between requests.

    It uses httpcore itself, because httpx has no public way to say how connections are made.
    """

    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings
        # Reading the environment for each request would cost a fast crawl several percent.
        self._proxy_for = lru_cache(_REMEMBERED_ORIGINS)(settings.proxy_for)
        self._tls = _tls_context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
        self._pools: dict[tuple[str | None, bool], httpcore.AsyncConnectionPool] = {}

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()

    async def get(
        self,
        url: str,
        headers: dict[str, str],
        cookies: SiteCookies,
        *,
        allow_private: bool,
        max_bytes: int,
        method: str = "GET",
        content: bytes | None = None,
        stream_seconds: float | None = None,
    ) -> Fetched:
        """Get the answer to one request, and follow no redirect.

        A body past `max_bytes` is cut there. An event stream never ends, so it is cut after `stream_seconds`.
        """
        policy, proxy = self._settings.policy, self._proxy_for("/".join(url.split("/", 3)[:3]))
        addresses = await self._settings.addresses_for(url, allow_private=allow_private) if proxy else []
        try:
            request = self._request(method, url, headers, cookies, content)
            response = await self._pool(proxy, allow_private).handle_async_request(request)
            async with contextlib.aclosing(response):
                if response.status == _PROXY_WANTS_LOGIN:
                    raise FetchError("proxy", "the proxy refused: it asks for a login (status 407)")
                if not proxy:
                    addresses = [response.extensions["network_stream"].get_extra_info("server_addr")[0]]
                received = httpx.Headers(response.headers)
                cookies.store(url, [value for name, value in received.raw if name.lower() == b"set-cookie"])
                if response.status in REDIRECTS and received.get("location"):
                    raw, cut = await _skip_body(response), False
                else:
                    is_stream = plain_type(received.get("content-type")) == "text/event-stream"
                    raw, cut = await _read(response, max_bytes, stream_seconds if is_stream else None)
        except (*_BROKEN, httpcore.ProxyError, ssl.SSLError) as error:
            raise _network_error(error) from error
        except (SOCKSError, OverflowError) as error:  # The latter is for a name that SOCKS cannot carry.
            raise FetchError("proxy", f"the SOCKS proxy hung up or could not be used: {error}") from error
        encoding = received.get("content-encoding", "")
        decoded = decode_body(raw, encoding, max_bytes)
        if decoded is None and response.status < 300:
            raise FetchError("bad_response", f"the body is not valid {encoding} data")
        body, stops_short = decoded or (b"", False)
        for name in _TRANSFER_HEADERS:
            received.pop(name, None)
        return Fetched(
            url=url,
            final_url=url,
            status=response.status,
            headers=received,
            content_type=received.get("content-type"),
            body=body[:max_bytes],
            truncated=cut or stops_short,
            private=bool(addresses) and all(map(policy.is_private, addresses)),
            oversized=max(len(raw), len(body)) > max_bytes,
            cookies=cookies,
        )

    def _request(
        self, method: str, url: str, given: dict[str, str], cookies: SiteCookies, content: bytes | None
    ) -> httpcore.Request:
        """The URL is sent as a browser spells it, with nothing escaped again."""
        parts = URL(url)
        headers = {"host": parts.host, **_DEFAULT_HEADERS, "user-agent": self._settings.user_agent, **given}
        if cookie := merge_cookies(headers.pop("cookie", None), cookies.header_for(url)):
            headers["cookie"] = cookie
        if content is not None:
            headers["content-length"] = str(len(content))
        sent = [(name.encode(), value.encode("utf-8", "surrogateescape")) for name, value in headers.items()]
        query = "?" if not parts.search and url.partition("#")[0].endswith("?") else parts.search
        target = httpcore.URL(
            scheme=parts.protocol.removesuffix(":"),
            host=parts.hostname.strip("[]"),
            port=int(parts.port) if parts.port else None,
            target=parts.pathname + query,
        )
        return httpcore.Request(method, target, headers=sent, content=content)

    def _pool(self, proxy: str | None, allow_private: bool) -> httpcore.AsyncConnectionPool:
        """Apart by `allow_private`, or a public page could borrow an open private connection."""
        if (proxy, allow_private) not in self._pools:
            self._pools[proxy, allow_private] = httpcore.AsyncConnectionPool(
                ssl_context=self._tls,
                proxy=self._proxy(proxy) if proxy else None,
                max_connections=None,
                max_keepalive_connections=_IDLE_CONNECTIONS,
                keepalive_expiry=_IDLE_SECONDS,
                network_backend=_NetworkToProxy() if proxy else _Network(self._settings, allow_private),
            )
        return self._pools[proxy, allow_private]

    def _proxy(self, address: str) -> httpcore.Proxy:
        try:
            proxy = httpx.Proxy(address)
        except (ValueError, httpx.InvalidURL) as error:
            raise FetchError("proxy", f"cannot use the proxy {without_login(address)}") from error
        tls = self._tls if proxy.url.scheme == "https" else None
        return httpcore.Proxy(str(proxy.url), proxy.raw_auth, ssl_context=tls)


@lru_cache(1)
def _tls_context(*authorities: str | None) -> ssl.SSLContext:
    """Loading the certificates is costly, so it is done again only when the environment names others."""
    return httpx.create_ssl_context()


async def _read(response: httpcore.Response, max_bytes: int, seconds: float | None) -> tuple[bytes, bool]:
    """The body as it was sent, and whether it stops short of its end."""
    raw = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in response.aiter_stream():
                raw += chunk
                if len(raw) > max_bytes:
                    return bytes(raw), True
    except TimeoutError:
        return bytes(raw), True
    except (httpcore.RemoteProtocolError, httpcore.ReadError):
        if not raw:
            raise
        return bytes(raw), True
    return bytes(raw), False


async def _skip_body(response: httpcore.Response) -> bytes:
    """A browser ignores a redirect's body, whatever is wrong with it. Reading it saves the connection."""
    with contextlib.suppress(*_BROKEN):
        await _read(response, _REDIRECT_BODY_BYTES, _REDIRECT_BODY_SECONDS)
    return b""


def _network_error(error: Exception) -> FetchError:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if cause and not isinstance(cause, ssl.SSLWantReadError):
        return FetchError("tls", f"TLS failed: {cause}")
    detail = str(error) or type(error).__name__
    if isinstance(error, httpcore.ProxyError):
        return FetchError("proxy", f"the proxy refused: {detail}")
    return FetchError("connection", f"the connection failed: {detail}")
