"""One HTTP exchange, over a connection that the address policy allowed, with a capped body."""

import asyncio
import contextlib
import ssl
from collections.abc import AsyncIterator
from dataclasses import replace

import httpcore
import httpx
from ada_url import URL
from socksio import SOCKSError

from jsgate.features.html.media_types import plain_type
from jsgate.files.payloads import decode_body
from jsgate.web.fetch.connections import Connections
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
_BROKEN = (httpcore.NetworkError, httpcore.ProtocolError, httpcore.TimeoutException)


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

    @contextlib.asynccontextmanager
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
        kept_cookies = cookies.header_for(url)
        try:
            request = self._request(method, url, headers, kept_cookies, content)
            async with (
                self._connections.lend(url, allow_private) as connection,
                contextlib.aclosing(await connection.pool.handle_async_request(request)) as response,
            ):
                if response.status == _PROXY_WANTS_LOGIN:
                    raise FetchError("proxy", "the proxy refused: it asks for a login (status 407)")
                addresses = connection.addresses_of(response)
                received = httpx.Headers(response.headers)
                cookies.store(url, [value for name, value in received.raw if name.lower() == b"set-cookie"])
                head = Fetched(
                    url=url,
                    final_url=url,
                    status=response.status,
                    headers=received,
                    content_type=received.get("content-type"),
                    body=b"",
                    private=bool(addresses) and all(map(self._settings.policy.is_private, addresses)),
                    cookies=cookies,
                    sent_cookies=kept_cookies,
                )
                yield head, response.aiter_stream()
        except (*_BROKEN, httpcore.ProxyError, ssl.SSLError) as error:
            raise _network_error(error) from error
        except (SOCKSError, OverflowError) as error:  # The latter is for a name that SOCKS cannot carry.
            raise FetchError("proxy", f"the SOCKS proxy hung up or could not be used: {error}") from error

    def _request(
        self, method: str, url: str, given: dict[str, str], kept_cookies: str | None, content: bytes | None
    ) -> httpcore.Request:
        """The URL is sent as a browser spells it, with nothing escaped again."""
        parts = URL(url)
        headers = {"host": parts.host, **_DEFAULT_HEADERS, "user-agent": self._settings.user_agent, **given}
        if cookie := merge_cookies(headers.pop("cookie", None), kept_cookies):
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


async def _read(chunks: AsyncIterator[bytes], max_bytes: int, seconds: float | None) -> tuple[bytes, bool]:
    """The body as it was sent, and whether it stops short of its end."""
    raw = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in chunks:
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


async def _skip_body(chunks: AsyncIterator[bytes]) -> bytes:
    """A browser ignores a redirect's body, whatever is wrong with it. Reading it saves the connection."""
    with contextlib.suppress(*_BROKEN):
        await _read(chunks, _REDIRECT_BODY_BYTES, _REDIRECT_BODY_SECONDS)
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
