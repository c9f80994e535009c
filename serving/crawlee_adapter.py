"""Crawlee's adaptive crawler, with the gate choosing between its HTTP client and its browser."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any
from weakref import finalize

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
    from playwright.async_api import Page as LivePage

from jsgate.decision import EngineName, Page
from jsgate.errors import InputError
from jsgate.serving.visiting import open_visitor
from jsgate.visit.attempt import Renderer
from jsgate.visit.outcome import Outcome
from jsgate.visit.second_look import SecondLook
from jsgate.visit.settings import GateSettings
from jsgate.web.browser.launch import launch_options
from jsgate.web.browser.settling import PageWatch, prepare_page
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import RenderError, Rendering

__all__ = ["GateSettings", "GatedCrawler"]

_ENGINES: tuple[EngineName, ...] = ("chromium",)


class _NeedsBrowser(Exception):
    """Ends the static run before the handler sees a shell."""


class _SpoiltRender(Exception):
    """Ends the browser's run before the handler sees a page that is worse than the downloaded one."""


class _StaticFirst(RenderingTypePredictor):
    """Always predicts "static". A predictor runs before any fetch, and the gate needs to see the HTML."""

    def predict(self, request: Request) -> RenderingTypePrediction:
        return RenderingTypePrediction("static", detection_probability_recommendation=0)

    def store_result(self, request: Request, rendering_type: RenderingType) -> None:
        pass


class _Handover:
    """Carries one visit from Crawlee's static run of a request to its browser run.

    Crawlee opens its browser only in a second run. So when the visit asks for a render, it waits here for that
    run.
    """

    outcome: asyncio.Task[Outcome]
    watch: PageWatch

    def __init__(self, page: Page) -> None:
        self.page = page
        self.headers: HttpHeaders | None = None
        """The request's own headers, while they are hidden from Crawlee during the browser's run."""
        self.was_restored = False
        """Whether content that scripts took away has been put back into the outcome's HTML."""
        self.asked: asyncio.Future[None] = asyncio.Future()
        self.rendering: asyncio.Future[Rendering] = asyncio.Future()

    async def render(self, engine: EngineName) -> Rendering:
        self.asked.set_result(None)
        return await self.rendering

    @property
    def awaits_browser(self) -> bool:
        return self.asked.done() and not self.rendering.done()

    def give_headers_back(self, request: Request) -> None:
        if self.headers is not None:
            request.headers, self.headers = self.headers, None


