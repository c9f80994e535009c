"""Clients for the HTTP service, which answer with a chosen action while it is down."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from itertools import islice
from typing import Any, Generic, Self, TypeVar, Unpack, get_args

import httpx

from jsgate.decision import Action, Decision, Engines, Failure, Observation, Page, check_engines
from jsgate.errors import InputError, JsgateError, LimitError
from jsgate.features.html.urls import without_login
from jsgate.features.outcomes.headers import Headers
from jsgate.options import DecideOptions
from jsgate.serving.service import bodies
from jsgate.serving.service.bodies import AnyPage, Batch, Html, ObserveOptions, json_body, page_of

__all__ = ["AsyncClient", "Client", "ServiceError"]

logger = logging.getLogger(__name__)

_Http = TypeVar("_Http", httpx.Client, httpx.AsyncClient)
_Answer = TypeVar("_Answer")
_Reply = httpx.Response | httpx.HTTPError
_Options = Mapping[str, Any]

# So many of the longest URLs still fit the default limit of a body.
_URLS_PER_REQUEST = 1000
# An idle connection is dropped before the server would close it (5 s), so no request meets that close.
_POOL = httpx.Limits(max_connections=64, max_keepalive_connections=64, keepalive_expiry=3)


class ServiceError(JsgateError):
    """The service is down, busy or too slow, and the client has no fallback."""

    code = "service_unavailable"


class _Observation(Observation, Mapping[str, Any]):
    """Its fields can also be read by key, as in the service's JSON."""

    _row: Mapping[str, Any]

    def __init__(self, row: Mapping[str, Any]) -> None:
        super().__init__(
            **{field.name: row[field.name] for field in fields(Observation) if field.name in row}
        )
        object.__setattr__(self, "_row", row)

    def __getitem__(self, name: str) -> Any:
        return self._row[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._row)

    def __len__(self) -> int:
        return len(self._row)

    def __eq__(self, other: object) -> bool:
        return self.to_dict() == other.to_dict() if isinstance(other, Observation) else self._row == other

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._row,)


def _result(row: Mapping[str, Any]) -> Decision | Failure:
    return Failure(row["error"], row["reason"]) if row["error"] else Decision.from_dict(row)


class _BaseClient(Generic[_Http]):
    """Builds requests and reads replies. The subclasses only send."""

    _http: _Http

    def __init__(
        self,
        base_url: str,
        token: str | None = None,
        fallback: Action | None = "static",
        timeout: float = 10,
        *,
        engines: Engines = None,
    ) -> None:
        if fallback is not None and fallback not in get_args(Action):
            raise InputError(f"fallback must be None or one of {', '.join(get_args(Action))}: {fallback!r}")
        if not base_url.lower().startswith(("http://", "https://")):
            raise InputError(f"the service's address must start with http:// or https://: {base_url!r}")
        token = (token or "").strip()  # A secret read from a file ends in a newline.
        # httpx would refuse it on every call, which looks like an outage, in words that show the token.
        if not token.isprintable():
            raise InputError("the token holds a line break or another control character")
        self.engines = check_engines(engines)
        self._fallback = fallback
        self._down = self._not_storing = False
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

    def _with_engines(self, options: _Options) -> dict[str, Any]:
        named = options.get("engines")
        return {**options, "engines": self.engines if named is None else check_engines(named)}

    def _decide_request(self, page: Page, options: _Options) -> httpx.Request:
        given = {**bodies.page_fields(page), **options}
        if isinstance(page.html, str):
            return self._post("/predict", json_body({"html": page.html, **given}))
        headers = given.pop("headers")
        given["header"] = headers and [f"{name}: {value}" for name, value in headers.items()]
        # The content type is crawled text, so it travels escaped in the query and not as a header.
        query = bodies.given_fields(given)
        try:
            return self._http.build_request("POST", "/v1/predict", content=page.html, params=query)
        except (httpx.InvalidURL, UnicodeError) as error:
            raise InputError(f"the page's URL or headers cannot be sent: {error}") from error

    def _observe_request(self, static: Page, rendered: Html | None, options: _Options) -> httpx.Request:
        return self._post("/observe", bodies.report_body(static, rendered, self._with_engines(options)))

    def _look_again_requests(self, urls: Iterable[str], options: _Options) -> Iterator[httpx.Request]:
        urls, options = iter(urls), self._with_engines(options)
        while some := list(islice(urls, _URLS_PER_REQUEST)):
            yield self._post("/look_again", json_body({"urls": some, **options}))

    def _release_request(self, url: str) -> httpx.Request:
        if not isinstance(url, str):
            raise InputError(f"release takes the page's URL, not {type(url).__name__}")
        return self._post("/release", json_body({"url": without_login(url)}))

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

    def _fall_back(self, error: ServiceError, options: _Options) -> Decision:
        if self._fallback is None:
            raise error
        renders = self._fallback == "render"
        engine = options["engines"][0] if renders and options["engines"] else None
        return Decision(self._fallback, float(renders), error.code, str(error), next_engine=engine)

    def _decision(self, reply: _Reply, options: _Options) -> Decision:
        try:
            return self._read(reply, Decision.from_dict)
        except ServiceError as error:
            return self._fall_back(error, options)

    def _decisions(self, batch: Batch, reply: _Reply, options: _Options) -> list[Decision | Failure]:
        try:
            return self._read(reply, lambda rows: batch.merge(map(_result, rows)))
        except ServiceError as error:
            return batch.merge([self._fall_back(error, options)] * len(batch.items))
        except LimitError as error:
            return batch.merge([Failure.of(error)] * len(batch.items))

    def _observation(self, reply: _Reply) -> Observation | None:
        """A report that was not stored is no outage: the answer still says what to try next."""
        if isinstance(reply, httpx.Response) and reply.status_code == 503:
            with suppress(ValueError, LookupError, TypeError):
                if (row := reply.json())["reason"] == "not_stored":
                    if not self._not_storing:
                        logger.warning("The jsgate service cannot store what renders show.")
                    self._not_storing = True
                    return _Observation(row)
        self._not_storing = False
        return self._answer_or_none(reply, _Observation)

    def _urls_again(self, reply: _Reply, given: Mapping[str, str]) -> list[str]:
        return self._answer_or_none(reply, lambda answer: [given[url] for url in answer["urls"]]) or []

    def _answer_or_none(self, reply: _Reply, parse: Callable[[Any], _Answer]) -> _Answer | None:
        try:
            return self._read(reply, parse)
        except ServiceError:
            if self._fallback is None:
                raise
            return None


