"""Tells a page's boilerplate from its content by structure. No class, id or phrase is read.

An element is judged by what is in it, so that adding a menu or a footer leaves the rest as it was.
"""

from bisect import bisect_left
from itertools import compress

from jsgate.features.signals.outline import (
    CONTROL,
    HEADING,
    IMAGE,
    MENU_LINK,
    SENTENCE,
    TEXT,
    Outline,
    Region,
)

_ROLES = {
    "banner": "header",
    "contentinfo": "footer",
    "navigation": "nav",
    "complementary": "aside",
    "dialog": "dialog",
    "alertdialog": "dialog",
    "search": "form",
    "main": "main",
}
_AROUND_CONTENT = frozenset({"header", "footer", "nav", "aside", "dialog", "form"})
_LEAST_LINKS = 3
_LINK_SHARE = 0.6
_CONTROL_SHARE = 0.15
# Menus and footers have a line or two about the site. More prose than this is content.
_MOST_LETTERS = 500
_IS_PLAIN_TEXT = bytes(kind in (TEXT, SENTENCE, HEADING) for kind in range(256))
_NEARLY_ALL = 0.8
_MOST_SENTENCES = 5
_PROMPT_PIECES = 10
_ARTICLE_SHARE = 0.1


class Boilerplate:
    """The header, footer, menus, sidebars, forms and dialogs."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self.pieces = bytearray(len(outline.pieces) + 1)
        """1 for each piece of boilerplate."""
        self.empty = bytearray(len(outline.empty))
        """1 for each empty element that the markup itself puts in boilerplate, or that stands in a menu."""
        self.main: Region | None = None
        """The largest `main` element."""
        self.forms: list[tuple[int, int]] = []
        """The ranges of pieces in forms."""
        self._other_writing = outline.kinds.translate(_IS_PLAIN_TEXT)
        self._copyrights = [at for at, piece in enumerate(outline.pieces) if "©" in piece]
        least_article = _ARTICLE_SHARE * len(outline.pieces)
        # These are the starts of the latest `main` or `article`, and of the latest header or footer. Inner elements
        # come first, so an element holds one of those if it starts no later.
        last_core = last_edge = -1
        for fields in outline.regions:
            node, tag, start, end, first_empty, end_empty = fields
            if tag == "div":
                tag = _ROLES.get(node.attributes.get("role") or "", tag)
            if tag == "main" or (tag == "article" and end - start >= least_article):
                last_core = start
                if tag == "main" and (not self.main or end - start > self.main.end - self.main.start):
                    self.main = Region(*fields)
            if last_core >= start:
                continue
            if tag in _AROUND_CONTENT and not self._wraps_content(tag, start, end):
                holds_empty = True
                if tag == "form":
                    self.forms.append((start, end))
                elif tag in ("header", "footer"):
                    last_edge = start
            elif (
                last_edge < start
                and self._looks_like_boilerplate(start, end)
                and not self._is_page(Region(*fields))
            ):
                holds_empty = tag == "ul"
            else:
                continue
            self.pieces[start:end] = b"\1" * (end - start)
            self._other_writing[start:end] = bytes(end - start)
            if holds_empty:
                self.empty[first_empty:end_empty] = b"\1" * (end_empty - first_empty)

    def _is_page(self, region: Region) -> bool:
        """Whether it is the body, or starts with a menu and holds the whole page but for an empty `head`."""
        outline = self._outline
        return region.tag == "body" or (
            region.end - region.start == len(outline.pieces)
            and region.end_empty - region.first_empty >= len(outline.empty) - 1
            and self.pieces[0] == 1
        )

    def _wraps_content(self, tag: str, start: int, end: int) -> bool:
        """Whether a form, header or the like holds the content, as when a framework puts the whole page in a form."""
        kinds, size = self._outline.kinds, end - start
        titled = self._holds(self._outline.titles, start, end)
        if tag == "form":
            return titled or size == len(kinds) or kinds.count(CONTROL, start, end) < _CONTROL_SHARE * size
        if tag == "header" and titled and kinds.count(MENU_LINK, start, end) < _LINK_SHARE / 2 * size:
            return True
        # A tag that was never closed takes in the rest of the page.
        unclosed = titled or (tag != "footer" and end == len(kinds) and size > _NEARLY_ALL * end)
        return unclosed and kinds.count(SENTENCE, start, end) > _MOST_SENTENCES

    def _looks_like_boilerplate(self, start: int, end: int) -> bool:
        """Whether it has little prose and is mostly short links, ends in a copyright line or is a prompt."""
        outline, size = self._outline, end - start
        kinds = outline.kinds
        links = kinds.count(MENU_LINK, start, end)
        if not (
            (links >= _LEAST_LINKS and links >= _LINK_SHARE * size)
            or (self._copyrights and self._holds(self._copyrights, max(start, end - _PROMPT_PIECES), end))
            or (size <= _PROMPT_PIECES and CONTROL in (part := kinds[start:end]) and _is_prompt(part))
        ):
            return False
        if links == size:
            return True
        if self._holds(outline.titles, start, end):
            return False
        if kinds.count(IMAGE, start, end) > _PROMPT_PIECES + links / 2:
            return False
        writing = self._other_writing[start:end]
        return (
            writing.count(1) <= _MOST_LETTERS
            and sum(map(len, compress(outline.pieces[start:end], writing))) <= _MOST_LETTERS
        )

    @staticmethod
    def _holds(places: list[int], start: int, end: int) -> bool:
        at = bisect_left(places, start)
        return at < len(places) and places[at] < end


def _is_prompt(kinds: bytearray) -> bool:
    """Whether it is like a cookie banner or a newsletter box. A card in a listing differs by its image."""
    return SENTENCE in kinds and IMAGE not in kinds and kinds.count(HEADING) <= 1
