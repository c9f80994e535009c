"""Turns a downloaded page into its row, its capture and the URLs that it leads to."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import blake2b
from urllib.parse import urlsplit

from jsgate.datasets.fetched import Fetched
from jsgate.datasets.urls import normalise_url
from jsgate.errors import InputError, LimitError
from jsgate.features.content import read_content
from jsgate.features.diff import compare
from jsgate.serving.crawl.folder import CrawlFolder
from jsgate.serving.crawl.frontier import Frontier
from jsgate.serving.crawl.scope import Scope
from jsgate.serving.crawl.store import Entry, Finished, Kept
from jsgate.serving.crawler_gate import Outcome

# A revisit that changes none of these writes no new row.
_SUBSTANCE = ("status", "redirect_to", "rendered", "text", "links")


class Recorder:
    """Each method finishes one URL in one transaction."""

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
                    self._read(entry, fetched, outcome)
        except LimitError as error:
            if outcome.rendered:
                self.page(entry, fetched, Outcome(outcome.decision, not_rendered=error.code))
            else:
                self.failure(entry, error.code)

    def _read(self, entry: Entry, fetched: Fetched, outcome: Outcome) -> None:
        decision, rendering = outcome.decision, outcome.rendering
        final_url = rendering.final_url if rendering else entry.url
        html = b"" if decision.action == "skip" else fetched.body
        static = read_content(html, entry.url, fetched.content_type)
        rendered = read_content(rendering.html, final_url, rendered=True) if rendering else static
        # An app that crashes can wipe a page that the server had filled.
        content = rendered if 2 * rendered.words >= static.words else static
        links = dict.fromkeys(_normalised([*rendered.links, *static.links]))
        static_links = set(_normalised(static.links))

        if cause := self._scope.exclusion(final_url, 0, 0):
            return self._finish(entry, "dropped", cause)
        if self._scope.drops_text(content.text):
            return self._finish(entry, "dropped", "word")
        private = fetched.private and urlsplit(final_url).netloc == entry.host
        if decision.redirect_to:
            targets = _normalised([decision.redirect_to])
            self._frontier.add(Entry(url, entry.depth, entry.redirects + 1, private) for url in targets)
        elif decision.action != "blocked" and (fetched.status < 400 or rendering):
            self._frontier.add(Entry(url, entry.depth + 1, 0, private) for url in links)
        if decision.action != "redirect" and not self._scope.takes_type(fetched.content_type):
            return self._finish(entry, "dropped", "content_type")

        row = {
            "url": entry.url,
            "final_url": final_url,
            "status": fetched.status,
            "content_type": fetched.content_type,
            "fetched_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "depth": entry.depth,
            "truncated": fetched.truncated,
            **decision.to_dict(),
            "rendered": outcome.rendered,
            "not_rendered": outcome.not_rendered,
            "text": content.text,
            "links": list(links),
            "js_links": [link for link in links if link not in static_links],
        }
        substance = json.dumps([row[name] for name in _SUBSTANCE]).encode() + (b"" if html else fetched.body)
        digest = blake2b(substance, digest_size=16).hexdigest()
        if digest != entry.digest:
            self._folder.append(row, fetched, rendering)
        # "Not modified" says nothing of what scripts load, or of the rest of a page that was cut.
        validators = {} if decision.needs_js or fetched.truncated else fetched.headers
        kept = Kept(
            digest=digest,
            etag=validators.get("etag"),
            last_modified=validators.get("last-modified"),
            rendered_for=decision.reason if rendering else None,
            words=content.words,
            links=len(links),
            new_words=compare(static, content).new_words if rendering else 0,
            new_links=len(links) - len(static_links),
        )
        reason = f"not_rendered/{outcome.not_rendered}" if outcome.not_rendered else decision.action
        return self._finish(entry, "fetched", "unchanged" if digest == entry.digest else reason, kept)

    def _finish(self, entry: Entry, status: Finished, reason: str, kept: Kept | None = None) -> None:
        self._folder.store.finish(entry.url, status, reason, kept)
        self._frontier.release(entry, kept=kept is not None)


def _normalised(urls: Iterable[str]) -> Iterator[str]:
    for url in urls:
        with suppress(InputError):
            yield normalise_url(url)
