"""Stores the result of a visit as a page, a duplicate or a failure, and queues the URLs that it leads to."""

import logging
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from jsgate.errors import JsgateError
from jsgate.serving.crawl.duplicates.addresses import Addresses, changing_sessions
from jsgate.serving.crawl.duplicates.content import Comparison, Row
from jsgate.serving.crawl.duplicates.patterns import Novelty
from jsgate.serving.crawl.failures import (
    failed_render,
    failed_response,
    is_missing_route,
    is_worth_a_row_meanwhile,
)
from jsgate.serving.crawl.folder import CrawlFolder
from jsgate.serving.crawl.frontier import Frontier
from jsgate.serving.crawl.rows import CrawledPage, Visited, normalised
from jsgate.serving.crawl.scope import Scope
from jsgate.serving.crawl.sitemaps import Listing, looks_like_sitemap, robots_of
from jsgate.serving.crawl.store import Entry, Finished, Turn

logger = logging.getLogger(__name__)

_NO_ROW = dict.fromkeys(("digest", "etag", "last_modified"))
"""The columns that are cleared when a URL has no current row."""
_CHECKS = ("check", "audit", "low_threshold")
"""The reasons for rendering a page that looks static."""


class Recorder:
    """Call each public method inside a transaction of the store."""

    def __init__(self, folder: CrawlFolder, frontier: Frontier, scope: Scope, agent: str) -> None:
        self._folder = folder
        self._store = folder.store
        self._frontier = frontier
        self._scope = scope
        self._agent = agent
        self._novelty = Novelty()
        self._bounced: set[str] = set()

    def failure(self, entry: Entry, cause: str, error: object = None) -> None:
        """Record a failure. If the URL has a row from an earlier run, that row stays current."""
        logger.warning("Could not get %r: %r", entry.url, str(error or "") or cause)
        self._finish(entry, "failed", cause)

    def error(self, entry: Entry, error: Exception) -> None:
        if isinstance(error, JsgateError):
            return self.failure(entry, error.code, error)
        return self.failure(entry, "error", repr(error))

    def not_modified(self, entry: Entry) -> None:
        self._finish(entry, "fetched", "not_modified")

    def listing(self, listing: Listing) -> None:
        entry, private = listing.entry, listing.private
        # Each sitemap index counts as a redirect, so that the redirect limit ends a chain of indexes.
        sitemaps = normalised(listing.sitemaps)
        self._frontier.add_sitemaps(sitemaps, entry.depth, redirects=entry.redirects + 1, private=private)
        self._frontier.add(normalised(listing.pages), entry.depth + 1, private=private)
        self._finish(entry, "sitemap", listing.reason)

    def page(self, visited: Visited) -> None:
        entry = visited.entry
        if engine := visited.visit.outcome.engine:
            self._store.update(entry.url, engine=engine)
        earlier = self._folder.row_at(entry.row_at) if entry.digest and entry.row_at is not None else None
        if cause := failed_response(visited, earlier):
            return self.failure(entry, cause)
        try:
            page = CrawledPage(
                visited, self._store.addresses, self._agent, robots_tags=self._scope.rules.robots_tags
            )
        except Exception as error:
            return self.error(entry, error)
        self._learn_anchors(page)
        if why := self._why_dropped(page):
            self._finish(entry, "dropped", why, new=False, **_NO_ROW, same_as=None)
        elif cause := failed_render(page, earlier):
            self._keep_for_another_try(page, earlier, cause)
        elif earlier and earlier["rendered"] and page.outcome.not_rendered:
            self._finish(entry, "fetched", f"not_rendered/{page.outcome.not_rendered}")
        elif earlier and self._is_unchanged(page, earlier):
            self._follow(page)
            figures = _figures(page) if page.row["rendered"] else {}
            self._finish(
                entry, "fetched", _incomplete_reason(page) or "unchanged", **figures, **_validators(page)
            )
        else:
            self._keep_unless_duplicate(page)
        return None

    def _why_dropped(self, page: CrawledPage) -> str | None:
        if cause := self._scope.exclusion(page.row["final_url"].partition("#")[0], depth=0, redirects=0):
            return cause
        if self._scope.drops_text(page.row["text"]):
            return "word"
        if is_missing_route(page):
            return "missing_route"
        if page.row["action"] == "redirect" or self._scope.takes_type(page.row["content_type"]):
            return None
        self._follow(page)
        return "content_type"

    def _keep_for_another_try(self, page: CrawledPage, earlier: Row | None, cause: str) -> None:
        self._follow(page)
        if not is_worth_a_row_meanwhile(page, earlier):
            return self.failure(page.entry, cause)
        logger.warning("Kept only a part of %r: %r", page.entry.url, cause)
        return self._finish(page.entry, "failed", cause, **self._append(page))

    def _is_unchanged(self, page: CrawledPage, earlier: Row) -> bool:
        """Whether a revisited page says the same as its earlier row, ignoring timestamps outside the main content."""
        row, entry = page.row, page.entry
        if any(row[name] != earlier.get(name) for name in ("not_rendered", "partial")):
            return False
        self._learn_sessions(page, earlier)
        now = Comparison(row, earlier, self._store.addresses, bool)
        if earlier["rendered"] and not row["rendered"]:
            # The download has nothing new, so it must not replace the row that has what script added.
            is_same_text = page.static_digest is not None and page.static_digest == entry.static_digest
            return is_same_text and now.declares_the_same() and now.has_no_more_addresses()
        return page.digest == entry.digest and now.says_the_same()

    def _keep_unless_duplicate(self, page: CrawledPage) -> None:
        entry, row, adds_only_links = page.entry, page.row, False
        # Error pages and walls have no `static_digest`. They often look alike, but are never duplicates.
        for url, offset in self._store.alike(entry.url, page.digest) if page.static_digest else ():
            other = self._folder.row_at(offset)
            self._learn_sessions(page, other)
            comparison = Comparison(row, other, self._store.addresses, page.in_footer)
            if row["text"] and comparison.says_nothing_more() and page.has_no_more_to_show:
                self._follow(page, Turn.BEHIND_DUPLICATES)
                self._frontier.count_repeat(entry, is_repeat=True)
                columns = _figures(page) | _NO_ROW
                return self._finish(entry, "duplicate", "content", new=False, same_as=url, **columns)
            adds_only_links = adds_only_links or comparison.adds_only_onward_links(self._is_crawled)
        self._follow(page, Turn.BEHIND_DUPLICATES if adds_only_links else Turn.USUAL)
        if page.static_digest:
            self._frontier.count_repeat(entry, is_repeat=adds_only_links)
        return self._keep(page)

    def _keep(self, page: CrawledPage) -> None:
        entry, row = page.entry, page.row
        # A file, or a shell that was not rendered, does not show whether its URL pattern gives new text.
        has_text = row["action"] != "skip" and not row["not_rendered"]
        new = self._novelty.is_new(row["text"]) and row["status"] < 400 if has_text else None
        target = next(iter(normalised([row["redirect_to"] or ""])), None)
        if target and (known := self._store.find(target)) and known.status == "queued":
            new = None
        reason = _incomplete_reason(page) or row["action"]
        self._finish(entry, "fetched", reason, new=new, same_as=target, **self._append(page))
        if target:
            self._ask_again_after_bounce(entry, target)

    def _append(self, page: CrawledPage) -> dict[str, Any]:
        """Write the row, and return the store's columns that describe it."""
        offset = self._folder.append(page.row, page.fetched, page.outcome.rendering)
        described = {"row_at": offset, "digest": page.digest, "nofollow": self._says_nofollow(page)}
        return described | _figures(page) | _validators(page)

    def _is_crawled(self, url: str) -> bool:
        return not self._scope.exclusion(url, depth=1, redirects=0)

    def _ask_again_after_bounce(self, entry: Entry, target: str) -> None:
        """Queue a page again if its redirects led back to it.

        Some pages send a first visitor away to get a cookie, and show their content on the second request.
        """
        chain = [known for known in self._store.chain(target) if known.status == "fetched"]
        is_bounce = entry.url in [known.url for known in islice(chain, 1, None)] and chain[0].url != entry.url
        if is_bounce and self._bounced.isdisjoint((entry.url, chain[0].url)):
            self._bounced.add(chain[0].url)
            self._frontier.queue_again(chain[0].url)

    def _learn_anchors(self, page: CrawledPage) -> None:
        if routes := [link for link in page.row["links"] if "#" in link]:
            anchors = self._store.addresses.anchor_parameters(page.row["final_url"], routes, page.headings())
            self._store.learn_needless(anchors, page.entry.host)

    def _learn_sessions(self, page: CrawledPage, other: Row) -> None:
        """Learn a session parameter if the site gave the same page twice with another value in most links."""
        row, known = page.row, self._store.addresses
        if row["links"] == other["links"] or "markdown" not in other:
            return
        if (
            sessions := changing_sessions(row["url"], row["links"], other["url"], other["links"])
            - known.learnt
        ):
            trial = Addresses(known.learnt | sessions)
            is_same_address = trial.key(row["url"]) == trial.key(other["url"])
            if is_same_address and Comparison(row, other, trial, page.in_footer).says_the_same():
                self._store.learn_needless(sessions, page.entry.host)

    def _follow(self, page: CrawledPage, turn: Turn = Turn.USUAL) -> None:
        entry, row, private = page.entry, page.row, _is_private(page)
        add, add_sitemaps = self._frontier.add, self._frontier.add_sitemaps
        if row["redirect_to"]:
            turn = Turn.BEHIND_DUPLICATES if entry.turn == Turn.BEHIND_DUPLICATES else turn
            target = normalised([row["redirect_to"]])
            return add(target, entry.depth, redirects=entry.redirects + 1, private=private, turn=turn)
        # An error page's relative links lead to ever more error pages. A rendered app may have any status, though.
        is_page = row["action"] != "blocked" and (row["status"] < 400 or row["rendered"])
        if is_page and not self._says_nofollow(page):
            add([*page.frames, *row["links"]], entry.depth + 1, private=private, turn=turn)
        if row["action"] == "skip" and looks_like_sitemap(page.fetched):
            add_sitemaps([entry.url], entry.depth, redirects=entry.redirects + 1, private=private)
        elif row["action"] != "blocked":
            add_sitemaps([robots_of(entry.url)], entry.depth + 1, private=page.fetched.private)
        return None

    def _says_nofollow(self, page: CrawledPage) -> bool:
        return self._scope.rules.robots_tags and "nofollow" in page.row["robots"]

    def _finish(
        self, entry: Entry, status: Finished, reason: str, *, new: bool | None = None, **columns: Any
    ) -> None:
        self._store.finish(entry.url, status, reason, **columns)
        self._frontier.release(entry, has_row=columns.get("digest", entry.digest) is not None, new=new)
        if entry.digest and "digest" in columns:
            # The old row is replaced or gone, so its duplicates may now be the only pages with its content.
            for url in self._store.duplicates_of(entry.url):
                self._frontier.queue_again(url)


