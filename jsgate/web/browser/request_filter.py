"""Decides on each request of a browser page: skip it, refuse it, or send it with the user's headers."""

from base64 import b64encode
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from jsgate.web.fetch.fetched import Fetched, FetchError
from jsgate.web.fetch.settings import FetchSettings

_SKIPPED_TYPES = frozenset({"Image", "Font", "Media", "TextTrack", "Ping", "CSPViolationReport"})


class RequestFilter:
    """Speaks the DevTools protocol, because Playwright's routes never see where a redirect leads."""

    def __init__(self, session: CDPSession, url: str, settings: FetchSettings, allow_private: bool) -> None:
        self.allow_private = allow_private
        """Ends when the page moves to a public address."""
        self.replay: Fetched | None = None
        """Answers the first navigation, in place of a second download."""
        self._session = session
        self._named_url = url
        self._settings = settings
        self._main_frame = ""
        self._private_hosts: dict[str, bool] = {}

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
        if navigation and self.replay:
            page, self.replay = self.replay, None
            return "Fetch.fulfillRequest", {
                "responseCode": page.status,
                "responsePhrase": "Replayed",
                "responseHeaders": _entries(page.headers.multi_items()),
                "body": b64encode(page.body).decode(),
            }
        if event["resourceType"] in _SKIPPED_TYPES:
            return "Fetch.failRequest", {"errorReason": "BlockedByClient"}
        if not await self._permits(url, navigation):
            return "Fetch.failRequest", {"errorReason": "AccessDenied"}
        if extra := self._settings.headers_for(url, self._named_url):
            own = {name.lower(): value for name, value in event["request"]["headers"].items()}
            if "cookie" in own and "cookie" in extra:
                extra["cookie"] += f"; {own['cookie']}"
            return "Fetch.continueRequest", {"headers": _entries((own | extra).items())}
        return "Fetch.continueRequest", {}

    async def _permits(self, url: str, navigation: bool) -> bool:
        if self.allow_private and not navigation:
            return True
        private = await self._is_private(url)
        if navigation and not private:
            self.allow_private = False
        return self.allow_private or not private

    async def _is_private(self, url: str) -> bool:
        host = urlsplit(url).netloc
        if host not in self._private_hosts:
            try:
                await self._settings.addresses_for(url)
                self._private_hosts[host] = False
            except FetchError:
                self._private_hosts[host] = True
        return self._private_hosts[host]


def _entries(headers: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers]
