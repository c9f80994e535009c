"""Prometheus metrics. Each worker writes to files in a shared folder, and a scrape adds them up."""

import os
from collections.abc import Iterator
from pathlib import Path

import psutil
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from jsgate.decision import Decision, EngineName, Failure, Observation
from jsgate.errors import JsgateError
from jsgate.gate import Gate
from jsgate.memory import SiteMemory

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
OBSERVATIONS = Counter("jsgate_observations", "Renders reported.", ["label", "audit", "engine"])
ENGINE_CHOICES = Counter(
    "jsgate_engine_choices", "Times that an answer named an engine.", ["engine", "after"]
)
MEMORY_FAULTS = Counter(
    "jsgate_memory_faults", "Times that site memory's store was down, slow, damaged or full."
)
DRIFT = Gauge(
    "jsgate_score_drift",
    "How far recent scores are from those of the model's training pages, from 0 to 1.",
    multiprocess_mode="livemax",
)
_MEMORY_FIGURES = {
    "missed_share": "The estimated share of the pages left static that needed a browser.",
    "missed_share_low": "The lower end of its 95% interval.",
    "missed_share_high": "The upper end.",
    "wasted_share": "The share of the reported renders that gained nothing.",
}


def count(result: Decision | Failure) -> None:
    if isinstance(result, Failure):
        FAILURES.labels(result.reason).inc()
    else:
        DECISIONS.labels(result.action, result.reason).inc()
        PROBABILITY.observe(result.probability)
        if result.next_engine:
            ENGINE_CHOICES.labels(result.next_engine, "decision").inc()


def count_observation(observation: Observation, engine: EngineName) -> None:
    OBSERVATIONS.labels(observation.label or "unusable", str(observation.audit).lower(), engine).inc()
    if observation.next_engine:
        ENGINE_CHOICES.labels(observation.next_engine, "render").inc()


def note_drift(gate: Gate) -> None:
    DRIFT.set(gate.drift or 0)


class _MemoryCollector(Collector):
    """Reads site memory's store, which all workers share. A figure that is not known yet is left out."""

    def __init__(self, memory: SiteMemory) -> None:
        self._memory = memory

    def collect(self) -> Iterator[Metric]:
        try:
            report = self._memory.report()
        except JsgateError:
            report = None
        yield GaugeMetricFamily("jsgate_memory_up", "Whether site memory can be read.", report is not None)
        for name, meaning in _MEMORY_FIGURES.items():
            if report and (value := getattr(report, name)) is not None:
                yield GaugeMetricFamily(f"jsgate_{name}", meaning, value)


def scrape(gate: Gate) -> bytes:
    """Return the totals of all workers. A dead worker's counts stay in them, but its gauges are removed."""
    for path in Path(os.environ["PROMETHEUS_MULTIPROC_DIR"]).glob("gauge_live*.db"):
        pid = int(path.stem.rpartition("_")[2])
        if not psutil.pid_exists(pid):
            path.unlink(missing_ok=True)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    note_drift(gate)
    if gate.memory:
        registry.register(_MemoryCollector(gate.memory))
    return generate_latest(registry)
