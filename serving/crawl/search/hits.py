"""A matching page as the searcher sees it: its title, a snippet, and whether rendering made it findable."""

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from jsgate.serving.crawl.search.terms import fold_letters, mark_words, words_of

# These four are lengths in characters.
_SNIPPET = 200
_LEAD = 60
_LONGEST_TITLE = 200
_SENTENCE = 40
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")

Patterns = Sequence[re.Pattern[str]]


@dataclass(frozen=True, slots=True)
class Hit:
    url: str
    title: str
    pieces: tuple[str, ...]
    """The snippet, cut so that every second piece is a match."""
    only_rendered: bool | None
    """Whether the page would not have matched as it was downloaded. None if the download cannot be read."""

    @property
    def snippet(self) -> str:
        return "".join(self.pieces)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("url", "title", "snippet", "only_rendered")}


def hit_of(row: Mapping[str, Any], patterns: Patterns, downloaded: Callable[[], str | None]) -> Hit:
    """`downloaded` gives the text that the page had before it was rendered, if that is known."""
    lines = row["text"].split("\n")
    title = row.get("title") or lines[0] or row["url"]
    words = dict(zip(lines, map(words_of, lines), strict=True))
    found = {line: _matches(patterns, words[line]) for line in words}
    main = _main_lines(row, lines, words)
    # A menu or the footer is quoted only if nothing else shows why the page was found.
    if main and (any(map(found.get, main)) or _matches(patterns, words_of(title)) == len(patterns)):
        lines = main
    # A sentence tells more than a heading with the same words.
    best = max(range(len(lines)), key=lambda at: (found[lines[at]], len(lines[at]) >= _SENTENCE))
    snippet = _snippet(" ".join(lines[best : best + 10]), patterns)
    return Hit(row["url"], title[:_LONGEST_TITLE], snippet, _only_rendered(row, words, patterns, downloaded))


def main_words(row: Mapping[str, Any]) -> str:
    """The words of a row's main content, without the addresses of its links."""
    return words_of(_LINK_TARGET.sub("]", row.get("markdown") or ""))


def _matches(patterns: Patterns, words: str) -> int:
    return sum(bool(pattern.search(words)) for pattern in patterns)


def _main_lines(row: Mapping[str, Any], lines: list[str], words: Mapping[str, str]) -> list[str]:
    """The lines of the text that belong to the main content, which a row holds only as Markdown.

    Markdown puts marks inside a line, so a line counts if most of its pairs of adjacent words are there.
    """
    main = main_words(row).split()
    known = {*main, *pairwise(main)}

    def is_main(line: list[str]) -> bool:
        parts = list(pairwise(line)) or line
        return 2 * sum(part in known for part in parts) > len(parts)

    return [line for line in lines if is_main(words[line].split())]


def _only_rendered(
    row: Mapping[str, Any], words: Mapping[str, str], patterns: Patterns, downloaded: Callable[[], str | None]
) -> bool | None:
    if not row["rendered"]:
        return False
    # A match in the lines that script left alone saves parsing the download.
    changed = set(row.get("js_text", row["text"]).split("\n"))
    if _matches(patterns, " ".join(words[line] for line in words if line not in changed)) == len(patterns):
        return False
    text = downloaded()
    return None if text is None else _matches(patterns, words_of(text)) < len(patterns)


def _snippet(passage: str, patterns: Patterns) -> tuple[str, ...]:
    # Folding can change a text's length (ß becomes ss). Folding each letter alone shows where a match stood before.
    table = {letter: fold_letters(letter) for letter in set(passage)}
    letters = [table[letter] for letter in passage]
    words, ends = mark_words("".join(letters)), list(accumulate(map(len, letters)))
    spans = sorted(
        (bisect_right(ends, match.start()), bisect_right(ends, match.end() - 1) + 1)
        for pattern in patterns
        for match in pattern.finditer(words)
    )
    first = spans[0][0] if spans else 0
    start = max(0, first - _LEAD)
    if start and (space := passage.find(" ", start, first)) > 0:
        start = space + 1
    end = start + _SNIPPET
    if end < len(passage) and (space := passage.rfind(" ", end - _LEAD // 2, end)) > 0:
        end = space
    cuts = [start]
    for left, right in spans:
        if cuts[-1] <= left < end:
            cuts += [left, right]
    cuts.append(max(end, cuts[-1]))
    pieces = [passage[left:right] for left, right in pairwise(cuts)]
    pieces[0] = "…" * (start > 0) + pieces[0]
    pieces[-1] += "…" * (cuts[-1] < len(passage))
    return tuple(pieces)
