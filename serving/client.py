"""Clients for the HTTP service. While the service is down, they answer with an action that the user chose."""

import logging
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from functools import wraps
from itertools import islice
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, Unpack, cast, get_args

import httpx

from jsgate.decision import Action, Decision, Engines, Failure, Observation, Page, check_engines
from jsgate.errors import InputError, JsgateError, LimitError
from jsgate.features.html.urls import without_login
from jsgate.features.outcomes.headers import Headers
from jsgate.options import DecideOptions
from jsgate.serving.service import bodies
from jsgate.serving.service.bodies import AnyPage, Html, ObserveOptions, json_body, page_of

__all__ = ["AsyncClient", "Client", "ServiceError"]

logger = logging.getLogger(__name__)

_Http = TypeVar("_Http", httpx.Client, httpx.AsyncClient)
_Answer = TypeVar("_Answer")
_Arguments = ParamSpec("_Arguments")
_Reply = httpx.Response | httpx.HTTPError
_Options = Mapping[str, Any]

# This many URLs of the greatest length still fit within the default limit of a body.
_URLS_PER_REQUEST = 1000
# We drop an idle connection before the server does (after 5 s), so that no request is sent as it closes.
_POOL = httpx.Limits(max_connections=64, max_keepalive_connections=64, keepalive_expiry=3)


class ServiceError(JsgateError):
    """The service is down, busy or too slow, and the client has no fallback."""

    code = "service_unavailable"


class _Observation(Observation, Mapping[str, Any]):
    """An `Observation` whose fields can also be read by key, as in the service's JSON."""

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


class _BaseClient(Generic[_Http]):
    """Holds the settings, builds requests and reads replies, for both clients."""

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
        # httpx would refuse it on every call. That would look like an outage, and the log would show the token.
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
        """Open the HTTP client. Giving it a transport keeps a crawler's HTTP_PROXY out of these calls."""
        raise NotImplementedError

    async def _send(self, request: httpx.Request) -> httpx.Response:
        raise NotImplementedError

    async def _reply_to(self, request: httpx.Request) -> _Reply:
        try:
            return await self._send(request)
        except httpx.HTTPError as error:
            return error

    async def _post(self, path: str, body: bytes) -> _Reply:
        headers = {"Content-Type": "application/json"}
        return await self._reply_to(self._http.build_request("POST", path, content=body, headers=headers))

    async def _post_page(self, page: Page, options: _Options) -> _Reply:
        given = {**bodies.page_fields(page), **options}
        if isinstance(page.html, str):
            return await self._post("/predict", json_body({"html": page.html, **given}))
        headers = given.pop("headers")
        given["header"] = headers and [f"{name}: {value}" for name, value in headers.items()]
        # The content type is crawled text, so it travels escaped in the query and not as a header.
        query = bodies.given_fields(given)
        try:
            request = self._http.build_request("POST", "/v1/predict", content=page.html, params=query)
        except (httpx.InvalidURL, UnicodeError) as error:
            raise InputError(f"the page's URL or headers cannot be sent: {error}") from error
        return await self._reply_to(request)

    def _with_engines(self, options: _Options) -> dict[str, Any]:
        named = options.get("engines")
        return {**options, "engines": self.engines if named is None else check_engines(named)}

    def _read(self, reply: _Reply, parse: Callable[[Any], _Answer]) -> _Answer:
        """Parse a reply. An outage raises `ServiceError`, and the caller's own mistakes raise other errors."""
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

    def _answer_or_none(self, reply: _Reply, parse: Callable[[Any], _Answer]) -> _Answer | None:
        try:
            return self._read(reply, parse)
        except ServiceError:
            if self._fallback is None:
                raise
            return None


