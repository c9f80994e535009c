"""What one render showed, and whether there is reason to think that the page holds more."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jsgate.features.content.diff import Diff, Gain, Verdict, find_gain, verdict
from jsgate.features.content.text import Content
from jsgate.features.content.zones import Zone
from jsgate.features.copy import Copy
from jsgate.features.outcomes.walls import wall_reason
from jsgate.memory.evidence import Render
from jsgate.memory.page_kinds import Amount, Sketch
from jsgate.model.bundle import Bundle

_UNFINISHED = 0.85
"""A light render counts as unfinished if the model gives its DOM this probability or more.

The bar is high because the light engine fails unnoticed on well under one page in a hundred, while the model
doubts several finished pages in a hundred, and each doubt costs about fifteen light renders.
"""
_DIALOG_WORDS = 20
"""Dialogs and widgets that gain fewer words than this have gained only labels."""
_NUMBER_OR_TIME = re.compile(r"\d+(?:\s?:\s?\d+)*")


class Finding(NamedTuple):
    seen: Verdict
    by_light: bool
    doubt: str | None
    """Why the page may hold more: `failed`, `unfinished` or the engine's own code."""
    unfinished: float = 0
    """For a light render, the model's probability that its DOM still lacks content."""
    render: Render | None = None
    """What to store as evidence. None if the render does not show whether the page gains anything."""
    gain: Amount = Amount()
    text_gain: float = 0.0
    link_gain: float = 0.0


def examine(
    page: Sketch | None,
    static: Copy,
    rendered: Copy | None,
    model: Bundle,
    *,
    by_light: bool,
    partial: str | None,
    refused: Iterable[Sequence[str]],
    missing: Iterable[Sequence[str]],
) -> Finding:
    if rendered is None:
        return Finding(Verdict(None, "render failed"), by_light, "failed")
    if wall_reason(rendered.survey):
        return Finding(Verdict(None, "wall"), by_light, None)
    gain = find_gain(static.content, rendered.content)
    diff, doubt, unfinished = gain.diff, partial, 0.0
    missing = tuple(missing)
    seen = verdict(diff, refused=refused, missing=missing)
    if by_light and doubt in (None, "script_error"):
        unfinished = model.probability(model.values(rendered.survey))
        has_crashed = _has_crashed(seen, diff, lacks_files=bool(missing))
        # Many whole pages have a script that throws, so an error counts only beside a sign that something is missing.
        stayed_empty = rendered.survey.containers.open and not (diff.new_words or diff.new_links)
        was_stopped = doubt and (stayed_empty or unfinished >= model.calibration.threshold)
        doubt = "unfinished" if has_crashed or was_stopped or unfinished >= _UNFINISHED else None
    render = None
    # Content that arrived despite failed requests, such as a price, still shows that a light render is worthwhile.
    gave_some = by_light and seen.unusable == "requests unanswered" and diff.main_words
    if page and (gave_some or seen.unusable == "borderline" or seen.label in ("render", "static")):
        more = _lesser_gains(gain, static.content, rendered.content) if by_light else []
        render = Render.of(page, gain, static.survey, rendered.survey, more)
    amount = Amount(diff.new_words, diff.main_words, diff.new_links)
    return Finding(seen, by_light, doubt, unfinished, render, amount, diff.text_gain, diff.link_gain)


def _has_crashed(seen: Verdict, diff: Diff, *, lacks_files: bool) -> bool:
    """Whether the page's script seems to have failed in a way in which it might not in another engine.

    That is so if it wiped the page, or wrote an error into the main content that no missing file explains. A page
    that was blank from the start, or whose script merely hid a part of it, is left to the model.
    """
    if diff.rendered_words < diff.static_words / 2:
        return seen.unusable in ("blank render", "error page")
    return seen.unusable == "error page" and diff.main_words > 0 and not lacks_files


def _lesser_gains(gain: Gain, static: Content, rendered: Content) -> list[str]:
    """Gains that the label ignores, but that are worth a light render if they differ from page to page.

    They are the text of dialogs, such as a product's details, and any new number in the main content but a time.
    """
    has_dialog = sum(passage.new_words for passage in gain.uncounted) >= _DIALOG_WORDS
    gained = [passage.wording for passage in gain.uncounted] if has_dialog else []
    known = set(static.passages)
    passages = zip(rendered.passages, rendered.zones, strict=True)
    changed = " ".join(text for text, zone in passages if zone <= Zone.LINK_LIST and text not in known)
    if numbers := set(filter(str.isdecimal, _NUMBER_OR_TIME.findall(changed))):
        gained += numbers.difference(_NUMBER_OR_TIME.findall(static.text))
    return gained
