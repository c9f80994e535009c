"""The routes of the review page, and the guards that keep other sites out of them."""

import re
import secrets
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse, JSONResponse

from jsgate.datasets.labelling.reviews import Answer
from jsgate.datasets.review.cases import CaptureStore, Case
from jsgate.datasets.review.comparison import describe_capture
from jsgate.datasets.review.session import ReviewSession, Search

_FILES = {"/": "review.html"} | {f"/{name}": name for name in ("review.css", "review.js", "views.js")}
_LIST_ROWS = 200
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_DIRECT_HOST = re.compile(r"localhost|[\d.]+|[\da-f:]*:[\da-f:]*")


_Search = Annotated[Search, Depends()]


@dataclass
class _NewAnswer:
    answer: Answer | None
    """None clears the answer."""
    replaces: Answer | None = None
    """The answer that the tab last saw. If it has changed since then, nothing is saved."""


def serve(session: ReviewSession, store: CaptureStore, listener: socket.socket, host: str) -> None:
    """Serve on a bound socket until interrupted."""
    uvicorn.Server(uvicorn.Config(_create_app(session, store, host), log_level="warning")).run([listener])


def _create_app(session: ReviewSession, store: CaptureStore, host: str) -> FastAPI:
    # The routes are all `async`, so they run one at a time and the session needs no lock.
    app = FastAPI(openapi_url=None)
    # Every change must carry this token. That keeps out other sites, which cannot read it, and tabs left over from
    # an earlier run, whose page numbers may mean other pages.
    token = secrets.token_urlsafe()

    @app.middleware("http")
    async def guard(request: Request, route: Callable[[Request], Awaitable[Response]]) -> Response:
        name = request.url.hostname or ""
        sent = request.headers.get("X-Review-Token", "")
        # A site could point its own host name at this address, and the browser would then let it read the replies.
        if name != host.lower() and not _DIRECT_HOST.fullmatch(name):
            return JSONResponse({"detail": "Open the address that jsgate printed."}, 403)
        if request.method != "GET" and not secrets.compare_digest(sent.encode(), token.encode()):
            return JSONResponse({"detail": "This page is out of date. Reload it."}, 403)
        response = await route(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(OSError)
    async def cannot_save(request: Request, error: OSError) -> Response:
        return JSONResponse({"detail": str(error)}, 500)

    def case(number: int) -> Case:
        if not 0 <= number < len(session.queue):
            raise HTTPException(404, "There is no such page.")
        return session.queue[number]

    def state(number: int | None) -> dict[str, Any]:
        return {
            "token": token,
            "progress": session.progress(),
            "last": session.last_change(),
            "page": None if number is None else describe(number),
        }

    def state_after(number: int, search: Search) -> dict[str, Any]:
        """Moves on within the tab's search, and to the rest of the queue when that is finished."""
        if (following := session.next_page(number, search)) is not None:
            return state(following)
        return state(session.next_page(number, Search())) | {"search_finished": True}

    def describe(number: int) -> dict[str, Any]:
        offset = case(number).offset
        try:
            return session.summary(number) | describe_capture(store.get(offset))
        except Exception as error:
            return session.summary(number) | {"error": repr(error)}

    @app.get("/api/state")
    async def first_unanswered(search: _Search) -> dict[str, Any]:
        return state_after(-1, search)

    @app.get("/api/pages")
    async def pages(search: _Search, start: Annotated[int, Query(ge=0)] = 0) -> dict[str, Any]:
        found = session.find(search)
        return {"count": len(found), "pages": list(map(session.summary, found[start : start + _LIST_ROWS]))}

    @app.get("/api/pages/{number}")
    async def page(number: int) -> dict[str, Any]:
        return state(number)

    # A tab sends a request again when the reply is lost, so repeating any of these three does no harm.
    @app.post("/api/pages/{number}/answer")
    async def answer(number: int, new: _NewAnswer, search: _Search) -> dict[str, Any]:
        case(number)
        if session.answer_of(number) == new.replaces:
            session.save(number, new.answer)
        elif session.answer_of(number) != new.answer:
            return state(number) | {"conflict": True}
        return state_after(number, search) if new.answer else state(number)

    @app.post("/api/pages/{number}/undo/{serial}")
    async def undo(number: int, serial: int) -> dict[str, Any]:
        """The tab names the change that it showed, so no other can be undone in its place."""
        case(number)
        changes = session.changes[number]
        if changes and changes[-1].serial == serial:
            session.save(number, changes[-1].before, is_undo=True)
        return state(number) | {"conflict": any(change.serial == serial for change in changes)}

    @app.post("/api/pages/{number}/skip")
    async def skip(number: int, search: _Search) -> dict[str, Any]:
        case(number)
        if not session.answer_of(number):
            session.skipped.add(number)
        return state_after(number, search)

    @app.get("/api/pages/{number}/{side}.png")
    async def screenshot(number: int, side: str) -> Response:
        image = store.get(case(number).offset).screenshots.get(side)
        if image is None:
            raise HTTPException(404, "There is no such screenshot.")
        return Response(image, media_type="image/png")

    async def file(request: Request) -> Response:
        return FileResponse(Path(__file__).with_name(_FILES[request.url.path]))

    for path in _FILES:
        app.add_route(path, file)
    return app