def _by_sent_url(urls: Iterable[str]) -> dict[str, str]:
    """The caller's URLs, under the form in which they are sent and come back."""
    listed = list(urls) if isinstance(urls, Iterable) and not isinstance(urls, str) else None
    if listed is None or not all(isinstance(url, str) for url in listed):
        raise InputError("look_again takes a list of URLs")
    return {without_login(url).encode("utf-8", "replace").decode(): url for url in listed}


class Client(_BaseClient[httpx.Client]):
    """`Gate`'s verbs over HTTP. Thread-safe.

    While the service is down, busy or slower than `timeout` seconds, a decision has the action
    `fallback` and the reason `service_unavailable`; with `fallback=None`, `ServiceError` is raised.
    A page or an argument that the service refuses raises, as it would in process. `engines` is the default
    for the calls that name none.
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
        html: Html,
        url: str | None = None,
        content_type: str | None = None,
        status: int = 200,
        *,
        location: str | None = None,
        headers: Headers | None = None,
        checks: bool = True,
        **options: Unpack[DecideOptions],
    ) -> Decision:
        page = page_of(html, url, content_type, status, location, headers)
        asked = self._with_engines({**options, "checks": checks})
        return self._decision(self._send(self._decide_request(page, asked)), asked)

    def decide_many(
        self, pages: Iterable[AnyPage], **options: Unpack[DecideOptions]
    ) -> list[Decision | Failure]:
        """One result a page, in order. Any number is sent in batches within the default limits."""
        results, asked = [], self._with_engines(options)
        for batch in bodies.batches(pages):
            reply = self._send(self._post("/predict_batch", batch.body(asked)))
            results += self._decisions(batch, reply, asked)
        return results

    def observe(
        self,
        url: str,
        static: Html,
        rendered: Html | None,
        content_type: str | None = None,
        **options: Unpack[ObserveOptions],
    ) -> Observation | None:
        """Report a render, and hear whether it is enough. Gives None while the service is down."""
        request = self._observe_request(page_of(static, url, content_type), rendered, options)
        return self._observation(self._send(request))

    def look_again(
        self, urls: Iterable[str], *, engines: Engines = None, **tradeoff: float | None
    ) -> list[str]:
        """Those of the pages left static that site memory would render by now. None of them while it is down."""
        given, again = _by_sent_url(urls), []
        for request in self._look_again_requests(given, {**tradeoff, "engines": engines}):
            again += self._urls_again(self._send(request), given)
        return again

    def release(self, url: str) -> None:
        """Say that a render which was asked for will not be reported."""
        self._answer_or_none(self._send(self._release_request(url)), dict)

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
        html: Html,
        url: str | None = None,
        content_type: str | None = None,
        status: int = 200,
        *,
        location: str | None = None,
        headers: Headers | None = None,
        checks: bool = True,
        **options: Unpack[DecideOptions],
    ) -> Decision:
        page = page_of(html, url, content_type, status, location, headers)
        asked = self._with_engines({**options, "checks": checks})
        return self._decision(await self._send(self._decide_request(page, asked)), asked)

    async def decide_many(
        self, pages: Iterable[AnyPage], **options: Unpack[DecideOptions]
    ) -> list[Decision | Failure]:
        results, asked = [], self._with_engines(options)
        for batch in bodies.batches(pages):
            reply = await self._send(self._post("/predict_batch", batch.body(asked)))
            results += self._decisions(batch, reply, asked)
        return results

    async def observe(
        self,
        url: str,
        static: Html,
        rendered: Html | None,
        content_type: str | None = None,
        **options: Unpack[ObserveOptions],
    ) -> Observation | None:
        request = self._observe_request(page_of(static, url, content_type), rendered, options)
        return self._observation(await self._send(request))

    async def look_again(
        self, urls: Iterable[str], *, engines: Engines = None, **tradeoff: float | None
    ) -> list[str]:
        given, again = _by_sent_url(urls), []
        for request in self._look_again_requests(given, {**tradeoff, "engines": engines}):
            again += self._urls_again(await self._send(request), given)
        return again

    async def release(self, url: str) -> None:
        self._answer_or_none(await self._send(self._release_request(url)), dict)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()
