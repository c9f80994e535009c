"""Empty containers, and the signs that each one shows of being a place that a script will fill."""

import re
from collections import defaultdict
from itertools import chain
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from jsgate.features.signals import vocabulary
from jsgate.features.signals.fingerprints import mark_of
from jsgate.features.signals.outline import CONTROL, Outline
from jsgate.features.signals.scripts import Scripts
from jsgate.features.signals.text import PageText

Attributes = dict[str, str | None]

_LISTS = frozenset({"ul", "ol", "dl", "table", "tbody"})
_MENU_TAGS = frozenset({"header", "footer", "nav"})
_STRUCTURAL = _LISTS | _MENU_TAGS | {"article", "section"}
_PHRASING = frozenset({"span", "a", "p", "h1", "h2", "h3", "h4", "h5", "h6", "figcaption", "dt", "dd"})
# Angular's outlet stays empty: its content is put beside it.
_NEVER_FILLED = frozenset({"head", "body", "form", "map", "slot", "router-outlet", "dialog", "figure"})
# Attributes that say where an element's content comes from: a file, a component, a binding or a translation.
_SOURCE = re.compile(
    r"includ|partial|hx-get|data-(?:json|fetch|feed|endpoint|component|react-class|csv|md|markdown|template)"
    r"(?:-(?:src|url|file|path|name))?(?![\w-])|"
    r"(?:^| )(?:v-|ng-|data-ng-|ui-view|x-text|x-html|data-bind)|i18|data-(?:translate|lang|key|t)(?![\w-])"
)
_PLURAL = re.compile(r"[a-z]{2}[^\W\dsu_]s(?![a-z])")
# An id that a build tool has hashed has digits among its letters, and no word.
_HASHED = re.compile(r"(?=.*\d)(?!.*[g-z]{2}[a-z]{3})(?:[a-z]{0,3}[_-])?[a-zA-Z\d]{5,}")
_NOT_CONTENT = vocabulary.WIDGET | vocabulary.ORNAMENT
_CONTENT = vocabulary.COLLECTION | vocabulary.SUBJECT
_SURELY_CONTENT = vocabulary.LISTING | vocabulary.SUBJECT
_NEVER_CONTENT = vocabulary.DIALOG | vocabulary.tokens_of(
    "adv advert adunit banner gpt error message overlay bg"
)
_WHOLE_PAGE = vocabulary.tokens_of("results page listing")
_UNDISPLAYED = re.compile(r"display: ?none")
_MOST_READ = 400
_ANCESTORS = 4
_FEW_PIECES = 12
_MOST_READ_IF_LONG = 40


class Container(NamedTuple):
    node: LexborNode
    at: int
    """The place of the piece that follows it, or of its loading notice."""
    signs: set[str]
    words: frozenset[str] = frozenset()
    """The words in its id and classes."""
    notice: str = ""
    """The loading notice or placeholder that it holds, if any."""


