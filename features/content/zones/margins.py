"""Finds what stands around a page's own content inside its main region: teasers, comments, forms and copies.

Most of these rules apply only beside a long text, since on any other page the same shapes are the content.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse, groupby

from jsgate.features.content.walk import boxes as kinds
from jsgate.features.content.walk.boxes import Box
from jsgate.features.content.walk.reader import Walk
from jsgate.features.content.zones.measures import Measures
from jsgate.features.content.zones.threads import Thread

_LONG_TEXT_BYTES = 1200
_LEAD_IN_SHARE = 0.1
_BODY_SHARE = 0.6
_ARTICLE_SHARE = 0.25
_LINK_SHARE = 0.03
_QUESTIONS = 3
_MAX_QUESTION_CHARS = 120
_LINK_BYTES = 15
_REPEATED_SHARE = 0.7
_CLOSING_SHARE = 0.03
_MENU_SHARE = 0.6
_MAX_TOOLBAR_BYTES = 150
_CONTACT = re.compile(r"\d{3}[ .-]?\d{3}|\d\d(?:[ .]\d\d){3}|\w@\w")
_PRICE = re.compile(r"[$€£¥₹円]|\d[.,]\d\d\b")
_CONTROLS = kinds.BUTTON | kinds.FIELD | kinds.CHOICES
_HEADINGS = kinds.TITLE | kinds.HEADING
_LINES = kinds.PARAGRAPH | _HEADINGS
_MAX_CARD_BYTES = 600
_LISTING_CARDS = 9
"""This many cards or more are a listing, whatever text comes before them."""
_MAX_FORM_BYTES = 500
_COPY_BYTES = 100
_TYPED_FIELDS = ("email", "password", "search")
_TEXT_TAGS = frozenset({"p", "h2", "h3", "h4", "ul", "ol", "dl", "table", "pre", "blockquote", "details"})
_PARTS_OF_TEXT = _TEXT_TAGS | {"li", "dd"}
_DATA = kinds.TABLE | kinds.CODE | kinds.TAB | kinds.NAMED_TABS
_NEVER_COPIES = _DATA | kinds.PARAGRAPH


class Margins:
    def __init__(self, walk: Walk, measures: Measures, root: Box, title: Box | None) -> None:
        self._walk, self._measures, self._root = walk, measures, root
        self._title = title if title and _holds(root, title) else None
        self._listings: list[Box] = []
        """The long runs of cards, which are the page's content and not teasers."""
        self._thread = Thread(walk, measures, root, self._title.end if self._title else root.start)
        self.found: list[Box] = []
        self._add([*self._forms(root), *self._copies(root)])
        if measures.prose(root) >= _LONG_TEXT_BYTES:
            self._add([*self._before_title(), *self._unless_replies([*self._teasers(), *self._asides()])])
            self._add([*self._unless_replies(self._after_body()), *self._quoted_again()])
            self.found += self._unless_replies(self._toolbars(root))
            self.found += self._closing_links(root, measures.prose(root))
        else:
            self.found += filter(measures.is_mostly_links, self._before_title())

    def _unless_replies(self, boxes: Iterable[Box]) -> Iterator[Box]:
        return filterfalse(self._thread.holds_reply, boxes)

    def _add(self, boxes: list[Box]) -> None:
        """Takes these boxes for margins, so that their text no longer counts in the rules that follow."""
        self.found += boxes
        self._measures.discount(boxes)

    def _parts(self, box: Box) -> list[Box]:
        return [child for child in box.boxes() if self._measures.text(child)]

    def _has_title(self, box: Box) -> bool:
        return self._title is not None and _holds(box, self._title)

    def _has_price(self, box: Box) -> bool:
        return bool(_PRICE.search(self._walk.text_of(box)))

    def _has_contact(self, box: Box) -> bool:
        """Whether it has a telephone number or an e-mail address, which must not be dropped with a form beside it."""
        return bool(_CONTACT.search(self._walk.text_of(box)))

    def _holds_listing(self, box: Box) -> bool:
        return any(_holds(box, listing) or _holds(listing, box) for listing in self._listings)

    def _forms(self, parent: Box) -> Iterator[Box]:
        """Small forms for signing up, logging in or commenting, with the few words around them."""
        measures = self._measures
        for box in parent.boxes():
            if not (box.kind | box.holds) & kinds.FORM or not box.holds & kinds.FIELD:
                continue
            is_large = measures.text(box) > min(_MAX_FORM_BYTES, measures.prose(self._root) / 5)
            if is_large or self._has_title(box) or self._has_contact(box):
                yield from self._forms(box)
            elif any(
                each.tag == "textarea" or each.get("type") in _TYPED_FIELDS for each in box.find(kinds.FIELD)
            ):
                yield box

    def _copies(self, parent: Box) -> Iterator[Box]:
        """Boxes that repeat a sibling, such as a carousel's cloned slides or a second layout for narrow screens."""
        seen, text = set[str](), self._measures.text
        for box in parent.boxes():
            if box.kind & _HEADINGS or box.tag == "dt":
                seen.clear()  # The same words under another title are about something else.
            elif box.end - box.start > 1 and text(box) >= _COPY_BYTES and not box.kind & _NEVER_COPIES:
                if text(box) * 2 <= text(parent) + 2 and box.get("role") != "tabpanel":
                    if (whole := self._walk.text_of(box)) in seen:
                        yield box
                        continue
                    seen.add(whole)
                if box.holds:
                    yield from self._copies(box)

    def _before_title(self) -> Iterator[Box]:
        measures, box, title = self._measures, self._root, self._title
        if title and measures.prose_between(box.start, title.start) <= _LEAD_IN_SHARE * measures.prose(box):
            while box is not title:
                for child in box.boxes():
                    if _holds(child, title):
                        box = child
                        break
                    if not (child.kind | child.holds) & _DATA and self._is_label_or_menu(child):
                        yield child
                else:
                    return

    def _is_label_or_menu(self, box: Box) -> bool:
        measures = self._measures
        if measures.text(box) <= _MAX_TOOLBAR_BYTES:
            return bool(measures.text(box)) and not measures.prose(box)
        return measures.short_links(box) >= _MENU_SHARE * measures.phrases(box)

    def _teasers(self) -> Iterator[Box]:
        """A few cards that lead to other pages, after most of the page's own prose."""
        measures, root = self._measures, self._root
        groups = list(self._groups_of_cards(root))
        own, in_groups = measures.prose(root) - sum(map(measures.prose, groups)), 0
        # A grid is often several groups, one for each row.
        for _, alike in groupby(groups, lambda group: (group.tag, group.get("class"))):
            rows = list(alike)
            before = measures.prose_between(root.start, rows[0].start) - in_groups
            in_groups += sum(map(measures.prose, rows))
            length = sum(map(measures.text, rows))
            if sum(len(self._parts(row)) for row in rows) >= _LISTING_CARDS and (
                length > own / 3 or self._has_price(rows[0])
            ):
                self._listings += rows
            elif before >= max(_LONG_TEXT_BYTES, _BODY_SHARE * own) and length <= own / 2:
                yield from rows

    def _groups_of_cards(self, parent: Box) -> Iterator[Box]:
        text = self._measures.text
        for box in parent.boxes():
            if box.end_href - box.first_href < 2 or box.kind & (_DATA | kinds.PARAGRAPH) or not text(box):
                continue
            cards = list(filter(self._is_card, box.boxes())) if len(box.boxes()) > 1 else []
            are_all = len(cards) > 1 and sum(map(text, cards)) >= 0.8 * text(box) and not self._has_title(box)
            if are_all and not any(len(card.boxes()) >= _LISTING_CARDS for card in cards):
                yield box
            else:
                yield from self._groups_of_cards(box)

    def _is_card(self, box: Box) -> bool:
        if box.end_href == box.first_href or box.end - box.start < 2 or box.holds & _DATA:
            return False
        measures = self._measures
        if not 0 < measures.text(box) <= _MAX_CARD_BYTES:
            return False
        # A link within the page opens an answer, and leads to no other page.
        links = [link for link in (box, *box.find(kinds.LINK)) if link.get("href")[:1] not in ("", "#")]
        if any(link is box or link.holds & kinds.HEADING for link in links):
            return True
        if any(_holds(heading, link) for heading in box.find(kinds.HEADING) for link in links):
            return True
        return any(link.holds & kinds.IMAGE for link in links) and measures.linked(box) > _LINK_BYTES

    def _after_body(self) -> Iterator[Box]:
        """Goes down to the element that holds most of the prose, and looks at what follows it at each level."""
        measures, box = self._measures, self._root
        total, article = measures.prose(box), self._article()
        while parts := self._parts(box):
            in_article = article and next((part for part in parts if _holds(part, article)), None)
            body = in_article or max(parts, key=measures.prose)
            if body.tag in _TEXT_TAGS or not (in_article or measures.prose(body) >= _BODY_SHARE * total):
                return
            for part in parts[parts.index(body) + 1 :]:
                if self._may_be_margin(part, body) and (in_article or self._is_minor(part, body)):
                    yield part
            box, article = body, None if body is article else article

    def _article(self) -> Box | None:
        """The one `article` that the title heads. Where others are like it, they are the posts of a thread."""
        measures, title = self._measures, self._title
        if title is None:
            return None
        articles = list(self._root.find(kinds.ARTICLE))
        least = max(_LONG_TEXT_BYTES, _ARTICLE_SHARE * measures.prose(self._root))
        first = next(
            (box for box in articles if measures.prose(box) >= least and box.end > title.start), None
        )
        if first is None or measures.prose_between(title.end, max(title.end, first.start)) > _MAX_FORM_BYTES:
            return None
        others = (box for box in articles if not _holds(first, box) and not _holds(box, first))
        return None if first.shape() in map(Box.shape, others) else first

    def _may_be_margin(self, part: Box, body: Box) -> bool:
        """Whether a part after the article has links or a form, and is not more text, data or a listing."""
        if part.tag in _TEXT_TAGS or (part.kind | part.holds) & _DATA or part.shape() == body.shape():
            return False
        if self._holds_listing(part) or "footnote" in part.get("class"):
            return False
        if part.end_href == part.first_href and not part.holds & kinds.FORM:
            return False
        # Questions with their answers are the page's own text.
        texts = self._walk.texts[part.start : part.end]
        questions = sum(text[-1] in "?？" and len(text) < _MAX_QUESTION_CHARS for text in texts)
        return questions < max(_QUESTIONS, len(texts) / 20)

    def _is_minor(self, part: Box, body: Box) -> bool:
        """Whether a part is a form, or is small beside the article and mainly leads to other pages."""
        measures = self._measures
        text = measures.text(part)
        if part.holds & kinds.FORM:
            return text > _MAX_FORM_BYTES or not self._has_contact(part)
        leads_away = measures.linked(part) >= _LINK_SHARE * text or 2 * measures.prose(part) < text
        is_menu = measures.is_mostly_links(part) and 5 * measures.prose(part) < text
        return leads_away and text < measures.text(body) * (2 if is_menu else 0.5)

    def _quoted_again(self) -> Iterator[Box]:
        """Quotes that repeat earlier text of the page, such as a pull quote, or a post that a reply quotes."""
        if not self._root.holds & kinds.QUOTE:
            return
        texts = list(map(str.strip, self._walk.texts))
        first = {text: at for at, text in reversed(list(enumerate(texts))) if at >= self._root.start}
        for box in self._root.find(kinds.QUOTE):
            own = texts[box.start : box.end]
            repeated = sum(len(text) for text in own if first[text] < box.start)
            if self._measures.prose(box) and repeated > _REPEATED_SHARE * sum(map(len, own)):
                yield box

    def _toolbars(self, parent: Box) -> Iterator[Box]:
        """The few words beside controls that were left out, as in "Sort by" or "Was this helpful?"."""
        measures = self._measures
        for box in parent.boxes():
            if not box.holds & _CONTROLS or box.kind & (_DATA | _LINES) or not (length := measures.text(box)):
                continue
            if length > _MAX_TOOLBAR_BYTES or measures.prose(box) or box.holds & (_DATA | _HEADINGS):
                yield from self._toolbars(box)
            elif not (self._has_price(box) or self._has_contact(box)) and not any(
                map(self._was_kept_as_content, box.find(_CONTROLS | kinds.CONTROL))
            ):
                yield box

    def _was_kept_as_content(self, control: Box) -> bool:
        return bool(self._measures.text(control)) or (
            "disabled" in control.attrs and control.kind == kinds.FIELD
        )

    def _closing_links(self, parent: Box, prose: int) -> Iterator[Box]:
        """Links that come after the element with the last of the prose, such as tags and further reading."""
        measures, end, little = self._measures, self._root.end, _CLOSING_SHARE * prose
        # What stands beside the paragraphs or the items of a text is part of it.
        if any(box.tag in _PARTS_OF_TEXT and measures.prose(box) for box in parent.boxes()):
            return
        for box in parent.boxes():
            length = measures.text(box)
            if not length or box.kind & (_DATA | _LINES) or measures.prose_between(box.end, end) > little:
                continue
            is_closing = measures.prose_between(box.start, end) <= little and 4 * length < prose
            if is_closing and self._thread.holds_reply(box):
                continue
            if is_closing and 3 * measures.linked(box) >= length and not box.holds & _DATA:
                if not self._holds_listing(box) and not self._has_title(box):
                    yield box
            else:
                yield from self._closing_links(box, prose)

    def _asides(self) -> Iterator[Box]:
        """Asides and footers that have links or controls. One with only text is a note, and is kept."""
        measures = self._measures
        for box in self._root.find(kinds.ASIDE | kinds.FOOTER):
            has_links_or_controls = (
                box.holds & (kinds.BUTTON | kinds.FIELD) or measures.linked(box) > _LINK_BYTES
            )
            if (
                has_links_or_controls
                and not box.holds & _DATA
                and not self._has_title(box)
                and 4 * measures.text(box) < measures.text(self._root)
            ):
                yield box


def _holds(outer: Box, inner: Box) -> bool:
    return outer.start <= inner.start < inner.end <= outer.end
