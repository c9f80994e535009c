"""Downloads one URL of a crawl, has the gate decide it, and renders it if needed. It only reads the store."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from jsgate.features.copy import Copy
from jsgate.serving.crawl.duplicates.content import text_digest
from jsgate.serving.crawl.rows import Visited, normalised
from jsgate.serving.crawl.scope import Rules, Scope, is_sitemap
from jsgate.serving.crawl.sitemaps import Listing, read_listing
from jsgate.serving.crawl.store import Entry, UrlStore
from jsgate.serving.visiting import page_of
from jsgate.visit.engines import OwnEngines
from jsgate.visit.outcome import Visit
from jsgate.visit.settings import GateSettings
from jsgate.visit.visitor import Visitor
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.fetch.fetcher import Fetcher
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import RenderSettings

_SAME_PAGE_HOPS = 3


@dataclass(frozen=True, slots=True)
class CrawlJob:
    rules: Rules
    gate: GateSettings
    fetching: FetchSettings
    rendering: RenderSettings
    workers: int
    """The most pages that each engine renders at once."""


class Visits:
    def __init__(
        self, fetcher: Fetcher, engines: OwnEngines, visitor: Visitor, scope: Scope, store: UrlStore
    ) -> None:
        self._fetcher, self._engines, self._visitor = fetcher, engines, visitor
        self._scope, self._store = scope, store

    async def visit(self, entry: Entry, *, check: bool = False) -> Visited | Listing | None:
        """Return None if the server answers "not modified". With `check`, render even a page that looks whole.

        Raises `FetchError`. It does not retry, since the fetcher has done so already.
        """
        if is_sitemap(entry.url):
            return await read_listing(self._fetcher, entry, self._scope.named_url(entry.url))
        fetched = await self._fetch_as_tidied_or_as_linked(entry)
        if entry.digest and fetched.status == 304:
            return None
        if entry.digest and fetched.location and self._fetcher.settings.keep_cookies:
            fetched = await self._fetch_after_bounce(entry, fetched)
        visit = await self._visit(entry, fetched, check)
        # A redirect that only adds a session id would otherwise lead to a duplicate of itself.
        for _ in range(_SAME_PAGE_HOPS):
            if not (target := self._same_page_target(fetched, visit)):
                break
            fetched = await self._fetch(entry, target, allow_private=fetched.private)
            visit = await self._visit(entry, fetched, check)
        return Visited(entry, fetched, visit)

    async def look_again(self, urls: Iterable[str]) -> list[str]:
        """Return those of these static pages that site memory would now render, within the render limit."""
        return await asyncio.to_thread(self._visitor.look_again, urls, self._engines.at_hand)

    async def aclose(self) -> None:
        await self._engines.aclose()
        await self._fetcher.aclose()

    async def _visit(self, entry: Entry, fetched: Fetched, check: bool) -> Visit:
        def may_be_filled_by_script(static: Copy) -> bool:
            """Whether scripts filled it last time, or another URL had the same text, as `?page=2` often has."""
            if fetched.status != 200:
                return False
            if check or entry.same_as or entry.new_words or entry.new_links:
                return True
            return bool(
                self._store.url_with_same_text(entry.url, text_digest(entry.url, static.content.text))
            )

        # A failed response goes to the gate only to see whether it is a wall, and is not rendered.
        # A whole 500 is the exception, since some working apps are served with that status.
        has_failed = fetched.passing_failure and (fetched.status != 500 or fetched.truncated)
        return await self._visitor.visit(
            page_of(fetched),
            self._engines.renderer(fetched, self._scope.named_url(entry.url)),
            render=False if has_failed else None,
            suspect=may_be_filled_by_script,
        )

    async def _fetch_as_tidied_or_as_linked(self, entry: Entry) -> Fetched:
        fetched = await self._fetch(entry, entry.url, entry.allow_private, self._conditions(entry))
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

    def _conditions(self, entry: Entry) -> dict[str, str]:
        """Return the headers of a conditional request, or none if the page may have to be rendered.

        A render needs the body. After a 304, only site memory would ask for the page again.
        """
        settings = self._visitor.settings
        if settings.always_render or settings.expand or (entry.rendered_for and not settings.learns):
            return {}
        validators = {"If-None-Match": entry.etag, "If-Modified-Since": entry.last_modified}
        return {name: value for name, value in validators.items() if value and value.isascii()}

    async def _fetch_after_bounce(self, entry: Entry, fetched: Fetched) -> Fetched:
        """Follow the known redirects of a page that sends a new visitor away for a cookie, and back.

        Cookies are not stored, so each run is a new visitor.
        """
        way = [known for url in normalised([fetched.location or ""]) for known in self._store.chain(url)]
        leads_back = len(way) > 1 and (way[-1].url, way[-1].same_as) == (entry.url, None)
        if leads_back and all(known.status != "excluded" for known in way):
            for known in way:
                fetched = await self._fetch(entry, known.url, allow_private=fetched.private)
        return fetched

    async def _fetch(
        self, entry: Entry, url: str, allow_private: bool, headers: Mapping[str, str] | None = None
    ) -> Fetched:
        fetched = await self._fetcher.fetch_link(
            url, named_url=self._scope.named_url(url), allow_private=allow_private, headers=headers
        )
        return replace(fetched, url=entry.url)

    def _same_page_target(self, fetched: Fetched, visit: Visit) -> str | None:
        key = self._store.addresses.key
        for target in normalised([visit.outcome.decision.redirect_to or ""]):
            if key(target) == key(fetched.url) and target != fetched.final_url:
                return target
        return None
