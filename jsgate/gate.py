"""The gate: a page in, a decision out."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from jsgate.decision import Decision, Failure, Page
from jsgate.errors import InputError, JsgateError
from jsgate.judge import Judge, is_open
from jsgate.memory.site_memory import Observation, Place, SiteMemory
from jsgate.model.registry import ModelSource, load_bundle
from jsgate.requirement import Requirement
from jsgate.tradeoff import RunningBudget, Tradeoff, renders_allowed


class Gate:
    """Decides whether pages need a browser. One gate may be shared by threads.

    `model` is a model folder or an MLflow URI; without one, the shipped model is used. At most one of
    `threshold`, `recall` and `budget` sets the trade-off, here for every call or in a call for that call.
    `memory` is a `SiteMemory`, or the path of its file; with one, the gate learns from `observe`.
    """

    def __init__(
        self,
        model: ModelSource = None,
        *,
        threshold: float | None = None,
        recall: float | None = None,
        budget: float | None = None,
        memory: SiteMemory | str | os.PathLike[str] | None = None,
    ) -> None:
        self._tradeoff = Tradeoff(threshold=threshold, recall=recall, budget=budget)
        self._bundle = load_bundle(model)
        self._running_budget = lru_cache(maxsize=32)(RunningBudget)
        memory = memory if isinstance(memory, SiteMemory | None) else SiteMemory(memory)
        self._judge = Judge(self._bundle, memory)

    @property
    def memory(self) -> SiteMemory | None:
        return self._judge.memory

    @property
    def model_version(self) -> str:
        return self._bundle.version

    @property
    def threshold(self) -> float:
        """The probability from which a page is rendered. Under a budget, this is the model's own."""
        return self._threshold(self._tradeoff)

    def decide(
        self,
        html: bytes | str,
        url: str | None = None,
        content_type: str | None = None,
        status: int = 200,
        *,
        location: str | None = None,
        headers: Mapping[str, str] | None = None,
        explain: bool = False,
        require: str | Iterable[str] | None = None,
        threshold: float | None = None,
        recall: float | None = None,
        budget: float | None = None,
    ) -> Decision:
        """Decide one page. `location` is the header of a 3xx. A budget is kept over this gate's calls."""
        tradeoff = Tradeoff(threshold=threshold, recall=recall, budget=budget) or self._tradeoff
        page = Page(html, url, content_type, status, location, headers)
        decision, place = self._judge.judge(page, self._cut(tradeoff), explain, Requirement(require))
        if tradeoff.budget is not None:
            score = decision.probability if is_open(decision) else None
            if not self._running_budget(tradeoff.budget).admit(score) and is_open(decision):
                decision = self._judge.hold_back(decision)
        return self._judge.audit(decision, place)

    def decide_many(
        self,
        pages: Iterable[Page | bytes | str | Mapping[str, Any] | tuple[Any, ...]],
        *,
        explain: bool = False,
        require: str | Iterable[str] | None = None,
        threshold: float | None = None,
        recall: float | None = None,
        budget: float | None = None,
    ) -> list[Decision | Failure]:
        """Decide pages in order; a bad one gives a `Failure`. A budget is spent on the likeliest of them."""
        if isinstance(pages, bytes | str | Mapping) or not isinstance(pages, Iterable):
            raise InputError("decide_many takes a list of pages; use decide for one")
        tradeoff = Tradeoff(threshold=threshold, recall=recall, budget=budget) or self._tradeoff
        cut, requirement = self._cut(tradeoff), Requirement(require)
        results: dict[int, Decision | Failure] = {}
        judged: dict[int, tuple[Decision, Place | None]] = {}
        for at, page in enumerate(pages):
            try:
                judged[at] = self._judge.judge(Page.of(page), cut, explain, requirement)
            except JsgateError as error:
                results[at] = Failure.of(error)
        over_budget = set()
        if tradeoff.budget is not None:
            scores = {at: decision.probability for at, (decision, _) in judged.items() if is_open(decision)}
            ranked = sorted(scores, key=lambda at: -scores[at])
            over_budget = set(ranked[renders_allowed(tradeoff.budget, len(judged)) :])
        for at, (decision, place) in judged.items():
            results[at] = self._judge.audit(
                self._judge.hold_back(decision) if at in over_budget else decision, place
            )
        return [results[at] for at in range(len(results))]

    def observe(
        self, url: str, static: bytes | str, rendered: bytes | str, content_type: str | None = None
    ) -> Observation:
        """Tell site memory what a render gave. `rendered` is the browser's DOM, as text or UTF-8."""
        return self._judge.observe(url, static, rendered, content_type)

    def apply_threshold(self, decision: Decision, threshold: float) -> Decision:
        """A decision made at a lower threshold, as it would have been at this one."""
        return (
            self._judge.hold_back(decision)
            if is_open(decision) and decision.probability < threshold
            else decision
        )

    def _threshold(self, tradeoff: Tradeoff) -> float:
        calibration = self._bundle.calibration
        if tradeoff.recall is not None:
            return calibration.threshold_for_recall(tradeoff.recall)
        return calibration.threshold if tradeoff.threshold is None else tradeoff.threshold

    def _cut(self, tradeoff: Tradeoff) -> float:
        """Under a budget every page starts as a render, and the budget holds back the excess."""
        return self._threshold(tradeoff) if tradeoff.budget is None else 0.0
