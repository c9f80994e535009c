"""Everything that the signals and the rules read about one page.

What the rules need on every page is read at once. The rest is worked out on first use, so a signal that the loaded
model does not name costs nothing.
"""

from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from jsgate.features.html.phrases import folded
from jsgate.features.html.sites import site_of
from jsgate.features.signals.containers import Containers
from jsgate.features.signals.fingerprints import Fingerprints, page_marks
from jsgate.features.signals.gaps import Gap, find_gaps
from jsgate.features.signals.noscript import Noscript
from jsgate.features.signals.outline import outline_of
from jsgate.features.signals.scripts import Scripts
from jsgate.features.signals.state import EmbeddedText, embedded_text
from jsgate.features.signals.text import PageText

_BARE_WORDS = 50
# Reading the prose in scripts is slow, and beside a longer main text it would not change the answer.
_MOST_WORDS_FOR_DATA = 200
_DATA_READ = 15_000
_LEAST_WORDS_A_LETTER = 0.1
_OUTER_ELEMENTS = 24


class Survey:
    def __init__(self, tree: LexborHTMLParser, url: str | None) -> None:
        self.tree = tree
        self.url = url
        self.outline = outline = outline_of(tree)
        self.metas = [node.attributes for node in outline.kept["meta"][:40]]
        titles = outline.kept["title"]
        self.title = " ".join(titles[0].text()[:300].split()) if titles else ""
        self.text = PageText(outline)
        self.scripts = Scripts(outline.kept["script"], site_of(url), skim=outline.is_long)
        self.noscript = Noscript(outline.kept["noscript"])
        self.containers = Containers(outline, self.text, self.scripts)
        copy = self.noscript.copy_of_page(self.title) if self.noscript.words > self.text.main_words else None
        self.has_copy = copy is not None
        """Whether `noscript` holds a copy of the page."""
        self.content = copy or self.text
        """What a crawler has without a browser: that copy, or else the page's own text."""
        if self.has_copy:
            self.containers.dismiss()
        self.fingerprints = Fingerprints(self._digest())

    @property
    def words(self) -> float:
        """The words that a crawler has without a browser, with an estimate for the unread end of a long page."""
        return self.text.words + (self.content.words if self.has_copy else 0) + self._unread_words

    @property
    def main_words(self) -> float:
        return self.content.main_words + self._unread_words

    @cached_property
    def _unread_words(self) -> float:
        """A rough count of the words after the point where the walk stopped. No signal reads it."""
        if not self.outline.is_long or (body := self.tree.body) is None:
            return 0
        code = sum([len(node.text(strip=True)) for node in body.css("script, style, noscript")])
        letters, read = len(body.text(strip=True)) - code, sum(map(len, self.outline.pieces))
        return round(max(0, letters - read) * max(self.text.words / (read + 1), _LEAST_WORDS_A_LETTER))

    @property
    def links(self) -> int:
        return len(self.text.pages | self.content.pages)

    @cached_property
    def own_links(self) -> int:
        """How many of the first links lead to pages of the same site."""
        site = site_of(self.url)
        return sum(["//" not in href[:8] or bool(site and site in href) for href in self.text.pages])

    @property
    def frameworks(self) -> tuple[str, ...]:
        return self.fingerprints.names

    @property
    def is_bare(self) -> bool:
        """Whether the page has almost no main text."""
        return self.content.main_words < _BARE_WORDS and not self.outline.is_long

    @property
    def looks_like_shell(self) -> bool:
        """Whether the page has almost no main text and is made with a JavaScript framework."""
        return self.is_bare and bool(self.fingerprints.families & {"client", "hybrid"})

    @cached_property
    def gaps(self) -> list[Gap]:
        return [] if self.has_copy else find_gaps(self.outline, self.text, self.scripts, self.containers)

    @cached_property
    def unshown(self) -> EmbeddedText:
        """`embedded_text` for the start of the scripts only, which is quick enough for a signal."""
        return self.embedded_text(_DATA_READ if self.content.main_words < _MOST_WORDS_FOR_DATA else 0)

    def embedded_text(self, read: int = 200_000) -> EmbeddedText:
        """The prose in scripts that is not in the text, the title or a description."""
        if not (read and self.scripts.data):
            return EmbeddedText(0, None)
        descriptions = [meta.get("content") or "" for meta in self.metas]
        shown = " ".join([self.title, *descriptions, self.content.main, self.content.whole])
        return embedded_text(self.scripts.data, shown, read)

    def _digest(self) -> bytes:
        """The parts of the page in which `Fingerprints` looks for marks."""
        outline = self.outline
        outer = [node for level in outline.outer for node in level[:_OUTER_ELEMENTS]][:_OUTER_ELEMENTS]
        templates = [node for node, _ in outline.templates]
        marks = page_marks(outer, self.metas, outline.kept["link"], self.text.comments, templates)
        return folded("\n".join([*self.scripts.marks, *self.containers.marks, *marks]))
