"""The routes of the review page, and the guards that keep other sites out of them."""

import re
import secrets
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import uvicorn
from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse, JSONResponse

from jsgate.datasets.labelling.reviews import Answer
from jsgate.datasets.review.cases import CaptureStore, Case
from jsgate.datasets.review.comparison import describe_capture
from jsgate.datasets.review.session import Filter, ReviewSession

_FILES = {"/": "review.html"} | {f"/{name}": name for name in ("review.css", "review.js", "views.js")}
_LIST_ROWS = 200
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_DIRECT_HOST = re.compile(r"localhost|[\d.]+|[\da-f:]*:[\da-f:]*")


@dataclass
class _AnswerChange:
    answer: Answer | None
    """None withdraws the answer."""
    replaces: Answer | None = None
    """The answer that the tab knows of. If another tab has changed it, nothing is saved."""
    stay: bool = False
    """Reply with this page and not the next."""


def serve(session: ReviewSession, store: CaptureStore, listener: socket.socket, host: str) -> None:
    """Serve on a bound socket until interrupted."""
    uvicorn.Server(uvicorn.Config(_create_app(session, store, host), log_level="warning")).run([listener])


def _create_app(session: ReviewSession, store: CaptureStore, host: str) -> FastAPI:
    # The routes are all `async`, so they run one at a time and the session needs no lock.
    app = FastAPI(openapi_url=None)
    # Another site cannot read it, and a tab from an earlier run, whose page numbers differ, has an old one.
    token = secrets.token_urlsafe()

    @app.middleware("http")
    async def guard(request: Request, route: Callable[[Request], Awaitable[Response]]) -> Response:
        name = request.url.hostname or ""
        sent = request.headers.get("X-Review-Token", "")
        # A site that points its own name at this address would count as the page's own origin.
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
            "earlier": session.latest_from_earlier_runs(),
            "page": None if number is None else describe(number),
        }

    def describe(number: int) -> dict[str, Any]:
        capture = store.get(case(number).offset)
        try:
            return session.summary(number) | describe_capture(capture)
        except Exception as error:
            return session.summary(number) | {"error": repr(error)}

    @app.get("/api/state")
    async def first_unanswered() -> dict[str, Any]:
        return state(session.next_page())

    @app.get("/api/pages")
    async def search(
        query: str = "", only: Filter = "all", start: Annotated[int, Query(ge=0)] = 0
    ) -> dict[str, Any]:
        found = session.search(query, only)
        return {"count": len(found), "pages": list(map(session.summary, found[start : start + _LIST_ROWS]))}

    @app.get("/api/pages/{number}")
    async def page(number: int) -> dict[str, Any]:
        return state(number)

    @app.post("/api/pages/{number}/answer")
    async def answer(number: int, change: _AnswerChange) -> dict[str, Any]:
        case(number)
        if session.answer_of(number) != change.replaces:
            return state(number) | {"conflict": True}
        session.save(number, change.answer)
        shown = number if change.stay else session.next_page(number)
        return state(shown) | {"saved": session.summary(number)}

    @app.post("/api/pages/{number}/skip")
    async def skip(number: int) -> dict[str, Any]:
        case(number)
        if not session.answer_of(number):
            session.skipped.add(number)
        return state(session.next_page(number))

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
