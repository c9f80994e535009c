"""Finds the content that script took away from a page, and puts it back in the rendered copy.

A passage that stands once in the static copy, and is in the rendered copy too, is an *anchor*. Text that is gone
from between two anchors goes back beside them, so a table that script pages keeps all its rows, a text that it
cuts short keeps its end, and a crashed app keeps its static text. These do not go back:

- placeholders, such as "Loading…", skeletons, `{{ templates }}` and requests to enable JavaScript;
- older wordings, which are sentences that mostly remain, and up to 15 words that script wrote over in the same
  element, such as a price that it brought up to date;
- dialogs, banners, widgets, and a few words of the site's own menus or footer;
- the text of a page that forwards to another by a refresh, or that script gave in another language.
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
_FIGURE = re.compile(r"(?!0)\d")
_TEMPLATE = re.compile(r"\{\{|\{%|\$\{|<%|\[\[\s*\w|lorem ipsum|\[email\sprotected\]", re.I)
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
_MAX_SUCCESSORS = 30


class Loss(NamedTuple):
    """Neighbouring parts of the static copy, and where they belong in the rendered one."""

    parts: list[LexborNode | str]
    path: list[Box]
    """The rendered copy's boxes, from the body down to the one beside which the parts go."""
    goes_after: bool


def find_losses(static: Content, rendered: Content, *, crashed: bool) -> list[Loss]:
    """`crashed` says that the render's new text is an error message, which cannot be an update of the old text."""
    if set(rendered.passages).issuperset(static.passages) or not _Matching(static, rendered, crashed).lost:
        return []
    is_wiped = crashed or 2 * rendered.words < static.words
    # A page that forwards to another, or that script gave in another language, has lost nothing.
    if static.refreshes or (len({_language(static), _language(rendered)} - {""}) > 1 and not is_wiped):
        return []
    # Parts are put back as whole elements, so this reading needs a box for every one of them.
    return _Matching(Content(static.document, skim=False), rendered, crashed).losses()


def _language(copy: Content) -> str:
    return (Declarations(copy.document.tree, {}).language() or "")[:2]


def put_back(losses: list[Loss], static: Content, rendered: Content, tree: LexborHTMLParser) -> None:
    """Inserts the lost parts into `tree`, which is a second parse of the rendered copy."""
    counterparts = dict(
        zip((node.mem_id for node in rendered.document.tree.css("*")), tree.css("*"), strict=True)
    )
    segments = Segments(static.document.tree)
    # Each part is inserted right beside its place, so the parts that go after a place are inserted in reverse.
    ordered = [
        *(loss for loss in losses if not loss.goes_after),
        *(loss for loss in losses[::-1] if loss.goes_after),
    ]
    for parts, path, goes_after in ordered:
        # A shadow root or a frame is not part of the tree, and its host stands in for what it holds.
        place = next(
            counterparts[box.node.mem_id] for box in reversed(path) if box.node.mem_id in counterparts
        )
        if place.tag in ("body", "html"):
            place.insert_child(" ")
            place, goes_after = place.last_child or place, False
        for part in parts[::-1] if goes_after else parts:
            (place.insert_after if goes_after else place.insert_before)(part)
            if not isinstance(part, str) and (added := place.next if goes_after else place.prev):
                _insert_segments(added, segments)
                _tidy(added, static, rendered)


def _insert_segments(added: LexborNode, segments: Segments) -> None:
    """Moves React's streamed segments into a part that was put back.

    The static copy keeps them at its end, so the part itself holds only their fallbacks.
    """
    waiting = added.css("template[id]")
    while waiting:
        template = waiting.pop()
        if template.parent and (segment := segments.take(template.id or "", _removed_from(template.next))):
            template.insert_after(segment)
            if placed := template.next:
                waiting += placed.css("template[id]")
                placed.unwrap()


def _removed_from(node: LexborNode | None) -> Iterator[LexborNode]:
    """Yields this node and its later siblings, and removes each from the tree as it does so."""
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
        elif node.tag == "script" or (node.is_element_node and _is_placeholder_element(node)):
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


def _may_update(old: str, new: str) -> bool:
    """Whether `new` can be a newer wording of `old`. A placeholder cannot, and only a figure updates a figure."""
    return bool(new) and not _is_placeholder(new) and bool(_FIGURE.search(new) or not _FIGURE.search(old))


