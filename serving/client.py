"""Clients for the HTTP service, which answer with a chosen action while it is down."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, Self, TypeVar, Unpack, get_args

import httpx

from jsgate.decision import Action, Decision, Failure, Page
from jsgate.errors import InputError, JsgateError, LimitError
from jsgate.features.html.document import decode
from jsgate.features.outcomes.headers import Headers
from jsgate.options import DecideOptions
from jsgate.serving.service.limits import MAX_BATCH_PAGES, MAX_BODY_BYTES

__all__ = ["AsyncClient", "Client", "ServiceError"]

logger = logging.getLogger(__name__)

_Http = TypeVar("_Http", httpx.Client, httpx.AsyncClient)
_Answer = TypeVar("_Answer")
_Reply = httpx.Response | httpx.HTTPError
_AnyPage = Page | bytes | str | Mapping[str, Any] | tuple[Any, ...]
_Requests = Iterable[Sequence[str]]

# So many of the longest URLs still fit the default limit of a body.
_URLS_PER_REQUEST = 1000
# An idle connection is dropped before the server would close it (5 s), so no request meets that close.
_POOL = httpx.Limits(max_connections=64, max_keepalive_connections=64, keepalive_expiry=3)


class ServiceError(JsgateError):
    """The service is down, busy or too slow, and the client has no fallback."""

    code = "service_unavailable"


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in fields.items() if value is not None}
    if "require" in given:
        require = given["require"]
        given["require"] = [require] if isinstance(require, str) else list(require)
    return given


def _json(fields: Mapping[str, Any]) -> bytes:
    return json.dumps(_given(fields), ensure_ascii=False).encode("utf-8", "replace")


def _page_fields(page: Page) -> dict[str, Any]:
    return {
        "url": page.url,
        "content_type": page.content_type,
        "status": page.status,
        "location": page.location,
        # The content type and the location stand above, which keeps most requests fit for an older service.
        "headers": {
            name: value
            for name, value in (page.headers or {}).items()
            if name not in ("content-type", "location")
        }
        or None,
    }


def _batch_item(page: _AnyPage) -> bytes | Failure:
    try:
        page = Page.of(page)
        return _json({"html": decode(page.html, page.content_type), **_page_fields(page)})
    except JsgateError as error:
        return Failure.of(error)


def _result(row: Mapping[str, Any]) -> Decision | Failure:
    return Failure(row["error"], row["reason"]) if row["error"] else Decision.from_dict(row)


@dataclass
class _Batch:
    """Pages that fit one request, with a `Failure` in the place of each that cannot be sent."""

    items: list[bytes | Failure]

    def body(self, options: DecideOptions) -> bytes:
        pages = b",".join(item for item in self.items if isinstance(item, bytes))
        return _json({**options, "pages": []}).removesuffix(b"]}") + pages + b"]}"

    def merge(self, results: Iterable[Decision | Failure]) -> list[Decision | Failure]:
        answers = list(results)
        return [answers.pop(0) if isinstance(item, bytes) else item for item in self.items]


def _batches(pages: Iterable[_AnyPage]) -> Iterator[_Batch]:
    if isinstance(pages, bytes | str | Mapping):
        raise InputError("decide_many takes a list of pages; use decide for one")
    items: list[bytes | Failure] = []
    size = 0
    for item in map(_batch_item, pages):
        length = len(item) if isinstance(item, bytes) else 0
        if items and (len(items) == MAX_BATCH_PAGES or size + length > MAX_BODY_BYTES // 2):
            yield _Batch(items)
            items, size = [], 0
        items.append(item)
        size += length
    if items:
        yield _Batch(items)


class _BaseClient(Generic[_Http]):
    """Builds requests and reads replies. The subclasses only send."""

    _http: _Http

    def __init__(
        self, base_url: str, token: str | None = None, fallback: Action | None = "static", timeout: float = 10
    ) -> None:
        if fallback is not None and fallback not in get_args(Action):
            raise InputError(f"fallback must be None or one of {', '.join(get_args(Action))}: {fallback!r}")
        if not base_url.lower().startswith(("http://", "https://")):
            raise InputError(f"the service's address must start with http:// or https://: {base_url!r}")
        token = (token or "").strip()  # A secret read from a file ends in a newline.
        # httpx would refuse it on every call, which looks like an outage, in words that show the token.
        if not token.isprintable():
            raise InputError("the token holds a line break or another control character")
        self._fallback = fallback
        self._down = False
        headers = {"Authorization": f"Bearer {token}".encode()} if token else {}
        try:
            self._http = self._open(base_url=base_url, headers=headers, timeout=timeout)
        except httpx.InvalidURL as error:
            raise InputError(f"bad service address {base_url!r}: {error}") from error

    def _open(self, **settings: Any) -> _Http:
        """Opens on a transport of its own, which keeps a crawler's HTTP_PROXY out of these calls."""
        raise NotImplementedError

    def _post(self, path: str, body: bytes) -> httpx.Request:
        headers = {"Content-Type": "application/json"}
        return self._http.build_request("POST", path, content=body, headers=headers)

    def _decide_request(self, page: Page, options: DecideOptions) -> httpx.Request:
        fields = {**_page_fields(page), **options}
        if isinstance(page.html, str):
            return self._post("/predict", _json({"html": page.html, **fields}))
        headers = fields.pop("headers")
        fields["header"] = headers and [f"{name}: {value}" for name, value in headers.items()]
        # The content type is crawled text, so it travels escaped in the query and not as a header.
        try:
            return self._http.build_request("POST", "/v1/predict", content=page.html, params=_given(fields))
        except (httpx.InvalidURL, UnicodeError) as error:
            raise InputError(f"the page's URL or headers cannot be sent: {error}") from error

    def _observe_request(
        self,
        url: str,
        static: bytes | str,
        rendered: bytes | str,
        content_type: str | None,
        refused: _Requests,
        missing: _Requests,
    ) -> httpx.Request:
        pair = {
            "static": decode(static, content_type),
            "rendered": decode(rendered, "text/html; charset=utf-8"),
        }
        failed = {"refused": list(refused) or None, "missing": list(missing) or None}
        return self._post("/observe", _json({"url": url, **pair, **failed}))

    def _look_again_requests(
        self, urls: Iterable[str], tradeoff: Mapping[str, Any]
    ) -> Iterator[httpx.Request]:
        if isinstance(urls, str):
            raise InputError("look_again takes a list of URLs")
        urls = iter(urls)
        while some := list(islice(urls, _URLS_PER_REQUEST)):
            yield self._post("/look_again", _json({"urls": some, **tradeoff}))

    def _read(self, reply: _Reply, parse: Callable[[Any], _Answer]) -> _Answer:
        """`ServiceError` is for an outage; the caller's own mistakes are other errors."""
        if isinstance(reply, httpx.HTTPError):
            raise self._outage(f"{type(reply).__name__}: {reply}".removesuffix(": "))
        if reply.is_server_error or reply.status_code in (408, 429):
            raise self._outage(f"HTTP {reply.status_code}")
        try:
            if reply.is_success:
                answer = parse(reply.json())
                self._down = False
                return answer
            refusal = reply.json()["error"]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._outage(f"HTTP {reply.status_code} from something that is not jsgate") from None
        raise (LimitError if reply.status_code == 413 else InputError)(refusal)

    def _outage(self, cause: str) -> ServiceError:
        if not self._down:
            logger.warning("The jsgate service is unavailable (%s).", cause)
        self._down = True
        return ServiceError(f"the jsgate service is unavailable ({cause})")

    def _fall_back(self, error: ServiceError) -> Decision:
        if self._fallback is None:
            raise error
        return Decision(self._fallback, float(self._fallback == "render"), error.code, detail=str(error))

    def _decision(self, reply: _Reply) -> Decision:
        try:
            return self._read(reply, Decision.from_dict)
        except ServiceError as error:
            return self._fall_back(error)

    def _decisions(self, batch: _Batch, reply: _Reply) -> list[Decision | Failure]:
        try:
            return self._read(reply, lambda rows: batch.merge(map(_result, rows)))
        except ServiceError as error:
            return batch.merge([self._fall_back(error)] * len(batch.items))
        except LimitError as error:
            return batch.merge([Failure.of(error)] * len(batch.items))

    def _answer_or_none(self, reply: _Reply) -> dict[str, Any] | None:
        try:
            return self._read(reply, dict)
        except ServiceError:
            if self._fallback is None:
                raise
            return None


