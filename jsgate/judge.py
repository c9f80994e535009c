"""Decides one page at a given threshold: rules first, then required selectors, then the model and memory."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from jsgate import rules
from jsgate.codes import REASONS
from jsgate.decision import Action, Decision, EngineName, Observation, Page
from jsgate.features.copy import Copy
from jsgate.features.signals.survey import Survey
from jsgate.model.bundle import Bundle
from jsgate.model.explanation import explain_score
from jsgate.requirement import Requirement

# Site memory and the diff load on first use, so that a gate that only decides starts sooner.
if TYPE_CHECKING:
    from jsgate.files.training_rows import RowWriter
    from jsgate.memory.page_kinds import Sketch
    from jsgate.memory.site_memory import Advice, Lesson, SiteMemory

_LIGHT_RECALL = 0.95
"""The share of the pages that need a browser which the light engine should get without site memory's help.

Beyond it, each further point sends about a tenth more of the static pages to the engine.
"""
_RECENT_PAGES = 5000

FailedRequests = Iterable[Sequence[str]]


class Terms(NamedTuple):
    """What a caller is prepared to render, and with what."""

    threshold: float | None
    """The probability from which to render. With None, the model and site memory choose."""
    engines: tuple[EngineName, ...]

    @property
    def cheap(self) -> bool:
        """Whether doubtful pages are rendered too, because the light engine is cheap and no trade-off is set."""
        return self.threshold is None and "light" in self.engines


class Judgement(NamedTuple):
    """A decision before any budget, check or audit."""

    decision: Decision
    engines: tuple[EngineName, ...]
    advice: "Advice | None" = None
    """Site memory's advice, or None if there is no memory or a rule decided the page."""
    may_check: bool = True

    @property
    def check(self) -> int | None:
        """The site that a render of this page would check, or None if no check is due."""
        return self.advice.page.site if self.may_check and self.advice and self.advice.check else None


