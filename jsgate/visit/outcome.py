"""What came of a visit."""

from dataclasses import dataclass, replace

from jsgate.decision import Decision, EngineName
from jsgate.features.copy import Copy
from jsgate.features.whole_page import whole_html
from jsgate.web.fetch.fetched import is_passing
from jsgate.web.rendering import Rendering


@dataclass(frozen=True, slots=True)
class Outcome:
    """What the gate made of one page, and whether it was rendered. The adapters give one with each response.

    A wall that shows only in the render makes the action `blocked`. A page that looked whole, and was rendered only
    as a check or out of doubt, stays `static` if that render fails.
    """

    decision: Decision
    """The gate's `Decision`."""
    rendering: Rendering | None = None
    """The `Rendering`, or None if the page was not rendered."""
    not_rendered: str | None = None
    """Why a page that needs a render stayed static: `log_only`, `max_renders` or a failure's code."""
    partial: str | None = None
    """Why the page holds more than we got, such as `deadline`."""
    engine: EngineName | None = None
    """The last engine that ran."""

    @property
    def rendered(self) -> bool:
        """Whether the content comes from an engine."""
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

    def with_whole_html(self) -> Outcome:
        """The outcome for a caller that reads HTML. Its rendering has what script took away put back."""
        if not (self.rendered and (rendering := self.outcome.rendering)):
            return self.outcome
        return replace(
            self.outcome, rendering=replace(rendering, html=whole_html(self.static, self.rendered))
        )
