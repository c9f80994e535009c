"""Opens connections to the addresses that the policy allows, and keeps them for later requests.

The usual HTTP clients cannot be told to connect only to addresses that were checked, and they refuse responses
that browsers accept. So h11 reads and writes HTTP here, directly on asyncio's sockets and TLS.
"""

import asyncio
import os
import selectors
import ssl
import time
from base64 import b64encode
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import lru_cache
from typing import Any, cast

import h11
import httpx
from ada_url import URL

from jsgate.features.html.urls import without_login
from jsgate.web.fetch.fetched import FetchError
from jsgate.web.fetch.lenient import END_OF_HEAD, mend_head
from jsgate.web.fetch.settings import FetchSettings

MOST_IDLE = 64
_IDLE_SECONDS = 5
_MOST_UNREAD_PIECES = 4
_LONGEST_HEAD = 100 * 1024
_DEFAULT_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}

_Headers = Sequence[tuple[bytes, bytes]]


class Connection(asyncio.Protocol):
    """Carries one request at a time to one origin. Its methods raise `OSError` and `h11.ProtocolError`."""

    def __init__(self) -> None:
        self.private = False
        """Whether the origin is at a private address."""
        self.forwarding_proxy: httpx.Proxy | None = None
        """The HTTP proxy that passes each request on, unless the connection is direct or a tunnel."""
        self._http = h11.Connection(h11.CLIENT)
        self._received: asyncio.Queue[bytes | Exception] = asyncio.Queue()
        self._is_idle = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = self._writer = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self._is_idle:
            self.close()  # We asked for nothing, so this must not be taken for the next answer.
            return
        self._received.put_nowait(data)
        if self._received.qsize() > _MOST_UNREAD_PIECES:
            self._socket.pause_reading()

    def eof_received(self) -> None:
        self._received.put_nowait(b"")

    def connection_lost(self, error: Exception | None) -> None:
        self._received.put_nowait(error or b"")

    async def start_tls(self, host: str) -> None:
        """Encrypt what follows. It begins a new conversation, since a tunnel's last one was with the proxy."""
        self._http = h11.Connection(h11.CLIENT)
        context = _tls_context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
        writer = await asyncio.get_running_loop().start_tls(self._writer, self, context, server_hostname=host)
        if writer is None:
            raise ConnectionResetError("the server hung up")
        self._writer = writer

    async def send(self, method: str, target: str, headers: _Headers, content: bytes = b"") -> h11.Response:
        """Send a request and return the head of its response. `body` gives the rest."""
        self._is_idle = False
        request = h11.Request(method=method, target=target, headers=list(headers))
        events = (request, h11.Data(content), h11.EndOfMessage())
        self._writer.write(b"".join(self._http.send(event) or b"" for event in events))
        data, response = b"", None
        # An interim response, such as 103 Early Hints, is followed by another head.
        while not isinstance(response, h11.Response):
            head, data = await self._read_head(data)
            self._http.receive_data(mend_head(head))
            response = self._http.next_event()
        if data:
            self._http.receive_data(data)
        return response

    async def body(self) -> AsyncIterator[bytes]:
        while not isinstance(event := self._http.next_event(), h11.EndOfMessage):
            if isinstance(event, h11.Data):
                yield bytes(event.data)
            else:
                self._http.receive_data(await self._receive())

    async def exchange(self, message: bytes) -> bytes:
        """Send bytes that are not HTTP, and return the reply."""
        self._writer.write(message)
        return await self._receive()

    def prepare_for_reuse(self) -> bool:
        """Return whether the last exchange ended cleanly, so that another request may follow."""
        if self._http.states != {h11.CLIENT: h11.DONE, h11.SERVER: h11.DONE} or self._http.trailing_data[0]:
            return False
        self._http.start_next_cycle()
        self._is_idle = True
        return True

    def is_alive(self) -> bool:
        """Whether the server has kept this idle connection open."""
        if self._socket.is_closing() or not self._received.empty():
            return False
        # A busy event loop may not have noticed yet that the server hung up.
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket.get_extra_info("socket").fileno(), selectors.EVENT_READ)
            return not selector.select(0)

    def close(self) -> None:
        self._socket.abort()

    async def _read_head(self, data: bytes) -> tuple[bytes, bytes]:
        """Read on from `data` to the end of a head. Return the head and the bytes after it."""
        while not (end := END_OF_HEAD.search(data := data.lstrip(), 0, _LONGEST_HEAD)):
            if len(data) > _LONGEST_HEAD:
                raise ConnectionError("the response's head is too long")
            if not (more := await self._receive()):
                raise ConnectionError("the server hung up without a response")
            data += more
        return data[: end.end()], data[end.end() :]

    async def _receive(self) -> bytes:
        if self._received.empty():
            self._socket.resume_reading()
        if isinstance(received := await self._received.get(), Exception):
            raise received
        return received


