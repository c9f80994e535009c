"""The rules that decide a page before the model does, and the reasons given for the model's renders.

The first rule that applies wins, in this order:

1. A header announces a wall.
2. The status is a redirect.
3. The page is a wall.
4. A `Refresh` header, a meta refresh or a script leads away from a page that says little.
5. The status is an error, and the body is no app.
6. A script leads to an address that only running it can tell.
7. The page cannot run script.
8. The page is a short thread in `noscript`.
"""

from typing import NamedTuple

from jsgate.decision import Action, Page
from jsgate.features.html.document import page_encoding
from jsgate.features.html.media_types import declared_other_type
from jsgate.features.html.urls import resolve
from jsgate.features.outcomes.headers import wall_in_headers
from jsgate.features.outcomes.redirects import (
    computes_a_redirect,
    destination,
    meta_target,
    refresh_target,
    script_target,
)
from jsgate.features.outcomes.walls import wall_at, wall_reason
from jsgate.features.signals.scripts import can_run_script
from jsgate.features.signals.state import selector_of
from jsgate.features.signals.survey import Survey

RENDER_REASONS = frozenset(
    {
        "embedded_json",
        "empty_shell",
        "unfilled_template",
        "empty_containers",
        "script_content",
        "low_threshold",
    }
)
_DENYING = {401: "access_denied", 403: "access_denied", 429: "rate_limited"}
_EMBEDDED_WORDS = 20
# Code holds error messages and the like, so it takes more words there to show that the page's text is in it.
_EMBEDDED_WORDS_IN_CODE = 100
# A `Refresh` header redirects from a body that is not HTML only if that is shorter than this. A longer one is a file.
_NOTICE_BYTES = 300


class Ruling(NamedTuple):
    action: Action
    reason: str
    detail: str | None = None
    redirect_to: str | None = None


def rule_without_html(page: Page) -> Ruling:
    reason = "not_html" if page.html.strip() else "empty_body"
    return (
        _announced_wall(page)
        or _http_redirect(page, None)
        or (_refresh_header(page, words=0) if len(page.html) < _NOTICE_BYTES else None)
        or _failed_status(page.status)
        or Ruling("skip", reason, declared_other_type(page.content_type))
    )


def rule(page: Page, survey: Survey, *, likely: bool) -> Ruling | None:
    """The first rule that applies, if any. `likely` is whether the model would render at its own threshold."""
    if ruling := _announced_wall(page) or _http_redirect(page, survey):
        return ruling
    if wall := wall_reason(survey):
        return Ruling("blocked", wall)
    if ruling := _refresh_header(page, survey.text.words):
        return ruling
    if target := _destination(meta_target(survey), page, survey):
        return _leaving_for(target, "meta_refresh")
    if target := _destination(script_target(survey), page, survey):
        return _leaving_for(target, "script_redirect")
    scripted = bool(survey.scripts.counts["runnable"]) or can_run_script(survey.tree)
    # Apps are served with any status, so an error status counts only where the body is no shell.
    if not (scripted and likely and survey.is_bare) and (failure := _failed_status(page.status)):
        return failure
    if computes_a_redirect(survey):
        return Ruling("render", "script_redirect")
    if not scripted:
        return Ruling("static", "no_script")
    # The signals know only longer copies in `noscript`, so to the model a short thread looks like a shell.
    if likely and survey.is_bare and not survey.has_copy and survey.noscript.holds_posts(survey.title):
        return Ruling("static", "content_present", "noscript")
    return None


def render_ruling(survey: Survey) -> Ruling:
    """The reason for a render that the model asks for: what is most plainly missing from the page."""
    words, script = survey.embedded_text()
    if script is not None and words >= survey.main_words / 2:
        is_data = script.text() in (*survey.scripts.state, *survey.scripts.linked_data)
        if words >= (_EMBEDDED_WORDS if is_data else _EMBEDDED_WORDS_IN_CODE):
            return Ruling("render", "embedded_json", selector_of(script))
    if survey.text.placeholders:
        return Ruling("render", "unfilled_template")
    counts = survey.containers.counts
    mount_alone = counts["mount"] and (survey.is_bare or not survey.content.core_words)
    if mount_alone or survey.looks_like_shell or survey.text.words < 5:
        return Ruling("render", "empty_shell")
    return Ruling("render", "empty_containers" if counts["open"] else "script_content")


def _announced_wall(page: Page) -> Ruling | None:
    wall = wall_in_headers(page.headers, page.status) if page.headers else None
    return Ruling("blocked", *wall) if wall else None


def _refresh_header(page: Page, words: float) -> Ruling | None:
    target = refresh_target(page.headers.get("refresh", ""), words) if page.headers else None
    absolute = destination(target, page.url) if target else None
    return _leaving_for(absolute, "meta_refresh", "Refresh header") if absolute else None


def _leaving_for(target: str, reason: str, detail: str | None = None) -> Ruling:
    wall = wall_at(target)
    return Ruling("blocked", wall) if wall else Ruling("redirect", reason, detail, target)


def _destination(target: str | None, page: Page, survey: Survey) -> str | None:
    """The absolute address of a target that is written in the page."""
    if not target:
        return None
    base = survey.tree.css_first("base[href]")
    encoding = page_encoding(page.html, page.content_type)
    return destination(target, page.url, base.attrs.sget("href") if base else "", encoding)


def _http_redirect(page: Page, survey: Survey | None) -> Ruling | None:
    if not 300 <= page.status < 400:
        return None
    absolute = resolve(page.location, page.url) if page.location else None
    if survey and not page.location:
        # Without the header, the body of a redirect still names its target in a refresh or its only link.
        links = survey.text.pages
        only_link = min(links) if len(links) == 1 and survey.is_bare else None
        absolute = _destination(meta_target(survey) or only_link, page, survey)
    return Ruling("redirect", "http_redirect", f"HTTP {page.status}", absolute) if absolute else None


def _failed_status(status: int) -> Ruling | None:
    if status in _DENYING:
        return Ruling("blocked", _DENYING[status], f"HTTP {status}")
    return Ruling("skip", "server_error", f"HTTP {status}") if status >= 500 else None
