"""Answers one page's requests: with the bytes that were fetched, from the cache, or through the transport."""

import asyncio
from base64 import b64encode
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from httpx import Headers

from jsgate.features.html.sites import site_of
from jsgate.features.html.urls import without_login
from jsgate.web.browser.request_rules import is_skipped_tracker, with_user_headers
from jsgate.web.engines.light.cache import Answer, ResponseCache
from jsgate.web.engines.light.cookies import PageCookies
from jsgate.web.engines.light.documents import as_document
from jsgate.web.engines.light.idle_scripts import stand_in_for
from jsgate.web.fetch.fetched import Fetched, FetchError
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.fetch.transport import Transport

STREAM_SECONDS = 2.0
"""How long a stream of server-sent events is listened to."""

_CONNECTIONS_PER_HOST = 3
"""Scripts get this many connections and data as many again. Each further one would cost a TLS handshake."""
_MOST_REQUESTS = 1000
_MOST_BYTES = 64 * 2**20
_OURS_TO_SET = ("cookie", "host", "origin", "user-agent", "content-length", "accept-encoding", "connection")
_SIMPLE_HEADERS = frozenset({"accept", "accept-language", "content-language", "referer", "range"})
_SIMPLE_TYPES = ("text/plain", "application/x-www-form-urlencoded", "multipart/form-data")


@dataclass(frozen=True, slots=True)
class Request:
    kind: str
    """`document`, `script`, `xhr`, `fetch` or `eventsource`."""
    url: str
    method: str
    headers: dict[str, str]
    """With names in lower case."""
    body: bytes | None = None
    body_withheld: bool = False
    """The engine does not hand over a body of more than 64 kB."""

    @property
    def is_data(self) -> bool:
        return self.kind in ("xhr", "fetch", "eventsource")


