"""What a word is, in scripts written with spaces and without."""

import re
from collections.abc import Iterator, Sequence

UNSPACED = (
    "\u0e01-\u0e4e\u0e81-\u0ecd\u0f40-\u0fbc\u1000-\u103f\u1780-\u17d3"  # Thai, Lao, Tibetan, Burmese, Khmer
    "\u3041-\u30fa\u30fc\uff66-\uff9f"  # kana
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # Han
)
"""The letters of the scripts written without spaces, as the inside of a character class."""

# `\w` leaves out accents and vowel signs, which would cut a Hindi or Arabic word into pieces.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0971-\u0df3"
_LETTER = rf"[^\W\d_{UNSPACED}]"
_WORD = re.compile(rf"[{UNSPACED}]|{_LETTER}(?:{_LETTER}+|[{_MARKS}])+")
_UNSPACED_LETTER = re.compile(f"[{UNSPACED}]")

PLACEHOLDER = re.compile(r"\{\{[^{}]*\}\}")
"""A template's `{{ name }}` that no script has filled yet."""


def _blank_placeholders(text: str) -> str:
    return PLACEHOLDER.sub(lambda placeholder: " " * len(placeholder[0]), text) if "{{" in text else text


def split_words(text: str) -> tuple[str, ...]:
    """The words of a text in lower case; each letter of an unspaced script is an item.

    Numbers, lone letters and `{{ }}` placeholders are not words.
    """
    return tuple(map(str.lower, _WORD.findall(_blank_placeholders(text))))


def find_words(text: str) -> Iterator[re.Match[str]]:
    """Where the items of `split_words` stand."""
    return _WORD.finditer(_blank_placeholders(text))


def weigh_words(words: Sequence[str]) -> float:
    """How many words these items make: a letter of an unspaced script is half of one."""
    return len(words) - len(_UNSPACED_LETTER.findall("".join(words))) / 2