class Containers:
    def __init__(self, outline: Outline, text: PageText, scripts: Scripts) -> None:
        self.open: list[Container] = []
        """The containers that may await content, the one with the most signs first. No ornament or widget is one."""
        self.counts: defaultdict[str, int] = defaultdict(int)
        """How many of them show each sign, and how many spinners, blank fields and hidden containers there are."""
        self.blank = 0
        """How many empty elements of any kind the content has. Identical ones count once."""
        self.marks: list[str] = []
        """Tags, ids and attribute names, for fingerprints."""
        self._outline, self._text, self._scripts = outline, text, scripts
        self._dialogs: dict[int, bool] = {}
        self._examine_empty()
        self._examine_brief()
        self._examine_streamed()
        self.open.sort(key=lambda container: -len(container.signs))
        for container in self.open:
            for sign in container.signs:
                self.counts[sign] += 1
        self.counts["open"] = len(self.open)

    def dismiss(self) -> None:
        """Forget the open containers, because their content stands elsewhere in the page."""
        self.open.clear()
        self.counts.clear()

    def _examine_empty(self) -> None:
        """Identical elements are examined once. Only so many are read, so those in the `main` element go first."""
        seen: set[tuple[int | str | None, ...]] = set()
        most = _MOST_READ_IF_LONG if self._outline.is_long else _MOST_READ
        empty, around = self._outline.empty, self._text.around
        first = around.main.first_empty if around.main else 0
        for index in chain(range(first, len(empty)), range(first)):
            node, at = empty[index]
            if (in_boilerplate := around.empty[index]) and not node.id:
                continue
            attributes = node.attributes
            if (alike := (node.tag_id, *attributes.values())) in seen:
                continue
            seen.add(alike)
            if in_boilerplate:
                self._examine_in_boilerplate(node, attributes)
            else:
                self.blank += 1
                self._examine(node, attributes, at)
            if len(seen) >= most:
                break

    def _examine_brief(self) -> None:
        """An element that holds only a loading notice, a `{{ }}` placeholder or a heading is as good as empty."""
        text = self._text
        waiting = {*text.notices["loading"], *text.placeholders}
        if not (places := waiting.union(text.bare_headings)):
            return
        # Several nested elements may hold the same piece. The innermost one with an id is examined.
        holders: dict[int, LexborNode] = {}
        for node, at in self._outline.brief:
            if (
                at in places
                and node.tag != "body"
                and (at not in holders or (node.id and not holders[at].id))
            ):
                holders[at] = node
        # A loading notice at the very start of a full page is only a splash screen.
        splash = text.places[:2] if len(text.places) > _FEW_PIECES else []
        for at, node in list(holders.items())[:_MOST_READ]:
            if at in waiting and at not in splash:
                self._examine(node, node.attributes, at, notice=self._outline.pieces[at])
            elif node.id and node.tag not in _PHRASING and at not in waiting:
                self._examine(node, node.attributes, at + 1)

    def _examine_streamed(self) -> None:
        """React streams a placeholder `B:1` and later its content `S:1`. One that never came is left to script."""
        waiting = [
            (node, at)
            for node, at in self._outline.templates[:_MOST_READ]
            if (node.id or "").startswith("B:")
        ]
        if not waiting:
            return
        came = {node.id for node in waiting[0][0].parser.css('[id^="S:"]')}
        missing = [(node, at) for node, at in waiting if f"S{(node.id or '')[1:]}" not in came]
        if not missing:
            self.dismiss()
        self.open += [Container(node, at, {"id", "waiting", "sourced"}) for node, at in missing]

    def _examine(self, node: LexborNode, attributes: Attributes, at: int, notice: str = "") -> None:
        """Add the element to `open` if it may await content."""
        element = self._read(node, attributes)
        tag, name, _, words, others, style = element
        spins = not words.isdisjoint(vocabulary.WAITING)
        self.counts["spinner"] += spins
        waiting = bool(notice) or (spins and not words.isdisjoint(vocabulary.SKELETON))
        sourced = bool(others and _SOURCE.search(others))
        if tag in _PHRASING and not (waiting or sourced):
            self.counts["field"] += bool(name) and words.isdisjoint(_NOT_CONTENT)
            return
        comment = at in self._text.filling_comments
        is_main = tag == "main" or attributes.get("role") == "main"
        marked = bool(name) or "-" in tag or sourced or waiting or comment or is_main
        if tag in _NEVER_FILLED or not (marked or tag in _STRUCTURAL or not words.isdisjoint(_CONTENT)):
            return
        includes = sourced and "includ" in others
        if not (notice or includes) and _is_ornament_or_widget(element):
            return
        if _is_menu_slot(element):
            self.open.append(Container(node, at, {"menu", "id"} if name else {"menu"}))
            return
        headed = self._text.heading_before(at) is not None
        if not (marked or headed):
            return
        hidden = "hidden" in others or _UNDISPLAYED.search(style) or not words.isdisjoint(vocabulary.HIDDEN)
        if hidden or self.in_dialog(node):
            self.counts["tucked_away"] += _is_named_for_content(element)
            return
        named_by_code = bool(name) and self._scripts.mentions(name)
        signs = {
            "id": bool(name),
            "hashed": bool(_HASHED.fullmatch(name)),
            "main": is_main,
            "mount": vocabulary.names_a_mount(element.own_words),
            "listing": tag in _LISTS or not words.isdisjoint(vocabulary.LISTING) or _PLURAL.search(name),
            "subject": not words.isdisjoint(vocabulary.SUBJECT),
            "sourced": sourced,
            "includes": includes,
            "waiting": waiting or "aria-busy" in attributes,
            "comment": comment,
            "headed": headed,
            "after_control": at > 0 and self._outline.kinds[at - 1] == CONTROL,
            "named_by_code": named_by_code,
            "fetched": named_by_code and self._scripts.does["fetch"] and self._scripts.does["write"],
            "named_like_script": not words.isdisjoint(self._scripts.names),
        }
        self.open.append(
            Container(node, at, {sign for sign, present in signs.items() if present}, words, notice)
        )

    def _examine_in_boilerplate(self, node: LexborNode, attributes: Attributes) -> None:
        element = self._read(node, attributes)
        if element.tag in ("ul", "nav") or vocabulary.names_boilerplate(element.own_words):
            self.counts["menu"] += 1
        else:
            self.counts["tucked_away"] += _is_named_for_content(element)

    def _read(self, node: LexborNode, attributes: Attributes) -> "_Element":
        tag = (node.tag or "")[:80]
        name = (attributes.pop("id", None) or "")[:80]
        classes = (attributes.pop("class", None) or "")[:120]
        style = attributes.pop("style", None) or ""
        if name or attributes or "-" in tag:
            self.marks.append(mark_of(tag, name, attributes))
        own_words = vocabulary.tokens_of(f"{name} {tag}" if "-" in tag else name)
        return _Element(
            tag, name, own_words, own_words | vocabulary.tokens_of(classes), " ".join(attributes), style
        )

    def in_dialog(self, node: LexborNode) -> bool:
        """Whether the container lies in a pop-up or the like, which only a visitor's action fills."""
        parent = node.parent
        for _ in range(_ANCESTORS):
            if parent is None or not parent.is_element_node or parent.tag in ("body", "main"):
                break
            dialog = self._dialogs.get(parent.mem_id)
            if dialog is None:
                names = parent.attributes
                words = vocabulary.tokens_of(f"{names.get('id') or ''} {names.get('class') or ''}"[:120])
                dialog = parent.tag == "dialog" or _names_a_pop_up(words)
                self._dialogs[parent.mem_id] = dialog
            if dialog:
                return True
            parent = parent.parent
        return False


