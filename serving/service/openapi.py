"""The OpenAPI document, written from the models that check the requests."""

from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from jsgate.decision import Decision
from jsgate.memory.site_memory import Observation
from jsgate.serving.service.messages import BatchRequest, JsonPage, ObserveRequest, PredictRequest, RawQuery
from jsgate.serving.service.settings import Settings

_Schema = dict[str, Any]

_TEXT = {"type": "string"}
_URL = {"type": ["string", "null"]}
_REFUSALS = {
    "400": "Bad input; `error` names the cause.",
    "401": "The service has a token, and the request does not carry it.",
    "408": "The body came too slowly.",
    "413": "The body, the batch or the page is past a limit.",
    "415": "The Content-Type or Content-Encoding is not one that the route takes.",
    "429": "The service is busy.",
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
    return _object(url=_URL, **_schema(kind)["properties"], **more, error={"type": "null"})


def _json(schema: _Schema) -> _Schema:
    return {"application/json": {"schema": schema}}


def _post(name: str, summary: str, body: _Schema, answer: _Schema, refusals: dict[str, str]) -> _Schema:
    errors = {code: {"description": text, "content": _json(_ref("Error"))} for code, text in refusals.items()}
    return {
        "operationId": name,
        "summary": summary,
        "requestBody": {"required": True, "content": body},
        "responses": {"200": {"description": "The result.", "content": _json(answer)}, **errors},
    }


def _query_parameters() -> list[_Schema]:
    """A query cannot spell null, so each parameter has its field's first type alone."""
    return [
        {"name": name, "in": "query", "description": s["description"], "schema": s.get("anyOf", [s])[0]}
        for name, s in _schema(RawQuery)["properties"].items()
    ]


def openapi_document(settings: Settings) -> _Schema:
    schemas = {
        kind.__name__: _schema(kind) for kind in (JsonPage, PredictRequest, BatchRequest, ObserveRequest)
    }
    schemas["BatchRequest"]["properties"]["pages"]["maxItems"] = settings.max_batch
    schemas["Decision"] = _result(Decision, needs_js={"type": "boolean"})
    schemas["Observation"] = _result(Observation)
    schemas["Failure"] = _object(url=_URL, action={"type": "null"}, reason=_TEXT, error=_TEXT)
    schemas["Error"] = _object(error=_TEXT, reason=_TEXT)

    raw_page = {"text/html": {"schema": _TEXT}, "*/*": {"schema": {**_TEXT, "format": "binary"}}}
    results = {"type": "array", "items": {"oneOf": [_ref("Decision"), _ref("Failure")]}}
    operations = {
        "/v1/predict": _post(
            "predict_raw", "Decide a page sent as it came", raw_page, _ref("Decision"), _REFUSALS
        )
        | {"parameters": _query_parameters()},
        "/predict": _post(
            "predict", "Decide a page", _json(_ref("PredictRequest")), _ref("Decision"), _REFUSALS
        ),
        "/predict_batch": _post(
            "predict_batch", "Decide pages, in order", _json(_ref("BatchRequest")), results, _REFUSALS
        ),
        "/observe": _post(
            "observe",
            "Report a render to site memory",
            _json(_ref("ObserveRequest")),
            _ref("Observation"),
            _REFUSALS | {"409": "The service was started without site memory."},
        ),
    }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "jsgate",
            "version": version("jsgate"),
            "description": "Decides whether a page needs JavaScript. Any body may be gzipped.",
        },
        "paths": {path: {"post": operation} for path, operation in operations.items()},
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}] if settings.token else [],
    }
