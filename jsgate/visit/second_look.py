"""Remembers the pages that were left static, in case site memory later learns that they need a render."""

from jsgate.decision import EngineName
from jsgate.visit.outcome import Outcome
from jsgate.visit.visitor import Visitor


class SecondLook:
    """Each page is offered for a second look at most once."""

    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._asked_as: dict[str, str] = {}
        self._offered: set[str] = set()

    def note(self, url: str, outcome: Outcome, asked_as: str | None = None) -> None:
        """`asked_as` is the URL that redirected here. That one is offered, since credentials follow the URL."""
        self._asked_as.pop(url, None)
        left_static = outcome.decision.action == "static" and outcome.decision.reason != "request_override"
        if self._visitor.settings.learns and left_static and url not in self._offered:
            self._asked_as[url] = asked_as or url

    def take_due(self, engines: tuple[EngineName, ...]) -> list[str]:
        """The pages that should be read again now. It blocks while it reads site memory or asks the service."""
        due = self._visitor.look_again(list(self._asked_as), engines)
        self._offered.update(due)
        return [self._asked_as.pop(url, url) for url in due]
