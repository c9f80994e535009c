"""The routes of the review page, and the guards that keep other sites out of them."""

import re
import secrets
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any

import uvicorn
from fastapi import Body, FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse, JSONResponse

from jsgate.datasets.labelling.reviews import Answer
from jsgate.datasets.review.cases import Case, Shelf
from jsgate.datasets.review.comparison import side_by_side
from jsgate.datasets.review.session import Session

_FILES = {"/": "review.html", "/review.js": "review.js", "/review.css": "review.css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_DIRECT_HOST = re.compile(r"localhost|[\d.]+|[\da-f:]*:[\da-f:]*")


def serve(session: Session, shelf: Shelf, listener: socket.socket, host: str) -> None:
    """Serve on a bound socket until interrupted."""
    uvicorn.Server(uvicorn.Config(_create_app(session, shelf, host), log_level="warning")).run([listener])


def _create_app(session: Session, shelf: Shelf, host: str) -> FastAPI:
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
        page = None
        if number is not None:
            page = {"number": number, "url": case(number).url, **side_by_side(shelf.get(case(number).place))}
        return {"token": token, "progress": session.progress(), "last": session.last_answer(), "page": page}

    @app.get("/api/state")
    async def current() -> dict[str, Any]:
        return state(session.next_page())

    @app.post("/api/pages/{number}/answer")
    async def answer(number: int, answer: Annotated[Answer, Body(embed=True)]) -> dict[str, Any]:
        case(number)
        session.answer(number, answer)
        return state(session.next_page())

    @app.post("/api/undo")
    async def undo() -> dict[str, Any]:
        number = session.undo()
        return state(session.next_page() if number is None else number)

    @app.get("/api/pages/{number}/{side}.png")
    async def screenshot(number: int, side: str) -> Response:
        image = shelf.get(case(number).place).screenshots.get(side)
        if image is None:
            raise HTTPException(404, "There is no such screenshot.")
        return Response(image, media_type="image/png")

    async def file(request: Request) -> Response:
        return FileResponse(Path(__file__).with_name(_FILES[request.url.path]))

    for path in _FILES:
        app.add_route(path, file)
    return app