class PageNetwork:
    """The engine leaves the same-origin policy to whoever answers its requests, so that is kept here too."""

    def __init__(
        self,
        page: Fetched,
        named_url: str,
        settings: FetchSettings,
        load: Collection[str],
        transport: Transport,
        cache: ResponseCache,
    ) -> None:
        self.cookies = PageCookies(page)
        self.document_url = page.final_url
        self.allow_private = page.private
        """Whether the page may reach private addresses. It turns false once the page moves to a public one."""
        self.moved_scripts: set[str] = set()
        """The origins that have redirected a script."""
        self._replay: Fetched | None = page
        self._named_url = named_url
        self._settings = settings
        self._load = load
        self._transport = transport
        self._cache = cache
        self._hosts = defaultdict[object, asyncio.Semaphore](lambda: asyncio.Semaphore(_CONNECTIONS_PER_HOST))
        self._requests = self._bytes = 0

    def skips(self, request: Request) -> bool:
        if request.kind == "document":
            return False
        if request.kind != "script" and not request.is_data:
            return True
        return is_skipped_tracker(request.url, site_of(self.document_url), self._load)

    async def answer(self, request: Request) -> Answer:
        """Follows redirects here, since the engine would follow them without our checks. Raises `FetchError`."""
        if self._replay and request.kind == "document":
            page, self._replay = self._replay, None
            return as_document(page)
        stand_in = stand_in_for(request.url, load_trackers="trackers" in self._load)
        if stand_in is not None and request.kind == "script":
            return Answer(200, Headers({"content-type": "text/javascript"}), b64encode(stand_in))
        for _ in range(self._settings.max_redirects + 1):
            answer = await self._one_answer(request)
            if not answer.location:
                return answer
            if request.kind == "script":
                self.moved_scripts.add(origin_of(request.url))
            request = _redirected(request, answer.status, answer.location)
        raise FetchError("too_many_redirects", "too many redirects")

    async def _one_answer(self, request: Request) -> Answer:
        self._requests += 1
        if self._requests > _MOST_REQUESTS or self._bytes > _MOST_BYTES or request.body_withheld:
            raise FetchError("request_limit", "the page asks for too much")
        if not request.url.startswith(("http://", "https://")):
            raise FetchError("bad_url", "only HTTP is answered")
        crosses = request.is_data and origin_of(request.url) != origin_of(self.document_url)
        if crosses and (asking := _preflight(request)):
            self._check_sharing(await self._cached_or_sent(asking, self._headers(asking, crosses)))
        answer = await self._cached_or_sent(request, self._headers(request, crosses))
        if crosses and answer.status >= 400 and not self._is_shared(answer):
            return Answer(answer.status, Headers())  # The status tells a passing failure from a lasting one.
        if crosses and not answer.location:
            self._check_sharing(answer)
        self._bytes += len(answer.base64_body) * 3 // 4
        return answer

    def _headers(self, request: Request, crosses: bool) -> dict[str, str]:
        own = {
            name: value
            for name, value in request.headers.items()
            if name not in _OURS_TO_SET and not name.startswith(("sec-", "proxy-", "transfer-"))
        }
        # If the page has moved to another site, that site's scripts must not get the user's credentials sent.
        named_url = self._named_url if request.kind == "document" or self.is_own_site(request.url) else ""
        given = self._settings.headers_for(request.url, named_url)
        origin = {"origin": origin_of(self.document_url)} if crosses or request.method != "GET" else {}
        return {"accept": "*/*"} | with_user_headers(own, given, by_script=request.is_data) | origin

    async def _cached_or_sent(self, request: Request, headers: dict[str, str]) -> Answer:
        if request.kind == "document":
            return as_document(await self._send(request, headers))
        if request.method != "GET":
            return Answer.of(await self._send(request, headers))
        cookie = self.cookies.jar_for(request.url, self.document_url).header_for(request.url)
        # Sites share a library's script, but nothing that was asked for with cookies.
        scope = self.allow_private, cookie and site_of(self.document_url)
        key = (request.url, scope, *sorted(pair for pair in headers.items() if pair[0] != "referer"))
        sent = headers | {"cookie": cookie or ""}
        entry = self._cache.get(key, sent)
        if entry and entry.is_fresh:
            return entry.answer
        response = await self._send(request, headers | (entry.conditions if entry else {}))
        answer = entry.answer if entry and response.status == 304 else Answer.of(response)
        if not response.truncated:
            self._cache.put(key, sent, answer, is_script_file=not request.is_data and "?" not in request.url)
        return answer

    async def _send(self, request: Request, headers: dict[str, str]) -> Fetched:
        is_document = request.kind == "document"
        cookies = self.cookies.jar_for(request.url, request.url if is_document else self.document_url)
        async with self._hosts[origin_of(request.url), request.is_data]:
            try:
                response = await self._transport.get(
                    request.url,
                    headers,
                    cookies,
                    allow_private=self.allow_private,
                    max_bytes=self._settings.max_bytes,
                    method=request.method,
                    content=request.body,
                    stream_seconds=STREAM_SECONDS,
                )
            except ValueError as error:
                raise FetchError("bad_url", str(error)) from error
        if response.oversized:
            raise FetchError("request_limit", "the answer is too large")
        if response.truncated and "event-stream" not in (response.content_type or ""):
            raise FetchError("truncated", "the answer stops short")
        if is_document:
            self.allow_private = self.allow_private and response.private
        return response

    def _is_shared(self, answer: Answer) -> bool:
        return answer.headers.get("access-control-allow-origin") in ("*", origin_of(self.document_url))

    def _check_sharing(self, answer: Answer) -> None:
        if not self._is_shared(answer):
            raise FetchError("cors", "the other origin does not share its answer with this page")

    def is_own_site(self, url: str) -> bool:
        return site_of(url) == site_of(self.document_url)


def _redirected(request: Request, status: int, url: str) -> Request:
    """The next request. What the script sent as its login stays with the origin that it was meant for."""
    dropped = set() if origin_of(url) == origin_of(request.url) else {"authorization"}
    if request.method != "HEAD" and (status == 303 or (status in (301, 302) and request.method == "POST")):
        request = replace(request, method="GET", body=None)
        dropped.add("content-type")
    headers = {name: value for name, value in request.headers.items() if name not in dropped}
    return replace(request, url=without_login(url).partition("#")[0], headers=headers)


def _preflight(request: Request) -> Request | None:
    """The CORS preflight request that a browser would send first, or None if the request needs none."""
    names = request.headers.keys() - _SIMPLE_HEADERS - set(_OURS_TO_SET)
    if request.kind == "eventsource":
        names -= {"cache-control", "last-event-id"}
    if request.headers.get("content-type", "").lower().startswith(_SIMPLE_TYPES):
        names.discard("content-type")
    asked = ",".join(sorted(name for name in names if not name.startswith("sec-")))
    if not asked and request.method in ("GET", "HEAD", "POST"):
        return None
    headers = {"access-control-request-method": request.method}
    headers |= {"access-control-request-headers": asked} if asked else {}
    return Request(request.kind, request.url, "OPTIONS", headers)


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