class GatedCrawler(AdaptivePlaywrightCrawler[Any, Any, Any]):
    """An `AdaptivePlaywrightCrawler` in which the gate chooses between the HTTP client and the browser.

    It takes the same keywords, except `rendering_type_predictor`. The static parser is Parsel unless you pass
    `static_parser`.

    - `crawler.outcome(context)` gives the `Outcome` of the page that a handler is handling.
    - `jsgate_render` (True or False) and `jsgate_require` in a request's `user_data` override the settings.
    - After a render, Crawlee's `context.parsed_content` is still the downloaded page. Use
      `parse_with_static_parser()`, which reads the live page with any content that scripts took away.
      `outcome.rendering.html` has its shadow roots too.
    - A `redirect` decision reaches the handler, which can queue `decision.redirect_to`.
    - An HTTP error is left to Crawlee's retries and is not tried in the browser, so an app that is served with
      404 needs `ignore_http_error_status_codes=[404]`.
    - Crawlee drops hash routes as duplicates unless a request has `keep_url_fragment=True`.
    - After a failed render, or one that wiped most of the page (`lost_content`), the page is downloaded again
      for the handler.
    - The site's cookies go from Crawlee's session to the browser, and those that the page changes come back. In
      a render, the request's headers go only to its own origin.
    - A handler works on Crawlee's own browser, so the light engine cannot be used.
    - `crawler.gate_stats` counts `action/ACTION`, `reason/REASON`, `rendered`, `engine/ENGINE`,
      `not_rendered/CAUSE` and `observed/LABEL`.
    """

    def __init__(self, settings: GateSettings | None = None, **options: Any) -> None:
        settings = settings or GateSettings()
        if settings.engine != "chromium":
            raise InputError(
                "a Crawlee handler works on Crawlee's own browser, so the engine must be 'chromium'"
            )
        options.setdefault("static_parser", ParselParser())
        browser = options["playwright_crawler_specific_kwargs"] = {
            **options.get("playwright_crawler_specific_kwargs", {})
        }
        if not browser.keys() & {"browser_pool", "browser_type"}:
            browser.setdefault("browser_launch_options", launch_options())
        super().__init__(rendering_type_predictor=_StaticFirst(), **options)
        self.gate_stats: Counter[str] = Counter()
        resources, stats = ExitStack(), self.gate_stats
        self._visitor = resources.enter_context(open_visitor(settings, lambda key: stats.update([key])))
        finalize(self, resources.close)  # A crawler may be run again, so this cannot happen when a run ends.
        self._handovers: dict[str, _Handover] = {}
        self._second_look = SecondLook(self._visitor)
        self._hooked = False
        self.post_navigation_hook(self._decide)
        self.post_navigation_hook(self._settle, playwright_only=True)

    def outcome(self, context: BasicCrawlingContext) -> Outcome:
        """The outcome for the page that a handler is handling."""
        return self._handovers[context.request.unique_key].outcome.result()

    async def look_again(self) -> list[str]:
        """After a run, return the URLs that were left static and that site memory would now render, each once."""
        return await asyncio.to_thread(self._second_look.take_due, _ENGINES)

    async def _run_request_handler(self, context: BasicCrawlingContext) -> None:
        if (
            not self._hooked
        ):  # Our hook is added this late so that it runs after the user's, which may add headers.
            self._hooked = True
            self.pre_navigation_hook(self._prepare, playwright_only=True)
        try:
            await super()._run_request_handler(context)
        finally:
            handover = self._handovers.pop(context.request.unique_key, None)
            if handover and not handover.outcome.cancel() and not handover.outcome.cancelled():
                self._second_look.note(handover.page.url or "", handover.outcome.result())

    async def _crawl_one(
        self, rendering_type: RenderingType, context: BasicCrawlingContext, state: Any = None
    ) -> SubCrawlerRun:
        run = await super()._crawl_one(rendering_type, context, state)
        handover = self._handovers.get(context.request.unique_key)
        if handover and handover.awaits_browser:
            self.track_browser_request_handler_runs()
            try:
                run = await super()._crawl_one("client only", context, state)
            finally:
                handover.give_headers_back(context.request)
            if run.exception and handover.awaits_browser:
                handover.rendering.set_exception(getattr(run.exception, "wrapped_exception", run.exception))
            if not (await handover.outcome).rendered:
                run = await super()._crawl_one("static", context, state)
        # Left to itself, Crawlee would try the browser after any static failure, a 403 included.
        if run.exception:
            raise run.exception
        return run

    async def _decide(self, context: AdaptivePlaywrightPostNavCrawlingContext) -> None:
        request, response = context.request, context.http_response
        if request.unique_key in self._handovers:
            return
        url = request.loaded_url or request.url
        page = Page(await response.read(), url, status=response.status_code, headers=response.headers)
        choices: Any = request.user_data
        # Only a GET is safe to send twice.
        render = choices.get("jsgate_render") if request.method == "GET" else False
        handover = self._handovers[request.unique_key] = _Handover(page)
        handover.outcome = asyncio.create_task(self._visit(handover, render, choices.get("jsgate_require")))
        await asyncio.wait((handover.outcome, handover.asked), return_when=asyncio.FIRST_COMPLETED)
        if handover.awaits_browser:
            raise _NeedsBrowser

    async def _visit(
        self, handover: _Handover, render: bool | None, require: Sequence[str] | None
    ) -> Outcome:
        renderer = Renderer(_ENGINES, handover.render)
        visit = await self._visitor.visit(handover.page, renderer, render=render, require=require)
        outcome = await asyncio.to_thread(visit.with_whole_html)
        if visit.rendered and outcome.rendering and outcome.rendering.html != visit.rendered.html:
            # Crawlee takes a page's links from the live DOM, so a page that script has wiped is no use to it.
            if 2 * visit.rendered.content.words < visit.static.content.words:
                return replace(outcome, rendering=None, not_rendered="lost_content")
            handover.was_restored = True
        return outcome

    async def _prepare(self, context: AdaptivePlaywrightPreNavCrawlingContext) -> None:
        request, handover = context.request, self._handovers[context.request.unique_key]
        # Left in the request, the headers would follow the browser through redirects to any origin.
        handover.headers, request.headers = request.headers, HttpHeaders()
        proxy = context.proxy_info.url if context.proxy_info else None
        settings = FetchSettings(headers=tuple(handover.headers.items()), proxy=proxy)
        # The crawler chose this address, so it may be private. If it is public, it may not lead to a private one.
        handover.watch = await prepare_page(
            context.page, request.url, settings, allow_private=True, expand=self._visitor.settings.expand
        )

    async def _settle(self, context: AdaptivePlaywrightPostNavCrawlingContext) -> None:
        handover, settings = self._handovers[context.request.unique_key], self._visitor.settings
        handover.give_headers_back(context.request)
        if context.response.status >= 400 and context.response.status != handover.page.status:
            raise RenderError("http_status", f"the browser was answered with {context.response.status}")
        handover.rendering.set_result(await handover.watch.settle(settings.render_timeout))
        if not (rendering := (await handover.outcome).rendering):
            raise _SpoiltRender
        if handover.was_restored:
            await _show_as(context.page, rendering.html)


async def _show_as(page: LivePage, html: str) -> None:
    """Make `parse_with_static_parser` read `html` until the page changes. The page's scripts keep running."""
    live_content, settled = page.content, await page.content()

    async def content(**options: Any) -> str:
        return html if (now := await live_content(**options)) == settled else now

    page.content = content  # type: ignore[method-assign]
