"""Prometheus metrics. Each worker writes to files in a shared folder, and a scrape adds them up."""

import os
from pathlib import Path

import psutil
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

from jsgate.decision import Decision, Failure

DECISIONS = Counter("jsgate_decisions", "Pages decided.", ["action", "reason"])
FAILURES = Counter("jsgate_page_failures", "Pages of a batch that could not be decided.", ["reason"])
PROBABILITY = Histogram(
    "jsgate_probability",
    "The chance that rendering gains content.",
    buckets=(0.01, 0.05, *(tenth / 10 for tenth in range(1, 10)), 0.95, 0.99),
)
LATENCY = Histogram(
    "jsgate_request_duration_seconds",
    "From a request's headers to its answer.",
    ["route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
)
MODEL = Gauge("jsgate_model_info", "Workers that serve this model.", ["version"], multiprocess_mode="livesum")
MODEL_REFUSALS = Counter("jsgate_model_refusals", "Failed attempts to take up a new model.")
OBSERVATIONS = Counter("jsgate_observations", "Renders reported to site memory.", ["label", "audit"])


def count(result: Decision | Failure) -> None:
    if isinstance(result, Failure):
        FAILURES.labels(result.reason).inc()
    else:
        DECISIONS.labels(result.action, result.reason).inc()
        PROBABILITY.observe(result.probability)


def scrape() -> bytes:
    """The totals of all workers. One that died keeps its counts, but no longer counts as serving."""
    for path in Path(os.environ["PROMETHEUS_MULTIPROC_DIR"]).glob("gauge_live*.db"):
        pid = int(path.stem.rpartition("_")[2])
        if not psutil.pid_exists(pid):
            path.unlink(missing_ok=True)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
