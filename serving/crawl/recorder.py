"""Finishes a visited URL: as a row and a capture, a duplicate or a failure, with the URLs that it leads to."""

import logging
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from jsgate.errors import JsgateError
from jsgate.serving.crawl.duplicates.content import adds_little, bears_out_canonical, may_be_canonical
from jsgate.serving.crawl.duplicates.patterns import Novelty
from jsgate.serving.crawl.failures import failed_render, failed_response, has_own_content, is_missing_route
from jsgate.serving.crawl.folder import CrawlFolder
from jsgate.serving.crawl.frontier import Frontier
from jsgate.serving.crawl.rows import CrawledPage, PageReader, normalised
from jsgate.serving.crawl.scope import Scope, place_of
from jsgate.serving.crawl.sitemaps import Listing, looks_like_sitemap, robots_of
from jsgate.serving.crawl.store import Entry, Finished, Known, Turn
from jsgate.serving.crawl.visitor import CHECKS, Visit

logger = logging.getLogger(__name__)

_NO_ROW = dict.fromkeys(("digest", "main_digest", "etag", "last_modified"))
_UNFINISHED = ("queued", "stale", "fetching")
_MOST_HELD = 100
_SHELL_WORDS = 20


class Recorder:
    """Call each public method inside a transaction of the store."""

    def __init__(self, folder: CrawlFolder, frontier: Frontier, scope: Scope, agent: str) -> None:
        self._folder = folder
        self._store = folder.store
        self._frontier = frontier
        self._scope = scope
        self._reader = PageReader(self._store.addresses, agent, robots_tags=scope.rules.robots_tags)
        self._novelty = Novelty()
        self._held: dict[str, tuple[str, CrawledPage]] = {}
        """By URL, pages that wait for the canonical that they name. After a kill they are fetched again."""
        self._bounced: set[str] = set()

    def failure(self, entry: Entry, cause: str, error: object = None) -> None:
        """The URL's current row, if it has one, stays current."""
        logger.warning("Could not get %r: %r", entry.url, error or cause)
        self._finish(entry, "failed", cause)

    def listing(self, listing: Listing) -> None:
        entry, private = listing.entry, listing.private
        # An index is a step towards a sitemap as a redirect is, with the same limit.
        sitemaps = normalised(listing.sitemaps)
        self._frontier.add_sitemaps(sitemaps, entry.depth, redirects=entry.redirects + 1, private=private)
        self._frontier.add(normalised(listing.pages), entry.depth + 1, private=private)
        self._finish(entry, "sitemap", listing.reason)

    def page(self, visit: Visit) -> None:
        entry = visit.entry
        if visit.fetched.status == 304 and entry.digest:
            return self._finish(entry, "fetched", "not_modified")
        earlier = self._current_row(entry)
        if cause := failed_response(visit, earlier):
            return self.failure(entry, cause)
        try:
            reading = self._reader.read(visit)
        except Exception as error:
            return self.failure(entry, error.code if isinstance(error, JsgateError) else "error", error)
        cause = failed_render(reading, earlier)
        if why := self._why_dropped(reading):
            self._finish(entry, "dropped", why, new=False, **_NO_ROW, same_as=None)
        elif cause:
            self._keep_until_rendered(reading, cause)
        elif earlier and earlier["rendered"] and visit.outcome.not_rendered:
            self._finish(entry, "fetched", f"not_rendered/{visit.outcome.not_rendered}")
        else:
            self._sort(reading, may_wait=len(self._held) < _MOST_HELD)
        return None

    def release_held(self) -> None:
        """Go on with the pages whose canonical has been fetched, or cannot be in this run."""
        while self._held:
            ready = (url for url, (awaited, _) in self._held.items() if not self._is_unfinished(awaited))
            if url := next(ready, None):
                self._sort(self._held.pop(url)[1], may_wait=True)
            elif self._frontier.is_idle():
                self._sort(self._held.pop(next(reversed(self._held)))[1], may_wait=False)
            else:
                return

    def _why_dropped(self, reading: CrawledPage) -> str | None:
        if cause := self._scope.exclusion(reading.row["final_url"].partition("#")[0], depth=0, redirects=0):
            return cause
        if self._scope.drops_text(reading.row["text"]):
            return "word"
        if is_missing_route(reading):
            return "missing_route"
        if reading.row["action"] == "redirect" or self._scope.takes_type(reading.row["content_type"]):
            return None
        self._follow(reading)
        return "content_type"

    def _keep_until_rendered(self, reading: CrawledPage, cause: str) -> None:
        entry = reading.visit.entry
        self._follow(reading)
        if entry.digest or not has_own_content(reading):
            return self.failure(entry, cause)
        logger.warning("Kept only the static copy of %r: %r", entry.url, cause)
        return self._finish(entry, "failed", cause, **self._append(reading))

    def _sort(self, reading: CrawledPage, *, may_wait: bool) -> None:
        entry, row = reading.visit.entry, reading.row
        self._learn_anchors(reading)
        # A page that was rendered only as a check is the same page without that render.
        digests = (entry.digest,) if row["rendered"] else (entry.digest, entry.static_digest)
        if entry.digest and reading.fingerprints.whole in digests:
            self._follow(reading)
            return self._finish(
                entry, "fetched", "unchanged", **(_figures(reading) if row["rendered"] else {})
            )
        if _can_be_duplicate(reading):
            if original := self._with_equal_content(reading):
                sessions = self._store.addresses.session_parameters(entry.url, original.url)
                self._store.learn_needless(sessions, entry.host)
                return self._duplicate(reading, "content", original)
            if canonical := self._canonical(reading):
                if canonical.row_at is not None:
                    if bears_out_canonical(row, self._folder.row_at(canonical.row_at)):
                        return self._duplicate(reading, "canonical", canonical)
                elif may_wait and canonical.status in _UNFINISHED and canonical.url not in self._held:
                    self._held[entry.url] = (canonical.url, reading)
                    return self._frontier.land(entry)
        return self._keep(reading)

    def _keep(self, reading: CrawledPage) -> None:
        entry, row = reading.visit.entry, reading.row
        self._follow(reading)
        reason = f"not_rendered/{row['not_rendered']}" if row["not_rendered"] else row["action"]
        # Nothing can be said of a file, or of a shell that stayed empty.
        has_text = row["action"] != "skip" and not row["not_rendered"]
        new = self._novelty.is_new(row["text"]) and row["status"] < 400 if has_text else None
        target = next(iter(normalised([row["redirect_to"] or ""])), None)
        if target and (known := self._store.find(target)) and known.status == "queued":
            new = None
        self._finish(entry, "fetched", reason, new=new, same_as=target, **self._append(reading))
        if target:
            self._ask_again_after_bounce(entry, target)

    def _append(self, reading: CrawledPage) -> dict[str, Any]:
        """Write the row, and give the columns that describe it."""
        fetched, outcome, row = reading.visit.fetched, reading.visit.outcome, reading.row
        # "Not modified" says nothing of what scripts load, or of the rest of a file that was cut.
        checked_in_vain = row["reason"] in CHECKS and not (row["js_text"] or row["js_links"])
        conditional = not fetched.truncated and (checked_in_vain or not row["needs_js"])
        return _figures(reading) | {
            "row_at": self._folder.append(row, fetched, outcome.rendering),
            "digest": reading.fingerprints.whole,
            "nofollow": self._says_nofollow(reading),
            "main_digest": _main_digest(reading) if _can_be_duplicate(reading) else None,
            "etag": fetched.headers.get("etag") if conditional else None,
            "last_modified": fetched.headers.get("last-modified") if conditional else None,
        }

    def _duplicate(self, reading: CrawledPage, reason: str, original: Known) -> None:
        self._follow(reading, Turn.BEHIND_DUPLICATES)
        columns = _figures(reading) | _NO_ROW
        self._finish(reading.visit.entry, "duplicate", reason, new=False, same_as=original.url, **columns)

    def _with_equal_content(self, reading: CrawledPage) -> Known | None:
        original = self._store.with_content(_main_digest(reading), other_than=reading.visit.entry.url)
        if original is None or original.row_at is None:
            return None
        return original if adds_little(reading.row, self._folder.row_at(original.row_at)) else None

    def _canonical(self, reading: CrawledPage) -> Known | None:
        """The other page that this one names as canonical, which is then fetched first."""
        entry, key = reading.visit.entry, self._store.addresses.key
        for url in normalised([reading.row["canonical"] or ""]):
            if key(url) != key(entry.url) and may_be_canonical(entry.url, url):
                if not self._says_nofollow(reading):
                    self._frontier.add(
                        [url], entry.depth + 1, private=_is_private(reading), turn=Turn.CANONICAL
                    )
                chain = list(self._store.chain(url))
                return chain[-1] if chain and all(known.url != entry.url for known in chain) else None
        return None

    def _ask_again_after_bounce(self, entry: Entry, target: str) -> None:
        """A page that sends its first visitor away for a cookie, and back, answers the second time."""
        chain = [known for known in self._store.chain(target) if known.status == "fetched"]
        is_bounce = entry.url in [known.url for known in islice(chain, 1, None)] and chain[0].url != entry.url
        if is_bounce and self._bounced.isdisjoint((entry.url, chain[0].url)):
            self._bounced.add(chain[0].url)
            self._frontier.queue_again(chain[0].url)

    def _learn_anchors(self, reading: CrawledPage) -> None:
        if reading.headings:
            row = reading.row
            anchors = self._store.addresses.anchor_parameters(
                row["final_url"], row["links"], reading.headings
            )
            self._store.learn_needless(anchors, reading.visit.entry.host)

    def _follow(self, reading: CrawledPage, turn: Turn = Turn.USUAL) -> None:
        entry, row, private = reading.visit.entry, reading.row, _is_private(reading)
        add, add_sitemaps = self._frontier.add, self._frontier.add_sitemaps
        if row["redirect_to"]:
            return add(
                normalised([row["redirect_to"]]), entry.depth, redirects=entry.redirects + 1, private=private
            )
        # An error page's relative links lead to ever more error pages. Apps are served with any status.
        is_page = row["action"] != "blocked" and (row["status"] < 400 or row["rendered"])
        if is_page and not self._says_nofollow(reading):
            add([*reading.frames, *row["links"]], entry.depth + 1, private=private, turn=turn)
        if row["action"] == "skip" and looks_like_sitemap(reading.visit.fetched):
            add_sitemaps([entry.url], entry.depth, redirects=entry.redirects + 1, private=private)
        elif row["action"] != "blocked":
            add_sitemaps([robots_of(entry.url)], entry.depth + 1, private=reading.visit.fetched.private)
        return None

    def _says_nofollow(self, reading: CrawledPage) -> bool:
        return self._scope.rules.robots_tags and "nofollow" in reading.row["robots"]

    def _is_unfinished(self, url: str) -> bool:
        return bool((known := self._store.find(url)) and known.status in _UNFINISHED)

    def _current_row(self, entry: Entry) -> dict[str, Any] | None:
        return self._folder.row_at(entry.row_at) if entry.digest and entry.row_at is not None else None

    def _finish(
        self, entry: Entry, status: Finished, reason: str, *, new: bool | None = None, **columns: Any
    ) -> None:
        self._store.finish(entry.url, status, reason, **columns)
        digest = columns.get("digest", entry.digest)
        self._frontier.release(entry, has_row=digest is not None, new=new)
        if entry.digest and digest != entry.digest:
            # They were duplicates of the row that is gone, and may be the only copies of it.
            for url in self._store.duplicates_of(entry.url):
                self._frontier.queue_again(url)


