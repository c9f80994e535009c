"""Finds the content that script took away from a page, and puts it back in the rendered copy.

A passage that both copies have is an anchor. What is gone between two anchors was either taken away, and
goes back beside them, or was a placeholder or an older wording of what stands there now.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jsgate.features.content.declarations import Declarations
from jsgate.features.content.links import absolute
from jsgate.features.content.text import Content
from jsgate.features.content.walk.boxes import HIDDEN, INLINE, Box
from jsgate.features.content.walk.placing import Segments
from jsgate.features.content.wording import mark_new_words
from jsgate.features.content.zones import Zone
from jsgate.features.html.words import unspaced_run

_TERM = re.compile(r"\w+")
_TEMPLATE = re.compile(r"\{\{|\{%|\$\{|<%|\[\[\s*\w|lorem ipsum", re.I)
_ASKS_FOR_SCRIPT = re.compile(
    r"(?:enabl|activ|aktiv|attiv|ativ|habilit|disabl|requi|need|without|turn|support|включ).{0,60}java\s?script"
    r"|java\s?script.{0,60}(?:enabl|activ|aktiv|disabl|requi|need|turn|support|browser|включ|有効|启用)",
    re.I,
)
_WAITING = re.compile(
    r"^\W*(?:loading|fetching|initiali[sz]ing|one moment|just a (?:moment|sec)|chargement|cargando|carregando"
    r"|caricamento|laden|lädt|загрузка)\b|please wait|(?:is|are) loading|redirect(?:ing|ed)|wird geladen"
    r"|werden geladen|読み込み中|加载中|載入中|로딩",
    re.I,
)
_NAMES_PLACEHOLDER = re.compile(
    r"(?<![a-z])(?:skeleton|shimmer|spinner|placeholder|(?:pre)?loader|loading)", re.I
)
_CONDITIONS = frozenset({"v-if", "v-else", "v-else-if", "v-for", "ng-if", "ng-repeat", "ng-switch-when"})
_MAX_NOTICE_CHARS = 300
_MAX_WAITING_CHARS = 100
_MAX_ELLIPSIS_CHARS = 30
_ANCHOR_CHARS = 4
_START_CHARS = 30
_SENTENCE_TERMS = 4
_SURVIVING_SHARE = 0.7
_REWRITTEN_TERMS = 15
_TRANSLATED_PASSAGES = 10


class Loss(NamedTuple):
    """Neighbouring parts of the static copy, and where they belong in the rendered one."""

    parts: list[LexborNode | str]
    path: list[Box]
    """From the body down to the box beside which they go."""
    goes_after: bool


def find_losses(static: Content, rendered: Content, *, crashed: bool) -> list[Loss]:
    """`crashed` says that the render's new text is an error message, which is no newer wording of anything."""
    if set(rendered.passages).issuperset(static.passages) or not _Matching(static, rendered, crashed).lost:
        return []
    is_wiped = crashed or 2 * rendered.words < static.words
    # A page that forwards to another, or that script gave in another language, has lost nothing.
    if static.refreshes or (len({_language(static), _language(rendered)} - {""}) > 1 and not is_wiped):
        return []
    return _Matching(Content(static.document, skim=False), rendered, crashed).losses()


def _language(copy: Content) -> str:
    return (Declarations(copy.document.tree, {}).language() or "")[:2]


def put_back(losses: list[Loss], static: Content, rendered: Content, tree: LexborHTMLParser) -> None:
    """Changes `tree`, which is a second parse of the rendered copy."""
    twins = dict(zip((node.mem_id for node in rendered.document.tree.css("*")), tree.css("*"), strict=True))
    segments = Segments(static.document.tree)
    # Each part goes in right beside its neighbour, so those after one go in last to first.
    ordered = [
        *(loss for loss in losses if not loss.goes_after),
        *(loss for loss in losses[::-1] if loss.goes_after),
    ]
    for parts, path, goes_after in ordered:
        # A shadow root or a frame is not part of the tree, and its host stands in for what it holds.
        place = next(twins[box.node.mem_id] for box in reversed(path) if box.node.mem_id in twins)
        if place.tag in ("body", "html"):
            place.insert_child(" ")
            place, goes_after = place.last_child or place, False
        for part in parts[::-1] if goes_after else parts:
            (place.insert_after if goes_after else place.insert_before)(part)
            if not isinstance(part, str) and (added := place.next if goes_after else place.prev):
                _fill_boundaries(added, segments)
                _tidy(added, static, rendered)


