"""The lists of `words.toml`, and the ways in which words are found and counted."""

import re
import tomllib
from collections import Counter
from collections.abc import Container, Mapping
from pathlib import Path

from ahocorasick_rs import BytesAhoCorasick

_LISTS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
_TOKEN = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_UNSPACED_RUN = re.compile(
    "[\u0e01-\u0e4e\u0e81-\u0ecd\u0f40-\u0fbc\u1000-\u103f\u1780-\u17d3\u3041-\u30fa\u30fc\uff66-\uff9f"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]+"
)
_SAMPLE = 1200

NAMES: dict[str, frozenset[str]] = {kind: frozenset(words) for kind, words in _LISTS["names"].items()}


def folded(text: str) -> bytes:
    return text.encode("utf-8", "replace").lower()


class Lexicon:
    """Named groups of strings to look for in `folded` text."""

    def __init__(self, groups: Mapping[str, list[str]]) -> None:
        entries = {
            (folded(spelling), group)
            for group, strings in groups.items()
            for string in strings
            for spelling in (string, string.capitalize())
        }
        strings, self._groups = zip(*entries, strict=True)
        self._matches = BytesAhoCorasick(list(strings)).find_matches_as_indexes

    def count(self, text: bytes) -> Counter[str]:
        return Counter(self._groups[index] for index, _, _ in self._matches(text, True))

    def locate(self, text: bytes, groups: Container[str]) -> set[tuple[int, str]]:
        """Which of the groups occur in which of the text's NUL-separated parts."""
        hits = ((end, self._groups[index]) for index, _, end in self._matches(text, True))
        return {(text.count(0, 0, end), group) for end, group in hits if group in groups}


PHRASES, REMARKS, ADDRESSES, TRACKING, CODE, FRAMEWORKS = (
    Lexicon(_LISTS[name]) for name in ("phrases", "remarks", "addresses", "tracking", "code", "frameworks")
)


def tokens_of(name: str) -> frozenset[str]:
    words = map(str.lower, _TOKEN.findall(name))
    return frozenset(word.removesuffix("s") if len(word) > 3 else word for word in words)


def names_a_mount(words: frozenset[str]) -> bool:
    return words == {"content"} or (bool(words & NAMES["mount"]) and words <= NAMES["beside_mount"])


def names_boilerplate(words: frozenset[str]) -> bool:
    return bool(words & NAMES["boilerplate"]) and words <= NAMES["beside_boilerplate"]


def estimate_words(text: str) -> float:
    """Runs between spaces, and half a word for each letter of an unspaced script. A long text is sampled."""
    if len(text) > _SAMPLE:
        step = len(text) // 8
        sample = "".join(text[at : at + _SAMPLE // 8] for at in range(0, 8 * step, step))
        return round(estimate_words(sample) * len(text) / len(sample))
    spaced = _UNSPACED_RUN.sub("", text)
    return len(spaced.split()) + (len(text) - len(spaced)) / 2


def mark_of(tag: str, name: str, attributes: dict[str, str | None]) -> str:
    """An element with this id and these other attributes, as the frameworks' marks spell it."""
    return f"<{tag} #{name} [{' ['.join(attributes)} client={attributes.get('client')}"
