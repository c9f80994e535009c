"""The cases in which the user's rules, or the page's address, choose between static and render."""

import re
from dataclasses import replace
from typing import NamedTuple

from jsgate.decision import Decision
from jsgate.features.copy import Copy
from jsgate.url_patterns import UrlPatterns
from jsgate.visit.settings import GateSettings

_HASH_ROUTE = re.compile(r"[^#]*#(?:!/?+|/)[^#]")
_CONTROLS = (
    "button, input[type=button], [role=button], [role=tab], [onclick],"
    " a:not([href]), a[href^='#'], a[href^='javascript:']"
)


class Rule(NamedTuple):
    render: bool
    reason: str


class Overrides:
    def __init__(self, settings: GateSettings) -> None:
        self._settings = settings
        self._always, self._never = UrlPatterns(settings.always_render), UrlPatterns(settings.never_render)

    def rule_for(self, url: str, render: bool | None = None) -> Rule | None:
        """`render` is the caller's choice for this one page."""
        if render is not None:
            return Rule(bool(render), "request_override")
        if self._always.outranks(self._never, url):
            return Rule(True, "always_render")
        return Rule(False, "never_render") if url in self._never else None

    def apply(self, decision: Decision, rule: Rule | None, static: Copy) -> Decision:
        """Rules choose between static and render only, so none sends an engine at a wall or a PDF."""
        if rule and decision.action in ("static", "render"):
            return replace(decision, action="render" if rule.render else "static", reason=rule.reason)
        if self.may_overrule(decision):
            # The server never sees a hash route, so however full the static page is, it is not that route's.
            if _HASH_ROUTE.match(static.url or ""):
                return replace(decision, action="render", reason="hash_route")
            if self._settings.expand and static.tree.css_first(_CONTROLS):
                return replace(decision, action="render", reason="expand")
        return decision

    def may_overrule(self, decision: Decision) -> bool:
        """Whether the page is static only on the word of the model or site memory, and no budget binds."""
        by_estimate = decision.reason in ("content_present", "site_memory", "repeat")
        return by_estimate and not decision.needs_js and self._settings.budget is None