def _incomplete_reason(page: CrawledPage) -> str | None:
    """Return the store's `reason` for a row that lacks something, or None for a whole one."""
    return next((f"{name}/{page.row[name]}" for name in ("not_rendered", "partial") if page.row[name]), None)


def _figures(page: CrawledPage) -> dict[str, Any]:
    row = page.row
    return {
        "static_digest": page.static_digest,
        "rendered_for": row["reason"] if row["rendered"] else None,
        "words": page.words,
        "links": len(row["links"]),
        "new_words": min(page.gain.new_words, page.words) if page.gain else 0,
        "new_links": len(row["js_links"]),
    }


def _validators(page: CrawledPage) -> dict[str, Any]:
    """Return the ETag and Last-Modified for a revisit to send.

    They are left out where a 304 would mislead: it says nothing about data that scripts load, or about the part
    of a file that we did not get.
    """
    row = page.row
    check_gained_nothing = row["reason"] in _CHECKS and not (row["js_text"] or row["js_links"])
    is_whole = not (row["truncated"] or row["partial"]) and (check_gained_nothing or not row["needs_js"])
    headers = page.fetched.headers if is_whole else {}
    return {"etag": headers.get("etag"), "last_modified": headers.get("last-modified")}


def _is_private(page: CrawledPage) -> bool:
    same_host = urlsplit(page.row["final_url"]).hostname == urlsplit(page.entry.url).hostname
    return page.fetched.private and same_host
