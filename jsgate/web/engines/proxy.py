"""A loopback proxy that holds every connection of an engine to the address policy.

A page's request filter cannot see WebSockets, service workers or prefetches, and it cannot stop the
browser from asking DNS again and getting a private answer. Nothing gets round the proxy.
"""

import asyncio
from base64 import b64encode
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from python_socks import ProxyError
from python_socks.async_.asyncio import Proxy

from jsgate.web.fetch.fetched import FetchError
from jsgate.web.fetch.settings import FetchSettings

_Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]
_CONNECT_TIMEOUT = 5


@asynccontextmanager
async def guarded_context(
    settings: FetchSettings, allow_private: Callable[[], bool] = lambda: False
) -> AsyncIterator[dict[str, Any]]:
    """Run the proxy, and yield the keywords for `browser.new_context` that use it and the user's settings."""
    async with guarded_proxy(settings, allow_private) as address:
        yield context_options(settings, address)


def context_options(settings: FetchSettings, proxy: str) -> dict[str, Any]:
    return {
        "proxy": {"server": proxy, "bypass": "<-loopback>"},
        "user_agent": settings.user_agent,
        "accept_downloads": False,
        "service_workers": "block",
    }


@asynccontextmanager
async def guarded_proxy(settings: FetchSettings, allow_private: Callable[[], bool]) -> AsyncIterator[str]:
    """Run the proxy, and yield its URL. `allow_private` is asked for each connection."""
    relays: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        relay = asyncio.create_task(_relay((reader, writer), settings, allow_private()))
        relays.add(relay)
        relay.add_done_callback(relays.discard)

    with closing(await asyncio.start_server(accept, "127.0.0.1", 0)) as server:
        try:
            yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        finally:
            for relay in relays:
                relay.cancel()


async def _relay(browser: _Stream, settings: FetchSettings, allow_private: bool) -> None:
    """Serve one connection. Whatever goes wrong closes it, which the page sees as a network error."""
    reader, writer = browser
    with (
        closing(writer),
        suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError, FetchError, ProxyError),
    ):
        request_line, *headers = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")[:-2]
        method, target, version = request_line.split(" ")
        tunnel = method == "CONNECT"
        url = f"https://{target}" if tunnel else target
        proxy = settings.proxy_for(url)
        server = await _connect(url, proxy, settings, allow_private)
        with closing(server[1]):
            if not tunnel:
                headers = [h for h in headers if not h.lower().startswith("proxy-connection:")]
                headers.append("Connection: close")
            if proxy and proxy.startswith("http"):
                server[1].write(_head(request_line, *headers, *_credentials(proxy)))
            elif tunnel:
                writer.write(_head("HTTP/1.1 200 OK"))
            else:
                server[1].write(_head(f"{method} /{target.split('/', 3)[-1]} {version}", *headers))
            copy_answer = _copy_proxys_answer if proxy and proxy.startswith("http") else _copy
            await asyncio.gather(_copy(reader, server[1]), copy_answer(server[0], writer))


async def _connect(url: str, proxy: str | None, settings: FetchSettings, allow_private: bool) -> _Stream:
    """To the user's proxy if there is one, or else to the very addresses that were checked."""
    addresses = await settings.addresses_for(url, allow_private=allow_private)
    if proxy and proxy.startswith("socks"):
        socks = Proxy.from_url(proxy.replace("socks5h:", "socks5:", 1), rdns=True)
        return await asyncio.open_connection(sock=await socks.connect(*_endpoint(url)))
    if proxy:
        return await asyncio.open_connection(*_endpoint(proxy), ssl=proxy.startswith("https:"))
    port = _endpoint(url)[1]
    for address in addresses[:-1]:
        with suppress(OSError):
            return await asyncio.wait_for(asyncio.open_connection(address, port), _CONNECT_TIMEOUT)
    return await asyncio.open_connection(addresses[-1], port)


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with closing(sink), suppress(OSError):
        while chunk := await source.read(65536):
            sink.write(chunk)
            await sink.drain()


async def _copy_proxys_answer(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    """A demand for a login loses its page and its challenge, at which full Chromium would wait for a person."""
    with closing(sink), suppress(OSError, ValueError):
        status_line = await source.readline()
        if status_line.split()[1:2] == [b"407"]:
            sink.write(_head("HTTP/1.1 407 Proxy Authentication Required", "Content-Length: 0"))
        else:
            sink.write(status_line)
            await _copy(source, sink)


def _endpoint(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


def _credentials(proxy: str) -> list[str]:
    parts = urlsplit(proxy)
    login = unquote(f"{parts.username}:{parts.password or ''}")
    return [f"Proxy-Authorization: Basic {b64encode(login.encode()).decode()}"] if parts.username else []


def _head(*lines: str) -> bytes:
    return "\r\n".join([*lines, "", ""]).encode("latin-1")
