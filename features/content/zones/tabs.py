"""Pairs the labels of tabs with their panels."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter

from jsgate.features.content.walk.boxes import BUTTON, CONTROL, HIDDEN, LINK, MAIN, NAV, TAB, Box

_LABELS = TAB | CONTROL | BUTTON | LINK
_REFERENCES = ("aria-controls", "data-bs-target", "data-target", "data-tab", "href", "for")
_MAX_LEVELS_APART = 3
_MAX_TABS = 50
_MAX_SEARCHED = 5000
_MAX_LABEL_PASSAGES = 4


def pair_tabs(strip: Box, ancestors: list[Box]) -> dict[Box, Box]:
    """Maps each panel to its label, if `strip` is a row of tabs. `ancestors` ends with the strip's parent."""
    labels = list(islice(_labels_in(strip), _MAX_TABS + 1))
    passages = sum(label.end - label.start for label in labels)
    if not 1 < len(labels) <= _MAX_TABS or passages < strip.end - strip.start:
        return {}
    inner = strip
    for parent in ancestors[: -_MAX_LEVELS_APART - 1 : -1]:
        at = bisect_left(siblings := parent.boxes(), inner.end, key=attrgetter("start"))
        after = siblings[at : at + 2 * len(labels) + _MAX_LEVELS_APART]
        if after := [box for box in after if box.end > box.start or box.get("role") == "tabpanel"]:
            return _by_reference(labels, after) or _by_order(labels, after) or _selected(labels, after)
        inner = parent
    return {}


def _labels_in(parent: Box) -> Iterator[Box]:
    for box in parent.boxes():
        if not 0 < box.end - box.start <= _MAX_LABEL_PASSAGES:
            if box.holds & TAB:
                yield from _labels_in(box)
        elif box.kind & _LABELS and not (box.kind == LINK and box.get("href")[:1] not in ("#", "")):
            yield box
        elif box.holds & _LABELS:
            yield from _labels_in(box)
        elif box.tag == "li" or "data-tab" in box.attrs:
            yield box


def _by_reference(labels: list[Box], after: list[Box]) -> dict[Box, Box]:
    by_target = {label.get(name).lstrip("#"): label for label in labels for name in _REFERENCES}
    by_id = {label.get("id"): label for label in labels}
    by_target.pop("", None)
    by_id.pop("", None)
    if not by_target and not by_id:
        return {}
    pairs: dict[Box, Box] = {}
    for box in islice(_within_levels(after, _MAX_LEVELS_APART), _MAX_SEARCHED):
        if label := by_target.get(box.get("id")) or by_id.get(box.get("aria-labelledby")):
            pairs.setdefault(label, box)
            if len(pairs) == len(labels):
                break
    return {panel: label for label, panel in pairs.items() if not panel.kind & (MAIN | NAV)}


def _within_levels(boxes: list[Box], levels: int) -> Iterator[Box]:
    for box in boxes:
        yield box
        if levels:
            yield from _within_levels(box.boxes(), levels - 1)


def _by_order(labels: list[Box], after: list[Box]) -> dict[Box, Box]:
    """Pairs the labels with as many similar elements that follow them, perhaps inside a wrapper."""
    for _ in range(_MAX_LEVELS_APART):
        panels = after[: len(labels)]
        if len(panels) == len(labels) and _are_alike(panels):
            return dict(zip(panels, labels, strict=True))
        if not (after := [box for box in after[0].boxes() if box.end > box.start]):
            break
    return {}


def _selected(labels: list[Box], after: list[Box]) -> dict[Box, Box]:
    """Some frameworks make only the panel of the tab that is open."""
    selected = [label for label in labels if label.get("aria-selected") == "true"]
    panels = [box for box in after if box.get("role") == "tabpanel" and box.end > box.start]
    return {panels[0]: selected[0]} if len(selected) == len(panels) == 1 else {}


def _are_alike(boxes: list[Box]) -> bool:
    if all(box.get("role") == "tabpanel" for box in boxes):
        return True
    are_blocks = {box.tag for box in boxes} in ({"div"}, {"section"}, {"pre"}, {"li"}, {"article"})
    classes = [set(box.get("class").split()) for box in boxes]
    return are_blocks and (bool(set.intersection(*classes)) or all(box.marks & HIDDEN for box in boxes[1:]))
