"""Which part of a rendered page each passage stands in: main content, boilerplate, a widget or a dialog.

Only consent banners are known by names and phrases. The rest is told by structure, which reads the same
in any language and under any class names: elements and ARIA roles, link density, position and sentences.
"""

import re
from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import NDArray

from jsgate.features.content import consent
from jsgate.features.content.walk import Walk


class Zone(IntEnum):
    """Ordered from the most like content to the least."""

    MAIN = 0
    LINK_LIST = 1
    """A run of short links amid the main content: an index if script adds it, or else a menu."""
    BOILERPLATE = 2
    WIDGET = 3
    DIALOG = 4
    CONSENT = 5


def _kinds(**names: str) -> dict[str, str]:
    return {name: kind for kind, spaced in names.items() for name in spaced.split()}


_TAGS = _kinds(
    main="main",
    article="article",
    section="section",
    title="h1",
    prose="p h2 h3 h4 h5 h6",
    nav="nav",
    aside="aside",
    header="header",
    footer="footer",
    dialog="dialog",
    link="a",
    button="button",
    control="label",
    choices="select datalist",
)
_ROLES = _kinds(
    main="main",
    article="article",
    nav="navigation",
    aside="complementary",
    header="banner",
    footer="contentinfo",
    dialog="dialog alertdialog",
    button="button",
    control="tab checkbox radio switch slider spinbutton option menuitem menuitemcheckbox menuitemradio",
    choices="listbox combobox menu menubar radiogroup toolbar tooltip search",
)
_FIXED = re.compile(r"position\s*:\s*fixed", re.I)
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")

_SHORT_LINK_BYTES = 50
_SENTENCE_BYTES = 80
"""Lengths are in UTF-8, which takes more bytes for a letter in the scripts that take fewer letters."""
_LIST_LINKS = 4
_LIST_DENSITY = 0.7
_CONTROL_CHARS = 120
_OPENING_PASSAGES = 20

# What a passage is, for link density. Once a list or a widget has claimed it, it is `_SETTLED`.
_SETTLED, _SHORT_LINK, _LONG_LINK, _PHRASE, _SENTENCE = range(5)


