"""Keeps the service's gate up to date when its model folder is replaced or its MLflow alias moves."""

import asyncio
import logging
import os
from dataclasses import replace
from pathlib import Path

from jsgate.files.training_rows import RowWriter
from jsgate.gate import Gate
from jsgate.memory.site_memory import SiteMemory
from jsgate.model.registry import awaits_first_champion, champion_version, load_bundle, revision
from jsgate.options import MemoryOptions, TradeoffOptions
from jsgate.serving.service import metrics
from jsgate.serving.service.openapi import SAMPLE_PAGE, SAMPLE_URL
from jsgate.serving.service.settings import Settings

logger = logging.getLogger(__name__)
# BentoML prints only the loggers under its own.
logging.getLogger("jsgate").parent = logging.getLogger("bentoml")


def _shared_by_workers(options: MemoryOptions) -> MemoryOptions:
    """Give site memory a file if the user named none, since workers can share it only through a file.

    The file goes in the metrics folder, which is emptied at each start.
    """
    folder = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
    if folder and options.memory_on and not options.memory:
        return replace(options, memory=str(Path(folder, "memory.sqlite")))
    return options


class LiveGate:
    """`gate` is replaced in one step, so a request that has read it finishes with one model."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._memory = SiteMemory.from_options(_shared_by_workers(MemoryOptions.of(settings)))
        if self._memory:
            self._memory.on_fault = metrics.MEMORY_FAULTS.inc
        self._last_fault = ""
        self._rows = RowWriter(settings.save_rows) if settings.save_rows else None
        # A service that is gathering rows for its first champion starts with the shipped model.
        self._is_waiting = bool(self._rows) and awaits_first_champion(settings.model)
        model = None if self._is_waiting else settings.model
        self._revision = revision(model)
        self.gate = self._load(model)
        metrics.MODEL.labels(self.gate.model_version).set(1)

    def _load(self, model: str | None) -> Gate:
        bundle = load_bundle(model)
        # The model is tried on a separate gate, so that the trial counts in neither a budget nor site memory.
        # The explanation loads LightGBM, which the first caller to ask for one would otherwise wait for.
        self.sample = replace(
            Gate(bundle).decide(SAMPLE_PAGE, SAMPLE_URL, explain=True, threshold=0), explanation=None
        )
        tradeoff = vars(TradeoffOptions.of(self.settings))
        return Gate(bundle, memory=self._memory, save_rows=self._rows, **tradeoff)

    def refresh(self) -> None:
        """Load the model if it has changed. A broken one is refused, and tried again at the next call."""
        try:
            self._is_waiting = self._is_waiting and champion_version() is None
            latest = self._revision if self._is_waiting else revision(self.settings.model)
            if latest == self._revision:
                return
            gate = self._load(self.settings.model)
        except Exception as error:  # Whatever is wrong with the new model, the old one must go on.
            metrics.MODEL_REFUSALS.inc()
            if str(error) != self._last_fault:
                logger.error("Refused the new model; still serving %s: %s", self.gate.model_version, error)
            self._last_fault = str(error)
            return
        metrics.MODEL.labels(self.gate.model_version).set(0)
        self.gate, self._revision, self._last_fault = gate, latest, ""
        metrics.MODEL.labels(gate.model_version).set(1)
        logger.info("Now serving model %s", gate.model_version)

    async def follow(self) -> None:
        while True:
            await asyncio.sleep(self.settings.reload_interval)
            await asyncio.to_thread(self.refresh)
            metrics.note_drift(self.gate)
