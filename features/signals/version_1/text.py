"""How much a page says and links to, and where."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import compress

from jsgate.features.signals.version_1.outline import Outline
from jsgate.features.signals.version_1.vocabulary import PHRASES, REMARKS, estimate_words, folded

_PLACEHOLDER = re.compile(r"\{\{[^{}]*\}\}")
_BOILERPLATE_TAGS = ("header", "footer", "nav", "aside")
_NOT_PAGES = ("#", "javascript:", "mailto:", "tel:", "JavaScript:")
_INVERSE = bytes.maketrans(b"\0\1", b"\1\0")
_MOST_LINKS = 120
_LONG_PAGE_WORDS = 500
_LONG_PAGE_LINKS = 25
_SHORT = 60
_LONGEST_PLACEHOLDER = 120
_NEARLY_ALL = 0.8
_PIECES_READ = 400


class Text:
    """Text is split into the boilerplate (header, footer, menus, sidebars) and the main text, which is the rest."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        pieces = outline.pieces
        self.in_boilerplate = bytearray(len(pieces) + 1)
        self._boilerplate_parts = dict(self._boilerplate_ranges())
        for start, end in self._boilerplate_parts.items():
            self.in_boilerplate[start:end] = b"\1" * (end - start)
        main = dict.fromkeys(compress(pieces, self.in_boilerplate.translate(_INVERSE)))
        boilerplate = [piece for piece in dict.fromkeys(pieces) if piece not in main]
        self.main = " ".join(main)
        self.boilerplate = " ".join(boilerplate)
        self.main_words = estimate_words(self.main)
        self.words = self.main_words + estimate_words(self.boilerplate)
        hrefs = {anchor.attrs.sget("href") for anchor in outline.anchors[:_MOST_LINKS]}
        self.pages = {href for href in hrefs if href and not href.startswith(_NOT_PAGES)}
        self.comments = [node.comment_content or "" for node, _ in outline.comments[:100]]
        self.relative_pages = sum("//" not in href[:8] for href in self.pages)
        self.headings = set(outline.headings)
        self.is_long = self.main_words >= _LONG_PAGE_WORDS and len(self.pages) >= _LONG_PAGE_LINKS
        """A render would have to add a great deal to such a page, so less of it needs a close reading."""

    def ends_section(self, at: int) -> bool:
        """Whether a heading, the boilerplate or the end of the page comes at this place."""
        return at in self.headings or at == len(self._outline.pieces) or bool(self.in_boilerplate[at])

    def inside_boilerplate(self, at: int) -> bool:
        """Whether this place is within one part of the boilerplate, and not between a header and a footer."""
        return (
            bool(self.in_boilerplate[at] and self.in_boilerplate[at - 1])
            and at not in self._boilerplate_parts
        )

    def _boilerplate_ranges(self) -> Iterator[tuple[int, int]]:
        """The outermost ones, in order."""
        outline = self._outline
        ranges = [(start, end) for tag, start, end in outline.landmarks if tag in _BOILERPLATE_TAGS]
        # A wrapper named "sidebar-right" or "menu-open" is no menu, and nor is an unclosed `header`.
        ranges += [(start, end) for start, end in outline.boilerplate if not self._wraps_page(start, end)]
        first, last = self._core()
        reached = 0
        for start, end in sorted(ranges, key=lambda span: (span[0], -span[1])):
            if end > max(start, reached) and not start <= first < last <= end:
                yield max(start, reached), end
                reached = end

    def _wraps_page(self, start: int, end: int) -> bool:
        """In a shell, a real menu is nearly all of the page too. It is made of short links."""
        pieces, size = self._outline.pieces, end - start
        if size < _NEARLY_ALL * len(pieces):
            return False
        return (
            len(self._outline.anchors) < _NEARLY_ALL * size or max(map(len, pieces[start:end])) > 2 * _SHORT
        )

    def _core(self) -> tuple[int, int]:
        """The range of the `main` element or, without one, of an article that is a tenth of the page."""
        least = {"main": 1, "article": len(self._outline.pieces) / 10}
        cores = [
            (tag == "main", end - start, start, end)
            for tag, start, end in self._outline.landmarks
            if tag in least and end - start >= least[tag]
        ]
        return max(cores)[2:] if cores else (0, 0)

    def landmark_letters(self, *tags: str) -> int:
        """The letters in the largest such landmark, or -1 if there is none."""
        spans = [(end - start, start) for tag, start, end in self._outline.landmarks if tag in tags]
        if not spans:
            return -1
        size, start = max(spans)
        return sum(map(len, self._outline.pieces[start : start + size]))

    @cached_property
    def main_pieces(self) -> int:
        return self.in_boilerplate.count(0) - 1

    @cached_property
    def loading_places(self) -> list[int]:
        """Loading notices amid the main text. One that opens the page is usually a splash over a full page."""
        first = self.in_boilerplate.find(0) if self.words > 100 and not self.in_boilerplate[0] else -9
        return [at for at in self.notices["loading"] if not self.in_boilerplate[at] and at > first + 2]

    @cached_property
    def longest_piece(self) -> int:
        return min(1000, max(map(len, self._outline.pieces), default=0))

    @cached_property
    def bare_headings(self) -> int:
        """Headings of the main text with nothing between them and the next heading, the boilerplate or the end."""
        return sum([self.ends_section(at + 1) for at in self.headings if not self.in_boilerplate[at]])

    @cached_property
    def remarks(self) -> set[int]:
        """The places of comments such as "filled in by JavaScript"."""
        comments = self.comments
        short = folded("\0".join([comment if len(comment) < 160 else "" for comment in comments]))
        return {self._outline.comments[at][1] for at, _ in REMARKS.locate(short, ("filled",))}

    @cached_property
    def mustaches(self) -> int:
        found = (
            each
            for text in (self.main, self.boilerplate)
            if "{{" in text
            for each in _PLACEHOLDER.findall(text)
        )
        return sum(0 < len(each) - len("{{}}") <= _LONGEST_PLACEHOLDER for each in found)

    @cached_property
    def notices(self) -> dict[str, list[int]]:
        """The places of short pieces that say "loading", say "nothing found" or ask for JavaScript."""
        pieces = self._outline.pieces[: 0 if self.is_long else _PIECES_READ]
        short = folded("\0".join([piece if len(piece) < 3 * _SHORT else "" for piece in pieces]))
        places: dict[str, list[int]] = {"loading": [], "nothing": [], "javascript": []}
        for at, group in PHRASES.locate(short, places):
            piece = " ".join(pieces[at].split())
            if "enable" in PHRASES.count(folded(piece)) if group == "javascript" else len(piece) < _SHORT:
                places[group].append(at)
        return places
