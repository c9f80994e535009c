"""The BentoML service. BentoML imports this module in its supervisor and in every worker."""

import os
from typing import Any

from jsgate.serving.service.app import create_app
from jsgate.serving.service.settings import Settings
from jsgate.telemetry import disable_telemetry

disable_telemetry()

import bentoml  # noqa: E402


class _LeanService(bentoml.Service[Any]):  # type: ignore[misc]
    """A BentoML service without the request timer and the tracing, which no setting turns off.

    The timer is never cancelled, so it holds 7 kB for each request of the last minute. We do not need it,
    because `intake` limits the time of an upload and the gate's limits bound the rest. Tracing costs CPU even
    on a route that is excluded from it, and nothing would read the traces.
    """

    def to_asgi(self, is_main: bool = True) -> Any:
        app: Any = super().to_asgi(is_main)
        unwanted = ("TimeoutMiddleware", "OpenTelemetryMiddleware")
        app.user_middleware = [m for m in app.user_middleware if m.cls.__name__ not in unwanted]
        return app


_settings = Settings.from_environment(os.environ)
# The supervisor imports this module first, and its workers inherit its environment.
_supervisor = int(os.environ.setdefault("JSGATE_SUPERVISOR_PID", str(os.getpid())))


@bentoml.asgi_app(create_app(_settings, _supervisor))
@bentoml.service(
    name="jsgate",
    service_class=_LeanService,
    workers=_settings.workers,
    # Nothing can reach a container that listens on its own loopback only.
    http={"host": "0.0.0.0" if os.environ.get("BENTOML_CONTAINERIZED") else "127.0.0.1"},
    envs=[{"name": "BENTOML_DO_NOT_TRACK", "value": "true"}],
    # BentoML labels its own metrics by path, so every stray request would add series for ever.
    metrics={"enabled": False},
    logging={"access": {"enabled": False}},
)
class GateService:
    """Decides, from a page's static HTML, whether running JavaScript gains text or links."""
