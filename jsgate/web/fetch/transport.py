"""One HTTP exchange, over a connection that the address policy allowed, with a capped body."""

import contextlib
import ssl
from collections.abc import Iterable
from http.cookiejar import CookieJar
from typing import Any

import httpcore
import httpx

from jsgate.files.payloads import decode_body
from jsgate.web.fetch.fetched import Fetched, FetchError
from jsgate.web.fetch.settings import FetchSettings

_DEFAULT_HEADERS = {
    "accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "accept-encoding": "gzip, deflate",
}
_TRANSFER_HEADERS = ("content-encoding", "content-length", "transfer-encoding")
_IDLE_CONNECTIONS = 20


class _CheckedNetwork(httpcore.AnyIOBackend):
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
        url = str(httpx.URL(scheme="http", host=host))
        *others, last = await self._settings.policy.acheck(url, allow_private=self._allow_private)
        for address in others:
            with contextlib.suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return await super().connect_tcp(address, port, self._settings.timeout / 6)
        return await super().connect_tcp(last, port)


class Transport:
    """Keeps connections open between requests."""

    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings
        self._tls = httpx.create_ssl_context()
        self._pools: dict[tuple[str | None, bool], httpx.AsyncHTTPTransport] = {}

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()

    async def get(
        self, url: str, headers: dict[str, str], jar: CookieJar, *, allow_private: bool, max_bytes: int
    ) -> Fetched:
        """Follows no redirect. A body past `max_bytes` is cut one byte beyond it."""
        policy, proxy = self._settings.policy, self._settings.proxy_for(url)
        try:
            client = httpx.AsyncClient(transport=self._pool(proxy, allow_private), cookies=jar, timeout=None)
            request = client.build_request(
                "GET", url, headers=_DEFAULT_HEADERS | {"user-agent": self._settings.user_agent}
            )
            cookies = "; ".join(filter(None, [headers.get("cookie"), request.headers.get("cookie")]))
            request.headers.update(headers | ({"cookie": cookies} if cookies else {}))
            addresses = await self._settings.addresses_for(url, allow_private=allow_private) if proxy else []
            async with contextlib.aclosing(await client.send(request, stream=True)) as response:
                if not proxy:
                    addresses = [response.extensions["network_stream"].get_extra_info("server_addr")[0]]
                raw, cut = await _read(response, max_bytes)
        except (httpx.InvalidURL, UnicodeError) as error:
            raise FetchError("bad_url", f"cannot request {url!r}: {error}") from error
        except (httpx.TransportError, ssl.SSLError) as error:
            raise _network_error(error) from error
        encoding = response.headers.get("content-encoding", "")
        if (decoded := decode_body(raw, encoding)) is None:
            raise FetchError("bad_response", f"the body is not valid {encoding} data")
        body, cut = decoded[0], cut or decoded[1]
        for name in _TRANSFER_HEADERS:
            response.headers.pop(name, None)
        return Fetched(
            url=url,
            final_url=url,
            status=response.status_code,
            headers=response.headers,
            content_type=response.headers.get("content-type"),
            body=body[: max_bytes + 1],
            truncated=cut or len(body) > max_bytes,
            private=bool(addresses) and all(map(policy.is_private, addresses)),
        )

    def _pool(self, proxy: str | None, allow_private: bool) -> httpx.AsyncHTTPTransport:
        """Apart by `allow_private`, or a public page could borrow an open private connection."""
        if (proxy, allow_private) not in self._pools:
            limits = httpx.Limits(max_keepalive_connections=_IDLE_CONNECTIONS)
            try:
                pool = httpx.AsyncHTTPTransport(verify=self._tls, proxy=proxy, limits=limits)
            except (ValueError, ImportError) as error:
                raise FetchError("proxy", f"cannot use the proxy: {error}") from error
            if not proxy:
                # httpx has no public way to pass httpcore a network backend.
                pool._pool._network_backend = _CheckedNetwork(self._settings, allow_private)
            self._pools[proxy, allow_private] = pool
        return self._pools[proxy, allow_private]


async def _read(response: httpx.Response, max_bytes: int) -> tuple[bytes, bool]:
    """The body as it was sent, and whether it stops short of its end."""
    raw = bytearray()
    try:
        async for chunk in response.aiter_raw():
            raw += chunk
            if len(raw) > max_bytes:
                return bytes(raw), True
    except (httpx.RemoteProtocolError, httpx.ReadError):
        if not raw:
            raise
        return bytes(raw), True
    return bytes(raw), False


def _network_error(error: Exception) -> FetchError:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if cause and not isinstance(cause, ssl.SSLWantReadError):
        return FetchError("tls", f"TLS failed: {cause}")
    detail = str(error) or type(error).__name__
    if isinstance(error, httpx.ProxyError):
        return FetchError("proxy", f"the proxy refused: {detail}")
    return FetchError("connection", f"the connection failed: {detail}")
