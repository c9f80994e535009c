"""How much a page says and links to, and where."""

from bisect import bisect_left
from functools import cached_property
from itertools import compress

from jsgate.features.html.phrases import PHRASES, REMARKS, folded
from jsgate.features.html.words import PLACEHOLDER, unspaced_run
from jsgate.features.signals.boilerplate import Boilerplate
from jsgate.features.signals.outline import CONTROL, ENOUGH_LINKS, HEADING, MENU_LINK, SENTENCE, TEXT, Outline

# In UTF-8, no letter of a script without spaces starts with these bytes. 0xE2 starts quotes, dashes and arrows.
_SPACED_BYTES = bytes([*range(0xE0), 0xE2])
_SPACE_OR_X = bytes(ord(" " if chr(code).isspace() else "x") for code in range(256))
_NOT_PAGES = ("#", "javascript:", "mailto:", "tel:", "JavaScript:")
_INVERSE = bytes.maketrans(b"\0\1", b"\1\0")
_IS_WRITING = bytes(kind not in (MENU_LINK, CONTROL) for kind in range(256))
_IS_HEADING = bytes(kind == HEADING for kind in range(256))
_SAMPLE = 1200
_MOST_COMMENTS = 100
_LONGEST_COMMENT = 160
_SHORT = 60
_NEAR = 4
_LONGEST_PLACEHOLDER = 120
_PIECES_READ = 150


