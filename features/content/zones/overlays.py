"""Finds what lies over a page: dialogs, whether or not they say so, and consent banners that have no name."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator

from jsgate.features.content.walk.boxes import (
    ARTICLE,
    BUTTON,
    DIALOG,
    FIELD,
    FOOTER,
    FORM,
    HEADER,
    LINK,
    MAIN,
    NAMED_CONSENT,
    NAV,
    SECTION,
    TABLE,
    TITLE,
    Box,
)
from jsgate.features.content.walk.reader import Walk
from jsgate.features.content.zones.measures import Measures
from jsgate.features.content.zones.zone import Zone

_FIXED = re.compile(r"position\s*:\s*fixed", re.I)
_COOKIE_WORDS = (
    "cookie",
    "куки",
    "кукі",
    "çerez",
    "ciastecz",
    "eväste",
    "kakor",
    "sütik",
    "クッキー",
    "쿠키",
)
_ACCEPT_BUTTON = re.compile(
    r"\W*(?:(?:i |j['’]|alles? |tout )?(?:ac+e[pt]t|aceit|akzept|akcept|agree|allow|zustimm|understand)"
    r"|got it|ok(?:ay)?\b|einverstanden|verstanden|akkoord|godkänn|hyväksy|kabul|elfogad|zgadzam|souhlas"
    r"|приня|соглас|同意|接受|동의)",
    re.I,
)
_BUTTON_CHARS = 60
_MAX_UNNAMED_BANNER_BYTES = 800
"""A longer element that speaks of cookies and has an accept button is not a banner, but the page around one."""
_OPENING_PASSAGES = 20
_MIN_SERIES_DIALOGS = 3
_LITTLE_TEXT = 50
_PARTS_OF_PAGE = MAIN | ARTICLE | TITLE | NAV | HEADER | FOOTER


def find_overlays(walk: Walk, measures: Measures) -> dict[Box, Zone]:
    # Scripts also put a dialog's role on the wrapper of the whole page.
    dialogs = [box for box in walk.body.find(DIALOG) if not box.holds & MAIN]
    overlays = dict.fromkeys([*dialogs, *_UnmarkedDialogs(walk.body).dialogs(walk.body)], Zone.DIALOG)
    banners = dict.fromkeys(_Banners(walk, measures, overlays).inside(walk.body), Zone.CONSENT)
    for box in _dialogs_with_content(walk, measures, list(overlays)):
        del overlays[box]
    return overlays | banners


def _dialogs_with_content(walk: Walk, measures: Measures, dialogs: list[Box]) -> list[Box]:
    """The dialogs that are really the page's content.

    Such a dialog holds the title and nearly all the text, or is one of a series, such as a team's portraits.
    """
    texts = [box for box in dialogs if measures.prose(box) and not box.holds & (FIELD | FORM | NAMED_CONSENT)]
    rest = measures.text(walk.body) - measures.linked(walk.body)
    alike = Counter(box.get("class") for box in texts)
    return [
        box
        for box in texts
        if alike[box.get("class")] >= _MIN_SERIES_DIALOGS
        or ((box.holds & TITLE or not walk.document.rendered) and rest - measures.text(box) < _LITTLE_TEXT)
    ]


class _UnmarkedDialogs:
    """Finds dialogs that are not marked as such.

    One has text and a button, and either is fixed or stands before the page's header or after its footer.
    """

    def __init__(self, body: Box) -> None:
        self._first_content = next(body.find(MAIN | ARTICLE | TITLE), None)
        # These are the page's own header, footer and the like, and not those of an article or a section.
        parts = list(
            body.outermost(
                _PARTS_OF_PAGE | SECTION, lambda box: box.holds & _PARTS_OF_PAGE and box.kind != DIALOG
            )
        )
        footers = [part for part in parts if part.kind == FOOTER]
        has_main = bool(body.holds & MAIN)
        footer_ends_page = has_main or (self._first_content is not None and len(footers) == 1)
        header_opens_page = has_main and parts and parts[0].kind in (HEADER, NAV)
        self._page_start = parts[0].start if header_opens_page else 0
        self._page_end = (
            parts[-1].end if footer_ends_page and footers and footers[-1] is parts[-1] else body.end
        )

    def dialogs(self, parent: Box) -> Iterator[Box]:
        for box in parent.boxes():
            if not box.holds & BUTTON or box.kind == DIALOG:
                continue
            if not (box.holds | box.kind) & _PARTS_OF_PAGE and self._floats(box):
                yield box
            else:
                yield from self.dialogs(box)

    def _floats(self, box: Box) -> bool:
        # A whole app may be fixed too, so this counts only on a page that has other content.
        is_fixed = self._first_content is not None and _FIXED.search(box.get("style"))
        is_outside = box.end <= self._page_start or box.start >= self._page_end
        return bool(is_fixed or is_outside) and box.end - box.start > 1


class _Banners:
    """A banner is the smallest element, or the dialog, that speaks of cookies and has an accept button."""

    def __init__(self, walk: Walk, measures: Measures, dialogs: dict[Box, Zone]) -> None:
        self._texts, self._measures, self._dialogs = walk.texts, measures, dialogs
        whole = "".join(walk.texts).lower()
        self._mentions: list[int] = []
        """The positions of the passages that mention cookies."""
        if words := [word for word in _COOKIE_WORDS if word in whole]:
            texts = list(map(str.lower, walk.texts))
            self._mentions = sorted({at for word in words for at, text in enumerate(texts) if word in text})

    def inside(self, parent: Box) -> Iterator[Box]:
        for box in parent.boxes():
            if not (box.holds & (BUTTON | LINK) and self._mentions_between(box.start, box.end)):
                continue
            if box in self._dialogs and self._asks_for_consent(
                box, min(box.end, box.start + _OPENING_PASSAGES)
            ):
                yield box
            elif inner := list(self.inside(box)):
                yield from inner
            elif (
                not (box.holds | box.kind) & (MAIN | ARTICLE | TITLE | TABLE)
                and self._measures.text(box) <= _MAX_UNNAMED_BANNER_BYTES
                and self._asks_for_consent(box, box.end)
            ):
                yield box

    def _mentions_between(self, start: int, end: int) -> range:
        return range(bisect_left(self._mentions, start), bisect_left(self._mentions, end))

    def _asks_for_consent(self, box: Box, end: int) -> bool:
        """Whether it has an accept button, and mentions cookies in some other passage before `end`."""
        mentions = {self._mentions[at] for at in self._mentions_between(box.start, end)}
        return any(
            mentions - {button.start} and _ACCEPT_BUTTON.match(self._texts[button.start], 0, _BUTTON_CHARS)
            for button in box.find(BUTTON | LINK)
            if button.end > button.start
        )