def _fill_boundaries(added: LexborNode, segments: Segments) -> None:
    """A streamed segment stands apart in the static copy, so a part that was put back has only its fallback."""
    waiting = added.css("template[id]")
    while waiting:
        template = waiting.pop()
        if template.parent and (segment := segments.take(template.id or "", _emptied(template.next))):
            template.insert_after(segment)
            if placed := template.next:
                waiting += placed.css("template[id]")
                placed.unwrap()


def _emptied(node: LexborNode | None) -> Iterator[LexborNode]:
    """This node and its later siblings. Each leaves the tree as it is given."""
    while node is not None:
        following = node.next
        node.decompose(recursive=False)
        yield node
        node = following


def _tidy(added: LexborNode, static: Content, rendered: Content) -> None:
    """Takes the placeholders out of a part that was put back, and keeps its links leading where they did."""
    for node in reversed(list(added.traverse(include_text=True))):
        if node.is_text_node:
            if _is_placeholder((node.text_content or "").strip()):
                node.decompose()
        elif node.tag == "script" or (node.is_element_node and _holds_place(node)):
            node.decompose()
        elif node.is_element_node and static.walk.base != rendered.walk.base:
            for name in {"href", "src"} & node.attributes.keys():
                if address := absolute(node.attrs.sget(name), static.walk.base, static.encoding):
                    node.attrs[name] = address


def _is_placeholder(text: str) -> bool:
    length = len(text)
    return bool(
        _TEMPLATE.search(text)
        or (length <= _MAX_NOTICE_CHARS and _ASKS_FOR_SCRIPT.search(text))
        or (length <= _MAX_WAITING_CHARS and _WAITING.search(text))
        or (length <= _MAX_ELLIPSIS_CHARS and text.endswith(("…", "...")))
    )


def _holds_place(node: LexborNode) -> bool:
    """Whether an element is a skeleton, or a branch of a template that script did not take."""
    attrs = node.attributes
    if node.tag == "noscript" or not _CONDITIONS.isdisjoint(attrs):
        return True
    is_named = _NAMES_PLACEHOLDER.search(f"{attrs.get('class')} {attrs.get('id')}") and node.tag != "img"
    is_busy = attrs.get("aria-busy") == "true" or attrs.get("role") in ("progressbar", "status")
    return bool(is_named or is_busy) and len(node.text(strip=True)) <= _MAX_NOTICE_CHARS


def _terms(text: str) -> str:
    """Like a wording, but with figures, since the rows of a table may differ in nothing else."""
    if not text.isascii():
        text = unspaced_run().sub(lambda run: f" {' '.join(run[0])} ", text)
    return " ".join(_TERM.findall(text.lower()))