def _figures(reading: CrawledPage) -> dict[str, Any]:
    row = reading.row
    return {
        "static_digest": reading.static_digest,
        "rendered_for": row["reason"] if row["rendered"] else None,
        "words": reading.words,
        "links": len(row["links"]),
        "new_words": reading.gain.new_words if reading.gain else 0,
        "new_links": len(row["js_links"]),
    }


def _can_be_duplicate(reading: CrawledPage) -> bool:
    """Shells are alike until they are rendered, and so are error pages, walls and pages with no text."""
    row = reading.row
    if row["status"] != 200 or row["action"] not in ("static", "render") or not row["text"]:
        return False
    if row["rendered"] or row["reason"] == "no_script":
        return True
    left_to_script = row["needs_js"] or row["probability"] >= 0.5 or "#" in row["url"]
    return not left_to_script and reading.words >= _SHELL_WORDS


def _main_digest(reading: CrawledPage) -> str:
    """A copy on another site is that site's page."""
    site, port = place_of(reading.visit.entry.url)
    return f"{reading.fingerprints.main} {site} {port or ''}"


def _is_private(reading: CrawledPage) -> bool:
    same_host = urlsplit(reading.row["final_url"]).hostname == urlsplit(reading.visit.entry.url).hostname
    return reading.visit.fetched.private and same_host