def estimate_words(text: str) -> float:
    """Count the runs between spaces, and half a word for each letter of a script that is written without spaces.

    This is quicker and looser than the label's count, and a long text is only sampled.
    """
    if len(text) > _SAMPLE:
        step = len(text) // 8
        sample = "".join([text[at : at + _SAMPLE // 8] for at in range(0, 8 * step, step)])
        return round(estimate_words(sample) * len(text) / len(sample))
    if text.isascii():  # Counting where words start is quicker than making a list of them.
        return f" {text}".encode().translate(_SPACE_OR_X).count(b" x")
    if not _has_unspaced(text):
        return len(text.split())
    spaced = unspaced_run().sub("", text)
    return len(spaced.split()) + (len(text) - len(spaced)) / 2


def _has_unspaced(text: str) -> bool:
    """Whether it has a letter of a script without spaces. The pattern is slow, so the bytes are tried first."""
    return bool(
        text.encode("utf-8", "replace").translate(None, _SPACED_BYTES) and unspaced_run().search(text)
    )


class PageText:
    """The content is all but the boilerplate. The main text is the content less its short links and buttons."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self.around = Boilerplate(outline)
        is_content = self.around.pieces.translate(_INVERSE)
        self.places = list(compress(range(len(outline.pieces)), is_content))
        """Where the pieces of content stand."""
        self.kinds = bytes(compress(outline.kinds, is_content))
        """The kind of each piece of content."""
        self._content = list(compress(outline.pieces, is_content))
        self.main = self._writing(0, len(self.kinds))
        self.main_words = estimate_words(self.main)
        self.whole = " ".join(dict.fromkeys(outline.pieces))
        self.words = self.main_words if self.whole == self.main else estimate_words(self.whole)
        self.comments = [node.comment_content or "" for node, _ in outline.comments[:_MOST_COMMENTS]]
        self.placeholders = self._find_placeholders()
        """The places of the pieces of content that hold an unfilled `{{ }}` placeholder."""
        self.notices = self._find_notices()
        """The places of short pieces of content that say "loading" or ask for JavaScript."""
        headings = compress(self.places, self.kinds.translate(_IS_HEADING))
        self.bare_headings = [at for at in headings if self._ends_section(at + 1)]
        """The places of the content's headings that have nothing under them."""

    def _writing(self, start: int, end: int) -> str:
        """The main text in this range of the content. A repeated piece counts once, as it does for the label."""
        return " ".join(
            dict.fromkeys(compress(self._content[start:end], self.kinds[start:end].translate(_IS_WRITING)))
        )

    @property
    def core_words(self) -> float:
        """The main text's words within the `main` element or, without one, from the first heading on."""
        if main := self.around.main:
            start, end = bisect_left(self.places, main.start), bisect_left(self.places, main.end)
        else:
            start, end = self.kinds.find(HEADING), len(self.kinds)
        if start < 0:
            return 0
        return (
            self.main_words if end - start == len(self.kinds) else estimate_words(self._writing(start, end))
        )

    @property
    def form_controls(self) -> int:
        """The controls of forms that are the page's purpose: in the `main` element or right under the first `h1`."""
        outline, main = self._outline, self.around.main
        if main:
            first, last = main.start, main.end
        elif outline.titles:
            first, last = outline.titles[0], outline.titles[0] + _NEAR
        else:
            return 0
        return sum(
            [outline.kinds.count(CONTROL, *form) for form in self.around.forms if first <= form[0] < last]
        )

    @property
    def inner_words(self) -> float:
        """The main text's words without its first and last sentences, where notices and small print stand."""
        first, last = self.kinds.find(SENTENCE), self.kinds.rfind(SENTENCE)
        edges = " ".join(dict.fromkeys([self._content[at] for at in (first, last) if at >= 0]))
        return max(0, self.main_words - estimate_words(edges))

    @cached_property
    def pages(self) -> set[str]:
        """The addresses of the pages that the first links lead to."""
        hrefs = {anchor.attrs.sget("href") for anchor in self._outline.anchors[: 2 * ENOUGH_LINKS]}
        return {href for href in hrefs if href and not href.startswith(_NOT_PAGES)}

    def heading_before(self, at: int) -> int | None:
        """The place of a heading of the content that stands at most a line or two before this place."""
        place = self._outline.kinds.rfind(HEADING, max(0, at - _NEAR + 1), at)
        return place if place >= 0 and not self.around.pieces[place] else None

    def _ends_section(self, at: int) -> bool:
        """Whether a heading, the boilerplate or the end of the page comes at this place."""
        kinds = self._outline.kinds
        return at == len(kinds) or kinds[at] == HEADING or bool(self.around.pieces[at])

    @cached_property
    def filling_comments(self) -> dict[int, str]:
        """Comments such as "filled in by JavaScript", by place."""
        if not (comments := self.comments):
            return {}
        short = folded("\0".join([each if len(each) < _LONGEST_COMMENT else "" for each in comments]))
        return {
            self._outline.comments[at][1]: comments[at]
            for at, _ in sorted(REMARKS.locate(short, ("filled",)))
        }

    def _find_placeholders(self) -> list[int]:
        if "{{" not in self.main:
            return []
        return [
            at
            for at, piece in zip(self.places, self._content, strict=True)
            if any(0 < len(each) - len("{{}}") <= _LONGEST_PLACEHOLDER for each in PLACEHOLDER.findall(piece))
        ]

    def _find_notices(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {"loading": [], "javascript": []}
        if self._outline.is_long:
            return places
        pieces = self._content[:_PIECES_READ]
        short = folded("\0".join([piece if len(piece) < 3 * _SHORT else "" for piece in pieces]))
        for at, group in sorted(PHRASES.locate(short, places)):
            piece = " ".join(pieces[at].split())
            if "enable" in PHRASES.find(folded(piece)) if group == "javascript" else len(piece) < _SHORT:
                places[group].append(self.places[at])
        # A few words and an ellipsis mean "wait" in any language.
        if b"..." not in short and "…".encode() not in short:
            return places
        places["loading"] += [
            at
            for at, piece, kind in zip(self.places, pieces, self.kinds, strict=False)
            if kind == TEXT
            and 3 < len(piece) < _SHORT / 2
            and piece.endswith(("...", "…"))
            and piece.count(" ") < 4
            and at not in places["loading"]
        ]
        return places
