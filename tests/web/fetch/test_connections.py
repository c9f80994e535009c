"""Kept connections, and each kind of proxy."""

import asyncio
import ssl
from base64 import b64encode
from contextlib import aclosing, closing, suppress

import pytest
import trustme
from support.fetching import POLICY
from support.internet import PRIVATE
from support.loopback import LoopbackSite

from jsgate.web.fetch.cookies import SiteCookies
from jsgate.web.fetch.fetcher import FetchError, FetchSettings
from jsgate.web.fetch.transport import Transport

PAGE = b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\npage"
STRAY = b"HTTP/1.1 408 Timeout\r\nContent-Length: 0\r\n\r\n"


async def get(transport, url):
    return await transport.get(url, {}, SiteCookies(), allow_private=True, max_bytes=99)


def port_of(server):
    return server.sockets[0].getsockname()[1]


@pytest.mark.parametrize("fault", ["hangs up", "sends more at once", "sends more later"])
def test_a_kept_connection_that_the_server_spoilt_is_not_used_again(fault):
    async def answer(reader, writer):
        writers.append(writer)
        await reader.readuntil(b"\r\n\r\n")
        writer.write(PAGE + STRAY * (fault == "sends more at once"))

    async def run():
        server = await asyncio.start_server(answer, PRIVATE, 0)
        async with server, aclosing(Transport(FetchSettings())) as transport:
            first = await get(transport, url := f"http://{PRIVATE}:{port_of(server)}/")
            # The event loop gets no turn in which to notice this.
            if fault == "hangs up":
                writers[0].write_eof()
            elif fault == "sends more later":
                writers[0].write(STRAY)
            second = await get(transport, url)
            for writer in writers:
                writer.close()
        return first.body, second.body

    writers = []
    assert (asyncio.run(run()), len(writers)) == ((b"page", b"page"), 2)


async def pipe(source, sink):
    with closing(sink), suppress(OSError):
        while chunk := await source.read(65536):
            sink.write(chunk)


async def http_handshake(reader, writer):
    """Gives whether the login is right, and the bytes to pass on."""
    head = await reader.readuntil(b"\r\n\r\n")
    if b64encode(b"ann:p@ss") not in head:
        writer.write(b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n")
        return False, b""
    if head.startswith(b"CONNECT a.test:"):
        writer.write(b"HTTP/1.0 200 Connection established\r\n\r\n")
        return True, b""
    return head.startswith(b"GET http://a.test:"), b"GET / HTTP/1.0\r\n\r\n"


async def socks_handshake(reader, writer):
    await reader.read(99)
    writer.write(b"\5\2")
    is_right = await reader.read(99) == b"\1\3ann\4p@ss"
    writer.write(b"\1\0" if is_right else b"\1\1")
    if is_right := is_right and b"a.test" in await reader.read(99):
        writer.write(b"\5\0\0\1" + bytes(6))
    return is_right, b""


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("proxy_scheme", ["http", "https", "socks5"])
def test_each_kind_of_proxy_carries_a_page_for_the_right_login(tmp_path, monkeypatch, scheme, proxy_scheme):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("a.test", PRIVATE).configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    site = LoopbackSite()
    if scheme == "https":
        site.socket = context.wrap_socket(site.socket, server_side=True)
    site.add("/", "page")

    async def relay(reader, writer):
        admitted, first = await (socks_handshake if proxy_scheme == "socks5" else http_handshake)(
            reader, writer
        )
        if admitted:
            site_reader, site_writer = await asyncio.open_connection(PRIVATE, site.server_port)
            site_writer.write(first)
            await asyncio.gather(pipe(reader, site_writer), pipe(site_reader, writer))
        writer.close()

    async def run(password):
        async with await asyncio.start_server(
            relay, PRIVATE, 0, ssl=context if proxy_scheme == "https" else None
        ) as server:
            proxy = f"{proxy_scheme}://ann:{password}@{PRIVATE}:{port_of(server)}"
            async with aclosing(Transport(FetchSettings(proxy=proxy, policy=POLICY))) as transport:
                return await get(transport, f"{scheme}://a.test:{site.server_port}/")

    with site:
        assert asyncio.run(run("p%40ss")).body == b"page"
        with pytest.raises(FetchError) as refusal:
            asyncio.run(run("wrong"))
    assert (refusal.value.code, len(site.requests)) == ("proxy", 1)
    assert "Proxy-Authorization" not in site.requests[0].headers