class Judge:
    def __init__(self, bundle: Bundle, memory: "SiteMemory | None", rows: "RowWriter | None" = None) -> None:
        self._bundle, self._rows = bundle, rows
        calibration = bundle.calibration
        self._light_from = min(calibration.threshold, calibration.threshold_for_recall(_LIGHT_RECALL))
        self.memory = memory
        self.recent_scores: deque[float] = deque(maxlen=_RECENT_PAGES)

    def cut(self, terms: Terms) -> float:
        """The probability from which the model alone renders a page."""
        if terms.threshold is not None:
            return terms.threshold
        return self._light_from if terms.cheap else self._bundle.calibration.threshold

    def judge(
        self,
        page: Page,
        copy: Copy,
        terms: Terms,
        explain: bool,
        requirement: Requirement,
        render: bool | None,
    ) -> Judgement:
        if not copy.is_html:
            ruling = rules.rule_without_html(page)
            meaning = (REASONS[ruling.action][ruling.reason],) if explain else None
            return Judgement(self._decision(ruling, 0.0, (), meaning), terms.engines)
        survey = copy.survey
        values = self._bundle.values(survey)
        probability = self._bundle.probability(values)
        likely = probability >= self._bundle.calibration.threshold
        ruled, advice = rules.rule(page, survey, likely=likely), None
        if not ruled or ruled.action in ("static", "render"):
            if render is not None:
                ruled = rules.Ruling(_action(render), "request_override")
            elif requirement.selectors_for(page.url):
                ruled = _rule_by_requirement(requirement, page)
        cut = self.cut(terms)
        if not ruled:
            self.recent_scores.append(probability)
            if self.memory and (sketch := _sketch(survey, page.url, probability)):
                advice = self.memory.consult(sketch, survey, self._bundle, terms.cheap)
        if advice:
            needed = self._reaches(advice, terms)
            # The reason is `site_memory` if memory changed the answer, or if only memory expects a gain.
            only_memory_expects = (
                needed and not likely and advice.probability >= self._bundle.calibration.threshold
            )
            if needed and advice.repeat:
                ruled = rules.Ruling("static", "repeat")
            elif only_memory_expects or not needed == (probability >= cut) == (advice.probability >= cut):
                ruled = rules.Ruling(_action(needed), "site_memory")
            probability = advice.probability
        explanation = None
        if explain:
            explanation = (
                (REASONS[ruled.action][ruled.reason],)
                if ruled
                else explain_score(self._bundle, survey, values, render=likely)
            )
        ruling = ruled or self._rule_by_probability(survey, probability, cut)
        decision = self._decision(ruling, probability, survey.frameworks, explanation)
        return Judgement(decision, terms.engines, advice)

    def hold_back(self, decision: Decision) -> Decision:
        reason = self._static_reason(decision.probability)
        return replace(decision, action="static", reason=reason, next_engine=None)

    def settle(self, judged: Judgement, *, within_budget: bool | None = None) -> Decision:
        """The final decision, in which a check or an audit may take the place of `static`.

        `within_budget` is None where there is no budget.
        """
        decision, engines, advice, may_check = judged
        if within_budget is False and is_open(decision):
            decision = self.hold_back(decision)
        if self.memory and advice:
            # Under a budget, a check may only replace the render of a doubtful page, so it costs nothing extra.
            doubtful = decision.reason == "low_threshold" if within_budget else not decision.needs_js
            if judged.check and doubtful and within_budget is not False and self.memory.start_check(advice):
                decision = _render_for("check", decision)
            elif not decision.needs_js and self.memory.draw_audit(advice, may_audit=may_check):
                decision = _render_for("audit", decision)
        if not (engines and decision.needs_js):
            return decision
        return replace(decision, next_engine=engines[-1 if advice and advice.skip_light else 0])

    def look_again(self, urls: Iterable[str], terms: Terms) -> list[str]:
        chances: dict[str, float] = {}
        checked = set()
        for url, advice in self.memory.reconsider(urls, terms.cheap) if self.memory else ():
            if self._reaches(advice, terms):
                if not advice.repeat:
                    chances[url] = advice.probability
            elif advice.check and advice.page.site not in checked:
                # A site gets one check at a time, because its result may make the next one needless.
                checked.add(advice.page.site)
                chances[url] = advice.probability
        return sorted(chances, key=lambda url: -chances[url])

    def observe(
        self,
        url: str,
        static: Copy,
        rendered: Copy | None,
        *,
        by_light: bool,
        has_chromium: bool,
        partial: str | None,
        refused: FailedRequests,
        missing: FailedRequests,
        asked_for_data: bool,
    ) -> Observation:
        from jsgate.memory.findings import examine
        from jsgate.memory.site_memory import Lesson

        page = self._sketch_unless_ruled(url, static) if self.memory else None
        found = examine(
            page,
            static,
            rendered,
            self._bundle,
            by_light=by_light,
            partial=partial,
            refused=refused,
            missing=missing,
        )
        can_climb = by_light and has_chromium and found.seen.unusable != "wall"
        lesson = None
        if self.memory and page:
            lesson = self.memory.learn(page, found, can_climb=can_climb, asked_for_data=asked_for_data)
        stored = not self.memory or bool(lesson if page else self.memory.release(url))
        # Retraining weighs each row by the chance that its page was rendered, which only memory knows.
        if page and lesson:
            self._keep_row(url, static, found.seen.label, "light" if by_light else "chromium", lesson)
        lesson = lesson or Lesson(trusted=not found.doubt, climbs=can_climb and bool(found.doubt))
        # For a failed render, the caller's code says more than our "failed".
        doubt = found.doubt if rendered else partial or found.doubt
        return Observation(
            found.seen.label,
            found.seen.unusable,
            lesson.audit,
            found.text_gain,
            found.link_gain,
            stored=stored,
            next_engine="chromium" if lesson.climbs else None,
            partial=None if lesson.trusted else doubt,
        )

    def _keep_row(
        self, url: str, static: Copy, label: str | None, engine: EngineName, lesson: "Lesson"
    ) -> None:
        """Save a training row. An untrusted render proves a gain, but it cannot prove that a page is static."""
        is_sure = label == "render" or (label == "static" and lesson.trusted)
        if self._rows and label and is_sure and not lesson.climbs:
            self._rows.add_render(url, static, label, engine, lesson.chance, lesson.second_look)

    def _sketch_unless_ruled(self, url: str, copy: Copy) -> "Sketch | None":
        """None for a page that a rule decides, since the render of a wall or a redirect says nothing of other pages."""
        if not copy.is_html or rules.rule(Page(copy.html, url, copy.content_type), copy.survey, likely=False):
            return None
        return _sketch(copy.survey, url, self._bundle.probability(self._bundle.values(copy.survey)))

    def _reaches(self, advice: "Advice", terms: Terms) -> bool:
        if terms.threshold is None and advice.wanted is not None:
            return advice.wanted
        return advice.probability >= self.cut(terms)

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
    """Whether the page is rendered because of its probability, so that a stricter trade-off may hold it back."""
    return decision.needs_js and (decision.reason in rules.RENDER_REASONS or decision.reason == "site_memory")


def _sketch(survey: Survey, url: str | None, probability: float) -> "Sketch | None":
    from jsgate.memory.page_kinds import sketch_of

    return sketch_of(survey, url, probability)


def _rule_by_requirement(requirement: Requirement, page: Page) -> rules.Ruling:
    missing = requirement.first_missing(page.html, page.content_type, page.url)
    if missing is None:
        return rules.Ruling("static", "required_present")
    return rules.Ruling("render", "required_missing", missing)


def _action(render: bool) -> Action:
    return "render" if render else "static"


def _render_for(reason: str, decision: Decision) -> Decision:
    explanation = None if decision.explanation is None else (REASONS["render"][reason], *decision.explanation)
    return replace(decision, action="render", reason=reason, explanation=explanation)
