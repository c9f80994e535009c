"""A page needs JavaScript when rendering gives a crawler more text or more links. Looks do not count.

The label compares the text of the two copies, hidden or not. That includes shadow roots and frames whose document
is inline. It leaves out `script`, `style`, inert `template` elements and ruby readings, and in the rendered copy
also `noscript` and consent banners. The zone in which a new word stands says whether it counts.

- A *word* is two or more letters. A letter of a script that is written without spaces, such as Chinese or Thai,
  is half a word. A `{{ }}` placeholder is no word, and a text node that is repeated counts once.
- A rendered word is *new* when no run of three words around it, or its whole text node if that is shorter, is in
  the static text. `text_gain` is the new words' share of the rendered words, and `main_gain` is the same within
  the main content, so that a large menu cannot hide a catalogue.
- A new *figure* in the main content counts as a word. A price or a decimal counts unless it is zero. Dates, times
  and whole numbers count only when script adds ten or more, so a clock or a counter does not. Numbers that go up
  in even steps, such as line numbers, never count, and nor does one that script only moved or spelt anew.
- A *link* is a distinct `http` or `https` target of `a` or `area`, other than the page itself or an asset such as
  an image. Fragments are dropped, except for `#/` and `#!` routes. *New links* are the growth in their number, so
  a link that script rewrote is not new. `link_gain` is their share of the rendered links.

By default, a page is labelled `render` when it meets any of these:

- a `text_gain` of 0.2 with 20 new words;
- a `text_gain` of 0.6 with 5 new words, which is the case of a nearly empty page;
- a `main_gain` of 0.3 with 40 new words in the main content;
- a `link_gain` of 0.3 with 5 new links.

It is `static` when it would meet none of them even with the figures halved. It is `redirect` when the static copy
has under 40 words and a refresh that leads elsewhere. A pair is unusable, and gets no label, for these reasons:

- `blank render`: the rendered copy has under 5 words.
- `error page`: the gain is under 120 words, and has an error message in its first 25.
- `render lost content`: the render lost over half of the words, and gained under 50.
- `borderline`: the gain lies between `static` and `render`.
- `requests unanswered`: there is too little gain, but a request for data or for a document was refused, a file
  that XHR asked for was missing, or a script failed to load on a page of under 100 words. A failure of a tracker,
  a font, an icon or a map is harmless, and so is a 404 to `fetch`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Literal

from jsgate.features.content.figures import Span, find_new_figures
from jsgate.features.content.unanswered import went_unanswered
from jsgate.features.content.walk.boxes import MEDIA
from jsgate.features.content.wording import mark_new_words, weigh
from jsgate.features.content.zones import Zone

if TYPE_CHECKING:
    from jsgate.features.content.text import Content

_ZONES = tuple(Zone)
_EMPTY_WORDS = 20
_REDIRECT_WORDS = 40
_BLANK_WORDS = 5
_LOSS_OFFSET_WORDS = 50
# An error page may open with a menu and go on to a footer, so its message need not be first or alone.
_ERROR_PAGE_WORDS = 120
_ERROR_OPENING_WORDS = 25
# This is matched against words as `split_words` gives them, in which "can't" has become "can".
_ERROR_MESSAGE = re.compile(
    r"application error|unexpected error|an error (?:has )?occurred|something went wrong|not be found"
    r"|not found|failed to (?:load|fetch)|(?:unable to|could not|couldn) (?:load|fetch|connect)"
    r"|network error|error loading|internal server error|cannot read propert|site can be reached"
    r"|nicht gefunden|fehler ist aufgetreten|introuvable|erreur est survenue|no encontrada|não encontrada"
    r"|не найдена|произошла ошибка"
)


@dataclass(frozen=True, slots=True)
class Diff:
    """The numbers that describe how a rendered copy differs from the static one."""

    static_words: float
    rendered_words: float
    new_words: float
    text_gain: float
    new_links: int
    link_gain: float
    refreshes: bool = False
    """Whether the static page has a meta refresh outside `noscript`."""
    reads_as_error: bool = False
    """Whether the gain is short and opens with an error message."""
    main_words: float = 0
    """How many of the new words stand in the main content."""
    main_gain: float = 0
    """Their share of the rendered main content."""
    new_figures: int = 0
    """How many of `main_words` are figures, such as prices and dates."""


@dataclass(frozen=True, slots=True)
class LabelRule:
    """Four pairs of a share and a count. A page is "render" if its gain meets both numbers of any pair."""

    text_gain: float = 0.2
    new_words: float = 20
    shell_gain: float = 0.6
    shell_words: float = 5
    link_gain: float = 0.3
    new_links: float = 5
    main_gain: float = 0.3
    main_words: float = 40

    def reach(self, diff: Diff) -> float:
        """How many times over the gain meets the rule. From 1 up a page is "render", and below 0.5 "static"."""
        return max(
            min(_times(diff.text_gain, self.text_gain), _times(diff.new_words, self.new_words)),
            min(_times(diff.text_gain, self.shell_gain), _times(diff.new_words, self.shell_words)),
            min(_times(diff.link_gain, self.link_gain), _times(diff.new_links, self.new_links)),
            min(_times(diff.main_gain, self.main_gain), _times(diff.main_words, self.main_words)),
        )


def _times(value: float, threshold: float) -> float:
    """A threshold of 0 is met by any gain at all."""
    return value / max(threshold, 1e-9)


@dataclass(frozen=True, slots=True)
class Verdict:
    """A label, or the reason why the pair gives none."""

    label: Literal["render", "static", "redirect"] | None
    unusable: str | None = None


@dataclass(frozen=True, slots=True)
class GainedPassage:
    """A rendered passage with words that the static copy lacks, or the new figures of one."""

    wording: str
    marks: bytes
    """For each word of the wording, 1 if it is new."""
    new_words: float
    zone: Zone


@dataclass(frozen=True)
class Gain:
    """What a render added: the passages and links themselves, and the numbers that sum them up."""

    passages: tuple[GainedPassage, ...]
    """Each is given once. Those with new words come first, in page order, and then those with new figures."""
    uncounted: tuple[GainedPassage, ...]
    """The new passages in widgets and dialogs, which do not count as a gain."""
    links: tuple[str, ...]
    """The rendered links that the static copy lacks. Some may be old ones that script rewrote."""
    diff: Diff
    figures: Mapping[str, Sequence[Span]]
    """Maps the text of a rendered passage to the places of its new figures."""


def compare(static: Content, rendered: Content) -> Diff:
    return find_gain(static, rendered).diff


def find_gain(static: Content, rendered: Content) -> Gain:
    rendered.reuse(static)
    zones = _zones_by_wording(rendered)
    added = _added_passages(static, zones)
    # If the static copy is empty, the controls are all that the page has, so their words count.
    last_counted = Zone.WIDGET if static.words < _EMPTY_WORDS else Zone.BOILERPLATE
    figures = _added_figures(static, rendered)
    of_figures = {_as_passage(text, spans): None for text, spans in figures.items()}
    new_figures = int(_count(of_figures, Zone.MAIN))
    passages = (*(passage for passage in added if passage.zone <= last_counted), *of_figures)
    uncounted = tuple(passage for passage in added if passage.zone > last_counted)
    new_words, main_words = _count(passages, last_counted), _count(passages, Zone.LINK_LIST)
    words_by_zone = dict.fromkeys(Zone, 0.0)
    words_by_zone[Zone.MAIN] += new_figures
    for wording, zone in zones.items():
        words_by_zone[_ZONES[zone]] += rendered.weights[wording]
    rendered_words = sum(words_by_zone.values()) - _count(uncounted, Zone.DIALOG)
    # A list of links that was there before is a menu, which would make a gain beside it look small. So only
    # the new words of such lists count towards the size of the main content.
    listed_words = main_words - _count(passages, Zone.MARGIN)

    known = set(static.links)
    links = [link for link in rendered.links if link in known or link not in rendered.dialog_links]
    # The links are counted and not matched, so that a link which script merely rewrote is not taken for new.
    new_links = max(0, len(links) - len(known))
    diff = Diff(
        static_words=static.words,
        rendered_words=rendered_words,
        new_words=new_words,
        text_gain=_share(new_words, rendered_words),
        new_links=new_links,
        link_gain=_share(new_links, len(links)),
        main_words=main_words,
        main_gain=_share(main_words, words_by_zone[Zone.MAIN] + words_by_zone[Zone.MARGIN] + listed_words),
        new_figures=new_figures,
        refreshes=static.refreshes,
        reads_as_error=_reads_as_error([passage for passage in added if passage.zone != Zone.WIDGET]),
    )
    return Gain(passages, uncounted, tuple(link for link in links if link not in known), diff, figures)


def _zones_by_wording(rendered: Content) -> dict[str, int]:
    """A wording that stands in several zones takes the one that is most like content."""
    zones: dict[str, int] = {}
    banner, wordings = int(Zone.CONSENT), rendered.wordings
    for passage, zone in zip(rendered.passages, rendered.zones, strict=True):
        wording = wordings.get(passage)
        if wording and zone < zones.get(wording, banner):
            zones[wording] = zone
    return zones


def _added_passages(static: Content, zones: Mapping[str, int]) -> list[GainedPassage]:
    changed = [wording for wording in zones if wording not in static.weights]
    marked = mark_new_words(map(static.wordings.__getitem__, static.counted()), changed)
    return [
        GainedPassage(wording, marks, weigh(_new_part(wording, marks)), _ZONES[zones[wording]])
        for wording, marks in zip(changed, marked, strict=True)
        if 1 in marks
    ]


def _added_figures(static: Content, rendered: Content) -> dict[str, list[Span]]:
    before, after = set(map(str.lstrip, static.passages)), set(map(str.lstrip, rendered.passages))
    zones = bytearray(rendered.zones)
    # The figures in a drawing are the marks on a chart's axes.
    for box in rendered.walk.body.find(MEDIA):
        if box.tag == "svg":
            zones[box.start : box.end] = bytes([Zone.WIDGET]) * (box.end - box.start)
    changed = {
        passage: at
        for at, passage in enumerate(rendered.passages)
        if zones[at] <= Zone.MARGIN and passage.lstrip() not in before
    }
    return find_new_figures(rendered.passages, list(changed.values()), list(before - after))


def _as_passage(text: str, figures: Sequence[Span]) -> GainedPassage:
    wording = " ".join("".join(text[start:end].split()) for start, end in figures)
    return GainedPassage(wording, b"\1" * len(figures), len(figures), Zone.MAIN)


def _new_part(wording: str, marks: bytes) -> str:
    return " ".join(compress(wording.split(), marks)) if 0 in marks else wording


def _count(passages: Iterable[GainedPassage], last: Zone) -> float:
    """The new words in the zones up to `last`."""
    return sum(passage.new_words for passage in passages if passage.zone <= last)


def _share(part: float, whole: float) -> float:
    return part / whole if part else 0.0


def _reads_as_error(passages: Sequence[GainedPassage]) -> bool:
    if _count(passages, Zone.DIALOG) >= _ERROR_PAGE_WORDS:
        return False
    words = [word for passage in passages for word in _new_part(passage.wording, passage.marks).split()]
    return bool(_ERROR_MESSAGE.search(" ".join(words[:_ERROR_OPENING_WORDS])))


def verdict(
    diff: Diff,
    rule: LabelRule = LabelRule(),
    *,
    refused: Iterable[Sequence[str]] = (),
    missing: Iterable[Sequence[str]] = (),
) -> Verdict:
    """Label a pair. `refused` and `missing` are the render's failed requests, as `(resource type, URL)`."""
    reach = rule.reach(diff)
    if diff.refreshes and diff.static_words < _REDIRECT_WORDS:
        return Verdict("redirect")
    if diff.rendered_words < _BLANK_WORDS:
        return Verdict(None, "blank render")
    if diff.reads_as_error:
        return Verdict(None, "error page")
    if diff.rendered_words < diff.static_words / 2 and diff.new_words < _LOSS_OFFSET_WORDS:
        return Verdict(None, "render lost content")
    if reach >= 1:
        return Verdict("render")
    if reach >= 0.5:
        return Verdict(None, "borderline")
    if went_unanswered(refused, missing, diff.rendered_words):
        return Verdict(None, "requests unanswered")
    return Verdict("static")
