"""Finds what surrounds a page's main content: the site's own parts, controls, and hidden copies.

Extractors that look for the densest prose lose listings, tables and reference pages. Here everything is content,
hidden or not, until something shows that it is not.
"""

import re
from collections import Counter
from functools import cached_property

from jsgate.features.content.walk import boxes as kinds
from jsgate.features.content.walk.boxes import Box
from jsgate.features.content.walk.reader import Walk
from jsgate.features.content.zones.measures import Measures
from jsgate.features.content.zones.tabs import pair_tabs
from jsgate.features.content.zones.zone import Zone

_LANDMARKS = kinds.NAV | kinds.ASIDE | kinds.HEADER | kinds.FOOTER
_CONTROLS = kinds.BUTTON | kinds.CONTROL | kinds.CHOICES
_HEADINGS = kinds.TITLE | kinds.HEADING
_NEVER_TITLED = kinds.NAV | kinds.FOOTER | kinds.ASIDE
_PARTS_OF_CONTENT = kinds.MAIN | kinds.ARTICLE | kinds.SECTION
_NAMES = kinds.NAMED_DIALOG | kinds.NEVER_CONTENT | kinds.CONTENT_UNLESS_LINKS
_WIDGETS_AND_OVERLAYS = _CONTROLS | kinds.NAMED_CONSENT | kinds.DIALOG
_SET_ASIDE = _LANDMARKS | _WIDGETS_AND_OVERLAYS | _NAMES | kinds.MAIN | kinds.HIDDEN | kinds.MEDIA
_NOTABLE = (
    _WIDGETS_AND_OVERLAYS | _LANDMARKS | _NAMES | kinds.MAIN | kinds.TITLE | kinds.TAB | kinds.NAMED_TABS
    | kinds.HIDDEN | kinds.MEDIA | kinds.FRAME | kinds.FIELD
)  # fmt: skip
"""An element that neither is nor holds one of these, and has few links, stands in its parent's zone."""
_NAMED_TAGS = frozenset({"div", "section", "ul", "ol", "p", "span", "a", "td", "table", "form"})
# A notice that asks for script names JavaScript, which is spelt alike in most languages, or the browser.
_NAMES_SCRIPT = re.compile(r"java\s?script|\bjs\b|browser", re.I)
_ABOUT_COOKIES = re.compile(r"cookie|privac|datenschutz|confidentialit", re.I)
_DIGIT = re.compile(r"\d")
_STATES_A_FACT = re.compile(r"\d{3}|\d\W*[^\W\d]|[^\W\d]\W*\d|/[\w{]")

_LITTLE_TEXT = 50
_ARTICLE_BYTES = 1200
_MAX_COMMAND_BYTES = 30
_MAX_CONTROL_BYTES = 120
_MAX_NOTICE_BYTES = 400
_DIAGRAM_PASSAGES = 3
_MIN_SPACES_IN_TASK = 2
_LEAST_COPY_CHARS = 20
_LIST_LINKS = 4
_LIST_DENSITY = 0.7


