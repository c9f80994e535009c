"""What the adapters, the reader and the crawl share: the gate, the user's rules over it, and the counts."""

import asyncio
import logging
import re
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from jsgate.decision import Decision, Page
from jsgate.errors import InputError, JsgateError, LimitError
from jsgate.features.content.diff import compare
from jsgate.features.content.text import read_content
from jsgate.gate import Gate
from jsgate.memory.site_memory import SiteMemory
from jsgate.options import MemoryOptions, TradeoffOptions
from jsgate.requirement import check_selectors
from jsgate.serving.audits import AuditArchive
from jsgate.serving.client import Client
from jsgate.serving.site_rules import SiteList
from jsgate.tradeoff import Tradeoff
from jsgate.web.browser.launch import SETTLE_TIMEOUT

if TYPE_CHECKING:  # The reader works without Playwright.
    from jsgate.web.rendering import Rendering

__all__ = ["GateSettings", "Outcome"]

logger = logging.getLogger(__name__)

_HASH_ROUTE = re.compile(r"[^#]*#(?:!/?+|/)[^#]")
_FEWEST_MAIN_WORDS = 20
"""A render that adds fewer to the main content may have given only a heading."""
_MOST_STATIC_URLS = 200_000
"""As many as site memory knows."""


@dataclass(frozen=True, kw_only=True)
class GateSettings(MemoryOptions, TradeoffOptions):
    """In Scrapy, each field is a setting: `log_only` is `JSGATE_LOG_ONLY`."""

    model: str | None = None
    require: Sequence[str] = ()
    always_render: Sequence[str] = ()
    never_render: Sequence[str] = ()
    log_only: bool = False
    max_renders: int | None = None
    render_timeout: float = SETTLE_TIMEOUT
    service: str | None = None
    """The address of `jsgate serve`, to decide there and not in this process."""
    token: str | None = None
    observe: bool = False
    """Report renders to the service's site memory."""

    def __post_init__(self) -> None:
        Tradeoff.of(self)  # Refuses a bad one now, and not on every page.
        if not self.render_timeout > 0:
            raise InputError(f"the render timeout must be above 0, not {self.render_timeout}")
        if self.max_renders is not None and self.max_renders < 0:
            raise InputError(f"max_renders must be 0 or more, not {self.max_renders}")
        if self.service and (self.model or self.memory_on):
            raise InputError("with a service, give the model and the memory to `jsgate serve` instead")
        if self.observe and not (self.service or self.memory_on):
            raise InputError("observing needs site memory, or a service that has it")
        if self.save_audits and not (self.memory_on or self.observe):
            raise InputError("saving audits needs site memory")


@dataclass(frozen=True, slots=True)
class Outcome:
    """What the gate made of one page, and what came of it."""

    decision: Decision
    rendering: "Rendering | None" = None
    not_rendered: str | None = None
    """Why a page that needs the browser stayed static: `log_only`, `max_renders` or a failure's code."""

    @property
    def rendered(self) -> bool:
        return self.rendering is not None


