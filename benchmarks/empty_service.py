"""The baseline of service.py: a mounted route that reads a body and does nothing.

BentoML has its defaults, without the access log. jsgate's service also turns off BentoML's request timer,
metrics and tracing, which pays for part of its own checks, metrics and thread hand-off.
"""

import bentoml
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route


async def empty(request):
    await request.body()
    return JSONResponse({})


@bentoml.asgi_app(Starlette(routes=[Route("/v1/predict", empty, methods=["POST"])]))
@bentoml.service(logging={"access": {"enabled": False}})
class EmptyService:
    pass
