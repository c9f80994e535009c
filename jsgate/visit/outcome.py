"""What came of a visit."""

from dataclasses import dataclass

from jsgate.decision import Decision, EngineName
from jsgate.features.copy import Copy
from jsgate.web.fetch.fetched import is_passing
from jsgate.web.rendering import Rendering


@dataclass(frozen=True, slots=True)
class Outcome:
    """What the gate made of one page, and what came of it."""

    decision: Decision
    rendering: Rendering | None = None
    not_rendered: str | None = None
    """Why a page that needs a render stayed static: `log_only`, `max_renders` or a failure's code."""
    partial: str | None = None
    """Why the page holds more than we got, such as `deadline`."""
    engine: EngineName | None = None
    """The last engine that ran."""

    @property
    def rendered(self) -> bool:
        return self.rendering is not None

    @property
    def passing_failure(self) -> str | None:
        """Why the page lacks content that it needs, if a later try may get it."""
        cause = self.not_rendered or ("deadline" if self.partial == "deadline" else None)
        return cause if cause and (cause == "browser_error" or is_passing(cause)) else None


@dataclass(frozen=True, slots=True)
class Visit:
    """The outcome with the page's parsed copies, which are large and should not be kept for long."""

    outcome: Outcome
    static: Copy
    rendered: Copy | None = None
