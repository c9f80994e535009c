"""The ASGI application that BentoML mounts."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from functools import partial

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from jsgate.errors import InputError, JsgateError, LimitError
from jsgate.serving.service import metrics
from jsgate.serving.service.front_page import front_page_routes
from jsgate.serving.service.intake import Intake, Refusal
from jsgate.serving.service.openapi import openapi_document
from jsgate.serving.service.routes import Routes
from jsgate.serving.service.settings import Settings

_Handler = Callable[[Routes, Request, bytes], object]

# Enough that a slow page holds up no other; more would only fight the event loop for the GIL.
_THREADS = 4


def _reply(content: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    # ASCII escapes carry a lone surrogate in crawled text, which UTF-8 cannot.
    return Response(json.dumps(content), status, headers, "application/json")


def _error_reply(error: JsgateError) -> Response:
    content = {"error": str(error), "reason": error.code}
    if isinstance(error, Refusal):
        return _reply(content, error.status, error.headers)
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
                # Handing a light page to a thread adds a quarter to its cost, and helps only if others wait.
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


def create_app(settings: Settings) -> Starlette:
    intake = Intake(settings)
    threads = ThreadPoolExecutor(_THREADS)
    document = openapi_document(settings)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        with closing(Routes(settings)) as app.state.routes, threads:
            following = asyncio.create_task(app.state.routes.live.follow())
            yield
            following.cancel()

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