class Surroundings:
    """Goes through the page from the top. `found` gets the zone of each box whose zone is not its parent's."""

    def __init__(self, walk: Walk, measures: Measures, overlays: dict[Box, Zone]) -> None:
        self._walk, self._measures = walk, measures
        self.found = dict(overlays)
        self.labels: dict[Box, Box] = {}
        """Maps each panel to the label of its tab."""
        self._label_boxes: set[Box] = set()
        self._forms: dict[Box, bool] = {}
        body = walk.body
        mains = [box for box in body.outermost(kinds.MAIN) if measures.text(box) or box.holds & kinds.FRAME]
        length = sum(map(measures.text, mains))
        # Some pages mark as `main` an element that holds next to nothing.
        is_trusted = length >= min(_LITTLE_TEXT, 0.1 * measures.text(body))
        self.mains = mains if is_trusted and not self._is_article_outside(mains) else []
        self._main_boxes = set(self.mains)
        self._length = length if self.mains else measures.text(body)
        self.title = self._find_title()
        self.opening = self._find_opening()
        # A rendered copy's widgets and banners are looked for outside the content too, since their words are no gain.
        outside = kinds.MAIN | kinds.TITLE | (_WIDGETS_AND_OVERLAYS if walk.document.rendered else 0)
        self._looked_for = [_NOTABLE if zone <= Zone.LINK_LIST else outside for zone in Zone]
        self._ancestors = [body]
        self._assign_zones(body, Zone.BOILERPLATE if self.mains else Zone.MAIN, 0)

    def _find_title(self) -> Box | None:
        """The page's `h1`. One that is only a link is skipped, since it is usually the site's name."""
        for root in (*self.mains, self._walk.body):
            for box in root.outermost(
                kinds.TITLE, lambda box: box not in self.found and not box.kind & _NEVER_TITLED
            ):
                if self._measures.text(box) > self._measures.linked(box):
                    return box
        return None

    def _is_article_outside(self, mains: list[Box]) -> bool:
        """Some pages close their `main` too early, or put it around a banner."""
        measures, body = self._measures, self._walk.body
        least = max(_ARTICLE_BYTES, 2 * sum(map(measures.prose, mains)))
        return bool(mains) and measures.prose(body) > least and self._loose_prose(body) > least

    def _loose_prose(self, parent: Box) -> int:
        """The prose in paragraphs that are not hidden, and stand in no landmark and no named part of the site."""
        prose = self._measures.prose
        return sum(
            prose(box) if box.kind == kinds.PARAGRAPH else self._loose_prose(box)
            for box in parent.boxes()
            if prose(box) and not (box.kind | box.marks) & _SET_ASIDE
        )

    def _find_opening(self) -> Box | None:
        """A title that stands outside `main`, with the lines that introduce the page beside it."""
        title, box = self.title, self._walk.body
        if not title or not self.mains or any(main.start <= title.start < main.end for main in self.mains):
            return None
        while box is not title and (
            box.holds & (kinds.MAIN | kinds.NAV)
            or box.kind == kinds.NAV
            or self._measures.is_mostly_links(box)
        ):
            box = box.child_at(title.start) or title
        return box

    def _assign_zones(self, parent: Box, zone: Zone, within: int) -> None:
        """Finds the children's zones. `zone` is the parent's, and `within` has the kinds of all their ancestors."""
        found, is_content = self.found, zone <= Zone.LINK_LIST
        looks_for = self._looked_for[zone]
        for box in parent.children:
            if type(box) is not Box:
                continue
            has_links = box.end_href - box.first_href >= _LIST_LINKS
            inner = found.get(box)
            if inner is None:
                own = None
                if (box.kind | box.marks) & looks_for or box.holds & kinds.TAB or box is self.opening:
                    own = self._zone_of(box, is_content, within)
                if has_links and own is None and zone == Zone.MAIN:
                    own = self._zone_of_links(box)
                if own is not None and (
                    own > zone or box in (self.title, self.opening) or box.kind == kinds.MAIN
                ):
                    inner = found[box] = own
            inner = zone if inner is None else inner
            if box.holds & self._looked_for[inner] or (has_links and inner == Zone.MAIN):
                self._ancestors.append(box)
                self._assign_zones(box, inner, within | box.kind)
                self._ancestors.pop()

    def _zone_of(self, box: Box, is_content: bool, within: int) -> Zone | None:
        kind, marks = box.kind, box.marks
        if box is self.title or box is self.opening or (kind == kinds.MAIN and box in self._main_boxes):
            return Zone.MAIN
        if box.holds & kinds.MAIN or box in self._label_boxes or self._holds_title(box):
            return None
        if marks & kinds.NAMED_CONSENT and not self._is_cookie_policy(box, within):
            return Zone.CONSENT
        if kind & _CONTROLS and self._is_widget(box, within):
            return Zone.WIDGET
        if not is_content:
            return None
        if (marks & kinds.NAMED_TABS or box.holds & kinds.TAB) and self._pairs_tabs(box):
            return Zone.MAIN
        is_surroundings = (
            (kind & _LANDMARKS and self._is_site_landmark(box, within))
            or (marks & _NAMES and self._is_named_as_surroundings(box, within))
            or (marks & kinds.HIDDEN and self._is_hidden_clutter(box, within))
            or (kind & (kinds.MEDIA | kinds.FRAME | kinds.FIELD) and self._is_not_shown(box))
        )
        return Zone.BOILERPLATE if is_surroundings else None

    def _is_cookie_policy(self, box: Box, within: int) -> bool:
        """The vendors of consent banners also write the list of cookies on a page about them."""
        if (box.holds | box.kind) & kinds.ARTICLE:
            return True
        is_in_page = within & (kinds.MAIN | kinds.ARTICLE) or not box.holds & (kinds.BUTTON | kinds.DIALOG)
        return bool(is_in_page) and self._is_about_cookies

    @cached_property
    def _is_about_cookies(self) -> bool:
        return bool(self.title and _ABOUT_COOKIES.search(self._walk.text_of(self.title)))

    def _holds_title(self, box: Box) -> bool:
        return self.title is not None and box.start <= self.title.start < box.end

    def _holds_nearly_all_text(self, box: Box) -> bool:
        own = self._measures.text(box)
        rest = self._length - own
        return rest < _LITTLE_TEXT and own > 4 * rest

    def _pairs_tabs(self, box: Box) -> bool:
        if box.holds & (kinds.TITLE | kinds.TABLE | kinds.CODE):
            return False
        if self._label_boxes and any(each in self._label_boxes for each in box.find()):
            return True
        pairs = pair_tabs(box, self._ancestors)
        self.labels |= pairs
        self._label_boxes.update(pairs.values())
        return bool(pairs)

    def _is_widget(self, box: Box, within: int) -> bool:
        """Whether a control is only a control. Cards, carousels and the titles of sections use the same markup."""
        if box.holds & (_HEADINGS | kinds.PARAGRAPH) and box.get("role") not in ("menu", "search", "tooltip"):
            return False
        if box.kind == kinds.CHOICES:
            return True
        parent = self._ancestors[-1]
        if within & (_HEADINGS | kinds.PARAGRAPH | kinds.CELL) or parent.tag in ("dt", "summary"):
            return False
        length = self._measures.text(box)
        if box.kind == kinds.CONTROL:
            is_task = any("disabled" in field.attrs for field in box.find(kinds.FIELD))
            if within & kinds.FORM and self._in_form_with_textarea():
                return False
            # A list to tick off, such as a recipe's, has longer labels than a filter.
            if parent.tag == "li" and not within & kinds.FORM and box.end - box.start == 1:
                is_task = is_task or self._walk.text_of(box).count(" ") >= _MIN_SPACES_IN_TASK
            return length <= _MAX_CONTROL_BYTES and not is_task and not self._opens_what_follows(box)
        if length > _MAX_COMMAND_BYTES or box.tag == "summary" or box.get("href")[:1] not in ("", "#"):
            return False
        return not _STATES_A_FACT.search(self._walk.text_of(box)) and not self._opens_what_follows(box)

    def _in_form_with_textarea(self) -> bool:
        """Whether the form has a text area. Its labels are then content, while other forms' are filters and options."""
        form = next(box for box in reversed(self._ancestors) if box.kind == kinds.FORM)
        if form not in self._forms:
            self._forms[form] = any(field.tag == "textarea" for field in form.find(kinds.FIELD))
        return self._forms[form]

    def _opens_what_follows(self, box: Box) -> bool:
        """Whether a button or a label is the title of a folded section."""
        if box.end == box.start or box.get("aria-haspopup") not in ("", "false"):
            return False
        inner = box
        for parent in self._ancestors[:-4:-1]:
            if parent.end > box.end:
                panel = parent.child_at(inner.end)
                if not panel or panel.kind & (_CONTROLS | kinds.NAV) or self._measures.is_mostly_links(panel):
                    return False
                if "aria-expanded" in box.attrs or "aria-controls" in box.attrs or panel.marks & kinds.HIDDEN:
                    return True
                is_pair = parent.start == box.start and parent.end == panel.end
                is_named = any("accordion" in each.get("class") for each in (box, parent))
                if box.tag == "label" and inner is box and (box.marks | parent.marks) & kinds.NAMED_TABS:
                    return not panel.holds & kinds.FIELD
                return (is_pair or is_named) and not (panel.kind | panel.holds) & (kinds.CODE | kinds.FIELD)
            inner = parent
        return "aria-expanded" in box.attrs

    def _is_site_landmark(self, box: Box, within: int) -> bool:
        """Whether a `nav`, `header`, `footer` or `aside` belongs to the site and not to the content.

        Inside an article, a header holds the title and an aside is often a note.
        """
        measures = self._measures
        own = measures.text(box)
        if own and own >= self._length:
            return False
        if box.kind == kinds.NAV:
            return not self._holds_nearly_all_text(box) or (
                measures.is_mostly_links(box) and not within & kinds.MAIN
            )
        if box.kind == kinds.HEADER and self.title and box.start >= self.title.end:
            # A header below the page's title names an item, unless it only links to a post by date or number.
            return measures.is_mostly_links(box) and all(
                map(_DIGIT.search, self._walk.texts[box.start : box.end])
            )
        if within & _PARTS_OF_CONTENT or any(map(_holds_notes, self._ancestors[-3:])):
            return not (box.kind == kinds.HEADER and box.holds & _HEADINGS) and measures.is_mostly_links(box)
        # A `header` that was left unclosed holds nearly the whole page.
        return own <= 4 * (self._length - own) or measures.is_mostly_links(box)

    def _is_named_as_surroundings(self, box: Box, within: int) -> bool:
        """A class or an id is weaker evidence than a tag, so it never removes the greater part of the text."""
        own = self._measures.text(box)
        if box.marks & kinds.NAMED_DIALOG:
            is_item = (
                self._measures.prose(box)
                and not box.holds & kinds.FORM
                and self._has_similar_neighbour(box, None)
            )
            return own < self._length and box.kind != kinds.DIALOG and not is_item
        if box.tag not in _NAMED_TAGS or own > 1.5 * (self._length - own):
            return False
        if box.marks & kinds.NEVER_CONTENT:
            return self._measures.prose(box) <= _MAX_NOTICE_BYTES
        if (
            box.kind == kinds.TABLE
            or within & (_HEADINGS | kinds.CODE | kinds.CELL)
            or not self._measures.is_mostly_links(box)
        ):
            return False
        return not any(heading.holds & kinds.LINK for heading in box.find(kinds.HEADING))

    def _is_hidden_clutter(self, box: Box, within: int) -> bool:
        """Whether a hidden element is no content, as an icon's name, a form's message or a second copy is not.

        Most other hidden text is content, which a visitor reaches by opening a section or turning a slide.
        """
        if box in self.labels or box.get("role") in ("tabpanel", "region"):
            return False
        if box.kind == kinds.FRAME or box.end == box.start:
            return box.kind != kinds.IMAGE and not box.holds & kinds.IMAGE
        if self._holds_nearly_all_text(box):
            return False
        if box.get("role") in ("alert", "status") or "aria-live" in box.attrs or box.holds & kinds.FIELD:
            is_text = 2 * self._measures.prose(box) > max(_MAX_NOTICE_BYTES, self._measures.text(box))
            return not (is_text or box.holds & _PARTS_OF_CONTENT)
        if self._measures.is_mostly_links(box) and not box.holds & (_HEADINGS | kinds.IMAGE):
            return not self._follows_its_title(box)
        if self._is_a_copy(box):
            return True
        if self._measures.prose(box) or box.holds & (_HEADINGS | kinds.TABLE | kinds.CODE | kinds.CELL):
            return False
        text = self._walk.text_of(box)
        if box.tag in kinds.INLINE:
            is_formula = "katex" in box.get("class") or any(each.tag == "code" for each in box.find())
            return not is_formula and len(text.split()) < 3
        is_sentence = text.endswith((".", "。")) and not (box.holds & kinds.BUTTON or text.endswith(".."))
        is_item = box.tag in ("li", "dd", "pre") or self._has_similar_neighbour(box)
        return not (is_sentence or is_item or self._follows_its_title(box))

    def _has_similar_neighbour(self, box: Box, classes: int | None = 1) -> bool:
        """Whether a neighbour has the same classes, as with slides, steps and the items that a filter hides.

        Only the first `classes` of them are compared, or all of them if that is None.
        """
        parent, name = self._ancestors[-1], box.get("class").split()[:classes]
        neighbours = (parent.child_at(box.start - 1), parent.child_at(box.end))
        return bool(name) and any(each and each.get("class").split()[:classes] == name for each in neighbours)

    def _follows_its_title(self, box: Box) -> bool:
        parent = self._ancestors[-1]
        if box.start == parent.start or not (before := parent.child_at(box.start - 1)):
            return False
        is_title = (before.kind | before.holds) & (kinds.HEADING | kinds.BUTTON | kinds.CONTROL)
        is_question = before.tag == "dt" or self._walk.texts[box.start - 1].endswith(("?", "？"))
        return before not in self.found and bool(is_title or is_question or before.start == parent.start)

    def _is_a_copy(self, box: Box) -> bool:
        """Whether nearly all its text stands elsewhere too. Of several hidden copies, the last is kept."""
        own, counts = Counter(map(str.lstrip, self._walk.texts[box.start : box.end])), self._passage_counts
        repeated = sum(len(text) for text, count in own.items() if counts[text] > count)
        is_copy = repeated >= max(0.9 * sum(map(len, own)), _LEAST_COPY_CHARS)
        if is_copy:
            counts.subtract(own)
        return is_copy

    @cached_property
    def _passage_counts(self) -> Counter[str]:
        texts = self._walk.texts
        spans = [texts[box.start : box.end] for box in self.mains] or [texts]
        return Counter(text.lstrip() for span in spans for text in span)

    def _is_not_shown(self, box: Box) -> bool:
        tag = box.tag
        if tag == "svg":
            return 0 < box.end - box.start < _DIAGRAM_PASSAGES
        if tag == "noscript" and box.end > box.start:
            # Some sites put the whole page in `noscript`, so it is content if it holds over half of the text.
            own = self._measures.text(box)
            is_notice = own <= _MAX_NOTICE_BYTES and _NAMES_SCRIPT.search(self._walk.text_of(box))
            return 2 * own <= self._length or bool(is_notice and not box.holds & kinds.ARTICLE)
        if tag == "noscript":
            # A `noscript` with no text may hold the only address of an image that loads late.
            return not any(image.get("alt") for image in box.find(kinds.IMAGE))
        if box.kind == kinds.FRAME:
            return any(size.isdecimal() and len(size) < 2 for size in (box.get("width"), box.get("height")))
        return tag != "input"

    def _zone_of_links(self, box: Box) -> Zone | None:
        measures = self._measures
        if measures.prose(box):
            return None
        # With no `main` element, the links above the title are the site's menus.
        is_above_title = not self.mains and self.title and box.end <= self.title.start
        if is_above_title and measures.is_mostly_links(box) and not box.holds & (kinds.HEADING | kinds.IMAGE):
            return Zone.BOILERPLATE
        # Only the smallest element around the links is a list. A larger one could hold a short page's title too.
        if any(child.end_href - child.first_href >= _LIST_LINKS for child in box.boxes()):
            return None
        links = measures.short_links(box)
        return Zone.LINK_LIST if links >= max(_LIST_LINKS, _LIST_DENSITY * measures.phrases(box)) else None


def _holds_notes(box: Box) -> bool:
    return box.tag in ("blockquote", "figure", "li") or "footnote" in box.get("class")
