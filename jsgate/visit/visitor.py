"""Decides a downloaded page, renders it as far as it needs, and tells site memory what came of that."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from jsgate.decision import Decision, EngineName, Observation, Page
from jsgate.errors import JsgateError
from jsgate.features.copy import Copy
from jsgate.memory import SiteMemory
from jsgate.options import TradeoffOptions
from jsgate.requirement import Requirement, check_selectors
from jsgate.visit.attempt import Attempt, Renderer, attempt_render, best_of
from jsgate.visit.outcome import Outcome, Visit
from jsgate.visit.overrides import Overrides
from jsgate.visit.settings import GateSettings

logger = logging.getLogger(__name__)


class Decider(Protocol):
    """The methods that `Gate` and the service's client share."""

    @property
    def decide(self) -> Callable[..., Decision]: ...
    @property
    def observe(self) -> Callable[..., Observation | None]: ...
    @property
    def look_again(self) -> Callable[..., list[str]]: ...
    @property
    def release(self) -> Callable[[str], object]: ...


class _Task(NamedTuple):
    """A page that is to be rendered."""

    page: Page
    static: Copy
    decision: Decision
    renderer: Renderer
    require: Sequence[str]


class Visitor:
    """Visits pages for one run. Bad settings raise when it is made, and nothing raises later, as a crawl must go on.

    `count` is given the name of each event, such as `action/render`. `save_audit` takes the arguments of
    `Gate.observe`.
    """

    def __init__(
        self,
        settings: GateSettings,
        gate: Decider,
        count: Callable[[str], object] = bool,
        save_audit: Callable[..., None] | None = None,
    ) -> None:
        self.settings = settings
        self.renders = 0
        """The pages that were sent to an engine, each counted once."""
        self._gate, self._count, self._save_audit = gate, count, save_audit
        self.memory: SiteMemory | None = getattr(gate, "memory", None)
        """The gate's site memory. None if there is none, or if the service holds it."""
        self._overrides = Overrides(settings)
        self._require = check_selectors(settings.require)
        self._tradeoff = vars(TradeoffOptions.of(settings))
        # Releases go through one thread, so that they stay in order and a slow service cannot block the loop.
        self._releases = ThreadPoolExecutor(1)

    async def visit(
        self,
        page: Page,
        renderer: Renderer,
        *,
        render: bool | None = None,
        require: Sequence[str] | None = None,
        checks: bool = True,
        learn: bool = True,
        suspect: Callable[[Copy], bool] | None = None,
    ) -> Visit:
        """`render` and `require` override the settings for this page.

        With `checks` off, site memory asks for no check or audit of the page. With `learn` off, its render is not
        reported. `suspect` is called for a page that looks static, and if it returns true the page is rendered.
        """
        static = Copy(page.html, page.url, page.content_type)
        require = self._require if require is None else require
        checks = checks and bool(renderer.engines) and self._renders_left != 0
        decision = await asyncio.to_thread(
            self._decide, page, static, renderer.engines, render, require, checks
        )
        if suspect and checks and self._overrides.may_overrule(decision) and suspect(static):
            decision = replace(decision, action="render", reason="check")
        self._report(page, decision)
        if not decision.needs_js:
            return Visit(Outcome(decision), static)
        # If no engine is available we still ask for Chromium, because its error tells the user why.
        first = decision.next_engine or (*renderer.engines, "chromium")[0]
        task = _Task(page, static, replace(decision, next_engine=None), renderer, require)
        if self._renders_left == 0:
            self._release(page)
            return self._without_render(task, "log_only" if self.settings.log_only else "max_renders")
        self.renders += 1
        try:
            return self._conclude(task, await self._climb(task, first, learn))
        except asyncio.CancelledError:
            self._release(page)
            raise

    def look_again(self, urls: Iterable[str], engines: tuple[EngineName, ...]) -> list[str]:
        """Those of these static pages that site memory would render by now, the likeliest first.

        It blocks while it reads site memory or asks the service.
        """
        if not self.settings.learns or self._renders_left == 0:
            return []
        self._releases.submit(bool).result()
        allowed = [url for url in urls if not (rule := self._overrides.rule_for(url)) or rule.render]
        try:
            again = self._gate.look_again(allowed, **self._terms(engines))
        except JsgateError as error:
            logger.warning("Site memory could not say which pages to ask for again: %s", error)
            return []
        return again[: self._renders_left]

    def close(self) -> None:
        self._releases.shutdown()

    @property
    def _renders_left(self) -> int | None:
        """None if there is no limit."""
        if self.settings.log_only:
            return 0
        return None if self.settings.max_renders is None else self.settings.max_renders - self.renders

    def _terms(self, engines: tuple[EngineName, ...]) -> dict[str, Any]:
        """The trade-off and the engines, as keywords for the gate.

        Under `max_renders` the gate is not told of the light engine, or doubtful pages would use up the limit.
        """
        return {**self._tradeoff, "engines": (self.settings.max_renders is None and engines) or None}

    def _decide(
        self,
        page: Page,
        static: Copy,
        engines: tuple[EngineName, ...],
        render: bool | None,
        require: Sequence[str],
        checks: bool,
    ) -> Decision:
        rule = self._overrides.rule_for(page.url or "", render)
        try:
            decision = self._gate.decide(
                static,
                page.url,
                page.content_type,
                page.status,
                location=page.location,
                headers=page.headers,
                require=require or None,
                render=rule and rule.render,
                checks=checks,
                **self._terms(engines),
            )
        except Exception as error:
            logger.warning("The gate failed on %r: %r", page.url, error)
            decision = Decision("static", 0.0, "gate_error", detail=str(error))
        return self._overrides.apply(decision, rule, static)

    async def _climb(self, task: _Task, engine: EngineName, learn: bool) -> list[Attempt]:
        """Try `engine`, and then Chromium if the light engine's render is not enough."""
        attempt = await attempt_render(task.static, task.page.status, task.renderer, engine)
        seen = await asyncio.to_thread(self._observe, task, attempt) if learn else None
        if seen and engine == "light" and not attempt.failure:
            # The gate sees doubts that the engine does not, and knows which are harmless for this kind of page.
            attempt = replace(attempt, partial=seen.partial)
        is_enough = seen and not (seen.next_engine or attempt.failure)
        # A consent wall may only mean that the light engine drew the banner and failed on the page.
        # Any other wall is the site's answer, and Chromium would get the same.
        is_refused = attempt.wall not in (None, "consent_wall")
        if engine == "light" and "chromium" in task.renderer.engines and not (is_enough or is_refused):
            return [attempt, *await self._climb(task, "chromium", learn)]
        if not seen or seen.next_engine:
            self._release(task.page)
        return [attempt]

    def _conclude(self, task: _Task, attempts: list[Attempt]) -> Visit:
        """Keep the best copy that any engine gave."""
        last = next((attempt for attempt in reversed(attempts) if attempt.ran), attempts[-1])
        engine, is_needed = last.engine if last.ran else None, not self._looked_whole(task.decision)
        if last.wall and is_needed:
            blocked = replace(task.decision, action="blocked", reason=last.wall, detail=None)
            return Visit(Outcome(blocked, last.rendering, engine=engine), task.static)
        if best := best_of(attempts):
            self._count("rendered")
            self._count(f"engine/{best.engine}")
            return Visit(
                Outcome(task.decision, best.rendering, None, best.partial, engine), task.static, best.copy
            )
        if last.ran and is_needed:
            logger.warning("The render of %r failed: %r", task.page.url, last.message)
        return self._without_render(task, last.failure or "browser_error", engine)

    def _without_render(self, task: _Task, cause: str, engine: EngineName | None = None) -> Visit:
        # After these failures we know that the page was waiting for more, so it is marked as partial.
        partial = cause if cause in ("deadline", "failed_request") else None
        if self._looked_whole(task.decision):
            decision = replace(task.decision, action="static", reason="content_present")
            return Visit(Outcome(decision, partial=partial, engine=engine), task.static)
        self._count(f"not_rendered/{cause}")
        return Visit(Outcome(task.decision, None, cause, partial, engine), task.static)

    def _looked_whole(self, decision: Decision) -> bool:
        """Whether the page was rendered only as a precaution, in which case a failed render leaves it `static`."""
        by_our_threshold = decision.reason == "low_threshold" and set(self._tradeoff.values()) == {None}
        return by_our_threshold or decision.reason in ("check", "audit")

    def _observe(self, task: _Task, attempt: Attempt) -> Observation | None:
        """Report the render, if site memory or the choice of the next engine depends on it."""
        page, shown = task.page, None if attempt.failure == "deadline" else attempt.copy
        if not (attempt.engine == "light" or (self.settings.learns and shown)):
            return None
        try:
            seen = self._gate.observe(
                *(page.url or "", task.static, shown, page.content_type),
                engine=attempt.engine,
                engines=task.renderer.engines,
                **_details(task, attempt) if shown else {"partial": attempt.failure},
            )
            # A render with unanswered requests is not saved: the archive would not record them, and `label`
            # would call the page static.
            is_final = seen and not seen.next_engine and seen.unusable != "requests unanswered"
            if self._save_audit and shown and is_final and task.decision.reason == "audit":
                self._save_audit(page.url, page.html, shown.html, page.content_type)
        except Exception as error:
            logger.warning("The gate could not take the render of %r: %r", page.url, error)
            return None
        if seen and self.settings.learns:
            self._count(f"observed/{seen.label or 'unusable'}")
        return seen

    def _release(self, page: Page) -> None:
        """Tell site memory that this page will give no render, so that another page can be checked instead."""
        if self.settings.learns and page.url:
            with suppress(RuntimeError):  # The visitor is closed.
                self._releases.submit(self._gate.release, page.url)

    def _report(self, page: Page, decision: Decision) -> None:
        self._count(f"action/{decision.action}")
        self._count(f"reason/{decision.reason}")
        level = logging.INFO if self.settings.log_only else logging.DEBUG
        logger.log(
            level, "%s (%s, %.2f) %r", decision.action, decision.reason, decision.probability, page.url
        )


def _details(task: _Task, attempt: Attempt) -> dict[str, Any]:
    """What the gate is told of a render beside its DOM."""
    assert attempt.rendering
    rendering, partial = attempt.rendering, attempt.rendering.partial
    if attempt.engine == "light" and task.decision.reason == "required_missing" and not partial:
        is_missing = Requirement(task.require).first_missing(rendering.html, url=task.page.url)
        partial = "required_missing" if is_missing else None
    # An error that no failed request explains may be the engine's fault.
    if attempt.engine == "light" and rendering.errors and not (rendering.refused or rendering.missing):
        partial = partial or "script_error"
    requests = {name: getattr(rendering, name) for name in ("refused", "missing", "asked_for_data")}
    return {"partial": partial, **requests}
