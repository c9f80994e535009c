import signal

import pytest
from hypothesis import settings
from support.loopback import LoopbackSite

from jsgate.telemetry import disable_telemetry

disable_telemetry()
# A run started in the background ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Gzip data holds the time, which would give each worker another name for the same test."""
    return argname if isinstance(val, bytes) or (isinstance(val, str) and len(val) > 60) else None


@pytest.fixture(autouse=True)
def no_outside_services(monkeypatch):
    """A developer's proxy or tracking server must not receive the tests' traffic."""
    for name in ("http_proxy", "https_proxy", "all_proxy", "mlflow_tracking_uri", "mlflow_registry_uri"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def site():
    with LoopbackSite() as server:
        yield server
