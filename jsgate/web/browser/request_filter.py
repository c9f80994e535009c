"""Decides on each request of a browser page: skip it, refuse it, or send it with the user's headers."""

from base64 import b64encode
from collections.abc import Awaitable, Callable, Collection, Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from jsgate.features.html.sites import site_of
from jsgate.web.browser.request_rules import is_skipped_tracker, with_user_headers
from jsgate.web.fetch.fetched import Fetched, FetchError
from jsgate.web.fetch.settings import FetchSettings

_SKIPPED_TYPES = {
    "Image": "images",
    "Font": "fonts",
    "Media": "media",
    "TextTrack": "media",
    "Ping": "trackers",
    "CSPViolationReport": "trackers",
}

Verdict = tuple[str, dict[str, Any]]
"""The DevTools command for a paused request, and its parameters."""


class RequestFilter:
    """Speaks the DevTools protocol, because Playwright's routes never see where a redirect leads."""

    def __init__(
        self,
        session: CDPSession,
        url: str,
        settings: FetchSettings,
        allow_private: bool,
        load: Collection[str],
    ) -> None:
        self.allow_private = allow_private
        """Ends when the page moves to a public address."""
        self.relay: Callable[[dict[str, Any], dict[str, str]], Awaitable[Verdict]] | None = None
        """Given an allowed request and its headers, makes it in the browser's place."""
        self._session = session
        self._named_url = url
        self._site = site_of(url)
        self._settings = settings
        self._load = load
        self._main_frame = ""
        self._replay: Fetched | None = None
        self._refusals: dict[tuple[str, bool], str | None] = {}

    def expect(self, page: Fetched, named_url: str) -> None:
        """Answer the next navigation with `page`, in place of a second download."""
        self._replay, self._named_url, self._refusals = page, named_url, {}

    async def start(self) -> None:
        self._main_frame = (await self._session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        self._session.on("Fetch.requestPaused", self._on_request)
        await self._session.send("Fetch.enable")

    async def _on_request(self, event: dict[str, Any]) -> None:
        command, params = await self._decide(event)
        with suppress(PlaywrightError):  # The page may be gone by now.
            await self._session.send(command, {"requestId": event["requestId"], **params})

    async def _decide(self, event: dict[str, Any]) -> Verdict:
        url = event["request"]["url"]
        navigation = event["resourceType"] == "Document" and event["frameId"] == self._main_frame
        if navigation and self._replay:
            page, self._replay = self._replay, None
            return _replayed(page)
        if not navigation and self._skips(event["resourceType"], url):
            return "Fetch.failRequest", {"errorReason": "BlockedByClient"}
        if reason := await self._refusal(url, navigation):
            return "Fetch.failRequest", {"errorReason": reason}
        extra = self._settings.headers_for(url, self._named_url)
        own = {name.lower(): value for name, value in event["request"]["headers"].items()}
        headers = with_user_headers(own, extra, by_script=event["resourceType"] in ("XHR", "Fetch"))
        if self.relay:
            return await self.relay(event, headers)
        return "Fetch.continueRequest", {"headers": _entries(headers.items())} if extra else {}

    def _skips(self, resource_type: str, url: str) -> bool:
        if (kind := _SKIPPED_TYPES.get(resource_type)) and kind not in self._load:
            return True
        return is_skipped_tracker(url, self._site, self._load)

    async def _refusal(self, url: str, navigation: bool) -> str | None:
        """The reason to give Chromium, if the request may not be made."""
        if navigation and self.allow_private and not await self._policy_refusal(url, allow_private=False):
            self.allow_private = False
        return await self._policy_refusal(url, self.allow_private)

    async def _policy_refusal(self, url: str, allow_private: bool) -> str | None:
        key, refusals = (urlsplit(url).netloc, allow_private), self._refusals
        if key not in refusals:
            try:
                await self._settings.addresses_for(url, allow_private=allow_private)
                refusals[key] = None
            except FetchError as error:
                unknown = None if allow_private else "NameNotResolved"  # The browser's proxy may know it.
                refusals[key] = unknown if error.code == "dns" else "AccessDenied"
        return refusals[key]


def _replayed(page: Fetched) -> Verdict:
    # The jar has brought its cookies, which may be newer than this response.
    headers = [(k, v) for k, v in page.headers.multi_items() if not (page.cookies and k == "set-cookie")]
    return fulfilment(page.status, headers, b64encode(page.body))


def fulfilment(status: int, headers: Iterable[tuple[str, str]], base64_body: bytes) -> Verdict:
    return "Fetch.fulfillRequest", {
        "responseCode": status,
        "responsePhrase": "Replayed",
        "responseHeaders": _entries(headers),
        "body": base64_body.decode(),
    }


def _entries(headers: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers]