def _is_placeholder_element(node: LexborNode) -> bool:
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
    """Matches the static passages with the rendered ones. A number is a position among a copy's passages."""

    def __init__(self, static: Content, rendered: Content, crashed: bool) -> None:
        self._static, self._rendered, self._crashed = static, rendered, crashed
        self._before = list(map(str.lstrip, static.passages))
        self._after = list(map(str.lstrip, rendered.passages))
        self._counts = Counter(self._before)

    @cached_property
    def _places(self) -> dict[str, int]:
        """Where each text first stands in the rendered copy.

        Widgets do not count, because a table's filter lists the values of rows that are no longer shown.
        """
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
        """Whether script swapped most of the passages, one for one."""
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
        """The short texts that script wrote over, in elements that have the same id in both copies."""
        before, after = (
            {node.id: " ".join(node.text(deep=False).split()) for node in copy.document.tree.css("[id]")}
            for copy in (self._static, self._rendered)
        )
        short = {name: text for name, text in before.items() if len(text) <= _MAX_WAITING_CHARS}
        return {text for name, text in short.items() if _may_update(text, after.get(name, ""))}

    def _taken_away(self, run: list[int]) -> bool:
        """Whether these passages, which stood between the same two anchors, are lost and not just written over."""
        old = " ".join(self._before[at] for at in run)
        terms, new = _terms(old), self._new_in_place_of(run[0])
        if self._crashed:
            return True
        if terms.replace(" ", "") in _terms("".join(self._after[at] for at in new)).replace(" ", ""):
            return False  # Script gave each letter an element.
        if terms.count(" ") >= _REWRITTEN_TERMS:
            return True
        if not new:
            return any(self._static.zones[at] <= Zone.LINK_LIST for at in run)
        item = _item_tag(self._static, run[0])
        if item and item != _item_tag(self._rendered, new[0]):
            return True
        if len(run) > len(new) and any(map(self._is_lost_link, run)):
            return True
        successors = self._in_same_element(run[0], new)
        return not _may_update(old, " ".join(self._after[at] for at in successors))

    def _new_in_place_of(self, passage: int) -> list[int]:
        """The positions of the new passages that the render has between the anchors around this passage."""
        before = bisect_left(self._anchors, passage)
        start = self._places[self._before[self._anchors[before - 1]]] + 1 if before else 0
        new = []
        for at in range(start, len(self._after)):
            if (text := self._after[at]) not in self._counts:
                new.append(at)
            elif self._counts[text] == 1 and len(text) >= _ANCHOR_CHARS:
                break
        return new

    def _in_same_element(self, passage: int, new: list[int]) -> list[int]:
        """Those of the new passages that stand in an element like one that held this passage and no anchor."""
        path = self._static.walk.body.path_to(passage)
        own = {box.shape() for box in path if not _between(self._anchors, box.start, box.end)}
        shown = [at for at in new[:_MAX_SUCCESSORS] if self._rendered.zones[at] < Zone.DIALOG]
        around = self._rendered.walk.body.path_to
        return [at for at in shown if not own or not own.isdisjoint(map(Box.shape, around(at)))]

    def _is_lost_link(self, passage: int) -> bool:
        hrefs = (box.get("href") for box in self._static.walk.body.path_to(passage))
        is_lost = any(href[:1] not in ("", "#") and href not in self._rendered_hrefs for href in hrefs)
        return is_lost and self._static.zones[passage] <= Zone.LINK_LIST

    @cached_property
    def _rendered_hrefs(self) -> set[str]:
        return set(self._rendered.walk.hrefs)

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
                if not is_unused and not _is_placeholder_element(box.node):
                    parts.append((box.start, box.node))
        for anchors_before, run in groupby(parts, lambda part: bisect_left(self._anchors, part[0])):
            yield Loss([part for _, part in run], *self._place(parent, anchors_before))

    def _last_kept_row(self, box: Box) -> Box | None:
        """The rendered copy's box for the last of this box's rows that the render kept.

        A row of short figures has no anchor, so rows are matched by their whole text.
        """
        rows = (row for row in reversed(box.boxes()) if row.tag == "tr" and row.end > row.start)
        return next(
            filter(None, (self._rendered_rows.get(self._static.walk.text_of(row)) for row in rows)), None
        )

    def _is_lost_row(self, row: Box) -> bool:
        """Whether a row is gone although each of its values still stands in some other row."""
        is_whole = all(self._before[at] in self._places for at in range(row.start, row.end))
        return row.end > row.start and is_whole and self._static.walk.text_of(row) not in self._rendered_rows

    def _place(self, parent: Box, anchors_before: int) -> tuple[list[Box], bool]:
        """Where lost parts go: after the nearest earlier sibling that the render kept, or else before the next."""
        if not _between(self._anchors, parent.start, parent.end) and (row := self._last_kept_row(parent)):
            path = self._rendered.walk.body.path_to(row.start)
            return path[: path.index(row) + 1], True
        near = [(self._anchors[at], at < anchors_before) for at in (anchors_before - 1, anchors_before)
                if 0 <= at < len(self._anchors)]  # fmt: skip
        if not near:
            body = self._rendered.walk.body
            root = self._rendered.zoning.roots[-1]
            return [body, *root.boxes()[:1]], False
        anchor, goes_after = min(near, key=lambda each: not parent.start <= each[0] < parent.end)
        counterparts = self._rendered.walk.body.path_to(self._places[self._before[anchor]])
        if parent.start <= anchor < parent.end:
            tags = [box.tag for box in parent.path_to(anchor)[1:]]
            alike = [at for at, box in enumerate(counterparts) if tags and box.tag == tags[0]]
            if alike:
                return counterparts[: alike[-min(len(alike), tags.count(tags[0]))] + 1], goes_after
        while counterparts[-1].tag in INLINE or counterparts[-1].tag in ("td", "th"):
            counterparts.pop()
        return counterparts, goes_after


def _item_tag(content: Content, passage: int) -> str | None:
    """`tr` or `li`, if a passage stands in a table's row or a list's item."""
    path = content.walk.body.path_to(passage)
    return next((box.tag for box in reversed(path) if box.tag in ("tr", "li")), None)


def _between(positions: list[int], start: int, end: int) -> list[int]:
    return positions[bisect_left(positions, start) : bisect_left(positions, end)]
