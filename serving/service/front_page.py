"""The service's page at `/`, which shows how to call it. It replaces BentoML's, which loads Google Tag Manager."""

import json
from typing import Any

from jinja2 import Environment, PackageLoader
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from jsgate.codes import ACTIONS, REASONS
from jsgate.serving.service.openapi import SAMPLE_PAGE, SAMPLE_URL

_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'"
_START_SWAGGER = 'SwaggerUIBundle({url: "docs.json", dom_id: "#swagger-ui", defaultModelsExpandDepth: -1});'


def front_page_routes(document: dict[str, Any]) -> list[Route]:
    template = Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template("index.html")

    def page(request: Request) -> Response:
        live = request.app.state.routes.live
        threshold, query = live.gate.threshold, f"url={SAMPLE_URL}"
        # Under a budget or with site memory the answer would depend on other requests, unless the request opts out.
        if live.settings.budget is not None:
            query += f"&threshold={threshold}"
        if live.gate.memory:
            query += "&checks=false"
        decision = live.gate.apply_threshold(live.sample, threshold)
        answer = {"url": SAMPLE_URL, **decision.to_dict(), "error": None}
        html = template.render(
            document=document,
            page=SAMPLE_PAGE,
            query=query,
            decision=decision,
            actions=ACTIONS,
            reasons=REASONS,
            answer=json.dumps(answer, indent=2),
            address=str(request.base_url).rstrip("/"),
        )
        return HTMLResponse(html, headers={"Content-Security-Policy": _POLICY})

    return [
        Route("/", page),
        Route("/index.js", lambda _: Response(_START_SWAGGER, media_type="text/javascript")),
    ]
