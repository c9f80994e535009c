"""Turns a downloaded page into its row, its capture and the URLs that it leads to."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import blake2b
from urllib.parse import urlsplit

from jsgate.errors import InputError, LimitError
from jsgate.features.gain.content import Content, read_content
from jsgate.features.gain.diff import compare
from jsgate.features.html.urls import normalise_url
from jsgate.serving.crawl.folder import CrawlFolder
from jsgate.serving.crawl.frontier import Frontier
from jsgate.serving.crawl.scope import Scope
from jsgate.serving.crawl.store import Entry, Finished, Kept
from jsgate.serving.crawler_gate import Outcome
from jsgate.web.fetch.fetched import Fetched

# A revisit that changes none of these writes no new row.
_SUBSTANCE = ("status", "redirect_to", "rendered", "text", "links")


@dataclass(frozen=True, slots=True)
class _Reading:
    final_url: str
    content: Content
    links: list[str]
    js_links: list[str]
    new_words: float


class Recorder:
    """Each public method finishes one URL in one transaction."""

    def __init__(self, folder: CrawlFolder, frontier: Frontier, scope: Scope) -> None:
        self._folder = folder
        self._frontier = frontier
        self._scope = scope

    def failure(self, entry: Entry, cause: str) -> None:
        with self._folder.store.transaction():
            self._finish(entry, "failed", cause)

    def page(self, entry: Entry, fetched: Fetched, outcome: Outcome) -> None:
        try:
            with self._folder.store.transaction():
                if fetched.status == 304 and entry.digest:
                    self._finish(entry, "fetched", "not_modified")
                elif fetched.status >= 500 and outcome.decision.action == "skip":
                    self._finish(entry, "failed", f"http_{fetched.status}")
                else:
                    self._sort(entry, fetched, outcome)
        except LimitError as error:
            if outcome.rendered:
                self.page(entry, fetched, Outcome(outcome.decision, not_rendered=error.code))
            else:
                self.failure(entry, error.code)

    def _sort(self, entry: Entry, fetched: Fetched, outcome: Outcome) -> None:
        reading = _read(fetched, outcome)
        if cause := self._scope.exclusion(reading.final_url, depth=0, redirects=0):
            self._finish(entry, "dropped", cause)
        elif self._scope.drops_text(reading.content.text):
            self._finish(entry, "dropped", "word")
        else:
            self._frontier.add(_onward(entry, fetched, outcome, reading))
            if outcome.decision.action == "redirect" or self._scope.takes_type(fetched.content_type):
                self._keep(entry, fetched, outcome, reading)
            else:
                self._finish(entry, "dropped", "content_type")

    def _keep(self, entry: Entry, fetched: Fetched, outcome: Outcome, reading: _Reading) -> None:
        decision = outcome.decision
        row = {
            "url": entry.url,
            "final_url": reading.final_url,
            "status": fetched.status,
            "content_type": fetched.content_type,
            "fetched_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "depth": entry.depth,
            "truncated": fetched.truncated,
            **decision.to_dict(),
            "rendered": outcome.rendered,
            "not_rendered": outcome.not_rendered,
            "text": reading.content.text,
            "links": reading.links,
            "js_links": reading.js_links,
        }
        digest = blake2b(json.dumps([row[name] for name in _SUBSTANCE]).encode(), digest_size=16)
        if decision.action == "skip":
            digest.update(fetched.body)
        # "Not modified" says nothing of what scripts load, or of the rest of a page that was cut.
        conditional = not (decision.needs_js or fetched.truncated)
        kept = Kept(
            digest=digest.hexdigest(),
            etag=fetched.headers.get("etag") if conditional else None,
            last_modified=fetched.headers.get("last-modified") if conditional else None,
            rendered_for=decision.reason if outcome.rendered else None,
            words=reading.content.words,
            links=len(reading.links),
            new_words=reading.new_words,
            new_links=len(reading.js_links),
        )
        if kept.digest == entry.digest:
            reason = "unchanged"
        else:
            reason = f"not_rendered/{outcome.not_rendered}" if outcome.not_rendered else decision.action
            self._folder.append(row, fetched, outcome.rendering)
        self._finish(entry, "fetched", reason, kept)

    def _finish(self, entry: Entry, status: Finished, reason: str, kept: Kept | None = None) -> None:
        self._folder.store.finish(entry.url, status, reason, kept)
        self._frontier.release(entry, kept=kept is not None)


def _read(fetched: Fetched, outcome: Outcome) -> _Reading:
    html = b"" if outcome.decision.action == "skip" else fetched.body
    static = read_content(html, fetched.url, fetched.content_type)
    links = _normalised(static.links)
    if not (rendering := outcome.rendering):
        return _Reading(fetched.url, static, links, [], 0)
    rendered = read_content(rendering.html, rendering.final_url, rendered=True)
    # An app that crashes can wipe a page that the server had filled.
    content = rendered if 2 * rendered.words >= static.words else static
    known, links = set(links), _normalised([*rendered.links, *links])
    js_links = [link for link in links if link not in known]
    return _Reading(rendering.final_url, content, links, js_links, compare(static, content).new_words)


def _onward(entry: Entry, fetched: Fetched, outcome: Outcome, reading: _Reading) -> list[Entry]:
    decision = outcome.decision
    private = fetched.private and urlsplit(reading.final_url).hostname == urlsplit(entry.url).hostname
    if decision.redirect_to:
        return [
            Entry(url, entry.depth, entry.redirects + 1, private)
            for url in _normalised([decision.redirect_to])
        ]
    # An error page's relative links lead to ever more error pages. Apps are served with any status.
    if decision.action == "blocked" or (fetched.status >= 400 and not outcome.rendered):
        return []
    return [Entry(url, entry.depth + 1, 0, private) for url in reading.links]


def _normalised(urls: Iterable[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for url in urls:
        with suppress(InputError):
            distinct[normalise_url(url)] = None
    return list(distinct)
