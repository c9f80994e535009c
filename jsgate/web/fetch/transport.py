"""Makes one HTTP exchange, over a connection that the address policy allowed."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import h11
import httpx
from ada_url import URL

from jsgate.features.html.media_types import plain_type
from jsgate.files.payloads import decode_body
from jsgate.web.fetch.connections import Connection, Connections, proxy_login
from jsgate.web.fetch.cookies import SiteCookies, merge_cookies
from jsgate.web.fetch.fetched import REDIRECTS, Fetched, FetchError
from jsgate.web.fetch.settings import FetchSettings

_DEFAULT_HEADERS = {
    "accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "accept-encoding": "gzip, deflate",
    "connection": "keep-alive",
}
_TRANSFER_HEADERS = ("content-encoding", "content-length", "transfer-encoding")
_PROXY_WANTS_LOGIN = 407
_REDIRECT_BODY_SECONDS = 0.25
_REDIRECT_BODY_BYTES = 64 * 1024
_NETWORK_ERRORS = (OSError, h11.ProtocolError)


class Transport:
    """Keeps connections open between requests. It follows no redirect and tries nothing twice."""

    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings
        self._connections = Connections(settings)

    async def aclose(self) -> None:
        await self._connections.aclose()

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
        """Return the response to one request with its body decoded, or raise `FetchError`.

        A body past `max_bytes` is cut there. An event stream never ends, so it is cut after `stream_seconds`.
        """
        async with self.stream(url, headers, cookies, allow_private, method, content) as (head, chunks):
            if head.status in REDIRECTS and head.headers.get("location"):
                raw, cut = await _skip_body(chunks), False
            else:
                is_endless = plain_type(head.content_type) == "text/event-stream"
                raw, cut = await _read(chunks, max_bytes, stream_seconds if is_endless else None)
        encoding = head.headers.get("content-encoding", "")
        decoded = decode_body(raw, encoding, max_bytes)
        if decoded is None and head.status < 300:
            raise FetchError("bad_response", f"the body is not valid {encoding} data")
        body, stops_short = decoded or (b"", False)
        for name in _TRANSFER_HEADERS:
            head.headers.pop(name, None)
        oversized = max(len(raw), len(body)) > max_bytes
        return replace(head, body=body[:max_bytes], truncated=cut or stops_short, oversized=oversized)

    @asynccontextmanager
    async def stream(
        self,
        url: str,
        headers: dict[str, str],
        cookies: SiteCookies,
        allow_private: bool,
        method: str = "GET",
        content: bytes | None = None,
    ) -> AsyncIterator[tuple[Fetched, AsyncIterator[bytes]]]:
        """Yield the response without its body, and the pieces of the body as they were sent.

        A failure of the network, here or while the block reads the body, is raised as `FetchError`.
        """
        parts, kept_cookies = URL(url), cookies.header_for(url)
        headers = {"host": parts.host, **_DEFAULT_HEADERS, "user-agent": self._settings.user_agent, **headers}
        if cookie := merge_cookies(headers.pop("cookie", None), kept_cookies):
            headers["cookie"] = cookie
        if content is not None:
            headers["content-length"] = str(len(content))
        try:
            async with self._connections.lend(parts, allow_private) as connection:
                response = await _send(connection, method, parts, headers, content or b"")
                cookies.store(url, [value for name, value in response.headers if name == b"set-cookie"])
                received = httpx.Headers(response.headers.raw_items())
                head = Fetched(
                    url=url,
                    final_url=url,
                    status=response.status_code,
                    headers=received,
                    content_type=received.get("content-type"),
                    body=b"",
                    private=connection.private,
                    cookies=cookies,
                    sent_cookies=kept_cookies,
                )
                yield head, connection.body()
        except (ssl.SSLError, UnicodeError) as error:  # The latter is for a name that TLS cannot carry.
            raise FetchError("tls", f"TLS failed: {error}") from error
        except _NETWORK_ERRORS as error:
            detail = str(error) or type(error).__name__
            raise FetchError("connection", f"the connection failed: {detail}") from error


async def _send(
    connection: Connection, method: str, url: URL, headers: dict[str, str], content: bytes
) -> h11.Response:
    """The URL is sent as a browser spells it, with nothing escaped again."""
    target = url.pathname + (url.search or "?" * url.href.partition("#")[0].endswith("?"))
    sent = [(name.encode(), value.encode("utf-8", "surrogateescape")) for name, value in headers.items()]
    if proxy := connection.forwarding_proxy:
        target, sent = url.origin + target, [*sent, *proxy_login(proxy)]
    response = await connection.send(method, target, sent, content)
    if response.status_code == _PROXY_WANTS_LOGIN:
        raise FetchError("proxy", "the proxy refused: it asks for a login (status 407)")
    return response


async def _read(chunks: AsyncIterator[bytes], max_bytes: int, seconds: float | None) -> tuple[bytes, bool]:
    """Return the body as it was sent, and whether it stops short of its end."""
    raw = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in chunks:
                raw += chunk
                if len(raw) > max_bytes:
                    return bytes(raw), True
    except TimeoutError:
        return bytes(raw), True
    except _NETWORK_ERRORS:
        if not raw:
            raise
        return bytes(raw), True
    return bytes(raw), False


async def _skip_body(chunks: AsyncIterator[bytes]) -> bytes:
    """A browser ignores a redirect's body, whatever is wrong with it. We read it to keep the connection."""
    with suppress(*_NETWORK_ERRORS):
        await _read(chunks, _REDIRECT_BODY_BYTES, _REDIRECT_BODY_SECONDS)
    return b""
