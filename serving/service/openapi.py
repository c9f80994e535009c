"""The OpenAPI document, written from the models that check the requests."""

from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter

from jsgate.decision import Decision, Observation
from jsgate.serving.service.messages import (
    BatchRequest,
    JsonPage,
    LookAgainRequest,
    ObserveRequest,
    PredictRequest,
    RawQuery,
    ReleaseRequest,
)
from jsgate.serving.service.settings import Settings
from jsgate.version import __version__

_Schema = dict[str, Any]

SAMPLE_URL = "https://harbour.example/"
SAMPLE_PAGE = """\
<!doctype html>
<html lang="en">
<head>
  <title>Harbour tides</title>
  <script type="module" src="/assets/index-4f9c2a1b.js"></script>
</head>
<body>
  <noscript>You need to enable JavaScript to run this app.</noscript>
  <div id="root"></div>
</body>
</html>"""

_RESULT_FIELDS = {
    "url": "The address that you sent, less any login.",
    "action": "What to do with the page: render, static (use it as it is), redirect, blocked or skip.",
    "needs_js": "Whether the action is render.",
    "probability": "The chance that a render gains text or links. It is kept when a rule sets the action.",
    "reason": "A stable code for the cause, such as empty_shell or content_present.",
    "detail": "What the reason points at: a status, a header, a media type or a selector.",
    "redirect_to": "Where a redirect leads.",
    "frameworks": "The frameworks and site builders whose marks the page carries.",
    "model_version": "A digest of the model that decided.",
    "explanation": "What was seen in the page, in plain words, if you asked with explain.",
    "error": "Null, but for a page of a batch that could not be decided.",
    "label": "What the render showed: render, static or redirect. Null when the pair is unusable.",
    "unusable": "Why the pair gives no label.",
    "audit": "Whether the gate had asked for this render as an audit.",
    "text_gain": "The share of the rendered words that the static page lacks.",
    "link_gain": "The same for links.",
    "stored": "False when site memory could not keep the report. The status is then 503.",
    "next_engine": "The engine to try now. A decision has it only if it is render and you named your engines. "
    "An observation has null when the render is enough.",
    "partial": "Why the page may hold more than this render shows, or null.",
}
_TEXT = {"type": "string"}
_URL = {"type": ["string", "null"]}
_REFUSALS = {
    "400": "`bad_input`: the input is wrong, and `error` names the cause.",
    "401": "`unauthorized`: the service has a token, and the request does not carry it.",
    "403": "`forbidden`: the service has site memory but no token, and no program on its machine sent the request.",
    "408": "`timeout`: the body came too slowly.",
    "413": "`limit`: the body, the batch or the page is past a limit.",
    "415": "`media_type`: the Content-Type or Content-Encoding is not one that the route takes.",
    "429": "`busy`: the service holds as many requests or bytes as it may.",
}


def _ref(name: str) -> _Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _schema(kind: type) -> _Schema:
    schema = TypeAdapter[Any](kind).json_schema(ref_template=_ref("{model}")["$ref"])
    schema.pop("$defs", None)
    return schema


def _object(**properties: _Schema) -> _Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _result(kind: type, **more: _Schema) -> _Schema:
    fields = {"url": _URL, **_schema(kind)["properties"], **more, "error": {"type": "null"}}
    return _object(
        **{
            name: fields[name] | {"description": text}
            for name, text in _RESULT_FIELDS.items()
            if name in fields
        }
    )


def _json(schema: _Schema) -> _Schema:
    return {"application/json": {"schema": schema}}


def _post(
    name: str, summary: str, request: _Schema, answer: _Schema, refusals: Mapping[str, str] = {}
) -> _Schema:
    """An operation that takes JSON. `refusals` are those that only it can give."""
    errors = {
        code: {"description": text, "content": _json(_ref("Error"))}
        for code, text in {**_REFUSALS, **refusals}.items()
    }
    return {
        "operationId": name,
        "summary": summary,
        "requestBody": {"required": True, "content": _json(request)},
        "responses": {"200": {"description": "The result.", "content": _json(answer)}, **errors},
    }


def _query_parameters() -> list[_Schema]:
    """A query cannot express null, so an optional field is given only its first type."""
    return [
        {"name": name, "in": "query", "description": s["description"], "schema": s.get("anyOf", [s])[0]}
        for name, s in _schema(RawQuery)["properties"].items()
    ]


def openapi_document(settings: Settings) -> _Schema:
    schemas = {
        kind.__name__: _schema(kind)
        for kind in (JsonPage, PredictRequest, BatchRequest, ObserveRequest, LookAgainRequest, ReleaseRequest)
    }
    schemas["BatchRequest"]["properties"]["pages"]["maxItems"] = settings.max_batch
    sample = {"html": SAMPLE_PAGE, "url": SAMPLE_URL}
    schemas["PredictRequest"]["examples"] = [sample]
    schemas["BatchRequest"]["examples"] = [{"pages": [sample]}]
    schemas["Decision"] = _result(Decision, needs_js={"type": "boolean"})
    schemas["Decision"]["required"].remove("next_engine")
    schemas["Observation"] = _result(Observation)
    schemas["Failure"] = _object(url=_URL, action={"type": "null"}, reason=_TEXT, error=_TEXT)
    schemas["Error"] = _object(error=_TEXT, reason=_TEXT)

    raw_page = {
        "text/html": {"schema": _TEXT, "example": SAMPLE_PAGE},
        "*/*": {"schema": {**_TEXT, "format": "binary"}},
    }
    results = {"type": "array", "items": {"oneOf": [_ref("Decision"), _ref("Failure")]}}
    due = {"type": "array", "items": _TEXT, "description": "Ask for these again, likeliest first."}
    operations = {
        "/v1/predict": {
            **_post("predict_raw", "Decide a page sent as it came", {}, _ref("Decision")),
            "requestBody": {"required": True, "content": raw_page},
            "parameters": _query_parameters(),
        },
        "/predict": _post("predict", "Decide a page", _ref("PredictRequest"), _ref("Decision")),
        "/predict_batch": _post("predict_batch", "Decide pages, in order", _ref("BatchRequest"), results),
        "/observe": _post(
            "observe",
            "Report a render, and learn whether it is enough",
            _ref("ObserveRequest"),
            _ref("Observation"),
            {
                "409": "`no_memory`: the service has no site memory, and the request names no engine.",
                "503": "`not_stored`: site memory could not keep the report. The observation's fields are given too.",
            },
        ),
        "/look_again": _post(
            "look_again",
            "Learn which pages that were left static need a browser after all",
            _ref("LookAgainRequest"),
            _object(urls=due),
        ),
        "/release": _post("release", "Give up a render", _ref("ReleaseRequest"), _object(url=_TEXT)),
    }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "jsgate",
            "version": __version__,
            "description": "Decides whether a page needs JavaScript. Any body may be gzipped.",
        },
        "paths": {path: {"post": operation} for path, operation in operations.items()},
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}] if settings.token else [],
    }
