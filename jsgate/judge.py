"""Decides one page at a given threshold: rules first, then required selectors, then the model and memory."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from jsgate import rules
from jsgate.decision import Action, Decision, EngineName, Observation, Page
from jsgate.features.content.diff import Verdict, find_gain, verdict
from jsgate.features.copy import Copy
from jsgate.features.outcomes.walls import wall_reason
from jsgate.features.signals.survey import Survey
from jsgate.memory.page_kinds import Sketch, sketch_of
from jsgate.memory.policy import Advice
from jsgate.memory.repeats import finding_of
from jsgate.memory.site_memory import Consultation, ModelFacts, SiteMemory
from jsgate.memory.traffic import RecentScores
from jsgate.model.bundle import Bundle
from jsgate.model.explanation import explain_score
from jsgate.requirement import Requirement

FailedRequests = Iterable[Sequence[str]]

_MEANINGS = {
    **rules.MEANINGS,
    "required_present": "Every required selector matches something with content",
    "required_missing": "A required selector matches nothing with content",
    "request_override": "The caller chose between static and render",
    "site_memory": "Renders of this site's other pages outweigh the model",
    "repeat": "Script adds only what this site's other pages have given",
    "check": "The page is rendered to learn what script does to its kind of page",
    "audit": "The page looks static, and is rendered as a check",
}


class Report(NamedTuple):
    """What a caller says of one render."""

    rendered: Copy | None
    """None if the render failed."""
    engine: EngineName
    partial: str | None
    refused: FailedRequests
    missing: FailedRequests


class Judgement(NamedTuple):
    """A decision before any budget, check or audit."""

    decision: Decision
    consulted: Consultation | None = None
    """What site memory said, if it had a say."""
    may_check: bool = True

    @property
    def check(self) -> int | None:
        """The site that a render of this page would check, or None if no check is due."""
        if self.may_check and self.consulted and self.consulted.advice.worth_a_check:
            return self.consulted.page.site
        return None


class Judge:
    def __init__(self, bundle: Bundle, memory: SiteMemory | None) -> None:
        self._bundle = bundle
        self._model = ModelFacts(bundle.version, bundle.score_quantiles)
        self.memory = memory
        self.recent_scores = RecentScores(self._model.training_scores)

    def judge(
        self,
        page: Page,
        copy: Copy,
        threshold: float | None,
        explain: bool,
        requirement: Requirement,
        render: bool | None,
    ) -> Judgement:
        """A `threshold` of None leaves it to the model and to memory."""
        if not copy.is_html:
            ruling = rules.rule_without_html(page)
            return Judgement(
                self._decision(ruling, 0.0, (), (_MEANINGS[ruling.reason],) if explain else None)
            )
        survey = copy.survey
        values = self._bundle.values(survey)
        probability = self._bundle.probability(values)
        likely = probability >= self._bundle.calibration.threshold
        ruled, consulted = rules.rule(page, survey, likely=likely), None
        if not ruled or ruled.action == "static":
            if render is not None:
                ruled = rules.Ruling(_action(render), "request_override")
            elif requirement.selectors:
                ruled = _rule_by_requirement(requirement, page)
        cut = self._bundle.calibration.threshold if threshold is None else threshold
        if not ruled:
            self.recent_scores.add(probability)
            if self.memory and (sketch := sketch_of(survey, page.url, probability, likely)):
                consulted = self.memory.consult(sketch, survey, self._model)
        if consulted:
            advice = consulted.advice
            needed = self._reaches(advice, threshold)
            if needed and advice.repeat:
                ruled = rules.Ruling("static", "repeat")
            elif needed != (probability >= cut) or needed != (advice.probability >= cut):
                ruled = rules.Ruling(_action(needed), "site_memory")
            elif needed and not likely and advice.probability >= self._bundle.calibration.threshold:
                # A budget or a low threshold lets the page through, but the model saw nothing missing from it.
                ruled = rules.Ruling("render", "site_memory")
            probability = advice.probability
        explanation = None
        if explain:
            explanation = (
                (_MEANINGS[ruled.reason],)
                if ruled
                else explain_score(self._bundle, survey, values, render=likely)
            )
        ruling = ruled or self._rule_by_probability(survey, probability, cut)
        return Judgement(self._decision(ruling, probability, survey.frameworks, explanation), consulted)

    def hold_back(self, decision: Decision) -> Decision:
        return replace(
            decision, action="static", reason=self._static_reason(decision.probability), next_engine=None
        )

    def settle(self, judged: Judgement, *, within_budget: bool | None = None) -> Decision:
        """The final decision, in which a check or an audit may take the place of `static`.

        `within_budget` is None where there is no budget.
        """
        decision, consulted, may_check = judged
        if within_budget is False and is_open(decision):
            decision = self.hold_back(decision)
        if not (self.memory and consulted):
            return decision
        # A budget renders doubtful pages too while it lasts, and a check must be one of those.
        doubtful = decision.reason == "low_threshold" if within_budget else not decision.needs_js
        if (
            judged.check
            and doubtful
            and within_budget is not False
            and self.memory.start_check(consulted.page)
        ):
            return _render_for("check", decision)
        if not decision.needs_js and self.memory.draw_audit(consulted, may_audit=may_check):
            return _render_for("audit", decision)
        return decision

    def look_again(self, urls: Iterable[str], threshold: float | None) -> list[str]:
        if self.memory is None:
            return []
        chances: dict[str, float] = {}
        checked = set()
        for url, page, advice in self.memory.reconsider(urls):
            if self._reaches(advice, threshold):
                if not advice.repeat:
                    chances[url] = advice.probability
            elif advice.worth_a_check and page.site not in checked:
                # One at a time, since each may make the site's next needless.
                checked.add(page.site)
                chances[url] = advice.probability
        return sorted(chances, key=lambda url: -chances[url])

    def observe(self, url: str, static: Copy, report: Report, engines: tuple[EngineName, ...]) -> Observation:
        rendered = report.rendered
        gain = None if rendered is None else find_gain(static.content, rendered.content)
        if rendered is None or gain is None:
            seen = Verdict(None, "render failed")
        elif wall_reason(rendered.survey):
            seen = Verdict(None, "wall")
        else:
            seen = verdict(gain.diff, refused=report.refused, missing=report.missing)
        partial = report.partial or ("failed" if rendered is None else None)
        light = report.engine == "light" and seen.unusable != "wall"
        if light and rendered and not partial:
            likely = (
                self._bundle.probability(self._bundle.values(rendered.survey))
                >= self._bundle.calibration.threshold
            )
            partial = "unfinished" if likely or seen.unusable not in (None, "borderline") else None
        climbs = light and bool(partial) and "chromium" in engines
        audit: bool | None = False
        if self.memory and not climbs:
            finding = finding_of(gain, seen) if gain else None
            audit = self.memory.learn(
                url, self.sketch(url, static), finding, seen.label, self._bundle.version
            )
        return Observation(
            seen.label,
            seen.unusable,
            bool(audit),
            gain.diff.text_gain if gain else 0.0,
            gain.diff.link_gain if gain else 0.0,
            stored=audit is not None,
            next_engine="chromium" if climbs else None,
            partial=partial,
        )

    def sketch(self, url: str, copy: Copy) -> Sketch | None:
        """None for a page that a rule decides: what a wall turns into says nothing about other pages."""
        if not copy.is_html or rules.rule(Page(copy.html, url, copy.content_type), copy.survey, likely=False):
            return None
        probability = self._bundle.probability(self._bundle.values(copy.survey))
        return sketch_of(copy.survey, url, probability, probability >= self._bundle.calibration.threshold)

    def _reaches(self, advice: Advice, threshold: float | None) -> bool:
        if threshold is None:
            threshold = min(self._bundle.calibration.threshold, advice.render_from)
        return advice.probability >= threshold

    def _rule_by_probability(self, survey: Survey, probability: float, threshold: float) -> rules.Ruling:
        if probability < threshold:
            return rules.Ruling("static", self._static_reason(probability))
        likely = probability >= self._bundle.calibration.threshold
        return rules.render_ruling(survey) if likely else rules.Ruling("render", "low_threshold")

    def _decision(
        self,
        ruling: rules.Ruling,
        probability: float,
        frameworks: tuple[str, ...],
        explanation: tuple[str, ...] | None,
    ) -> Decision:
        action, reason, detail, redirect_to = ruling
        return Decision(
            action, probability, reason, detail, redirect_to, frameworks, self._bundle.version, explanation
        )

    def _static_reason(self, probability: float) -> str:
        return "high_threshold" if probability >= self._bundle.calibration.threshold else "content_present"


def is_open(decision: Decision) -> bool:
    """Whether it is a render that follows from the probability, which a stricter trade-off may undo."""
    return decision.needs_js and (decision.reason in rules.RENDER_REASONS or decision.reason == "site_memory")


def _rule_by_requirement(requirement: Requirement, page: Page) -> rules.Ruling:
    missing = requirement.first_missing(page.html, page.content_type)
    if missing is None:
        return rules.Ruling("static", "required_present")
    return rules.Ruling("render", "required_missing", missing)


def _action(render: bool) -> Action:
    return "render" if render else "static"


def _render_for(reason: str, decision: Decision) -> Decision:
    explanation = None if decision.explanation is None else (_MEANINGS[reason], *decision.explanation)
    return replace(decision, action="render", reason=reason, explanation=explanation)
