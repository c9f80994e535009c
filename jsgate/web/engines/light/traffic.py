"""The requests that the engine has paused for us: answers each, and notes what came of it."""

import asyncio
import time
from base64 import b64decode, b64encode
from collections import Counter
from contextlib import suppress

from httpx import Headers

from jsgate.features.content.unanswered import went_unanswered
from jsgate.features.html.sites import site_of
from jsgate.web.engines.light.cache import Answer
from jsgate.web.engines.light.devtools import DevTools, Message
from jsgate.web.engines.light.network import PageNetwork, Request
from jsgate.web.engines.light.process import LightProcess
from jsgate.web.fetch.fetched import REDIRECTS, FetchError, is_passing

COOKIE_URL = "https://cookie.jsgate.invalid/"
"""The page's script reports each write to `document.cookie` as a request, so that it keeps its place in line."""

_EMPTY_PAGE = Answer(200, Headers({"content-type": "text/html"}), b64encode(b"<!DOCTYPE html>"))
_MOST_NOTES = 100
_OVERLOADED = frozenset({"status_429", "status_502", "status_503", "status_504"})
_ASKED_UNTIL_POLLING = 3


class Traffic:
    def __init__(self, process: LightProcess, network: PageNetwork) -> None:
        self.seen = 0
        """Requests and new documents so far, less the skipped requests."""
        self.news = 0
        """Answers so far, less those to a page that polls."""
        self.polls = False
        """Whether the page has asked for the same data twice, as it does when it waits for its server."""
        self.navigating = False
        """From the request for a document until the engine shows it."""
        self.status: int | None = None
        self.refresh: str | None = None
        """The document's Refresh header, which the engine ignores."""
        self.refused: list[tuple[str, str]] = []
        self.missing: list[tuple[str, str]] = []
        self.failures: dict[tuple[str, str], str] = {}
        """The cause for each request whose last try failed."""
        self.lost_module = False
        """The engine looks for a redirected module's imports beside its old address, and finds none."""
        self._script_moved = False
        self._process = process
        self._devtools: DevTools = process.devtools
        self._network = network
        self._tasks: set[asyncio.Task[None]] = set()
        self._pending: dict[asyncio.Task[None], Request] = {}
        self._asked: Counter[str] = Counter()
        self._asked_for_data: set[tuple[str, bytes | None]] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._pending)

    def on_request(self, event: Message, main_frame: str) -> None:
        asked = event["request"]
        parts = [b64decode(entry.get("bytes", "")) for entry in asked.get("postDataEntries", ())]
        request = Request(
            kind=event["resourceType"].lower(),
            url=asked["url"].partition("#")[0],
            method=asked["method"],
            headers={name.lower(): str(value) for name, value in asked["headers"].items()},
            body=b"".join(parts) if parts or asked["method"] in ("POST", "PUT", "PATCH") else None,
            body_withheld=bool(asked.get("hasPostData")) and not parts,
        )
        if request.url == COOKIE_URL:
            self._network.cookies.write(self._network.document_url, request.body or b"")
        if request.kind == "document" and event["frameId"] != main_frame:
            # Whoever wants a frame's content visits its address as a page of its own.
            task = asyncio.create_task(self._fulfil(event["requestId"], _EMPTY_PAGE))
        elif request.url == COOKIE_URL or self._network.skips(request):
            task = asyncio.create_task(self._fail(event["requestId"]))
        else:
            self.seen += 1
            self.navigating = self.navigating or request.kind == "document"
            task = asyncio.create_task(self._serve(event["requestId"], request))
            self._pending[task] = request
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def on_new_document(self) -> None:
        self.navigating = False
        self.seen += 1

    async def quiet(self, seconds: float) -> None:
        """Wait at most this long for every request to be answered."""
        end = time.monotonic() + seconds
        while self._tasks and (left := end - time.monotonic()) > 0:
            await asyncio.wait(self._tasks, timeout=left)

    def give_up(self) -> None:
        """Count what is still awaited as unanswered."""
        for request in self._pending.values():
            self._note_failure(request, "deadline")
        self._pending.clear()

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def lost_content(self, page_is_empty: bool) -> bool:
        """Whether a failure that may not last has probably cost the page content."""
        site = site_of(self._network.document_url)

        def matters(kind: str, url: str, cause: str) -> bool:
            return site_of(url) == site and (kind == "script" or cause in _OVERLOADED)

        lost = [
            request
            for request, cause in self.failures.items()
            if (is_passing(cause) or cause == "deadline") and (page_is_empty or matters(*request, cause))
        ]
        return went_unanswered(lost, (), words=0)

    async def _serve(self, number: str, request: Request) -> None:
        if request.is_data and len(request.body or b"") < 4096:
            self.polls = self.polls or (request.url, request.body) in self._asked_for_data
            self._asked_for_data.add((request.url, request.body))
        try:
            answer = await self._network.answer(request)
        except FetchError as error:
            self._note_failure(request, error.code)
            await self._fail(number)
        else:
            self._note_answer(request, answer)
            if cookies := self._network.cookies.changes(self._network.document_url):
                await self._devtools.post("Network.setCookies", cookies=cookies)
            await self._fulfil(number, answer)
        finally:
            with suppress(KeyError):
                del self._pending[asyncio.current_task()]  # type: ignore[arg-type]

    async def _fulfil(self, number: str, answer: Answer) -> None:
        headers = [{"name": name, "value": value} for name, value in answer.headers.multi_items()]
        await self._devtools.post(
            "Fetch.fulfillRequest",
            answer.base64_body,
            requestId=number,
            responseCode=answer.status,
            responseHeaders=headers,
        )

    async def _fail(self, number: str) -> None:
        await self._devtools.post("Fetch.failRequest", requestId=number, errorReason="Failed")

    def _note_answer(self, request: Request, answer: Answer) -> None:
        described = _describe(request)
        self._asked[described[1]] += 1
        self.news += self._asked[described[1]] <= _ASKED_UNTIL_POLLING
        self.failures.pop(described, None)
        if request.kind == "document":
            if answer.status not in REDIRECTS:
                self._arrive(request.url, answer)
        elif request.kind == "script" and answer.status in REDIRECTS:
            self._script_moved = True
        elif answer.status >= 400:
            self.lost_module |= self._script_moved and request.kind == "script" and answer.status == 404
            self._note_failure(request, f"status_{answer.status}")

    def _arrive(self, url: str, answer: Answer) -> None:
        """The last document's requests no longer matter."""
        self.status, self._network.document_url = answer.status, url
        self.refresh = answer.headers.get("refresh")
        self._process.allow_private = self._network.allow_private
        self.failures.clear()
        for task in [task for task in self._pending if task is not asyncio.current_task()]:
            del self._pending[task]
            task.cancel()

    def _note_failure(self, request: Request, cause: str) -> None:
        notes = self.missing if cause in ("status_404", "status_410") else self.refused
        if len(notes) < _MOST_NOTES:
            notes.append(_describe(request))
        if len(self.failures) < 10 * _MOST_NOTES:
            self.failures[_describe(request)] = cause


def _describe(request: Request) -> tuple[str, str]:
    """Without the query, which often holds a key."""
    return request.kind, request.url.partition("?")[0][:2000]