class _Element(NamedTuple):
    tag: str
    name: str
    """Its id."""
    own_words: frozenset[str]
    """The words in its id and, for a custom element, its tag."""
    words: frozenset[str]
    """Those and the words in its classes."""
    others: str
    """The names of its other attributes."""
    style: str


def _is_ornament_or_widget(element: _Element) -> bool:
    """True of `photo` and `video-player`, but not of `photo-grid`. Without an id, the classes decide."""
    own = element.own_words or element.words
    if "background" in element.style:
        return True
    if not own.isdisjoint(_NOT_CONTENT):
        return not _is_named_for_content(element)
    return own.isdisjoint(_CONTENT) and not element.words.isdisjoint(vocabulary.WIDGET)


def _is_named_for_content(element: _Element) -> bool:
    return not element.own_words.isdisjoint(_SURELY_CONTENT) and element.own_words.isdisjoint(_NEVER_CONTENT)


def _names_a_pop_up(words: frozenset[str]) -> bool:
    """True of `search-box`, but not of `search-results` or `cart-page`, which are pages of their own."""
    return not words.isdisjoint(vocabulary.DIALOG) and words.isdisjoint(_WHOLE_PAGE)


def _is_menu_slot(element: _Element) -> bool:
    if element.tag in _MENU_TAGS:
        return bool(element.name) or element.words <= vocabulary.BOILERPLATE
    return vocabulary.names_boilerplate(element.own_words)
