"""The outcomes that follow from a rule and not from the model's probability, and the reasons for the rest."""

from typing import NamedTuple

from jsgate.decision import Action, Page
from jsgate.features.html.media_types import declared_other_type
from jsgate.features.html.urls import resolve
from jsgate.features.outcomes.redirects import refresh_target, script_target
from jsgate.features.outcomes.walls import wall_reason
from jsgate.features.signals.scripts import can_run_script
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
MEANINGS = {
    "no_script": "The page has no way to run script",
    "http_redirect": "The server redirects to another address",
    "meta_refresh": "The page says little and refreshes to another address",
    "script_redirect": "The page says little and its script goes to another address",
    "bot_challenge": "The page is a check that keeps bots out",
    "captcha": "The page asks for a captcha",
    "access_denied": "The site refuses access",
    "rate_limited": "The site asks for fewer requests",
    "consent_wall": "The page shows nothing until a visitor gives consent",
    "server_error": "The server failed, and the body is no app",
    "not_html": "The body is not HTML",
    "empty_body": "The body is empty",
}
"""What `explain` says where a rule sets the action."""
_DENYING = {401: "access_denied", 403: "access_denied", 429: "rate_limited"}
_EMBEDDED_WORDS = 20


class Ruling(NamedTuple):
    action: Action
    reason: str
    detail: str | None = None
    redirect_to: str | None = None


def rule_without_html(page: Page) -> Ruling:
    return (
        _http_redirect(page, None)
        or _failed_status(page.status)
        or Ruling(
            "skip", "not_html" if page.html.strip() else "empty_body", declared_other_type(page.content_type)
        )
    )


def rule(page: Page, survey: Survey, *, likely: bool) -> Ruling | None:
    """`likely` is whether the model, at its own threshold, would render the page."""
    if redirect := _http_redirect(page, survey):
        return redirect
    if wall := wall_reason(survey):
        return Ruling("blocked", wall)
    if target := refresh_target(survey):
        return Ruling("redirect", "meta_refresh", redirect_to=target)
    if target := script_target(survey):
        return Ruling("redirect", "script_redirect", redirect_to=target)
    scripted = bool(survey.scripts.counts["runnable"]) or can_run_script(survey.tree)
    # Apps are served with any status, so an error status counts only where the body is no shell.
    if not (scripted and likely and survey.is_bare) and (failure := _failed_status(page.status)):
        return failure
    return None if scripted else Ruling("static", "no_script")


def render_reason(survey: Survey) -> str:
    """What is most plainly missing from a page that is sent to the browser."""
    text = survey.text
    if survey.unshown_words() >= max(_EMBEDDED_WORDS, text.words / 4):
        return "embedded_json"
    if text.mustaches:
        return "unfilled_template"
    if survey.is_bare and (survey.containers.counts["mount"] or survey.looks_like_shell or text.words < 5):
        return "empty_shell"
    return "empty_containers" if survey.containers.counts["open"] else "script_content"


def _http_redirect(page: Page, survey: Survey | None) -> Ruling | None:
    if not 300 <= page.status < 400:
        return None
    target = page.location
    if not target and survey:
        # Without the header, the body of a redirect still names its target in a refresh or its only link.
        links = survey.text.pages
        target = refresh_target(survey) or (min(links) if len(links) == 1 and survey.is_bare else None)
    absolute = resolve(target, page.url) if target else None
    return Ruling("redirect", "http_redirect", f"HTTP {page.status}", absolute) if absolute else None


def _failed_status(status: int) -> Ruling | None:
    if status in _DENYING:
        return Ruling("blocked", _DENYING[status], f"HTTP {status}")
    return Ruling("skip", "server_error", f"HTTP {status}") if status >= 500 else None