class CrawlerGate:
    """Bad settings raise here and now. After that no fault is raised, since the crawl must go on."""

    def __init__(self, settings: GateSettings, count: Callable[[str], None]) -> None:
        self.settings = settings
        self._count = count
        self._always, self._never = SiteList(settings.always_render), SiteList(settings.never_render)
        self._require = check_selectors(settings.require)
        self._tradeoff = vars(TradeoffOptions.of(settings))
        self._renders = 0
        self._memory = SiteMemory.from_options(settings)
        self._audits = AuditArchive(settings.save_audits) if settings.save_audits else None
        self._gate = (
            Client(settings.service, settings.token)
            if settings.service
            else Gate(settings.model, memory=self._memory)
        )
        # One thread keeps releases in order, and a slow service off the event loop.
        self._releases = ThreadPoolExecutor(1)

    @property
    def learns(self) -> bool:
        """Whether renders are reported to a site memory."""
        return self.settings.memory_on or self.settings.observe

    @property
    def renders_left(self) -> int | None:
        """None if there is no limit."""
        if self.settings.log_only:
            return 0
        return None if self.settings.max_renders is None else self.settings.max_renders - self._renders

    async def decide(
        self,
        page: Page,
        *,
        render: bool | None = None,
        require: Sequence[str] | None = None,
        checks: bool = True,
    ) -> Outcome:
        """The caller renders when the decision `needs_js` and nothing stands in `not_rendered`.

        It then calls `rendered`, `render_failed` or `release`. Without `checks`, site memory in this process
        asks for no check or audit.
        """
        render, rule = self._rule(page.url or "", render)
        try:
            decision = await asyncio.to_thread(self._ask, page, render, require, checks)
        except Exception as error:
            _warn("The gate failed on", page, error)
            decision = Decision("static", 0.0, "gate_error", detail=str(error))
        # Rules choose between static and render only, so none sends the browser at a wall or a PDF.
        if rule and decision.action in ("static", "render"):
            decision = replace(decision, action="render" if render else "static", reason=rule)
        elif self._hides_route(page, decision):
            decision = replace(decision, action="render", reason="hash_route")
        if decision.needs_js and self.renders_left == 0:
            self.release(page)
            if decision.reason == "check":
                decision = as_static(decision)
        self._report(page, decision)
        if decision.needs_js and self.renders_left == 0:
            return self._stay_static(decision, "log_only" if self.settings.log_only else "max_renders")
        self._renders += decision.needs_js
        return Outcome(decision)

    async def rendered(
        self, page: Page, decision: Decision, rendering: "Rendering", *, learn: bool = True
    ) -> Outcome:
        """A render that a failure spoilt is not the page, so the outcome says `not_rendered`."""
        left_for_an_error = page.status < 400 <= (rendering.status or 0)
        cause = rendering.passing_failure or ("http_status" if left_for_an_error else None)
        may_be_whole = cause in ("failed_request", "http_status")
        if cause and not (may_be_whole and await asyncio.to_thread(_looks_whole, page, rendering)):
            logger.warning("The render of %r was spoilt: %s", page.url, cause)
            self.release(page)
            return self._stay_static(decision, cause)
        self._count("rendered")
        if not (learn and self.learns and await self._teach(page, decision, rendering)):
            self.release(page)
        return Outcome(decision, rendering)

    def render_failed(self, page: Page, decision: Decision, error: BaseException) -> Outcome:
        _warn("The browser failed on", page, error)
        self.release(page)
        return self._stay_static(decision, error.code if isinstance(error, JsgateError) else "browser_error")

    async def wall_in(self, rendering: "Rendering") -> Decision | None:
        """The decision on a rendered page, if its scripts led to a wall. It counts towards nothing."""
        try:
            shown = await asyncio.to_thread(
                self._gate.decide, rendering.html, rendering.final_url, render=False
            )
        except JsgateError:
            return None
        return shown if shown.action == "blocked" else None

    def release(self, page: Page) -> None:
        """Lets another page take over the check that this one may have been. Unreleased, it expires."""
        if self.learns and page.url:
            with suppress(RuntimeError):  # The gate is closed.
                self._releases.submit(self._gate.release, page.url)

    async def look_again(self, urls: Iterable[str]) -> list[str]:
        return await asyncio.to_thread(self.worth_asking_again, urls)

    def worth_asking_again(self, urls: Iterable[str]) -> list[str]:
        """Those of these static pages that site memory would render by now, the likeliest first."""
        if not self.learns or self.renders_left == 0:
            return []
        self._releases.submit(bool).result()
        allowed = [url for url in urls if self._rule(url, None)[0] is not False]
        try:
            return self._gate.look_again(allowed, **self._tradeoff)[: self.renders_left]
        except JsgateError as error:
            logger.warning("Site memory could not say which pages to ask for again: %r", error)
            return []

    def close(self) -> None:
        self._releases.shutdown()
        for part in (self._memory, self._audits):
            if part:
                part.close()
        if isinstance(self._gate, Client):
            self._gate.close()

    def _rule(self, url: str, render: bool | None) -> tuple[bool | None, str | None]:
        """Whether the user's rules want the page rendered, and the reason, or None twice."""
        if render is not None:
            return bool(render), "request_override"
        if self._always.outranks(self._never, url):
            return True, "always_render"
        return (False, "never_render") if url in self._never else (None, None)

    def _ask(self, page: Page, render: bool | None, require: Sequence[str] | None, checks: bool) -> Decision:
        in_process: dict[str, Any] = {"checks": checks and self.renders_left != 0} if self._memory else {}
        return self._gate.decide(
            page.html,
            page.url,
            page.content_type,
            page.status,
            location=page.location,
            headers=page.headers,
            require=(self._require if require is None else require) or None,
            render=render,
            **self._tradeoff,
            **in_process,
        )

    def _hides_route(self, page: Page, decision: Decision) -> bool:
        """The server never sees a hash route, so however full the static page is, it is not that route's."""
        overrulable = (
            decision.reason in ("content_present", "site_memory", "repeat") and not decision.needs_js
        )
        return overrulable and self.settings.budget is None and bool(_HASH_ROUTE.match(page.url or ""))

    def _report(self, page: Page, decision: Decision) -> None:
        self._count(f"action/{decision.action}")
        self._count(f"reason/{decision.reason}")
        level = logging.INFO if self.settings.log_only else logging.DEBUG
        logger.log(
            level, "%s (%s, %.2f) %r", decision.action, decision.reason, decision.probability, page.url
        )

    def _stay_static(self, decision: Decision, cause: str) -> Outcome:
        self._count(f"not_rendered/{cause}")
        return Outcome(decision, not_rendered=cause)

    async def _teach(self, page: Page, decision: Decision, rendering: "Rendering") -> bool:
        try:
            label = await asyncio.to_thread(self._observe, page, decision, rendering)
        except Exception as error:
            _warn("Site memory could not take", page, error)
            return False
        if label:
            self._count(f"observed/{label}")
        return True

    def _observe(self, page: Page, decision: Decision, rendering: "Rendering") -> str | None:
        """The label that the render gave, or None while the service is down."""
        pair = (page.url or "", page.html, rendering.html, page.content_type)
        seen = self._gate.observe(*pair, refused=rendering.refused, missing=rendering.missing)
        if seen is None:
            return None
        fields = seen if isinstance(seen, dict) else {"label": seen.label, "unusable": seen.unusable}
        # An archive keeps no failed requests, so `label` would call such a page static.
        if self._audits and decision.reason == "audit" and fields["unusable"] != "requests unanswered":
            self._audits.save(*pair)
        return fields["label"] or "unusable"


