"""What each route does with a body that has been admitted."""

import logging
from typing import Any

from starlette.requests import Request

from jsgate.decision import Decision, Failure, Page
from jsgate.errors import InputError, LimitError
from jsgate.features.copy import Copy
from jsgate.features.html.limits import is_light
from jsgate.features.html.urls import without_login
from jsgate.serving.audits import AuditArchive
from jsgate.serving.service import metrics
from jsgate.serving.service.access import Refusal
from jsgate.serving.service.bodies import ObserveOptions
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

logger = logging.getLogger(__name__)


def _query(request: Request) -> dict[str, Any]:
    query = request.query_params
    return {
        name: query.getlist(name) if name in ("require", "header", "engines") else value
        for name, value in query.items()
    }


def _fields(request: Request, body: bytes) -> dict[str, Any]:
    """Return the fields of the query and of the JSON body. Where both have a field, the body wins."""
    # A browser does not let a web page send this type to another origin, which keeps pages out of site memory.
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
    return {
        "url": without_login(url) if isinstance(url, str) else None,
        **result.to_dict(),
        "error": result.error,
    }


class Routes:
    """The routes of one worker, with its gate and its audit archive. Creating it raises for any bad setting."""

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
        gate, seen = self.live.gate, validate(ObserveRequest, _fields(request, body))
        if not (gate.memory or seen.engine or seen.engines):
            message = (
                "the service keeps no site memory; start it with --learn or --memory FILE, or name the engine"
            )
            raise Refusal(409, "no_memory", message)
        static = Copy(seen.static, seen.url, seen.content_type)
        rendered = None if seen.rendered is None else static.after_render(seen.rendered, seen.rendered_url)
        details = {name: getattr(seen, name) for name in ObserveOptions.__annotations__}
        observation = gate.observe(seen.url, static, rendered, **details)
        metrics.count_observation(observation, seen.engine or "chromium")
        # The archive does not record failed requests, so `jsgate label` would take such a page for a static one.
        if observation.audit and seen.rendered is not None and observation.unusable != "requests unanswered":
            self._save_audit(seen.url, seen.static, seen.rendered, seen.content_type)
        row = {"url": seen.url, **observation.to_dict(), "error": None}
        if not observation.stored:
            # The answer still says what the render showed, and what to try next.
            message = "site memory could not store the report; the service's log has the cause"
            raise Refusal(503, "not_stored", message, **row)
        return row

    def _save_audit(self, url: str, static: str, rendered: str, content_type: str | None) -> None:
        """Only log a failure. Site memory already has the report, and a client's retry would count it twice."""
        try:
            if self._audits:
                self._audits.save(url, static, rendered, content_type)
        except OSError as error:
            logger.error("Could not save an audited page: %s", error)

    def look_again(self, request: Request, body: bytes) -> dict[str, Any]:
        return {"urls": self.live.gate.look_again(**vars(validate(LookAgainRequest, _fields(request, body))))}

    def release(self, request: Request, body: bytes) -> dict[str, Any]:
        url = validate(ReleaseRequest, _fields(request, body)).url
        self.live.gate.release(url)
        return {"url": url}

    def close(self) -> None:
        if self.live.gate.memory:
            self.live.gate.memory.close()
        if self.live.gate.rows:
            self.live.gate.rows.flush()
        if self._audits:
            self._audits.close()