class _Matching:
    """Passages are known by their position in the static copy."""

    def __init__(self, static: Content, rendered: Content, crashed: bool) -> None:
        self._static, self._rendered, self._crashed = static, rendered, crashed
        self._before = list(map(str.lstrip, static.passages))
        self._after = list(map(str.lstrip, rendered.passages))
        self._counts = Counter(self._before)

    @cached_property
    def _places(self) -> dict[str, int]:
        """Where each text stands in the rendered copy. A filter's list of a column's values does not count."""
        zones, widget = self._rendered.zones, int(Zone.WIDGET)
        return {text: at for at, text in reversed(list(enumerate(self._after))) if zones[at] != widget}

    @cached_property
    def _anchors(self) -> list[int]:
        counts, places = self._counts, self._places
        texts = enumerate(self._before)
        return [
            at for at, text in texts if counts[text] == 1 and len(text) >= _ANCHOR_CHARS and text in places
        ]

    @cached_property
    def _missing(self) -> tuple[list[int], list[int]]:
        """The passages that are gone, and the sentences that script only split up or reworded."""
        after = set(self._after)
        missing = {
            at: terms
            for at, text in enumerate(self._before)
            if text not in after and (terms := _terms(text)) and not _is_placeholder(text)
        }
        new = [text for text in self._after if text not in self._counts] if missing else []
        if self._is_translated(len(missing), len(new)):
            return [], []
        gone, reworded = [], []
        # Script may cut a text short, and put "Read more" after it.
        starts = {text[:_START_CHARS]: text.rstrip(". …") for text in new if len(text) > _START_CHARS}
        for at, marks in zip(missing, mark_new_words(map(_terms, new), list(missing.values())), strict=True):
            text = self._before[at]
            is_cut_short = marks[-1] and (start := starts.get(text[:_START_CHARS])) and text.startswith(start)
            if is_cut_short or marks.count(0) < _SURVIVING_SHARE * len(marks):
                gone.append(at)
            elif len(marks) >= _SENTENCE_TERMS:
                reworded.append(at)
        return gone, reworded

    def _is_translated(self, missing: int, new: int) -> bool:
        """Script swapped most passages, one for one."""
        return (
            missing >= max(_TRANSLATED_PASSAGES, len(self._before) / 2) and abs(new - missing) <= missing / 10
        )

    @cached_property
    def lost(self) -> list[int]:
        """The passages to put back."""
        gone = self._missing[0]
        if gone:
            zones, refilled = self._static.zones, self._refilled()
            gone = [at for at in gone if zones[at] <= Zone.BOILERPLATE and self._before[at] not in refilled]
        runs = (list(run) for _, run in groupby(gone, lambda at: bisect_left(self._anchors, at)))
        return [at for run in runs if self._taken_away(run) for at in run]

    def _refilled(self) -> set[str]:
        """The short texts that script wrote over, in elements that it knows by their ids."""
        before, after = (
            {node.id: " ".join(node.text(deep=False).split()) for node in copy.document.tree.css("[id]")}
            for copy in (self._static, self._rendered)
        )
        return {text for name, text in before.items() if after.get(name) and len(text) <= _MAX_WAITING_CHARS}

    def _taken_away(self, run: list[int]) -> bool:
        """False for a few words with others in their place, such as a price that script brought up to date."""
        before = bisect_left(self._anchors, run[0])
        start = self._places[self._before[self._anchors[before - 1]]] + 1 if before else 0
        new = []
        for at in range(start, len(self._after)):
            if (text := self._after[at]) not in self._counts:
                new.append(at)
            elif self._counts[text] == 1 and len(text) >= _ANCHOR_CHARS:
                break
        lost = _terms(" ".join(self._before[at] for at in run))
        is_long = lost.count(" ") >= _REWRITTEN_TERMS
        if not new or self._crashed:
            return is_long or self._crashed or any(self._static.zones[at] <= Zone.LINK_LIST for at in run)
        if lost.replace(" ", "") in _terms("".join(self._after[at] for at in new)).replace(" ", ""):
            return False  # Script gave each letter an element.
        item = self._item(self._static, run[0])
        if is_long or (item is not None and item != self._item(self._rendered, new[0])):
            return True
        return len(run) > len(new) and any(map(self._is_lost_link, run))

    def _is_lost_link(self, passage: int) -> bool:
        hrefs = (box.get("href") for box in _path(self._static.walk.body, passage))
        is_lost = any(href[:1] not in ("", "#") and href not in self._rendered_hrefs for href in hrefs)
        return is_lost and self._static.zones[passage] <= Zone.LINK_LIST

    @cached_property
    def _rendered_hrefs(self) -> set[str]:
        return set(self._rendered.walk.hrefs)

    def _item(self, content: Content, passage: int) -> str | None:
        """The tag of the row or the list's item that a passage stands in."""
        return next(
            (box.tag for box in _path(content.walk.body, passage)[::-1] if box.tag in ("tr", "li")), None
        )

    def losses(self) -> list[Loss]:
        return list(self._losses_in(self._static.walk.body))

    @cached_property
    def _kept(self) -> list[int]:
        return sorted([*self._anchors, *self._missing[1]])

    @cached_property
    def _rendered_rows(self) -> dict[str, Box]:
        walk = self._rendered.walk
        return {walk.text_of(box): box for box in walk.body.find() if box.tag == "tr"}

    def _losses_in(self, parent: Box) -> Iterator[Loss]:
        """The largest elements that hold something lost and nothing that the render kept."""
        parts: list[tuple[int, LexborNode | str]] = []
        done = parent.start
        for box in (*parent.boxes(), None):
            loose = _between(self.lost, done, box.start if box else parent.end)
            parts += [(at, f" {self._before[at]} ") for at in loose]
            if box is None:
                break
            done, has_lost = box.end, _between(self.lost, box.start, box.end)
            is_kept = _between(self._kept, box.start, box.end) or (has_lost and self._last_kept_row(box))
            if is_kept or box.tag in ("template", "slot"):
                if has_lost:
                    yield from self._losses_in(box)
            elif has_lost or (box.tag == "tr" and self._is_lost_row(box)):
                is_unused = box.marks & HIDDEN and box.end - box.start < _SENTENCE_TERMS and box.tag != "tr"
                if not is_unused and not _holds_place(box.node):
                    parts.append((box.start, box.node))
        for anchors_before, run in groupby(parts, lambda part: bisect_left(self._anchors, part[0])):
            yield Loss([part for _, part in run], *self._place(parent, anchors_before))

    def _last_kept_row(self, box: Box) -> Box | None:
        """Its twin in the rendered copy. A row of short figures has no anchor, and is known by its whole text."""
        rows = (row for row in reversed(box.boxes()) if row.tag == "tr" and row.end > row.start)
        return next(
            filter(None, (self._rendered_rows.get(self._static.walk.text_of(row)) for row in rows)), None
        )

    def _is_lost_row(self, row: Box) -> bool:
        """Each of its values may stand in other rows too."""
        is_whole = all(self._before[at] in self._places for at in range(row.start, row.end))
        return row.end > row.start and is_whole and self._static.walk.text_of(row) not in self._rendered_rows

    def _place(self, parent: Box, anchors_before: int) -> tuple[list[Box], bool]:
        """After the twin of the nearest earlier sibling that has one, or else before that of the next."""
        if not _between(self._anchors, parent.start, parent.end) and (row := self._last_kept_row(parent)):
            path = _path(self._rendered.walk.body, row.start)
            return path[: path.index(row) + 1], True
        near = [(self._anchors[at], at < anchors_before) for at in (anchors_before - 1, anchors_before)
                if 0 <= at < len(self._anchors)]  # fmt: skip
        if not near:
            body = self._rendered.walk.body
            root = self._rendered.zoning.roots[-1]
            return [body, *root.boxes()[:1]], False
        anchor, goes_after = min(near, key=lambda each: not parent.start <= each[0] < parent.end)
        twins = _path(self._rendered.walk.body, self._places[self._before[anchor]])
        if parent.start <= anchor < parent.end:
            tags = [box.tag for box in _path(parent, anchor)[1:]]
            alike = [at for at, box in enumerate(twins) if tags and box.tag == tags[0]]
            if alike:
                return twins[: alike[-min(len(alike), tags.count(tags[0]))] + 1], goes_after
        while twins[-1].tag in INLINE or twins[-1].tag in ("td", "th"):
            twins.pop()
        return twins, goes_after


def _path(box: Box, passage: int) -> list[Box]:
    """From this box down to the innermost one that holds the passage."""
    path = [box]
    while child := path[-1].child_at(passage):
        path.append(child)
    return path


def _between(positions: list[int], start: int, end: int) -> list[int]:
    return positions[bisect_left(positions, start) : bisect_left(positions, end)]
