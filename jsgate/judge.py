"""Decides one page at a given threshold: rules first, then required selectors, then the model and memory."""

from dataclasses import replace

from jsgate import rules
from jsgate.decision import Decision, Page
from jsgate.errors import InputError
from jsgate.features.gain.content import read_content
from jsgate.features.gain.diff import compare, verdict
from jsgate.features.html.document import as_utf8, decode, parse
from jsgate.features.html.media_types import declared_other_type, looks_like_html
from jsgate.features.html.sites import site_of
from jsgate.features.signals.survey import Survey
from jsgate.memory.page_kinds import kind_of
from jsgate.memory.site_memory import Observation, Place, SiteMemory
from jsgate.model.bundle import Bundle
from jsgate.model.explanation import explain_score
from jsgate.requirement import Requirement

_MEANINGS = {
    **rules.MEANINGS,
    "required_present": "Every required selector matches something with content",
    "required_missing": "A required selector matches nothing with content",
    "site_memory": "Renders of this site's other pages outweigh the model",
    "audit": "The page looks static, and is rendered as a check",
}


class Judge:
    def __init__(self, bundle: Bundle, memory: SiteMemory | None) -> None:
        self._bundle = bundle
        self.memory = memory

    def judge(
        self, page: Page, threshold: float, explain: bool, requirement: Requirement
    ) -> tuple[Decision, Place | None]:
        """The decision and, if site memory had a say in it, the page's place there."""
        survey = _survey_if_html(page)
        if survey is None:
            ruling = rules.rule_without_html(page)
            return self._decision(ruling, 0.0, (), (_MEANINGS[ruling.reason],) if explain else None), None
        values = self._bundle.values(survey)
        probability = self._bundle.probability(values)
        likely = probability >= self._bundle.calibration.threshold
        ruled, place = rules.rule(page, survey, likely=likely), None
        if requirement.selectors and (not ruled or ruled.action == "static"):
            ruled = _rule_by_requirement(requirement, page)
        if not ruled and self.memory and (place := _place(survey)):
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

    def hold_back(self, decision: Decision) -> Decision:
        return replace(decision, action="static", reason=self._static_reason(decision.probability))

    def audit(self, decision: Decision, place: Place | None) -> Decision:
        """The decision or, if memory draws this static page, an audit render in its place."""
        if not (self.memory and place and decision.action == "static" and self.memory.draw_audit(place)):
            return decision
        explanation = None if decision.explanation is None else (_MEANINGS["audit"], *decision.explanation)
        return replace(decision, action="render", reason="audit", explanation=explanation)

    def observe(
        self, url: str, static: bytes | str, rendered: bytes | str, content_type: str | None
    ) -> Observation:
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
        survey = _survey_if_html(page)
        # What a wall or a redirect turns into says nothing about the pages that the model decides.
        place = _place(survey) if survey and not rules.rule(page, survey, likely=False) else None
        if survey and place and needed_js is not None:
            probability = self._bundle.probability(self._bundle.values(survey))
            self.memory.learn(place, probability, needed_js)
        audit = self.memory.close_audit(url, needed_js)
        return Observation(seen.label, seen.unusable, audit, diff.text_gain, diff.link_gain)

    def _rule_by_probability(self, survey: Survey, probability: float, threshold: float) -> rules.Ruling:
        if probability < threshold:
            return rules.Ruling("static", self._static_reason(probability))
        likely = probability >= self._bundle.calibration.threshold
        return rules.Ruling("render", rules.render_reason(survey) if likely else "low_threshold")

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


def _survey_if_html(page: Page) -> Survey | None:
    if declared_other_type(page.content_type):
        return None
    markup = as_utf8(page.html, page.content_type)
    return Survey(parse(markup), page.url) if looks_like_html(markup, page.content_type) else None


def _rule_by_requirement(requirement: Requirement, page: Page) -> rules.Ruling:
    missing = requirement.first_missing(decode(page.html, page.content_type))
    if missing is None:
        return rules.Ruling("static", "required_present")
    return rules.Ruling("render", "required_missing", missing)


def _place(survey: Survey) -> Place | None:
    site = site_of(survey.url)
    return Place(survey.url, site, kind_of(survey.tree, survey.url)) if survey.url and site else None
