"""Tells a temporary failure from a page.

A 408, a 429, a 5xx, a body that was cut in transfer and a render whose content did not arrive are failures. The
URL's last good row then stays current, and the next run tries the URL again.
"""

from pathlib import PurePosixPath

from jsgate.serving.crawl.duplicates.content import Row
from jsgate.serving.crawl.rows import CrawledPage, Visited

_CHALLENGES = ("bot_challenge", "captcha", "consent_wall")
_OWN_CONTENT_WORDS = 50
"""A static copy with fewer words than this is taken for an empty shell, perhaps with a menu."""
_KEPT_SHARE = 0.8
_LONGEST_ERROR_TEXT = 300


def failed_response(visited: Visited, earlier: Row | None) -> str | None:
    """Return why the response is a failure, or None if it is a page. `earlier` is the URL's current row."""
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
    """Return why the render is a failure that a later run may mend, or None if it is not."""
    outcome = page.outcome
    if outcome.passing_failure:
        return outcome.passing_failure
    # A page that the light engine leaves empty goes on to Chromium, so if it ended there, Chromium is missing.
    is_empty = outcome.not_rendered or (outcome.partial == "unfinished" and page.words < _OWN_CONTENT_WORDS)
    if outcome.not_rendered == "no_browser" or (outcome.engine == "light" and is_empty):
        return "no_browser"
    # A render with a failed request still counts as the page, unless the earlier row had much more text.
    has_shrunk = earlier and len(page.row["text"]) < _KEPT_SHARE * len(earlier["text"])
    return outcome.rendering.passing_failure if outcome.rendering and has_shrunk else None


def is_worth_a_row_meanwhile(page: CrawledPage, earlier: Row | None) -> bool:
    """Whether what a failed render left should be the URL's row until a later try succeeds."""
    if earlier is None:
        return bool(page.row["rendered"] or not page.row["needs_js"]) or page.words >= _OWN_CONTENT_WORDS
    was_incomplete = earlier.get("partial") or earlier["not_rendered"]
    return bool(was_incomplete and page.row["rendered"]) and len(page.row["text"]) > len(earlier["text"])


def is_missing_route(page: CrawledPage) -> bool:
    """Whether this is a broken link to a hash route.

    Such a route has no HTTP status of its own, so the only signs are a short page and a 404 for its data.
    """
    rendering, route = page.outcome.rendering, page.row["url"].partition("#")[2]
    if not (route and rendering and page.gain) or len(page.row["markdown"]) > _LONGEST_ERROR_TEXT:
        return False
    missing = {_stem(url) for kind, url in rendering.missing if kind in ("xhr", "fetch")}
    return _stem(route) in missing or (bool(missing) and page.gain.reads_as_error)


def _stem(address: str) -> str:
    return PurePosixPath(address.partition("?")[0]).stem
