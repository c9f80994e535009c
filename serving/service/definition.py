"""The BentoML service. BentoML imports this module in its supervisor and in every worker."""

import os
from typing import Any

from jsgate.serving.service.app import create_app
from jsgate.serving.service.settings import Settings
from jsgate.telemetry import disable_telemetry

disable_telemetry()

import bentoml  # noqa: E402

CONFIG: dict[str, Any] = {
    # Nothing can reach a container that listens on its own loopback only.
    "http": {"host": "0.0.0.0" if os.environ.get("BENTOML_CONTAINERIZED") else "127.0.0.1"},
    "envs": [{"name": "BENTOML_DO_NOT_TRACK", "value": "true"}],
    # Longer than an upload may take, so that a stalled one gets our 408 and not BentoML's 504.
    "traffic": {"timeout": 60},
    # BentoML labels its own metrics by path, so every stray request would add series for ever.
    "metrics": {"enabled": False},
    "logging": {"access": {"enabled": False}},
}

_settings = Settings.from_environment()


@bentoml.asgi_app(create_app(_settings))
@bentoml.service(name="jsgate", workers=_settings.workers, **CONFIG)
class GateService:
    """Decides, from a page's static HTML, whether running JavaScript gains text or links."""
