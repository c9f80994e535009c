"""The gate: a page in, a decision out."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from jsgate import rules
from jsgate.decision import Decision, Failure, Page
from jsgate.errors import InputError, JsgateError
from jsgate.explanation import explain_score
from jsgate.registry import ModelSource, load_bundle
from jsgate.tradeoff import RunningBudget, Tradeoff, renders_allowed


class Gate:
    """Decides whether pages need a browser. One gate may be shared by threads.

    `model` is a model folder or an MLflow URI; without one, the shipped model is used. At most one of
    `threshold`, `recall` and `budget` sets the trade-off, here for every call or in a call for that call.
    """

    def __init__(
        self,
        model: ModelSource = None,
        *,
        threshold: float | None = None,
        recall: float | None = None,
        budget: float | None = None,
    ) -> None:
        self._tradeoff = Tradeoff(threshold, recall, budget)
        self._bundle = load_bundle(model)
        self._running_budget = lru_cache(maxsize=32)(RunningBudget)

    @property
    def model_version(self) -> str:
        return self._bundle.version

    @property
    def threshold(self) -> float:
        """The probability from which a page is rendered. A budget has none of its own: this is the model's."""
        return self._threshold(self._tradeoff)

    def decide(
        self,
        html: bytes | str,
        url: str | None = None,
        content_type: str | None = None,
        status: int = 200,
        *,
        location: str | None = None,
        explain: bool = False,
        threshold: float | None = None,
        recall: float | None = None,
        budget: float | None = None,
    ) -> Decision:
        """Decide one page. `location` is the header of a 3xx. A budget is kept over this gate's calls."""
        tradeoff = Tradeoff(threshold, recall, budget) or self._tradeoff
        page = Page(html, url, content_type, status, location)
        if tradeoff.budget is None:
            return self._judge(page, self._threshold(tradeoff), explain)
        decision = self._judge(page, 0.0, explain)
        admitted = self._running_budget(tradeoff.budget).admit(
            decision.probability if _is_open(decision) else None
        )
        return self._hold_back(decision) if _is_open(decision) and not admitted else decision

    def decide_many(
        self,
        pages: Iterable[Page | bytes | str | Mapping[str, Any] | tuple[Any, ...]],
        *,
        explain: bool = False,
        threshold: float | None = None,
        recall: float | None = None,
        budget: float | None = None,
    ) -> list[Decision | Failure]:
        """Decide pages in order; a bad one gives a `Failure`. A budget is spent on the likeliest of them."""
        if isinstance(pages, bytes | str | Mapping):
            raise InputError("decide_many takes a list of pages; use decide for one")
        tradeoff = Tradeoff(threshold, recall, budget) or self._tradeoff
        cut = self._threshold(tradeoff) if tradeoff.budget is None else 0.0
        results: list[Decision | Failure] = []
        for page in pages:
            try:
                results.append(self._judge(Page.of(page), cut, explain))
            except JsgateError as error:
                results.append(Failure(str(error), error.code))
        if tradeoff.budget is not None:
            decided = [(at, result) for at, result in enumerate(results) if isinstance(result, Decision)]
            ranked = sorted(
                (pair for pair in decided if _is_open(pair[1])), key=lambda pair: -pair[1].probability
            )
            for at, decision in ranked[renders_allowed(tradeoff.budget, len(decided)) :]:
                results[at] = self._hold_back(decision)
        return results

    def apply_threshold(self, decision: Decision, threshold: float) -> Decision:
        """A decision made at a lower threshold, as it would have been at this one."""
        return (
            self._hold_back(decision) if _is_open(decision) and decision.probability < threshold else decision
        )

    def _threshold(self, tradeoff: Tradeoff) -> float:
        calibration = self._bundle.calibration
        if tradeoff.recall is not None:
            return calibration.threshold_for_recall(tradeoff.recall)
        return calibration.threshold if tradeoff.threshold is None else tradeoff.threshold

    def _judge(self, page: Page, threshold: float, explain: bool) -> Decision:
        survey = rules.survey_if_html(page)
        if survey is None:
            ruling = rules.rule_without_html(page)
            return self._decision(ruling, 0.0, (), (rules.MEANINGS[ruling.reason],) if explain else None)
        values = self._bundle.values(survey)
        [probability] = self._bundle.probabilities([values])
        likely = probability >= self._bundle.calibration.threshold
        ruled = rules.rule(page, survey, likely=likely)
        if ruled:
            ruling = ruled
        elif probability >= threshold:
            ruling = rules.Ruling("render", rules.render_reason(survey) if likely else "low_threshold")
        else:
            ruling = rules.Ruling("static", self._static_reason(probability))
        explanation = None
        if explain:
            explanation = (
                (rules.MEANINGS[ruled.reason],)
                if ruled
                else explain_score(self._bundle, values, render=likely)
            )
        return self._decision(ruling, probability, survey.frameworks, explanation)

    def _decision(
        self,
        ruling: rules.Ruling,
        probability: float,
        frameworks: tuple[str, ...],
        explanation: tuple[str, ...] | None,
    ) -> Decision:
        action, reason, detail, redirect_to = ruling
        return Decision(
            action, probability, reason, detail, redirect_to, frameworks, self.model_version, explanation
        )

    def _static_reason(self, probability: float) -> str:
        return "high_threshold" if probability >= self._bundle.calibration.threshold else "content_present"

    def _hold_back(self, decision: Decision) -> Decision:
        return replace(decision, action="static", reason=self._static_reason(decision.probability))


def _is_open(decision: Decision) -> bool:
    """Whether it is a render that follows from the probability, which a stricter trade-off may undo."""
    return decision.reason in rules.RENDER_REASONS
