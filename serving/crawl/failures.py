"""Tells a passing failure from a page."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from jsgate.serving.crawl.rows import CrawledPage
from jsgate.serving.crawl.visitor import Visit
from jsgate.web.fetch.fetched import is_passing

_CHALLENGES = ("bot_challenge", "captcha", "consent_wall")
_OWN_CONTENT_WORDS = 50
"""A static copy with fewer is a shell, or a menu around one."""
_KEPT_SHARE = 0.8
_LONGEST_APOLOGY = 300


def failed_response(visit: Visit, earlier: Mapping[str, Any] | None) -> str | None:
    """Why the response is no page, or None. `earlier` is the URL's current row."""
    fetched, outcome = visit.fetched, visit.outcome
    had_page = earlier is not None and earlier["action"] != "blocked" and earlier["status"] < 500
    is_challenge = outcome.decision.action == "blocked" and outcome.decision.reason in _CHALLENGES
    if cause := fetched.passing_failure:
        # Some challenges and some apps are always served with an error status.
        is_lasting = fetched.status >= 500 and not fetched.truncated and (is_challenge or outcome.rendered)
        return None if is_lasting and not had_page else cause.replace("status_", "http_")
    return "blocked" if is_challenge and had_page else None


def failed_render(reading: CrawledPage, earlier: Mapping[str, Any] | None) -> str | None:
    """Why the page lacks what its scripts would give, if a later try may go better."""
    outcome = reading.visit.outcome
    if not outcome.rendering:
        cause = outcome.not_rendered
        return cause if cause and (cause == "browser_error" or is_passing(cause)) else None
    # The gate lets a render pass that shows content despite a failed request, but it may show only part.
    has_shrunk = earlier and len(reading.row["text"]) < _KEPT_SHARE * len(earlier["text"])
    return outcome.rendering.passing_failure if has_shrunk else None


def is_missing_route(reading: CrawledPage) -> bool:
    """A hash route has no status, so a broken link to one shows only in the 404 that its data got."""
    rendering, route = reading.visit.outcome.rendering, reading.row["url"].partition("#")[2]
    if not (route and rendering and reading.gain) or len(reading.row["markdown"]) > _LONGEST_APOLOGY:
        return False
    missing = {_stem(url) for kind, url in rendering.missing if kind in ("xhr", "fetch")}
    return _stem(route) in missing or (bool(missing) and reading.gain.reads_as_error)


def _stem(address: str) -> str:
    return PurePosixPath(address.partition("?")[0]).stem


def has_own_content(reading: CrawledPage) -> bool:
    """Whether the static copy is worth a row until a render succeeds."""
    return reading.words >= _OWN_CONTENT_WORDS
