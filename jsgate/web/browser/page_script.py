"""The script that runs in a page before the page's own, and the calls to it in the page and in its frames."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from jsgate.features.html.sites import site_of

MOST_FRAMES = 20

_RESEND_PAUSE = 0.02
_START = """
if (window === top ? location.protocol === "about:" : !FRAMES) return;
if (window.__jsgate) return window.__jsgate.watchAgain();
"""


@cache
def page_script(*, expand: bool, frames: bool, skips_images: bool = False) -> str:
    """The files of `page/`, which share one scope."""
    optional = ["skipped_images"] * skips_images + ["expanding"] * expand
    names = ("settling", "outline", "exploring", *optional, "reading")
    parts = [files("jsgate.web.browser").joinpath("page", f"{name}.js").read_text("utf-8") for name in names]
    return f"((FRAMES) => {{{_START}{''.join(parts)}}})({json.dumps(frames)})"


class PageDocument:
    """Whichever document the main frame holds at the time of a call."""

    def __init__(self, session: CDPSession) -> None:
        self._session = session

    async def call(self, name: str, *arguments: object) -> Any:
        """The result of one of the script's functions. None where it does not run, as on an error page."""
        return (await self._evaluate(name, arguments, returnByValue=True)).get("value")

    async def send(self, method: str, **params: object) -> dict[str, Any]:
        """Send a command, and again for as long as navigations cut it short."""
        while True:
            with suppress(PlaywrightError):
                return await self._session.send(method, params)
            await asyncio.sleep(_RESEND_PAUSE)

    async def frames(self, site: str) -> list["Frame"]:
        """The frames of `site` that show, at any depth. Each comes after the one that holds it."""
        found: list[Frame] = []
        holders: list[PageDocument] = [self]
        for holder in holders:
            for index in range(min(await holder.call("countFrames") or 0, 5 * MOST_FRAMES)):
                if len(found) < MOST_FRAMES and (document := await holder._frame_document(index, site)):
                    found.append(Frame(holder, index, document))
                    holders.append(document)
        return found

    async def _frame_document(self, index: int, site: str) -> "PageDocument | None":
        element = await self._evaluate("frameAt", (index,))
        # The frame may go at any moment, and one in another process shows no document.
        with suppress(PlaywrightError, KeyError):
            described = await self._session.send("DOM.describeNode", {"objectId": element["objectId"]})
            document = described["node"]["contentDocument"]
            address = document["documentURL"]
            if address.startswith("about:") or site_of(address) == site:
                node = await self._session.send(
                    "DOM.resolveNode", {"backendNodeId": document["backendNodeId"]}
                )
                return _FrameDocument(self._session, node["object"]["objectId"])
        return None

    async def _evaluate(self, name: str, arguments: object, **params: object) -> dict[str, Any]:
        answer = await self._run(f"__jsgate.{name}(...{json.dumps(arguments)})", awaitPromise=True, **params)
        return {} if "exceptionDetails" in answer else answer.get("result", {})

    async def _run(self, expression: str, **params: object) -> dict[str, Any]:
        return await self.send("Runtime.evaluate", expression=expression, **params)


class _FrameDocument(PageDocument):
    """One document of a frame. Once that has gone, calls give None."""

    def __init__(self, session: CDPSession, handle: str) -> None:
        super().__init__(session)
        self._handle = handle

    async def _run(self, expression: str, **params: object) -> dict[str, Any]:
        call = {"objectId": self._handle, "functionDeclaration": f"() => {expression}", **params}
        with suppress(PlaywrightError):
            return await self._session.send("Runtime.callFunctionOn", call)
        return {}


@dataclass(frozen=True, slots=True)
class Frame:
    holder: PageDocument
    index: int
    """Among the frames that show in `holder`."""
    document: PageDocument

    async def write_in_place(self, size_limit: int) -> None:
        """From now on the holder's markup has this frame's document as `srcdoc`."""
        if attributes := await self.document.call("readFrame", size_limit):
            await self.holder.call("fillFrame", self.index, attributes)