class Client(_BaseClient[httpx.Client]):
    """`Gate`'s verbs over HTTP. Thread-safe.

    While the service is down, busy or slower than `timeout` seconds, a decision has the action
    `fallback` and the reason `service_unavailable`; with `fallback=None`, `ServiceError` is raised.
    A page or an argument that the service refuses raises, as it would in process.
    """

    def _open(self, **settings: Any) -> httpx.Client:
        return httpx.Client(transport=httpx.HTTPTransport(limits=_POOL), **settings)

    def _send(self, request: httpx.Request) -> _Reply:
        try:
            return self._http.send(request)
        except httpx.HTTPError as error:
            return error

    def decide(
        self,
        html: bytes | str,
        url: str | None = None,
        content_type: str | None = None,
        status: int = 200,
        *,
        location: str | None = None,
        headers: Headers | None = None,
        **options: Unpack[DecideOptions],
    ) -> Decision:
        request = self._decide_request(Page(html, url, content_type, status, location, headers), options)
        return self._decision(self._send(request))

    def decide_many(
        self, pages: Iterable[_AnyPage], **options: Unpack[DecideOptions]
    ) -> list[Decision | Failure]:
        """One result a page, in order. Any number is sent in batches within the default limits."""
        results = []
        for batch in _batches(pages):
            results += self._decisions(batch, self._send(self._post("/predict_batch", batch.body(options))))
        return results

    def observe(
        self,
        url: str,
        static: bytes | str,
        rendered: bytes | str,
        content_type: str | None = None,
        *,
        refused: _Requests = (),
        missing: _Requests = (),
    ) -> dict[str, Any] | None:
        """Report a render to the service's site memory. Gives what it learned, or None while it is down."""
        return self._answer_or_none(
            self._send(self._observe_request(url, static, rendered, content_type, refused, missing))
        )

    def look_again(self, urls: Iterable[str], **tradeoff: float | None) -> list[str]:
        """Those of the pages left static that site memory would render by now. None of them while it is down."""
        answers = [
            self._answer_or_none(self._send(each)) for each in self._look_again_requests(urls, tradeoff)
        ]
        return [url for answer in answers if answer for url in answer["urls"]]

    def release(self, url: str) -> None:
        """Say that a render which was asked for will not be reported."""
        self._answer_or_none(self._send(self._post("/release", _json({"url": url}))))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()


