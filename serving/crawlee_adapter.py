"""Crawlee's adaptive crawler, with the gate choosing between its HTTP client and its browser."""

import asyncio
import os
from collections import Counter
from dataclasses import dataclass
from typing import Any

from jsgate.extras import needs_extra

with needs_extra("crawlee"):
    from crawlee import HttpHeaders, Request
    from crawlee.crawlers import (
        AdaptivePlaywrightCrawler,
        AdaptivePlaywrightPostNavCrawlingContext,
        AdaptivePlaywrightPreNavCrawlingContext,
        BasicCrawlingContext,
        RenderingType,
        RenderingTypePrediction,
        RenderingTypePredictor,
    )
    from crawlee.crawlers._adaptive_playwright._adaptive_playwright_crawler import SubCrawlerRun
    from crawlee.crawlers._parsel._parsel_parser import ParselParser

from jsgate.decision import Page
from jsgate.serving.crawler_gate import CrawlerGate, GateSettings, Outcome, SecondLook
from jsgate.web.browser.launch import launch_options
from jsgate.web.browser.settling import PageWatch, prepare_page
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import RenderError

__all__ = ["GateSettings", "GatedCrawler"]


class _NeedsBrowser(Exception):
    """Ends the static run before the handler sees a shell."""


class _SpoiltRender(Exception):
    """Ends the browser's run before the handler sees a page that lacks its data."""


class _StaticFirst(RenderingTypePredictor):
    """A predictor runs before any fetch and sees no HTML, so the choice waits for the response."""

    def predict(self, request: Request) -> RenderingTypePrediction:
        return RenderingTypePrediction("static", detection_probability_recommendation=0)

    def store_result(self, request: Request, rendering_type: RenderingType) -> None:
        pass


@dataclass(slots=True)
class _Visit:
    page: Page
    outcome: Outcome
    headers: HttpHeaders | None = None
    """The request's own, while they are kept from Crawlee."""
    watch: PageWatch | None = None

    @property
    def awaits_browser(self) -> bool:
        outcome = self.outcome
        return outcome.decision.needs_js and not (outcome.rendered or outcome.not_rendered)

    def give_headers_back(self, request: Request) -> None:
        if self.headers is not None:
            request.headers, self.headers = self.headers, None


class GatedCrawler(AdaptivePlaywrightCrawler[Any, Any, Any]):
    """Takes `AdaptivePlaywrightCrawler`'s keywords. The static parser is Parsel unless one is given.

    A request's `user_data` may hold `jsgate_render` (True or False) and `jsgate_require`.
    """

    def __init__(self, settings: GateSettings | None = None, **options: Any) -> None:
        options.setdefault("static_parser", ParselParser())
        browser = options["playwright_crawler_specific_kwargs"] = {
            **options.get("playwright_crawler_specific_kwargs", {})
        }
        if not browser.keys() & {"browser_pool", "browser_type"}:
            # Crawlee turns Chromium's sandbox on, and under root Chromium then refuses to start.
            sandbox = {"chromium_sandbox": False} if os.geteuid() == 0 else {}
            browser.setdefault("browser_launch_options", launch_options() | sandbox)
        super().__init__(rendering_type_predictor=_StaticFirst(), **options)
        self.gate_stats: Counter[str] = Counter()
        self._gate = CrawlerGate(settings or GateSettings(), lambda key: self.gate_stats.update([key]))
        self._visits: dict[str, _Visit] = {}
        self._second_look = SecondLook(self._gate)
        self._hooked = False
        self.post_navigation_hook(self._decide)
        self.post_navigation_hook(self._settle, playwright_only=True)

    def outcome(self, context: BasicCrawlingContext) -> Outcome:
        """The outcome for the page that a handler is handling."""
        return self._visits[context.request.unique_key].outcome

    async def look_again(self) -> list[str]:
        """After a run, the URLs that were left static and that site memory would render by now, each once."""
        return await asyncio.to_thread(self._second_look.take_due)

    async def _run_request_handler(self, context: BasicCrawlingContext) -> None:
        if not self._hooked:  # It follows the user's own hooks, which may add headers.
            self._hooked = True
            self.pre_navigation_hook(self._prepare, playwright_only=True)
        try:
            await super()._run_request_handler(context)
        finally:
            if visit := self._visits.pop(context.request.unique_key, None):
                self._second_look.note(visit.page.url or "", visit.outcome)

    async def _crawl_one(
        self, rendering_type: RenderingType, context: BasicCrawlingContext, state: Any = None
    ) -> SubCrawlerRun:
        run = await super()._crawl_one(rendering_type, context, state)
        visit = self._visits.get(context.request.unique_key)
        if visit and visit.awaits_browser:
            self.track_browser_request_handler_runs()
            try:
                run = await super()._crawl_one("client only", context, state)
            finally:
                visit.give_headers_back(context.request)
            if run.exception and visit.awaits_browser:
                cause = getattr(run.exception, "wrapped_exception", run.exception)
                visit.outcome = self._gate.render_failed(visit.page, visit.outcome.decision, cause)
            if not visit.outcome.rendered:
                run = await super()._crawl_one("static", context, state)
        # Left to itself, Crawlee would try the browser after any static failure, a 403 included.
        if run.exception:
            raise run.exception
        return run

    async def _decide(self, context: AdaptivePlaywrightPostNavCrawlingContext) -> None:
        request, response = context.request, context.http_response
        if request.unique_key in self._visits:
            return
        url = request.loaded_url or request.url
        page = Page(await response.read(), url, status=response.status_code, headers=response.headers)
        choices: Any = request.user_data
        # Only a GET is safe to send twice.
        render = choices.get("jsgate_render") if request.method == "GET" else False
        outcome = await self._gate.decide(page, render=render, require=choices.get("jsgate_require"))
        visit = self._visits[request.unique_key] = _Visit(page, outcome)
        if visit.awaits_browser:
            raise _NeedsBrowser

    async def _prepare(self, context: AdaptivePlaywrightPreNavCrawlingContext) -> None:
        request, visit = context.request, self._visits[context.request.unique_key]
        # Left in the request, the headers would follow the browser through redirects to any origin.
        visit.headers, request.headers = request.headers, HttpHeaders()
        proxy = context.proxy_info.url if context.proxy_info else None
        settings = FetchSettings(headers=tuple(visit.headers.items()), proxy=proxy)
        # The crawler chose this address, so it may be private. After a public one, none may be.
        visit.watch = await prepare_page(context.page, request.url, settings, allow_private=True)

    async def _settle(self, context: AdaptivePlaywrightPostNavCrawlingContext) -> None:
        visit = self._visits[context.request.unique_key]
        visit.give_headers_back(context.request)
        assert visit.watch
        if context.response.status >= 400 and context.response.status != visit.page.status:
            raise RenderError("http_status", f"the browser was answered with {context.response.status}")
        rendering = await visit.watch.settle(self._gate.settings.render_timeout)
        visit.outcome = await self._gate.rendered(visit.page, visit.outcome.decision, rendering)
        if not visit.outcome.rendered:
            raise _SpoiltRender
