"""Makes one render of one page, and judges whether the result is usable."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from jsgate.decision import EngineName
from jsgate.errors import JsgateError
from jsgate.features.content.diff import compare
from jsgate.features.copy import Copy
from jsgate.features.outcomes.walls import wall_at, wall_reason
from jsgate.web.rendering import Rendering

_FEWEST_MAIN_WORDS = 20
"""A failed render is kept only if it added this many words of main content, since fewer may be just a heading."""
_FAILURE_MESSAGES = {
    "failed_request": "a script or data that the page needs did not arrive",
    "still_loading": "the page shows nothing but a request to wait",
    "deadline": "the page's own data had not arrived by the deadline",
}


@dataclass(frozen=True, slots=True)
class Renderer:
    """The means to render one page."""

    engines: tuple[EngineName, ...]
    """The engines that are available, cheapest first."""
    render: Callable[[EngineName], Awaitable[Rendering]]


@dataclass(frozen=True, slots=True)
class Attempt:
    engine: EngineName
    rendering: Rendering | None = None
    """None if the engine gave nothing."""
    copy: Copy | None = None
    """The parsed DOM, if it is the page or a part of it."""
    failure: str | None = None
    """The code of what went wrong, even if a part of the page came all the same."""
    message: str = ""
    wall: str | None = None
    """The kind of wall that the page's scripts led to."""
    partial: str | None = None
    """Why the page holds more than `copy` does."""

    @property
    def ran(self) -> bool:
        """False if the engine is not installed or could not be started."""
        return self.failure not in ("no_browser", "no_handler")


async def attempt_render(static: Copy, status: int, renderer: Renderer, engine: EngineName) -> Attempt:
    """Render the page that was downloaded with `status`. A failure is returned, and not raised."""
    try:
        rendering = await renderer.render(engine)
        return await asyncio.to_thread(_judge, static, status, engine, rendering)
    except JsgateError as error:
        return Attempt(engine, failure=error.code, message=str(error))
    except Exception as error:
        return Attempt(engine, failure="browser_error", message=repr(error))


def best_of(attempts: Sequence[Attempt]) -> Attempt | None:
    """The last attempt that gave a copy. If that one failed part of the way, the attempt with the most words."""
    given = [(attempt.copy.content.words, attempt) for attempt in attempts if attempt.copy]
    if given and given[-1][1].failure:
        given.sort(key=lambda pair: pair[0])
    return given[-1][1] if given else None


def _judge(static: Copy, status: int, engine: EngineName, rendering: Rendering) -> Attempt:
    copy = static.after_render(rendering.html, rendering.final_url)
    has_moved = rendering.final_url != static.url
    if wall := wall_reason(copy.survey) or (wall_at(rendering.final_url) if has_moved else None):
        return Attempt(engine, rendering, None, "blocked", f"the page's scripts led to a wall ({wall})", wall)
    left_for_an_error = status < 400 <= (rendering.status or 0)
    # Many whole pages have a broken side request, so one counts only if a container was left waiting.
    lacks_data = rendering.own_data_failed and _was_left_waiting(static, copy)
    passing = rendering.passing_failure or ("failed_request" if lacks_data else None)
    failure = passing or ("http_status" if left_for_an_error else None)
    if failure is None:
        copy.content  # noqa: B018  (A DOM past the limits must fail here, where the static copy can stand in.)
        return Attempt(engine, rendering, copy, partial=rendering.partial)
    kept = copy if _is_worth_keeping(static, copy, failure) else None
    message = _FAILURE_MESSAGES.get(failure, "the page led to an error page")
    return Attempt(engine, rendering, kept, failure, message, partial=passing or rendering.partial)


def _was_left_waiting(static: Copy, rendered: Copy) -> bool:
    """Whether a container is still empty, or script only removed it or wrote an error into it."""
    diff = compare(static.content, rendered.content)
    got_no_content = diff.reads_as_error or not diff.main_words
    return bool(rendered.survey.containers.open or (static.survey.containers.open and got_no_content))


def _is_worth_keeping(static: Copy, failed: Copy, failure: str) -> bool:
    """Whether a failed render got enough content to be kept all the same."""
    diff = compare(static.content, failed.content)
    if failure == "deadline":
        return bool(diff.new_words or diff.new_links)
    has_content = diff.main_words >= _FEWEST_MAIN_WORDS and not diff.reads_as_error
    return has_content and failure in ("failed_request", "http_status")
