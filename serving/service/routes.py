"""What each route does with a body that has been admitted."""

from typing import Any

from starlette.requests import Request

from jsgate.decision import Decision, Failure, Page
from jsgate.errors import InputError, LimitError
from jsgate.features.html.limits import is_light
from jsgate.serving.audits import AuditArchive
from jsgate.serving.service import metrics
from jsgate.serving.service.intake import Refusal
from jsgate.serving.service.live_gate import LiveGate
from jsgate.serving.service.messages import (
    BatchRequest,
    JsonPage,
    LookAgainRequest,
    ObserveRequest,
    PredictRequest,
    RawQuery,
    ReleaseRequest,
    parse_json,
    validate,
)
from jsgate.serving.service.settings import Settings


def _query(request: Request) -> dict[str, Any]:
    query = request.query_params
    return {
        name: query.getlist(name) if name in ("require", "header") else value for name, value in query.items()
    }


def _fields(request: Request, body: bytes) -> dict[str, Any]:
    """A JSON body's fields, over those of the query."""
    # A web page cannot send this type to another origin, so it cannot write to site memory.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise Refusal(415, "media_type", "send 'Content-Type: application/json', or post HTML to /v1/predict")
    return _query(request) | parse_json(body)


def _page(fields: object) -> Page | Failure:
    try:
        return Page(**vars(validate(JsonPage, fields)))
    except InputError as error:
        return Failure.of(error)


def _row(result: Decision | Failure, url: object) -> dict[str, Any]:
    metrics.count(result)
    return {"url": url if isinstance(url, str) else None, **result.to_dict(), "error": result.error}


class Routes:
    """One worker's gate and audit archive. Opening it checks every setting that can be wrong."""

    def __init__(self, settings: Settings) -> None:
        self._max_batch = settings.max_batch
        self.live = LiveGate(settings)
        self._audits = AuditArchive(settings.save_audits) if settings.save_audits else None

    def is_quick(self, request: Request, body: bytes) -> bool:
        """Whether `predict_raw` will neither take long nor wait for selectors or site memory."""
        return self.live.gate.memory is None and "require" not in request.query_params and is_light(body)

    def predict_raw(self, request: Request, body: bytes) -> dict[str, Any]:
        arguments = validate(RawQuery, _query(request)).arguments()
        if not Page(b"", None, arguments["content_type"], headers=arguments["headers"]).content_type:
            arguments["content_type"] = request.headers.get("content-type")
        return _row(self.live.gate.decide(body, **arguments), arguments["url"])

    def predict(self, request: Request, body: bytes) -> dict[str, Any]:
        asked = validate(PredictRequest, _fields(request, body))
        return _row(self.live.gate.decide(**vars(asked)), asked.url)

    def predict_batch(self, request: Request, body: bytes) -> list[dict[str, Any]]:
        options = dict(validate(BatchRequest, _fields(request, body)))
        given = options.pop("pages")
        if len(given) > self._max_batch:
            raise LimitError(f"the batch has {len(given):,} pages; the limit is {self._max_batch:,}")
        pages = list(map(_page, given))
        decided = iter(self.live.gate.decide_many([p for p in pages if isinstance(p, Page)], **options))
        results = [next(decided) if isinstance(page, Page) else page for page in pages]
        urls = [fields.get("url") if isinstance(fields, dict) else None for fields in given]
        return list(map(_row, results, urls))

    def observe(self, request: Request, body: bytes) -> dict[str, Any]:
        gate = self.live.gate
        if gate.memory is None:
            raise Refusal(
                409, "no_memory", "the service keeps no site memory; start it with --learn or --memory FILE"
            )
        seen = validate(ObserveRequest, _fields(request, body))
        observation = gate.observe(**vars(seen))
        if observation.audit and self._audits:
            self._audits.save(seen.url, seen.static, seen.rendered, seen.content_type)
        metrics.OBSERVATIONS.labels(observation.label or "unusable", str(observation.audit).lower()).inc()
        return {"url": seen.url, **observation.to_dict(), "error": None}

    def look_again(self, request: Request, body: bytes) -> dict[str, Any]:
        return {"urls": self.live.gate.look_again(**vars(validate(LookAgainRequest, _fields(request, body))))}

    def release(self, request: Request, body: bytes) -> dict[str, Any]:
        url = validate(ReleaseRequest, _fields(request, body)).url
        self.live.gate.release(url)
        return {"url": url}

    def close(self) -> None:
        if self.live.gate.memory:
            self.live.gate.memory.close()
        if self._audits:
            self._audits.close()
