"""The requests that the engine has paused for us: answers each, and notes what came of it."""

import asyncio
import re
import time
from base64 import b64decode, b64encode
from collections import Counter
from itertools import count
from typing import Any

from httpx import Headers

from jsgate.features.content.unanswered import went_unanswered
from jsgate.features.html.sites import site_of
from jsgate.features.html.urls import without_login
from jsgate.web.browser.request_rules import FailedRequests, without_query
from jsgate.web.engines.light.cache import Answer
from jsgate.web.engines.light.devtools import DevTools, Message
from jsgate.web.engines.light.network import PageNetwork, Request, origin_of
from jsgate.web.engines.light.process import LightProcess
from jsgate.web.fetch.fetched import FetchError

COOKIE_URL = "https://cookie.jsgate.invalid/"
"""Our script reports each write to `document.cookie` as a request here, so it arrives before later requests."""

_EMPTY_PAGE = Answer(200, Headers({"content-type": "text/html"}), b64encode(b"<!DOCTYPE html>"))
_MOST_DOCUMENTS = 12
_ASKED_UNTIL_POLLING = 3
_BUILT_WITH_THE_PAGES = re.compile(
    r"search[^/?]{0,30}\.json|index\.json|sitemap\.xml|/page-data/|/_payload\.|/_next/data/|[?&]_rsc=|\.(?:js|svg|wasm)$",
    re.IGNORECASE,
)
"""Search indexes, code and a framework's copies of its pages. They hold no data that the static pages lack."""


class Traffic:
    def __init__(self, process: LightProcess, network: PageNetwork) -> None:
        self.seen = 0
        """How many requests and new documents there have been, not counting skipped requests."""
        self.news = 0
        """How many answers have come, not counting those from an address that the page keeps polling."""
        self.polls = False
        """Whether the page has asked for the same data twice, as it does when it waits for its server."""
        self.asked_for_data = False
        """Whether the page has asked its own site for data, or got some from another."""
        self.navigating = False
        """True from the request for a new document until the engine shows that document."""
        self.status: int | None = None
        self.refresh: str | None = None
        """The document's Refresh header, which the engine ignores."""
        self.failed = FailedRequests()
        self.partial: str | None = None
        """Why the page was kept from something that Chromium would have given it."""
        self._process = process
        self._devtools: DevTools = process.devtools
        self._network = network
        self._tasks: set[asyncio.Task[None]] = set()
        self._pending: dict[asyncio.Task[Any] | None, Request] = {}
        self._documents = count(1)
        self._asked: Counter[str] = Counter()
        self._data_requests: set[tuple[str, bytes | None]] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._pending)

    @property
    def lost_document(self) -> bool:
        return any(kind == "document" for kind, _ in self.failed.causes)

    def on_request(self, event: Message, main_frame: str) -> None:
        request = _request_of(event)
        if request.url == COOKIE_URL:
            self._network.cookies.write(self._network.document_url, request.body or b"")
        if request.kind == "document" and event["frameId"] != main_frame:
            # A frame gets an empty page here, because the reader visits its address separately.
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

    def give_up(self) -> bool:
        """Count what is still awaited as unanswered, and say whether the page's own site owed any of it."""
        awaited = [(request.kind, request.url) for request in self._pending.values()]
        self._pending.clear()
        for kind, url in awaited:
            self.failed.note_failure(kind, url, "deadline")
        site = site_of(self._network.document_url)
        return went_unanswered([each for each in awaited if site_of(each[1]) == site], (), words=0)

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _serve(self, number: str, request: Request) -> None:
        if request.is_data and len(request.body or b"") < 4096:
            self.polls = self.polls or (request.url, request.body) in self._data_requests
            self._data_requests.add((request.url, request.body))
        try:
            if request.kind == "document" and next(self._documents) > _MOST_DOCUMENTS:
                raise FetchError("too_many_redirects", "the page keeps moving")
            answer = await self._network.answer(request)
        except FetchError as error:
            self.failed.note_failure(request.kind, request.url, error.code)
            if error.code == "request_limit":
                self.partial = error.code
            await self._fail(number)
        else:
            self._note_answer(request, answer)
            if cookies := self._network.cookies.changes(self._network.document_url):
                await self._devtools.post("Network.setCookies", cookies=cookies)
            await self._fulfil(number, answer)
        finally:
            self._pending.pop(asyncio.current_task(), None)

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
        self._asked[address := without_query(request.url)] += 1
        self.news += self._asked[address] <= _ASKED_UNTIL_POLLING
        self.failed.note_answer(request.kind, request.url)
        is_data = request.is_data and not _BUILT_WITH_THE_PAGES.search(request.url)
        if is_data and (answer.status < 400 or self._network.is_own_site(request.url)):
            self.asked_for_data = True
        if request.kind == "document":
            self._arrive(request.url, answer)
        elif answer.status >= 400:
            self.failed.note_failure(request.kind, request.url, f"status_{answer.status}")
        # The engine looks for a redirected module's imports beside its old address, and cannot import JSON.
        is_misplaced = answer.status == 404 and origin_of(request.url) in self._network.moved_scripts
        is_json = answer.status == 200 and request.url.endswith(".json")
        if request.kind == "script" and (is_misplaced or is_json):
            self.partial = "missing_feature"

    def _arrive(self, url: str, answer: Answer) -> None:
        """Take up a new document, and forget the requests of the one before."""
        self.status, self._network.document_url = answer.status, url
        self.refresh = answer.headers.get("refresh")
        self._process.allow_private = self._network.allow_private
        self.failed.causes.clear()
        for task in [task for task in self._pending if task and task is not asyncio.current_task()]:
            del self._pending[task]
            task.cancel()


def _request_of(event: Message) -> Request:
    asked = event["request"]
    headers = {name.lower(): str(value) for name, value in asked["headers"].items()}
    parts = [b64decode(entry.get("bytes", "")) for entry in asked.get("postDataEntries", ())]
    is_stream = headers.get("accept") == "text/event-stream" and headers.get("cache-control") == "no-cache"
    return Request(
        kind="eventsource" if is_stream and asked["method"] == "GET" else event["resourceType"].lower(),
        url=without_login(asked["url"]).partition("#")[0],
        method=asked["method"],
        headers=headers,
        body=b"".join(parts) if parts or asked["method"] in ("POST", "PUT", "PATCH") else None,
        body_withheld=bool(asked.get("hasPostData")) and not parts,
    )
