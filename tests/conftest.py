import signal
from pathlib import Path

import pytest
from hypothesis import settings
from support.loopback import LoopbackSite

from jsgate.telemetry import disable_telemetry

disable_telemetry()
# A run started in the background ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# pyproject.toml says what each mark means. A test gets one from a fixture that it uses, from the file or the
# folder that it is in, or from a decorator of its own. `make test-quick` runs the tests that have none.
MARK_OF_FIXTURE = {
    "browser": "browser",
    "browser_page": "browser",
    "serve_apps": "npm",
    "cluster": "dask",
    "service": "server",
    "shared_server": "server",
}
PATHS_OF_MARK = {
    "browser": [
        "cli/test_collect.py",
        "serving/crawl/duplicates/test_scripted.py",
        "serving/crawl/test_crawl.py",
        "serving/crawl/test_credentials.py",
        "serving/crawl/test_discovery.py",
        "serving/crawl/test_render_options.py",
        "serving/crawl/test_second_look.py",
        "serving/service/test_openapi.py",
        "serving/test_crawlee_",
        "serving/test_reader.py",
        "serving/test_scrapy_",
        "sites/",
        "visit/test_entry_points.py",
        "web/browser/",
        "web/engines/",
    ],
    "dask": ["serving/batch/test_cluster.py"],
    "server": ["cli/test_retrain.py", "memory/test_valkey.py", "serving/service/", "training/tracking/"],
    "slow": [
        "cli/test_training_workflow.py",
        "formats/test_mlflow_model.py",
        "model/test_mlflow_store.py",
        "test_packaging.py",
        "test_windows.py",
        "training/",
    ],
}


def pytest_itemcollected(item):
    path = item.path.relative_to(Path(__file__).parent).as_posix()
    marks = {MARK_OF_FIXTURE[name] for name in item.fixturenames if name in MARK_OF_FIXTURE}
    marks |= {mark for mark, starts in PATHS_OF_MARK.items() if path.startswith(tuple(starts))}
    for mark in marks:
        item.add_marker(mark)


def pytest_make_parametrize_id(val, argname):
    """Leaves long values and bytes out of a test's name.

    Gzip data holds the time at which it was made, so each worker would otherwise name the test differently.
    """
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