class AsyncClient(_BaseClient[httpx.AsyncClient]):
    """`Client` for asyncio, with the same arguments and methods."""

    def _open(self, **settings: Any) -> httpx.AsyncClient:
        return httpx.AsyncClient(transport=httpx.AsyncHTTPTransport(limits=_POOL), **settings)

    async def _send(self, request: httpx.Request) -> httpx.Response:
        return await self._http.send(request)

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
        """Decide one page, as `Gate.decide` does."""
        page = page_of(html, url, content_type, status, location, headers)
        asked = self._with_engines({**options, "checks": checks})
        try:
            return self._read(await self._post_page(page, asked), Decision.from_dict)
        except ServiceError as error:
            return self._fall_back(error, asked)

    async def decide_many(
        self, pages: Iterable[AnyPage], **options: Unpack[DecideOptions]
    ) -> list[Decision | Failure]:
        """Return one result for each page, in order."""
        results, asked = [], self._with_engines(options)
        for batch in bodies.batches(pages):
            reply = await self._post("/predict_batch", batch.body(asked))
            try:
                results += self._read(reply, batch.results)
            except ServiceError as error:
                results += batch.merge([self._fall_back(error, asked)] * len(batch.items))
            except LimitError as error:
                results += batch.merge([Failure.of(error)] * len(batch.items))
        return results

    async def observe(
        self,
        url: str,
        static: Html,
        rendered: Html | None,
        content_type: str | None = None,
        **options: Unpack[ObserveOptions],
    ) -> Observation | None:
        """Report a render, and learn whether it is enough. Returns None while the service is down."""
        body = bodies.report_body(page_of(static, url, content_type), rendered, self._with_engines(options))
        reply = await self._post("/observe", body)
        # A report that was not stored is no outage, since the answer still says what to try next.
        if isinstance(reply, httpx.Response) and reply.status_code == 503:
            with suppress(ValueError, LookupError, TypeError):
                if (row := reply.json())["reason"] == "not_stored":
                    if not self._not_storing:
                        logger.warning("The jsgate service cannot store what renders show.")
                    self._not_storing = True
                    return _Observation(row)
        self._not_storing = False
        return self._answer_or_none(reply, _Observation)

    async def look_again(
        self, /, urls: Iterable[str], *, engines: Engines = None, **tradeoff: float | None
    ) -> list[str]:
        """Return those of these static pages that site memory would now render, or none during an outage."""
        listed = list(urls) if isinstance(urls, Iterable) and not isinstance(urls, str) else None
        if listed is None or not all(isinstance(url, str) for url in listed):
            raise InputError("look_again takes a list of URLs")
        # The service answers with the URLs as they were sent, and the caller wants them as they were given.
        given = {without_login(url).encode("utf-8", "replace").decode(): url for url in listed}
        unsent, options = iter(given), self._with_engines({**tradeoff, "engines": engines})
        again: list[str] = []
        while some := list(islice(unsent, _URLS_PER_REQUEST)):
            reply = await self._post("/look_again", json_body({"urls": some, **options}))
            again += self._answer_or_none(reply, lambda answer: [given[url] for url in answer["urls"]]) or []
        return again

    async def release(self, url: str) -> None:
        """Say that a render which the gate asked for will not be reported."""
        if not isinstance(url, str):
            raise InputError(f"release takes the page's URL, not {type(url).__name__}")
        self._answer_or_none(await self._post("/release", json_body({"url": without_login(url)})), dict)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()


def _blocking(
    method: Callable[Concatenate[Any, _Arguments], Coroutine[Any, Any, _Answer]],
) -> Callable[Concatenate[Any, _Arguments], _Answer]:
    """Turn a method of `AsyncClient` into one of `Client`.

    `Client._send` blocks instead of waiting, so the coroutine runs to its end in one step, with no event loop.
    """

    @wraps(method)
    def run(client: Any, /, *arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Answer:
        try:
            method(client, *arguments, **keywords).send(None)
        except StopIteration as end:
            return cast(_Answer, end.value)
        raise AssertionError("a blocking client has nothing to wait for")

    return run


class Client(_BaseClient[httpx.Client]):
    """Calls the service with the methods of `Gate`, which take the same arguments and give the same results.

    Threads may share one client. `engines` is the default for the calls that name none.

    - The service may be down, busy (429), failing (5xx) or silent for `timeout` seconds. A decision then has
      the action `fallback` and the reason `service_unavailable`, and `observe` returns None. With
      `fallback=None`, `ServiceError` is raised instead.
    - `fallback="static"` keeps an outage cheap, and `"render"` keeps it complete. A fallback's probability is a
      placeholder: 1 for `render`, and otherwise 0.
    - The client logs one warning for each outage. It does not retry, and it ignores `HTTP_PROXY`.
    - If the service refuses the input or the token, `InputError` or `LimitError` is raised. A bad page in a
      batch gives a `Failure`.
    - If site memory cannot keep a report, `observe` returns an `Observation` whose `stored` is false.
    - `decide_many` takes any number of pages, and sends them in batches that fit the default limits. A `budget`
      holds within each batch. If the service has a lower `--max-batch` or `--max-body`, keep each call within
      it, or every page of the refused batch is a `Failure`.
    - Of a page's `headers`, only those that bear on a decision are sent. Cookies and a URL's login never are.
    """

    def _open(self, **settings: Any) -> httpx.Client:
        return httpx.Client(transport=httpx.HTTPTransport(limits=_POOL), **settings)

    async def _send(self, request: httpx.Request) -> httpx.Response:
        return self._http.send(request)

    decide = _blocking(AsyncClient.decide)
    decide_many = _blocking(AsyncClient.decide_many)
    observe = _blocking(AsyncClient.observe)
    look_again = _blocking(AsyncClient.look_again)
    release = _blocking(AsyncClient.release)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()