class Connections:
    """Lends connections, and keeps the idle ones for a few seconds."""

    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings
        self._idle: list[tuple[float, tuple[str, bool], Connection]] = []
        """Each with the time of its last use and its key, oldest first."""
        self._most_idle = MOST_IDLE

    @asynccontextmanager
    async def lend(self, url: URL, allow_private: bool) -> AsyncIterator[Connection]:
        # Without `allow_private` in the key, a public page could borrow a connection to a private address.
        key = (url.origin, allow_private)
        connection = self._take_idle(key) or await _connect(url, self._settings, allow_private)
        try:
            yield connection
        finally:
            if connection.prepare_for_reuse():
                self._idle.append((time.monotonic(), key, connection))
                self._close_unneeded()
            else:
                connection.close()

    async def aclose(self) -> None:
        self._most_idle = 0
        self._close_unneeded()
        await asyncio.sleep(0)  # asyncio closes the sockets at the loop's next turn.

    def _take_idle(self, key: tuple[str, bool]) -> Connection | None:
        self._close_unneeded()
        for at in reversed(range(len(self._idle))):
            if self._idle[at][1] == key:
                connection = self._idle.pop(at)[2]
                if connection.is_alive():
                    return connection
                connection.close()
        return None

    def _close_unneeded(self) -> None:
        idle = self._idle
        while len(idle) > self._most_idle or (idle and idle[0][0] < time.monotonic() - _IDLE_SECONDS):
            idle.pop(0)[2].close()


async def _connect(url: URL, settings: FetchSettings, allow_private: bool) -> Connection:
    """Check the URL's host against the policy, and connect to it, through the user's proxy if there is one."""
    host, port = url.hostname.strip("[]"), int(url.port or _DEFAULT_PORTS[url.protocol.removesuffix(":")])
    proxy = _parse_proxy(address) if (address := settings.proxy_for(url.origin)) else None
    addresses = await settings.addresses_for(url.origin, allow_private=allow_private)
    if proxy:
        # The user chose the proxy, so its own address is not checked.
        connection = await _open(proxy.url.host, proxy.url.port or _DEFAULT_PORTS[proxy.url.scheme])
    else:
        connection, reached = await _open_any(addresses, port, settings.timeout / 6)
        addresses = [reached]
    connection.private = bool(addresses) and all(map(settings.policy.is_private, addresses))
    try:
        if proxy and proxy.url.scheme == "https":
            await connection.start_tls(proxy.url.host)
        if proxy and proxy.url.scheme.startswith("socks"):
            await _open_socks_tunnel(connection, proxy, host, port)
        elif proxy and url.protocol == "https:":
            await _open_http_tunnel(connection, proxy, f"{url.hostname}:{port}")
        else:
            connection.forwarding_proxy = proxy
        if url.protocol == "https:":
            await connection.start_tls(host)
    except BaseException:
        connection.close()
        raise
    return connection


async def _open(address: str, port: int) -> Connection:
    return (await asyncio.get_running_loop().create_connection(Connection, address, port))[1]


async def _open_any(addresses: list[str], port: int, seconds_each: float) -> tuple[Connection, str]:
    """Connect to the very addresses that were checked, so that a second DNS answer cannot change them."""
    *others, last = addresses
    for address in others:
        with suppress(OSError):
            async with asyncio.timeout(seconds_each):
                return await _open(address, port), address
    return await _open(last, port), last


async def _open_socks_tunnel(connection: Connection, proxy: httpx.Proxy, host: str, port: int) -> None:
    from socksio import SOCKSError, socks5

    socks, login = socks5.SOCKS5Connection(), proxy.raw_auth

    async def ask(request: Any) -> Any:
        socks.send(request)
        return socks.receive_data(await connection.exchange(socks.data_to_send()))

    method = socks5.SOCKS5AuthMethod["USERNAME_PASSWORD" if login else "NO_AUTH_REQUIRED"]
    try:
        if (await ask(socks5.SOCKS5AuthMethodsRequest([method]))).method != method or (
            login and not (await ask(socks5.SOCKS5UsernamePasswordRequest(*login))).success
        ):
            raise FetchError("proxy", "the SOCKS proxy refused: the login is missing or wrong")
        reply = await ask(
            socks5.SOCKS5CommandRequest.from_address(socks5.SOCKS5Command.CONNECT, (host, port))
        )
    except (SOCKSError, OverflowError) as error:  # The latter is for a name that SOCKS cannot carry.
        raise FetchError("proxy", f"the SOCKS proxy hung up or could not be used: {error}") from error
    if reply.reply_code != socks5.SOCKS5ReplyCode.SUCCEEDED:
        raise FetchError("proxy", f"the SOCKS proxy refused: {reply.reply_code.name.lower()}")


async def _open_http_tunnel(connection: Connection, proxy: httpx.Proxy, endpoint: str) -> None:
    answer = await connection.send("CONNECT", endpoint, [(b"Host", endpoint.encode()), *proxy_login(proxy)])
    if answer.status_code >= 300:
        raise FetchError("proxy", f"the proxy refused: status {answer.status_code}")


def proxy_login(proxy: httpx.Proxy) -> _Headers:
    """The header that carries the proxy's login, if it has one."""
    login = proxy.raw_auth
    return [(b"Proxy-Authorization", b"Basic " + b64encode(b":".join(login)))] if login else []


def _parse_proxy(address: str) -> httpx.Proxy:
    try:
        return httpx.Proxy(address)
    except (ValueError, httpx.InvalidURL) as error:
        raise FetchError("proxy", f"cannot use the proxy {without_login(address)}") from error


@lru_cache(1)
def _tls_context(*authorities: str | None) -> ssl.SSLContext:
    """Loading the certificates is costly, so it is done again only when the environment names others."""
    context = httpx.create_ssl_context()
    context.set_alpn_protocols(["http/1.1"])
    return context
