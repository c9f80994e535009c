"""The gate: a page in, a decision out."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from jsgate import rules
from jsgate.decision import Decision, Failure, Page
from jsgate.errors import InputError, JsgateError
from jsgate.explanation import explain_score
from jsgate.features.content import read_content
from jsgate.features.diff import compare, verdict
from jsgate.features.document import decode
from jsgate.features.sites import site_of
from jsgate.features.survey import Survey
from jsgate.features.templates import template_of
from jsgate.memory import Observation, Place, SiteMemory
from jsgate.registry import ModelSource, load_bundle
from jsgate.requirement import Requirement
from jsgate.tradeoff import RunningBudget, Tradeoff, renders_allowed

_MEANINGS = {
    **rules.MEANINGS,
    "required_present": "Every required selector matches something with content",
    "required_missing": "A required selector matches nothing with content",
    "site_memory": "Renders of this site's other pages outweigh the model",
    "audit": "The page looks static, and is rendered as a check",
}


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
        self._tradeoff = Tradeoff(threshold, recall, budget)
        self._bundle = load_bundle(model)
        self._running_budget = lru_cache(maxsize=32)(RunningBudget)
        self.memory = memory if isinstance(memory, SiteMemory | None) else SiteMemory(memory)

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
        require: str | Iterable[str] | None = None,
        threshold: float | None = None,
        recall: float | None = None,
        budget: float | None = None,
    ) -> Decision:
        """Decide one page. `location` is the header of a 3xx. A budget is kept over this gate's calls."""
        tradeoff = Tradeoff(threshold, recall, budget) or self._tradeoff
        page = Page(html, url, content_type, status, location)
        decision, place = self._judge(page, self._cut(tradeoff), explain, _requirement(require))
        if tradeoff.budget is not None:
            score = decision.probability if _is_open(decision) else None
            if not self._running_budget(tradeoff.budget).admit(score) and _is_open(decision):
                decision = self._hold_back(decision)
        return self._audited(decision, place)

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
        if isinstance(pages, bytes | str | Mapping):
            raise InputError("decide_many takes a list of pages; use decide for one")
        tradeoff = Tradeoff(threshold, recall, budget) or self._tradeoff
        cut, requirement = self._cut(tradeoff), _requirement(require)
        results: dict[int, Decision | Failure] = {}
        judged: dict[int, tuple[Decision, Place | None]] = {}
        for at, page in enumerate(pages):
            try:
                judged[at] = self._judge(Page.of(page), cut, explain, requirement)
            except JsgateError as error:
                results[at] = Failure(str(error), error.code)
        over_budget = set()
        if tradeoff.budget is not None:
            scores = {at: decision.probability for at, (decision, _) in judged.items() if _is_open(decision)}
            ranked = sorted(scores, key=lambda at: -scores[at])
            over_budget = set(ranked[renders_allowed(tradeoff.budget, len(judged)) :])
        for at, (decision, place) in judged.items():
            results[at] = self._audited(self._hold_back(decision) if at in over_budget else decision, place)
        return [results[at] for at in range(len(results))]

    def observe(
        self, url: str, static: bytes | str, rendered: bytes | str, content_type: str | None = None
    ) -> Observation:
        """Tell site memory what a render gave. `rendered` is the browser's DOM, as text or UTF-8."""
        if self.memory is None:
            raise InputError("observe needs site memory: Gate(memory=FILE)")
        page, copy = Page(static, url, content_type), Page(rendered, url, "text/html; charset=utf-8")
        if not site_of(url):
            raise InputError(f"observe needs the page's absolute URL, not {url!r}")
        diff = compare(
            read_content(page.html, url, page.content_type),
            read_content(copy.html, url, copy.content_type, rendered=True),
        )
        seen = verdict(diff)
        needed_js = seen.label == "render" if seen.label in ("render", "static") else None
        if needed_js is not None and (survey := rules.survey_if_html(page)):
            # What a wall or a redirect turns into says nothing about the pages that the model decides.
            if not rules.rule(page, survey, likely=False) and (place := self._place(survey)):
                [probability] = self._bundle.probabilities([self._bundle.values(survey)])
                self.memory.learn(place, probability, needed_js)
        audit = self.memory.close_audit(url, needed_js)
        return Observation(seen.label, seen.unusable, audit, diff.text_gain, diff.link_gain)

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

    def _cut(self, tradeoff: Tradeoff) -> float:
        """Under a budget every page starts as a render, and the budget holds back the excess."""
        return self._threshold(tradeoff) if tradeoff.budget is None else 0.0

    def _judge(
        self, page: Page, threshold: float, explain: bool, requirement: Requirement | None
    ) -> tuple[Decision, Place | None]:
        """The decision and, if site memory had a say in it, the page's place there."""
        survey = rules.survey_if_html(page)
        if survey is None:
            ruling = rules.rule_without_html(page)
            return self._decision(ruling, 0.0, (), (_MEANINGS[ruling.reason],) if explain else None), None
        values = self._bundle.values(survey)
        [probability] = self._bundle.probabilities([values])
        likely = probability >= self._bundle.calibration.threshold
        ruled, place = rules.rule(page, survey, likely=likely), None
        if requirement and (not ruled or ruled.action == "static"):
            ruled = _rule_by_requirement(requirement, page)
        if not ruled and self.memory and (place := self._place(survey)):
            unaided, probability = probability, self.memory.adjust(place, probability)
            if (probability >= threshold) != (unaided >= threshold):
                ruled = rules.Ruling("render" if probability >= threshold else "static", "site_memory")
        explanation = None
        if explain:
            explanation = (
                (_MEANINGS[ruled.reason],) if ruled else explain_score(self._bundle, values, render=likely)
            )
        ruling = ruled or self._rule_by_probability(survey, probability, threshold)
        return self._decision(ruling, probability, survey.frameworks, explanation), place

    def _rule_by_probability(self, survey: Survey, probability: float, threshold: float) -> rules.Ruling:
        if probability < threshold:
            return rules.Ruling("static", self._static_reason(probability))
        likely = probability >= self._bundle.calibration.threshold
        return rules.Ruling("render", rules.render_reason(survey) if likely else "low_threshold")

    @staticmethod
    def _place(survey: Survey) -> Place | None:
        site = site_of(survey.url)
        return Place(survey.url, site, template_of(survey.tree, survey.url)) if survey.url and site else None

    def _audited(self, decision: Decision, place: Place | None) -> Decision:
        if not (self.memory and place and decision.action == "static" and self.memory.draw_audit(place)):
            return decision
        explanation = None if decision.explanation is None else (_MEANINGS["audit"], *decision.explanation)
        return replace(decision, action="render", reason="audit", explanation=explanation)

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
    return decision.needs_js and (decision.reason in rules.RENDER_REASONS or decision.reason == "site_memory")


def _requirement(require: str | Iterable[str] | None) -> Requirement | None:
    requirement = Requirement(() if require is None else require)
    return requirement if requirement.selectors else None


def _rule_by_requirement(requirement: Requirement, page: Page) -> rules.Ruling:
    missing = requirement.first_missing(decode(page.html, page.content_type))
    if missing is None:
        return rules.Ruling("static", "required_present")
    return rules.Ruling("render", "required_missing", missing)
