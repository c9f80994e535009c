"""A matching page as the searcher sees it: its title, a snippet, and whether rendering made it findable."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from jsgate.serving.crawl.search.terms import fold_letters, mark_words, words_of

_SNIPPET = 200
_LEAD = 60
_LONGEST_TITLE = 200
_SENTENCE = 40

Patterns = Sequence[re.Pattern[str]]


@dataclass(frozen=True, slots=True)
class Hit:
    url: str
    title: str
    pieces: tuple[str, ...]
    """The snippet, cut so that every second piece is a match."""
    only_rendered: bool | None
    """The static page would not have matched. None for a rendered row that does not say what script added."""

    @property
    def snippet(self) -> str:
        return "".join(self.pieces)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("url", "title", "snippet", "only_rendered")}


def hit_of(row: Mapping[str, Any], patterns: Patterns) -> Hit:
    lines = row["text"].split("\n")
    title = row.get("title") or lines[0] or row["url"]
    words = dict(zip(lines, map(words_of, lines), strict=True))
    found = {line: sum(bool(pattern.search(words[line])) for pattern in patterns) for line in words}
    # A sentence tells more than the menu entry or the heading with the same words.
    best = max(range(len(lines)), key=lambda at: (found[lines[at]], len(lines[at]) >= _SENTENCE))
    passage = " ".join(lines[best : best + 10])
    only_rendered = _only_rendered(row, words, patterns)
    return Hit(row["url"], title[:_LONGEST_TITLE], _snippet(passage, patterns), only_rendered)


def _only_rendered(row: Mapping[str, Any], words: Mapping[str, str], patterns: Patterns) -> bool | None:
    if not row["rendered"]:
        return False
    if "js_text" not in row:
        return None
    added = set(row["js_text"].split("\n"))
    title = "" if row.get("js_title") else words_of(row.get("title") or "")
    static = " ".join([title, *(words[line] for line in words if line not in added)])
    return not all(pattern.search(static) for pattern in patterns)


def _snippet(passage: str, patterns: Patterns) -> tuple[str, ...]:
    # Folding changes lengths, so each letter is folded alone to map the matches back.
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