class Zoning:
    """Runs a walk to its end and sorts what it found."""

    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._shapes = bytearray()
        self._spans: dict[Zone, list[slice]] = {zone: [] for zone in Zone}
        self._href_spans: dict[str, list[slice]] = {"consent": [], "dialog": [], "nav": []}
        self._headers_and_footers: list[slice] = []
        self._titles: list[int] = []
        self._early_overlays: list[tuple[slice, slice]] = []
        # The first passage of the latest element of each kind. An element that closes later holds
        # that one exactly if it starts no later.
        self._latest = dict.fromkeys([*_TAGS.values(), "accept"], -1)
        self._names_banner = cache(consent.names_banner)
        for node, tag, start, first_href in walk.elements():
            if len(self._shapes) < len(walk.texts):
                self._shapes.extend(map(_shape, walk.texts[len(self._shapes) :]))
            attributes = node.attributes
            if not attributes and _TAGS.get(tag) == "prose" and len(walk.texts) - start == 1:
                self._latest["prose"] = start  # The commonest element, and nothing else can follow from it.
            elif attributes or tag in _TAGS or len(walk.texts) - start > 1:
                self._close(tag, attributes, start, first_href)
        self._shapes.extend(map(_shape, walk.texts[len(self._shapes) :]))
        content = max(self._latest["title"], self._latest["main"], self._latest["article"])
        for span, hrefs in self._early_overlays:
            if content >= span.stop:
                self._claim(Zone.DIALOG, span)
                self._href_spans["dialog"].append(hrefs)

    def passages(self) -> bytes:
        """The `Zone` of each passage."""
        aside = self._mask(self._spans[Zone.BOILERPLATE] + self._headers_and_footers)
        zones = np.full(len(aside), Zone.MAIN, np.uint8)
        zones[self._mask(self._spans[Zone.LINK_LIST])] = Zone.LINK_LIST
        zones[aside] = Zone.BOILERPLATE
        for zone in (Zone.WIDGET, Zone.DIALOG, Zone.CONSENT):
            zones[self._mask(self._spans[zone])] = zone
        content = zones <= Zone.LINK_LIST
        in_main = self._mask(self._spans[Zone.MAIN])
        if (in_main & content).any():
            zones[content & ~in_main] = Zone.BOILERPLATE
        else:
            # With no `main` element, the links above the title are the site's menus.
            start = next((title for title in self._titles if content[title]), 0)
            links = np.isin(np.frombuffer(self._shapes, np.uint8), (_SHORT_LINK, _LONG_LINK))
            zones[:start][((zones == Zone.LINK_LIST) | (content & links))[:start]] = Zone.BOILERPLATE
        return zones.tobytes()

    def hrefs(self) -> bytes:
        """The `Zone` of each `href`: `CONSENT`, `DIALOG` or, for any other, `MAIN`."""
        count = len(self._walk.hrefs)
        banner, dialog, nav = (_mask(spans, count) for spans in self._href_spans.values())
        zones = np.full(count, Zone.MAIN, np.uint8)
        # On a narrow screen, the site's menu is often a dialog.
        zones[dialog & ~nav] = Zone.DIALOG
        zones[banner] = Zone.CONSENT
        return zones.tobytes()

    def _mask(self, spans: list[slice]) -> NDArray[np.bool_]:
        return _mask(spans, len(self._shapes))

    def _close(self, tag: str, attributes: dict[str, str | None], start: int, first_href: int) -> None:
        texts, latest = self._walk.texts, self._latest
        span, hrefs = slice(start, len(texts)), slice(first_href, len(self._walk.hrefs))
        kind = _kind(tag, attributes)
        if kind:
            latest[kind] = start
            if kind in ("link", "button") and consent.says_accept(texts[start]):
                latest["accept"] = start
        # Scripts also put a banner's classes, or a dialog's role, on the wrapper of the whole page.
        holds_page = latest["main"] >= start or (latest["article"] >= start and kind != "dialog")
        if kind in ("main", "article", "section"):
            # These have a header and a footer of their own, which are not the page's.
            while self._headers_and_footers and self._headers_and_footers[-1].start >= start:
                self._headers_and_footers.pop()
            if kind == "main":
                self._spans[Zone.MAIN].append(span)
        if holds_page:
            return
        dialog = kind == "dialog" or (latest["button"] > start and self._floats(attributes, start))
        is_plain = max(latest["title"], latest["nav"], latest["header"], latest["footer"]) < start
        if is_plain and latest["button"] > start and _FIXED.search(attributes.get("style") or ""):
            self._early_overlays.append((span, hrefs))
        if self._is_banner(attributes, span, dialog):
            self._claim(Zone.CONSENT, span)
            self._href_spans["consent"].append(hrefs)
            latest["accept"] = latest["button"] = -1
        elif dialog:
            self._claim(Zone.DIALOG, span)
            self._href_spans["dialog"].append(hrefs)
            if kind == "dialog":
                latest["button"] = -1
        elif kind in ("nav", "aside"):
            self._claim(Zone.BOILERPLATE, span)
            if kind == "nav":
                self._href_spans["nav"].append(hrefs)
        elif kind in ("header", "footer"):
            self._headers_and_footers.append(span)
        elif kind == "title":
            self._titles.append(start)
        elif kind in ("button", "control", "choices") and self._is_widget(kind, span):
            self._claim(Zone.WIDGET, span)
        elif kind == "link" and hrefs.stop > hrefs.start:
            self._mark_link(span)
        if hrefs.stop - hrefs.start >= _LIST_LINKS and self._is_link_list(span):
            self._claim(Zone.LINK_LIST, span)

    def _claim(self, zone: Zone, span: slice) -> None:
        self._spans[zone].append(span)
        self._shapes[span] = bytes(span.stop - span.start)

    def _floats(self, attributes: dict[str, str | None], start: int) -> bool:
        """Whether it is a dialog that does not say so: fixed over the page, or put after the page's end."""
        latest = self._latest
        if max(latest["title"], latest["nav"], latest["header"], latest["footer"]) >= start:
            return False
        ends = self._headers_and_footers
        after_footer = bool(ends) and ends[-1].start == latest["footer"] > latest["main"] >= 0
        # A whole app may be fixed too, but then no content comes before it.
        after_content = max(latest["title"], latest["main"], latest["article"]) >= 0
        return after_footer or (after_content and bool(_FIXED.search(attributes.get("style") or "")))

    def _is_banner(self, attributes: dict[str, str | None], span: slice, dialog: bool) -> bool:
        for attribute in ("id", "class", "aria-label"):
            if (name := attributes.get(attribute)) and self._names_banner(name):
                return True
        accept = self._latest["accept"]
        if accept < span.start:
            return False
        texts = self._walk.texts
        if dialog:
            span = slice(span.start, min(span.stop, span.start + _OPENING_PASSAGES))
        elif self._is_longer(span, consent.MAX_UNNAMED_BANNER_CHARS):
            return False
        return any(
            consent.speaks_of_cookies(texts[at]) for at in range(span.start, span.stop) if at != accept
        )

    def _is_widget(self, kind: str, span: slice) -> bool:
        """Cards are marked up as buttons too, and carousels as lists of options."""
        if max(self._latest["prose"], self._latest["title"]) >= span.start:
            return False
        return kind == "choices" or not self._is_longer(span, _CONTROL_CHARS)

    def _is_longer(self, span: slice, chars: int) -> bool:
        return span.stop - span.start > chars or sum(map(len, self._walk.texts[span])) > chars

    def _mark_link(self, span: slice) -> None:
        """A menu's link is one short phrase. A card's is a long title, or has several parts."""
        shapes = self._shapes[span]
        parts = len(shapes) - shapes.count(_SETTLED)
        short = (
            parts == 1
            and not self._is_longer(span, _SHORT_LINK_BYTES)
            and len("".join(self._walk.texts[span]).encode()) <= _SHORT_LINK_BYTES
        )
        self._shapes[span] = shapes.translate(_AS_SHORT_LINK if short else _AS_LONG_LINK)

    def _is_link_list(self, span: slice) -> bool:
        shapes = self._shapes[span]
        links = shapes.count(_SHORT_LINK)
        enough = max(_LIST_LINKS, _LIST_DENSITY * (len(shapes) - shapes.count(_SETTLED)))
        return links >= enough and _SENTENCE not in shapes


_AS_SHORT_LINK, _AS_LONG_LINK = (bytes([_SETTLED, *[shape] * 255]) for shape in (_SHORT_LINK, _LONG_LINK))


def _kind(tag: str, attributes: dict[str, str | None]) -> str | None:
    if attributes.get("aria-modal") == "true":
        return "dialog"
    role = attributes.get("role")
    return (role and _ROLES.get(role.strip().lower())) or _TAGS.get(tag)


def _shape(text: str) -> int:
    if len(text.encode()) >= _SENTENCE_BYTES:
        return _SENTENCE
    return _PHRASE if _LETTER_OR_DIGIT.search(text) else _SETTLED


def _mask(spans: list[slice], count: int) -> NDArray[np.bool_]:
    mask = np.zeros(count, np.bool_)
    for span in spans:
        mask[span] = True
    return mask
