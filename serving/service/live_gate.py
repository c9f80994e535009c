"""A gate that follows its model: a folder that is replaced, or an MLflow alias that moves."""

import asyncio
import logging

from jsgate.gate import Gate
from jsgate.memory.site_memory import SiteMemory
from jsgate.model.registry import load_bundle, revision
from jsgate.options import MemoryOptions, TradeoffOptions
from jsgate.serving.service import metrics
from jsgate.serving.service.settings import Settings

# BentoML prints only the loggers under its own.
logger = logging.getLogger("bentoml.jsgate")

_TRIAL_PAGE = '<div id="app"></div><script src="/app.js"></script>'


class LiveGate:
    """`gate` is replaced in one step, so a request that has read it finishes with one model."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._memory = SiteMemory.from_options(MemoryOptions.of(settings))
        self._last_fault = ""
        self._revision = revision(settings.model)
        self.gate = self._load()
        metrics.MODEL.labels(self.gate.model_version).set(1)

    def _load(self) -> Gate:
        settings = self._settings
        bundle = load_bundle(settings.model)
        # Tried on a gate of its own, so that the trial enters neither a budget nor site memory.
        # The explanation loads LightGBM, which the first caller to ask for one would otherwise wait for.
        Gate(bundle).decide(_TRIAL_PAGE, explain=True)
        return Gate(bundle, memory=self._memory, **vars(TradeoffOptions.of(settings)))

    def refresh(self) -> None:
        """Take up a changed model. A broken one is refused, and tried again at the next call."""
        try:
            latest = revision(self._settings.model)
            if latest == self._revision:
                return
            gate = self._load()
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
            await asyncio.sleep(self._settings.reload_interval)
            await asyncio.to_thread(self.refresh)
