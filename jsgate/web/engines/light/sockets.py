"""Leads the engine's WebSockets to the proxy that holds them to the address policy.

The engine takes an HTTP proxy's answer for the server's, and gives up. So it is given a SOCKS proxy.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress

from jsgate.web.engines.proxy import guarded_proxy
from jsgate.web.fetch.settings import FetchSettings

_GRANTED = b"\0\x5a" + bytes(6)


@asynccontextmanager
async def guarded_socks(settings: FetchSettings, allow_private: Callable[[], bool]) -> AsyncIterator[str]:
    """Run both proxies, and yield the address that the engine is to use."""
    relays: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        relay = asyncio.create_task(_relay(reader, writer, int(guard.rpartition(":")[2])))
        relays.add(relay)
        relay.add_done_callback(relays.discard)

    async with guarded_proxy(settings, allow_private) as guard:
        with closing(await asyncio.start_server(accept, "127.0.0.1", 0)) as server:
            try:
                yield f"socks4a://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            finally:
                for relay in relays:
                    relay.cancel()


async def _relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, guard_port: int) -> None:
    """A SOCKS4a request has the port in its first eight bytes, and then a user and a host that end in zeros."""
    with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
        port = int.from_bytes((await reader.readexactly(8))[2:4])
        await reader.readuntil(b"\0")
        host = (await reader.readuntil(b"\0"))[:-1]
        answers, guard = await asyncio.open_connection("127.0.0.1", guard_port)
        with closing(guard):
            target = b"%b:%d" % (b"[%b]" % host.strip(b"[]") if b":" in host else host, port)
            guard.write(b"CONNECT %b HTTP/1.1\r\nHost: %b\r\n\r\n" % (target, target))
            if (await answers.readuntil(b"\r\n\r\n"))[9:10] == b"2":
                writer.write(_GRANTED)
                await asyncio.gather(_copy(reader, guard), _copy(answers, writer))


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with closing(sink), suppress(OSError):
        while chunk := await source.read(65536):
            sink.write(chunk)
            await sink.drain()
