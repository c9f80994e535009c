"""The baseline of service.py: BentoML, set up as jsgate sets it up, reading a body and doing nothing."""

import bentoml
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from jsgate.serving.service.definition import CONFIG


async def empty(request):
    await request.body()
    return JSONResponse({})


@bentoml.asgi_app(Starlette(routes=[Route("/v1/predict", empty, methods=["POST"])]))
@bentoml.service(**CONFIG)
class EmptyService:
    pass
