"""Tells a passing failure from a page."""

from pathlib import PurePosixPath

from jsgate.serving.crawl.duplicates.content import Row
from jsgate.serving.crawl.rows import CrawledPage, Visited

_CHALLENGES = ("bot_challenge", "captcha", "consent_wall")
_OWN_CONTENT_WORDS = 50
"""A static copy with fewer words is a shell, or a menu around one."""
_KEPT_SHARE = 0.8
_LONGEST_APOLOGY = 300


def failed_response(visited: Visited, earlier: Row | None) -> str | None:
    """Why the response is no page, or None. `earlier` is the URL's current row."""
    fetched, outcome = visited.fetched, visited.visit.outcome
    had_page = earlier is not None and earlier["action"] != "blocked" and earlier["status"] < 500
    is_challenge = outcome.decision.action == "blocked" and outcome.decision.reason in _CHALLENGES
    if cause := fetched.passing_failure:
        # Some challenges and some apps are always served with an error status.
        is_lasting = fetched.status >= 500 and not fetched.truncated and (is_challenge or outcome.rendered)
        return None if is_lasting and not had_page else cause.replace("status_", "http_")
    # A 401 comes when a revisit lacks the credentials that the first run had.
    return "blocked" if had_page and (is_challenge or fetched.status == 401) else None


def failed_render(page: CrawledPage, earlier: Row | None) -> str | None:
    """Why the page lacks what its scripts would give, if a later run may get it."""
    outcome = page.outcome
    if outcome.passing_failure:
        return outcome.passing_failure
    # If the light engine was the last to run on a page that it left empty, there was no Chromium to go on to.
    is_empty = outcome.not_rendered or (outcome.partial == "unfinished" and page.words < _OWN_CONTENT_WORDS)
    if outcome.not_rendered == "no_browser" or (outcome.engine == "light" and is_empty):
        return "no_browser"
    # A render that shows content despite a failed request counts as the page, unless we have seen much more of it.
    has_shrunk = earlier and len(page.row["text"]) < _KEPT_SHARE * len(earlier["text"])
    return outcome.rendering.passing_failure if outcome.rendering and has_shrunk else None


def is_worth_a_row_meanwhile(page: CrawledPage, earlier: Row | None) -> bool:
    """Whether what a failed render left should be the URL's row until a later try succeeds."""
    if earlier is None:
        return bool(page.row["rendered"] or not page.row["needs_js"]) or page.words >= _OWN_CONTENT_WORDS
    was_incomplete = earlier.get("partial") or earlier["not_rendered"]
    return bool(was_incomplete and page.row["rendered"]) and len(page.row["text"]) > len(earlier["text"])


def is_missing_route(page: CrawledPage) -> bool:
    """A hash route has no status, so a broken link to one shows only in the 404 that its data got."""
    rendering, route = page.outcome.rendering, page.row["url"].partition("#")[2]
    if not (route and rendering and page.gain) or len(page.row["markdown"]) > _LONGEST_APOLOGY:
        return False
    missing = {_stem(url) for kind, url in rendering.missing if kind in ("xhr", "fetch")}
    return _stem(route) in missing or (bool(missing) and page.gain.reads_as_error)


def _stem(address: str) -> str:
    return PurePosixPath(address.partition("?")[0]).stem
