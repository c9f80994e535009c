"""What the Scrapy and Crawlee adapters share: the gate, the user's rules over it, and the counts."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from jsgate.decision import Decision, Page
from jsgate.errors import InputError, JsgateError
from jsgate.features.gain.content import read_content
from jsgate.features.gain.diff import compare, verdict
from jsgate.features.gain.unanswered import went_unanswered
from jsgate.gate import Gate
from jsgate.memory.site_memory import SiteMemory
from jsgate.options import MemoryOptions, TradeoffOptions
from jsgate.requirement import check_selectors
from jsgate.serving.audits import AuditArchive
from jsgate.serving.client import Client
from jsgate.serving.site_rules import SiteList
from jsgate.tradeoff import Tradeoff
from jsgate.web.browser.launch import SETTLE_TIMEOUT
from jsgate.web.browser.settling import Rendering

__all__ = ["GateSettings", "Outcome"]

logger = logging.getLogger(__name__)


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
        if self.service and (self.model or self.memory):
            raise InputError("with a service, give the model and the memory to `jsgate serve` instead")
        if self.observe and not (self.service or self.memory):
            raise InputError("observing needs site memory, or a service that has it")
        if self.save_audits and not (self.memory or self.observe):
            raise InputError("saving audits needs site memory")


@dataclass(frozen=True, slots=True)
class Outcome:
    """What the gate made of one page, and what came of it."""

    decision: Decision
    rendering: Rendering | None = None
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
        self._renders = 0
        self._memory = SiteMemory.from_options(settings)
        self._audits = AuditArchive(settings.save_audits) if settings.save_audits else None
        self._gate = (
            Client(settings.service, settings.token)
            if settings.service
            else Gate(settings.model, memory=self._memory)
        )

    async def decide(
        self, page: Page, *, render: bool | None = None, require: Sequence[str] | None = None
    ) -> Outcome:
        """The caller renders when the decision `needs_js` and nothing stands in `not_rendered`."""
        try:
            decision = await asyncio.to_thread(self._ask, page, self._require if require is None else require)
        except Exception as error:
            _warn("The gate failed on", page, error)
            decision = Decision("static", 0.0, "gate_error", detail=str(error))
        decision = self._overrule(decision, page.url or "", render)
        self._count(f"action/{decision.action}")
        self._count(f"reason/{decision.reason}")
        level = logging.INFO if self.settings.log_only else logging.DEBUG
        logger.log(
            level, "%s (%s, %.2f) %r", decision.action, decision.reason, decision.probability, page.url
        )
        if not decision.needs_js:
            return Outcome(decision)
        if self.settings.log_only:
            return self._stay_static(decision, "log_only")
        if self.settings.max_renders is not None and self._renders >= self.settings.max_renders:
            return self._stay_static(decision, "max_renders")
        self._renders += 1
        return Outcome(decision)

    async def rendered(
        self, page: Page, decision: Decision, rendering: Rendering, *, learn: bool = True
    ) -> Outcome:
        self._count("rendered")
        if learn and (self.settings.memory or self.settings.observe):
            try:
                if label := await asyncio.to_thread(self._observe, page, decision, rendering):
                    self._count(f"observed/{label}")
            except Exception as error:
                _warn("Site memory could not take", page, error)
        return Outcome(decision, rendering)

    def render_failed(self, page: Page, decision: Decision, error: Exception) -> Outcome:
        _warn("The browser failed on", page, error)
        return self._stay_static(decision, error.code if isinstance(error, JsgateError) else "browser_error")

    def close(self) -> None:
        for part in (self._memory, self._audits):
            if part:
                part.close()
        if isinstance(self._gate, Client):
            self._gate.close()

    def _ask(self, page: Page, require: Sequence[str]) -> Decision:
        settings = self.settings
        return self._gate.decide(
            page.html,
            page.url,
            page.content_type,
            page.status,
            location=page.location,
            require=require or None,
            **vars(TradeoffOptions.of(settings)),
        )

    def _overrule(self, decision: Decision, url: str, render: bool | None) -> Decision:
        """Rules choose between static and render only, so none sends the browser at a wall or a PDF."""
        if decision.action not in ("static", "render"):
            return decision
        if render is not None:
            return replace(decision, action="render" if render else "static", reason="request_override")
        if self._always.outranks(self._never, url):
            return replace(decision, action="render", reason="always_render")
        if url in self._never:
            return replace(decision, action="static", reason="never_render")
        return decision

    def _stay_static(self, decision: Decision, cause: str) -> Outcome:
        self._count(f"not_rendered/{cause}")
        return Outcome(decision, not_rendered=cause)

    def _observe(self, page: Page, decision: Decision, rendering: Rendering) -> str | None:
        """The label that the render gave, or None while the service is down."""
        if _spoilt_by_failed_requests(page, rendering):
            return "unusable"
        pair = (page.url or "", page.html, rendering.html, page.content_type)
        if self._audits and decision.reason == "audit":
            self._audits.save(*pair)
        seen = self._gate.observe(*pair)
        if seen is None:
            return None
        return (seen["label"] if isinstance(seen, dict) else seen.label) or "unusable"


def _spoilt_by_failed_requests(page: Page, rendering: Rendering) -> bool:
    """`observe` sees only the two copies, so it would call a page static whose data never arrived."""
    if not went_unanswered(rendering.refused, rendering.missing, words=0):
        return False
    diff = compare(
        read_content(page.html, page.url, page.content_type),
        read_content(rendering.html, rendering.final_url, rendered=True),
    )
    return verdict(diff, refused=rendering.refused, missing=rendering.missing).label is None


def _warn(what: str, page: Page, error: Exception) -> None:
    logger.warning("%s %r: %r", what, page.url, error)
