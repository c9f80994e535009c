"""Everything that the signals of version 1 read about one page."""

import re
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from jsgate.features.signals.version_1.containers import ScoredContainers
from jsgate.features.signals.version_1.outline import outline_of
from jsgate.features.signals.version_1.scripts import Noscript, Scripts
from jsgate.features.signals.version_1.text import Text
from jsgate.features.signals.version_1.vocabulary import FRAMEWORKS, estimate_words, folded, mark_of

_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_BREAKS = re.compile(rb'[\n"{}\[\]<>\\]')
_NOT_PROSE = re.compile(r"[=;_/|]|\w-\w+ \w+-\w|\d \d")
_MOST_SHOWN = 20_000
_PHRASE_WORDS = 4
_BARE_WORDS = 50
# Reading the prose in data is slow, and on a longer page it would not change the answer.
_MOST_WORDS_FOR_DATA = 150
_MOST_SCRIPTS = 2000
_DATA_READ = 30_000


class Survey:
    def __init__(self, tree: LexborHTMLParser, url: str | None) -> None:
        self.outline = outline = outline_of(tree)
        self.metas = [node.attributes for node in outline.kept["meta"][:40]]
        self.text = Text(outline)
        self.scripts = Scripts(outline.kept["script"][:_MOST_SCRIPTS], url, skim=self.text.is_long)
        self.noscript = Noscript(outline.kept["noscript"])
        self.noscript_words = 0 if self.noscript.asks_for_js else self.noscript.words
        self.containers = ScoredContainers(outline, self.text, self.scripts)
        short = self.main_words < _MOST_WORDS_FOR_DATA
        self.unshown = self._unshown_words() / (self.main_words + 30) if short else 0
        """The prose that a short page holds only as data, for each word of its main text."""
        self.containers.expect_data(self.unshown)
        if self._has_content_elsewhere():
            self.containers.dismiss()
        self.frameworks = self._framework_traits()
        """The families of the page's frameworks, and "prerendered" or "shell" if one of them has that mark."""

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

    def _unshown_words(self) -> float:
        """Words of prose in state and JSON-LD that are not in the text, the title or a description."""
        data = "\n".join(blob[:_DATA_READ] for blob in self.scripts.linked_data + self.scripts.state)
        data = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), data[:_DATA_READ])
        descriptions = [meta.get("content") or "" for meta in self.metas]
        shown = " ".join([self.title, *descriptions, self.text.main, self.text.boilerplate])[:_MOST_SHOWN]
        return sum(
            words
            for phrase in map(bytes.decode, set(_BREAKS.split(data.encode("utf-8", "replace"))))
            if len(phrase) >= 2 * _PHRASE_WORDS
            and (" " in phrase or not phrase.isascii())
            and (words := estimate_words(phrase)) >= _PHRASE_WORDS
            and len(_NOT_PROSE.findall(phrase)) <= words / 20
            and phrase.strip()[1:30] not in shown
        )

    def _has_content_elsewhere(self) -> bool:
        """In a copy in `noscript`, or in React's streamed segments, which follow their placeholders."""
        if self.noscript_words >= max(_BARE_WORDS, self.text.main_words):
            return True
        return not self.is_bare and any((node.id or "").startswith("B:") for node in self.outline.templates)

    def _framework_traits(self) -> set[str]:
        outline, marks = self.outline, [*self.scripts.marks, *self.containers.marks]
        for node in outline.shallow[:16] + outline.shallow[16:][-8:]:
            attributes = node.attributes
            marks.append(mark_of(node.tag or "", attributes.pop("id", None) or "", attributes))
        for meta in self.metas:
            name = meta.get("name") or ""
            marks.append(f"gen:{meta.get('content')}" if name.lower() == "generator" else name)
        marks += [node.attrs.sget("href")[:200] for node in outline.kept["link"][:10]]
        marks += [f"<!{comment[:20]} " for comment in self.text.comments]
        marks += [node.attrs.sget("data-dgst") for node in outline.templates[:20]]
        found = [group.split() for group in FRAMEWORKS.count(folded("\n".join(marks)))]
        present = {name for name, trait in found if trait not in ("prerendered", "shell")}
        return {trait for name, trait in found if name in present}