class SecondLook:
    """Keeps the addresses of the pages that were left static, and offers each once."""

    def __init__(self, gate: CrawlerGate) -> None:
        self._gate = gate
        self._static: OrderedDict[str, None] = OrderedDict()
        self._offered: set[str] = set()

    def note(self, url: str, outcome: Outcome) -> None:
        self._static.pop(url, None)
        left_static = outcome.decision.action == "static" and outcome.decision.reason != "request_override"
        if self._gate.learns and left_static and url not in self._offered:
            self._static[url] = None
            if len(self._static) > _MOST_STATIC_URLS:
                self._static.popitem(last=False)

    def take_due(self) -> list[str]:
        """It may wait for a file or for the service."""
        due = self._gate.worth_asking_again(list(self._static))
        self._offered.update(due)
        for url in due:
            self._static.pop(url, None)
        return due


def as_static(decision: Decision) -> Decision:
    """For a check or an audit that was not made: the page had looked static."""
    return replace(decision, action="static", reason="content_present")


def _looks_whole(page: Page, rendering: "Rendering") -> bool:
    """A page that got its main content is a page, whatever else failed to load."""
    try:
        static = read_content(page.html, page.url, page.content_type)
        shown = read_content(rendering.html, rendering.final_url, rendered=True, encoding=static.encoding)
    except LimitError:
        return False
    diff = compare(static, shown)
    return diff.main_words >= _FEWEST_MAIN_WORDS and not diff.reads_as_error


def _warn(what: str, page: Page, error: BaseException) -> None:
    logger.warning("%s %r: %r", what, page.url, error)
