"""Fetches one URL and, if the gate says so, renders it, with the fetcher and the browsers of `collect`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from jsgate.decision import Page
from jsgate.errors import InputError
from jsgate.features.html.urls import normalise_url
from jsgate.serving.crawl.scope import Rules, Scope, is_sitemap
from jsgate.serving.crawl.sitemaps import Listing, read_listing
from jsgate.serving.crawl.store import Entry, UrlStore
from jsgate.serving.crawler_gate import CrawlerGate, GateSettings, Outcome, as_static
from jsgate.web.engines.chromium.engine import ChromiumEngine
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.fetch.fetcher import Fetcher
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import RenderSettings

CHECKS = ("check", "audit")
"""The reasons for rendering a page that looks static."""
_SAME_PAGE_HOPS = 3


@dataclass(frozen=True, slots=True)
class CrawlJob:
    rules: Rules
    gate: GateSettings
    fetching: FetchSettings
    rendering: RenderSettings
    workers: int
    """Browsers, of one page each."""


@dataclass(frozen=True, slots=True)
class Visit:
    entry: Entry
    fetched: Fetched
    outcome: Outcome


class Visitor:
    def __init__(self, job: CrawlJob, scope: Scope, store: UrlStore) -> None:
        self._scope = scope
        self._store = store
        self._fetcher = Fetcher(job.fetching)
        self._browsers = ChromiumEngine(job.fetching, job.rendering, workers=job.workers)
        self._gate = CrawlerGate(job.gate, lambda _: None)
        self.renders = 0

    async def visit(self, entry: Entry) -> Visit | Listing:
        """Raises `FetchError`. The fetcher does all the retrying, so that tries do not multiply."""
        if is_sitemap(entry.url):
            return await read_listing(self._fetcher, entry, self._scope.start_for(entry.url))
        fetched = await self._fetch_as_tidied_or_as_linked(entry)
        if entry.digest and fetched.location and self._fetcher.settings.keep_cookies:
            fetched = await self._fetch_after_bounce(entry, fetched)
        outcome = await self._decide(fetched)
        # A redirect that only adds a session id would otherwise lead to a duplicate of itself.
        for _ in range(_SAME_PAGE_HOPS):
            if not (target := self._same_page_target(fetched, outcome)):
                break
            fetched = await self._fetch(entry, target, allow_private=fetched.private)
            outcome = await self._decide(fetched)
        if outcome.decision.needs_js and not outcome.not_rendered:
            outcome = await self._render(fetched, outcome)
        if outcome.decision.reason in CHECKS and not outcome.rendered:
            outcome = Outcome(as_static(outcome.decision))
        return Visit(entry, fetched, outcome)

    async def look_again(self, urls: list[str]) -> list[str]:
        """Those of these static pages that site memory would render by now, as far as renders are left."""
        return await self._gate.look_again(urls)

    async def close(self) -> None:
        await self._browsers.aclose()
        await self._fetcher.__aexit__()
        self._gate.close()

    async def _fetch_as_tidied_or_as_linked(self, entry: Entry) -> Fetched:
        validators = {"If-None-Match": entry.etag, "If-Modified-Since": entry.last_modified}
        conditions = {name: value for name, value in validators.items() if value and value.isascii()}
        fetched = await self._fetch(entry, entry.url, entry.allow_private, conditions)
        # Some sites need the session id that was tidied away.
        turned_away = fetched.status >= 300 and fetched.status != 304 and not fetched.passing_failure
        if (
            turned_away
            and entry.linked_as
            and entry.linked_as.partition("#")[0] != entry.url.partition("#")[0]
        ):
            as_linked = await self._fetch(entry, entry.linked_as, entry.allow_private)
            return as_linked if as_linked.status == 200 else fetched
        return fetched

    async def _fetch_after_bounce(self, entry: Entry, fetched: Fetched) -> Fetched:
        """A page may send a new visitor away for a cookie, and back. Each run is a new visitor."""
        way = list(self._store.chain(_normalised(fetched.location) or ""))
        leads_back = len(way) > 1 and (way[-1].url, way[-1].same_as) == (entry.url, None)
        if leads_back and all(known.status != "excluded" for known in way):
            for known in way:
                fetched = await self._fetch(entry, known.url, allow_private=fetched.private)
        return fetched

    async def _fetch(
        self, entry: Entry, url: str, allow_private: bool, headers: Mapping[str, str] | None = None
    ) -> Fetched:
        named_url = self._scope.start_for(url)
        fetched = await self._fetcher.fetch_link(
            url, named_url=named_url, allow_private=allow_private, headers=headers
        )
        return replace(fetched, url=entry.url)

    def _same_page_target(self, fetched: Fetched, outcome: Outcome) -> str | None:
        if not (target := _normalised(outcome.decision.redirect_to)):
            return None
        is_same = self._store.addresses.key(target) == self._store.addresses.key(fetched.url)
        return target if is_same and target != fetched.final_url else None

    async def _decide(self, fetched: Fetched) -> Outcome:
        page = _page(fetched)
        # A failure is judged only to tell a wall by, but for a 500: apps are served with that too.
        if fetched.passing_failure and (fetched.status != 500 or fetched.truncated):
            return await self._gate.decide(page, render=False)
        return await self._gate.decide(page)

    async def _render(self, fetched: Fetched, outcome: Outcome) -> Outcome:
        page = _page(fetched)
        self.renders += 1
        try:
            rendering = await self._browsers.render(fetched, self._scope.start_for(fetched.url))
        except Exception as error:
            return self._gate.render_failed(page, outcome.decision, error)
        failing_hosts = {urlsplit(url).netloc for _, url in rendering.refused}
        if rendering.passing_failure and urlsplit(fetched.url).netloc in failing_hosts:
            self._fetcher.back_off(fetched.url)
        if await self._gate.wall_in(rendering):
            self._gate.release(page)
            return Outcome(outcome.decision, not_rendered="blocked")
        return await self._gate.rendered(page, outcome.decision, rendering)


def _normalised(target: str | None) -> str | None:
    try:
        return normalise_url(target or "")
    except InputError:
        return None


def _page(fetched: Fetched) -> Page:
    return Page(
        fetched.body, fetched.url, fetched.content_type, fetched.status, fetched.location, fetched.headers
    )
