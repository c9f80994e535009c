"""Fetches and visits a page's frames, so that their content can be read in place."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from jsgate.errors import JsgateError
from jsgate.features.copy import Copy
from jsgate.features.html.sites import site_of
from jsgate.features.whole_page import whole_html
from jsgate.visit.outcome import Visit
from jsgate.web.fetch.fetched import Fetched

MOST_FRAMES = 20


@dataclass(slots=True)
class Frames:
    copies: dict[str, Copy] = field(default_factory=dict)
    """By the address in the frame's `src`. A frame that is not here stays a link."""
    are_whole: bool = True


async def read_frames(page: Visit, visit: Callable[[str], Awaitable[tuple[Fetched, Visit]]]) -> Frames:
    """The page's frames of the same site, and theirs in turn. `visit` fetches an address and visits it."""
    frames, waiting, seen = Frames(), list(await asyncio.to_thread(_frames_of, page)), {page.static.url}
    for address in waiting:
        if address in seen:
            continue
        if len(seen) > MOST_FRAMES:
            frames.are_whole = False
            break
        seen.add(address)
        try:
            fetched, frame = await visit(address)
            frames.are_whole &= not (
                fetched.passing_failure or frame.outcome.not_rendered or frame.outcome.partial
            )
            if (
                fetched.status < 400
                and _has_content(frame)
                and site_of(fetched.final_url) == site_of(address)
            ):
                copy = frames.copies[address] = await asyncio.to_thread(_best_copy, frame)
                waiting += copy.frames
        except JsgateError:
            frames.are_whole = False
    return frames


def _has_content(visit: Visit) -> bool:
    decision = visit.outcome.decision
    return decision.action in ("static", "render") and decision.reason != "gate_error"


def _frames_of(page: Visit) -> tuple[str, ...]:
    return (page.rendered or page.static).frames if _has_content(page) else ()


def _best_copy(frame: Visit) -> Copy:
    if not frame.rendered:
        return frame.static
    html = whole_html(frame.static, frame.rendered)
    return (
        frame.rendered if html == frame.rendered.html else frame.static.after_render(html, frame.rendered.url)
    )
