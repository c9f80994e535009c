"""Everything that the retired signals read about one page."""

from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from jsgate.features.html.phrases import folded
from jsgate.features.html.sites import site_of
from jsgate.features.signals.fingerprints import Fingerprints, page_marks
from jsgate.features.signals.noscript import Noscript
from jsgate.features.signals.retired.containers import ScoredContainers
from jsgate.features.signals.retired.outline import retired_outline_of
from jsgate.features.signals.retired.text import RetiredText
from jsgate.features.signals.scripts import Scripts
from jsgate.features.signals.state import unseen_words

_BARE_WORDS = 50
# Reading the prose in data is slow, and on a longer page it would not change the answer.
_MOST_WORDS_FOR_DATA = 150
_MOST_SCRIPTS = 2000
_DATA_READ = 30_000


class RetiredSurvey:
    def __init__(self, tree: LexborHTMLParser, url: str | None) -> None:
        self.outline = outline = retired_outline_of(tree)
        self.metas = [node.attributes for node in outline.kept["meta"][:40]]
        self.text = RetiredText(outline)
        self.scripts = Scripts(outline.kept["script"][:_MOST_SCRIPTS], site_of(url), skim=self.text.is_long)
        self.noscript = Noscript(outline.kept["noscript"])
        self.noscript_words = 0 if self.noscript.asks_for_js else self.noscript.words
        self.containers = ScoredContainers(outline, self.text, self.scripts)
        short = self.main_words < _MOST_WORDS_FOR_DATA
        self.unshown = self.unshown_words(_DATA_READ) / (self.main_words + 30) if short else 0
        """The prose that a short page holds only as data, for each word of its main text."""
        self.containers.expect_data(self.unshown)
        if self._has_content_elsewhere():
            self.containers.dismiss()
        self.fingerprints = Fingerprints(self._digest())

    @cached_property
    def words(self) -> float:
        """What a crawler has without a browser, a copy of the page in `noscript` included."""
        return self.text.words + self.noscript_words

    @cached_property
    def main_words(self) -> float:
        return self.text.main_words + self.noscript_words

    @cached_property
    def links(self) -> int:
        return len(self.text.pages) + self.noscript.links

    @property
    def is_bare(self) -> bool:
        """Whether the page has almost no main text."""
        return self.main_words < _BARE_WORDS

    @cached_property
    def title(self) -> str:
        titles = self.outline.kept["title"]
        return " ".join(titles[0].text()[:300].split()) if titles else ""

    def unshown_words(self, read: int) -> float:
        """Words of prose in state and JSON-LD that are not in the text, the title or a description."""
        if not (data := self.scripts.linked_data + self.scripts.state):
            return 0
        descriptions = [meta.get("content") or "" for meta in self.metas]
        return unseen_words(
            data, " ".join([self.title, *descriptions, self.text.main, self.text.boilerplate]), read
        )

    def _has_content_elsewhere(self) -> bool:
        """In a copy in `noscript`, or in React's streamed segments, which follow their placeholders."""
        if self.noscript_words >= max(_BARE_WORDS, self.text.main_words):
            return True
        return not self.is_bare and any((node.id or "").startswith("B:") for node in self.outline.templates)

    def _digest(self) -> bytes:
        outline = self.outline
        outer = outline.shallow[:16] + outline.shallow[16:][-8:]
        marks = page_marks(outer, self.metas, outline.kept["link"], self.text.comments, outline.templates)
        return folded("\n".join([*self.scripts.marks, *self.containers.marks, *marks]))