class AsyncClient(_BaseClient[httpx.AsyncClient]):
    """`Client` for asyncio."""

    def _open(self, **settings: Any) -> httpx.AsyncClient:
        return httpx.AsyncClient(transport=httpx.AsyncHTTPTransport(limits=_POOL), **settings)

    async def _send(self, request: httpx.Request) -> _Reply:
        try:
            return await self._http.send(request)
        except httpx.HTTPError as error:
            return error

    async def decide(
        self,
        html: bytes | str,
        url: str | None = None,
        content_type: str | None = None,
        status: int = 200,
        *,
        location: str | None = None,
        headers: Headers | None = None,
        **options: Unpack[DecideOptions],
    ) -> Decision:
        request = self._decide_request(Page(html, url, content_type, status, location, headers), options)
        return self._decision(await self._send(request))

    async def decide_many(
        self, pages: Iterable[_AnyPage], **options: Unpack[DecideOptions]
    ) -> list[Decision | Failure]:
        results = []
        for batch in _batches(pages):
            reply = await self._send(self._post("/predict_batch", batch.body(options)))
            results += self._decisions(batch, reply)
        return results

    async def observe(
        self,
        url: str,
        static: bytes | str,
        rendered: bytes | str,
        content_type: str | None = None,
        *,
        refused: _Requests = (),
        missing: _Requests = (),
    ) -> dict[str, Any] | None:
        return self._answer_or_none(
            await self._send(self._observe_request(url, static, rendered, content_type, refused, missing))
        )

    async def look_again(self, urls: Iterable[str], **tradeoff: float | None) -> list[str]:
        answers = [
            self._answer_or_none(await self._send(each)) for each in self._look_again_requests(urls, tradeoff)
        ]
        return [url for answer in answers if answer for url in answer["urls"]]

    async def release(self, url: str) -> None:
        self._answer_or_none(await self._send(self._post("/release", _json({"url": url}))))

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()
