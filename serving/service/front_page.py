"""The page at `/`. It stands in for BentoML's own, which loads Google Tag Manager."""

import json
from typing import Any

from jinja2 import Environment, PackageLoader
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from jsgate.serving.service.openapi import SAMPLE_PAGE, SAMPLE_URL

_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'"
_START_SWAGGER = 'SwaggerUIBundle({url: "docs.json", dom_id: "#swagger-ui", defaultModelsExpandDepth: -1});'


def front_page_routes(document: dict[str, Any]) -> list[Route]:
    template = Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template("index.html")

    def page(request: Request) -> Response:
        answer = {"url": SAMPLE_URL, **request.app.state.routes.live.sample.to_dict(), "error": None}
        html = template.render(
            document=document,
            page=SAMPLE_PAGE,
            url=SAMPLE_URL,
            answer=json.dumps(answer, indent=2),
            address=str(request.base_url).rstrip("/"),
        )
        return HTMLResponse(html, headers={"Content-Security-Policy": _POLICY})

    return [
        Route("/", page),
        Route("/index.js", lambda _: Response(_START_SWAGGER, media_type="text/javascript")),
    ]
