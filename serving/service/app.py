"""The ASGI application that BentoML mounts."""

import asyncio
import json
import signal
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, suppress
from functools import partial

import psutil
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from jsgate.errors import InputError, JsgateError, LimitError
from jsgate.serving.service import metrics
from jsgate.serving.service.access import Refusal
from jsgate.serving.service.front_page import front_page_routes
from jsgate.serving.service.intake import Intake
from jsgate.serving.service.openapi import openapi_document
from jsgate.serving.service.routes import Routes
from jsgate.serving.service.settings import Settings

_Handler = Callable[[Routes, Request, bytes], object]

# With this many, a slow page holds up no other. More would only compete with the event loop for the GIL.
_THREADS = 4
_SUPERVISOR_POLL_SECONDS = 0.2


def _reply(content: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    # The JSON is escaped to ASCII, because crawled text may hold a lone surrogate, which UTF-8 cannot encode.
    return Response(json.dumps(content), status, headers, "application/json")


def _error_reply(error: JsgateError) -> Response:
    content = {"error": str(error), "reason": error.code}
    if isinstance(error, Refusal):
        return _reply(error.fields | content, error.status, error.headers)
    if isinstance(error, LimitError):
        return _reply(content, 413)
    return _reply(content, 400 if isinstance(error, InputError) else 503)


def _gate_route(path: str, handler: _Handler, intake: Intake, threads: ThreadPoolExecutor) -> Route:
    async def endpoint(request: Request) -> Response:
        started, status = time.perf_counter(), 500
        try:
            async with intake.admit(request) as body:
                routes: Routes = request.app.state.routes
                work = partial(handler, routes, request, body)
                # A thread adds a quarter to a small page's cost, and helps only if other requests are waiting.
                if handler is Routes.predict_raw and routes.is_quick(request, body) and await intake.alone():
                    response = _reply(work())
                else:
                    response = _reply(await asyncio.get_running_loop().run_in_executor(threads, work))
            status = response.status_code
        except JsgateError as error:
            response = _error_reply(error)
            status = response.status_code
        finally:
            metrics.LATENCY.labels(path, status).observe(time.perf_counter() - started)
        return response

    return Route(path, endpoint, methods=["POST"])


def _metrics(request: Request) -> Response:
    return Response(metrics.scrape(request.app.state.routes.live.gate), media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def _stop_after(supervisor: int) -> None:
    """Stop this worker once the supervisor has died, even by `kill -9`, so that the port is free again."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(supervisor)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            await asyncio.sleep(_SUPERVISOR_POLL_SECONDS)
    signal.raise_signal(signal.SIGTERM)


def create_app(settings: Settings, supervisor: int) -> Starlette:
    """`supervisor` is the id of the process that started this worker."""
    intake = Intake(settings)
    threads = ThreadPoolExecutor(_THREADS)
    document = openapi_document(settings)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        with closing(Routes(settings)) as app.state.routes, threads:
            following = asyncio.create_task(app.state.routes.live.follow())
            watching = asyncio.create_task(_stop_after(supervisor))
            yield
            following.cancel()
            watching.cancel()

    routes = [
        _gate_route("/v1/predict", Routes.predict_raw, intake, threads),
        _gate_route("/predict", Routes.predict, intake, threads),
        _gate_route("/predict_batch", Routes.predict_batch, intake, threads),
        _gate_route("/observe", Routes.observe, intake, threads),
        _gate_route("/look_again", Routes.look_again, intake, threads),
        _gate_route("/release", Routes.release, intake, threads),
        Route("/metrics", _metrics),
        *(Route(path, lambda _: JSONResponse(document)) for path in ("/docs.json", "/openapi.json")),
        *front_page_routes(document),
    ]
    return Starlette(routes=routes, lifespan=lifespan)
