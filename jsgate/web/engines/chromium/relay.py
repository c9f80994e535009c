"""jsgate makes a remote browser's requests from this machine, and hands it the answers.

A remote browser cannot reach the proxy on loopback that guards a local one. So its pages get no network at all, and
each request that jsgate is shown is made here, under the address policy and through your proxy.

- Navigations, subresources and the requests of workers work as usual, and scripts are cached for the site's next
  page.
- A streamed answer is handed over when it ends, and an event stream is ended after 2 s.
- A WebSocket carries cookies only if the page and all its frames belong to the socket's site.
- A frame that runs in another process gets only its document and its WebSockets. Popups and the WebSockets of
  workers get no connection, and WebRTC is removed from the page.

Three things remain open unless the pool blocks its outgoing traffic. A pool that ignores a context's proxy gives
popups and such frames their network back. A page that gets round the removal of WebRTC can send UDP. And the
browser's own traffic and sandbox are up to whoever starts it.

jsgate works in contexts of its own, and never closes the browser. If the connection drops, it connects again and
repeats the pages that were under way. Errors name only the endpoint's host and port, so a token stays out of the
logs, unless you turn on Playwright's `DEBUG` output. To trust your own authority for the endpoint, set
`NODE_EXTRA_CA_CERTS`.
"""

import asyncio
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import urlsplit

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page, WebSocketRoute
from websockets import Origin, Subprotocol, WebSocketException
from websockets.asyncio.client import ClientConnection, connect

from jsgate.features.html.sites import site_of
from jsgate.web.browser.request_filter import Verdict, fulfilment
from jsgate.web.engines.light.cache import Answer, ResponseCache
from jsgate.web.engines.proxy import guarded_proxy
from jsgate.web.fetch.cookies import SiteCookies
from jsgate.web.fetch.fetched import FetchError
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.fetch.transport import Transport

NO_NETWORK = "http://127.0.0.1:0"
"""A proxy that cannot exist, since nothing can listen on port 0."""

_REQUESTS_PER_HOST = 6
_STREAM_SECONDS = 2.0
_NO_WEBRTC = "delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection"
_REASONS = {
    "private_address": "AccessDenied",
    "link_local_address": "AccessDenied",
    "dns": "NameNotResolved",
    "connection": "ConnectionFailed",
}

_Result = TypeVar("_Result")


class Relay:
    """Serves one tab. `allow_private` is asked for each request."""

    _page: Page

    def __init__(
        self, settings: FetchSettings, cache: ResponseCache, scope: object, allow_private: Callable[[], bool]
    ) -> None:
        """Tabs with the same `scope` share what is in `cache`."""
        self._settings = settings
        self._cache = cache
        self._scope = scope
        self._allow_private = allow_private
        self._transport = Transport(settings)
        self._hosts = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(_REQUESTS_PER_HOST))
        self._tasks: set[asyncio.Task[Any]] = set()

    async def attach(self, page: Page) -> None:
        self._page = page
        await page.context.add_init_script(_NO_WEBRTC)  # Its UDP would go round any proxy.
        await page.route_web_socket(lambda _: True, self._on_socket)

    async def answer(self, event: dict[str, Any], headers: dict[str, str]) -> Verdict:
        """The command that answers a paused request. The browser follows redirects and keeps cookies itself."""
        sending = self._start(self._send(event, headers))
        await asyncio.wait([sending])
        try:
            return _failure("Aborted") if sending.cancelled() else sending.result()
        except FetchError as error:
            if error.code == "proxy":  # The protocol has no such reason to fail with.
                return fulfilment(407, [("content-length", "0")], b"")
            return _failure(_REASONS.get(error.code, "Failed"))
        except (KeyError, ValueError):  # The browser withheld a part of the body, or the URL is not valid.
            return _failure("Failed")

    async def end_requests(self) -> None:
        """The browser does not say when a page no longer wants an answer."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def aclose(self) -> None:
        await self.end_requests()
        await self._transport.aclose()

    def _start(self, work: Coroutine[Any, Any, _Result]) -> asyncio.Task[_Result]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _send(self, event: dict[str, Any], headers: dict[str, str]) -> Verdict:
        request, allow_private = event["request"], self._allow_private()
        url, key = request["url"], (request["url"], self._scope, allow_private)
        # The browser does not cache what it is handed, and would ask for a site's scripts on every page.
        is_file = event["resourceType"] in ("Script", "Stylesheet") and self._settings.keep_cookies
        if is_file and (kept := self._cache.get(key, headers)) and kept.is_fresh:
            return fulfilment(200, kept.answer.headers.multi_items(), kept.answer.base64_body)
        body = b"".join(b64decode(part["bytes"]) for part in request.get("postDataEntries", ()))
        async with self._hosts[urlsplit(url).netloc]:
            response = await self._transport.get(
                url,
                headers,
                SiteCookies(),
                allow_private=allow_private,
                max_bytes=self._settings.max_bytes,
                method=request["method"],
                content=None if request["method"] in ("GET", "HEAD") else body,
                stream_seconds=_STREAM_SECONDS,
            )
        if response.oversized or (response.truncated and "event-stream" not in (response.content_type or "")):
            return _failure("ConnectionClosed")
        if is_file and response.status == 200:
            self._cache.put(key, headers, Answer.of(response), is_script_file="?" not in url)
        return fulfilment(response.status, response.headers.multi_items(), b64encode(response.body))

    async def _on_socket(self, route: WebSocketRoute) -> None:
        """The page's socket opens when this returns."""
        answered = asyncio.Event()
        self._start(self._carry_socket(route, answered)).add_done_callback(lambda _: answered.set())
        await answered.wait()

    async def _carry_socket(self, route: WebSocketRoute, opened: asyncio.Event) -> None:
        with suppress(OSError, ValueError, WebSocketException, PlaywrightError):
            async with (
                guarded_proxy(self._settings, self._allow_private) as proxy,
                connect(
                    route.url,
                    proxy=proxy,
                    origin=Origin("{0.scheme}://{0.netloc}".format(urlsplit(self._page.url))),
                    subprotocols=list(map(Subprotocol, route.protocols)) or None,
                    additional_headers=await self._cookie_header(route.url),
                    user_agent_header=self._settings.user_agent,
                    max_size=self._settings.max_bytes,
                    close_timeout=0,
                ) as server,
            ):
                route.on_message(lambda message: self._start(_send_to(server, message)))
                route.on_close(lambda *_: self._start(server.close()))
                opened.set()
                async for message in server:
                    route.send(message)
        with suppress(PlaywrightError):
            await route.close()

    async def _cookie_header(self, url: str) -> dict[str, str]:
        """Playwright does not say which frame opened a socket, so all of them have to be of the socket's site."""
        if {site_of(frame.url) for frame in self._page.frames} - {""} != {site_of(url)}:
            return {}
        cookies = await self._page.context.cookies(url.replace("ws", "http", 1))
        pairs = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in cookies)
        return {"Cookie": pairs.encode().decode("latin-1")} if pairs else {}


async def _send_to(server: ClientConnection, message: str | bytes) -> None:
    with suppress(WebSocketException):
        await server.send(message)


def _failure(reason: str) -> Verdict:
    return "Fetch.failRequest", {"errorReason": reason}
