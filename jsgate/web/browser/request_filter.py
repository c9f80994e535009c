"""Decides on each request of a browser page: skip it, refuse it, or send it with the user's headers."""

from base64 import b64encode
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from jsgate.features.html.sites import site_of
from jsgate.features.html.trackers import BLOCKABLE_HOSTS
from jsgate.web.fetch.cookies import merge_cookies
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
_BROWSER_HEADERS = frozenset({"user-agent", "accept-language", "referer", "origin", "cookie"})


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
        self._session = session
        self._named_url = url
        self._site = site_of(url)
        self._settings = settings
        self._load = load
        self._main_frame = ""
        self._replay: Fetched | None = None
        self._refusals: dict[str, str | None] = {}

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

    async def _decide(self, event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        url = event["request"]["url"]
        navigation = event["resourceType"] == "Document" and event["frameId"] == self._main_frame
        if navigation and self._replay:
            page, self._replay = self._replay, None
            return "Fetch.fulfillRequest", _replayed(page)
        if not navigation and self._skips(event["resourceType"], url):
            return "Fetch.failRequest", {"errorReason": "BlockedByClient"}
        if reason := await self._refusal(url, navigation):
            return "Fetch.failRequest", {"errorReason": reason}
        if extra := self._settings.headers_for(url, self._named_url):
            own = {name.lower(): value for name, value in event["request"]["headers"].items()}
            if "cookie" in extra:
                extra["cookie"] = merge_cookies(extra["cookie"], own.get("cookie"))
            # What a script put on its own request, such as a token, outranks the user's header.
            by_script = own.keys() - _BROWSER_HEADERS if event["resourceType"] in ("XHR", "Fetch") else set()
            headers = own | {name: value for name, value in extra.items() if name not in by_script}
            return "Fetch.continueRequest", {"headers": _entries(headers.items())}
        return "Fetch.continueRequest", {}

    def _skips(self, resource_type: str, url: str) -> bool:
        if (kind := _SKIPPED_TYPES.get(resource_type)) and kind not in self._load:
            return True
        labels = (urlsplit(url).hostname or "").split(".")
        is_tracker = any(".".join(labels[start:]) in BLOCKABLE_HOSTS for start in range(len(labels)))
        return is_tracker and "trackers" not in self._load and site_of(url) != self._site

    async def _refusal(self, url: str, navigation: bool) -> str | None:
        """The reason to give Chromium, if the request may not be made."""
        if self.allow_private and not navigation:
            return None
        refusal = await self._refusal_to_a_public_page(url)
        if navigation and not refusal:
            self.allow_private = False
        return None if self.allow_private else refusal

    async def _refusal_to_a_public_page(self, url: str) -> str | None:
        host, refusals = urlsplit(url).netloc, self._refusals
        if host not in refusals:
            try:
                await self._settings.addresses_for(url)
                refusals[host] = None
            except FetchError as error:
                refusals[host] = "NameNotResolved" if error.code == "dns" else "AccessDenied"
        return refusals[host]


def _replayed(page: Fetched) -> dict[str, Any]:
    # The jar has brought its cookies, which may be newer than this response.
    headers = [(k, v) for k, v in page.headers.multi_items() if not (page.cookies and k == "set-cookie")]
    return {
        "responseCode": page.status,
        "responsePhrase": "Replayed",
        "responseHeaders": _entries(headers),
        "body": b64encode(page.body).decode(),
    }


def _entries(headers: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers]
