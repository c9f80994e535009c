"""What a word is, in scripts written with spaces and without."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

UNSPACED = (
    "\u0e01-\u0e4e\u0e81-\u0ecd\u0f40-\u0fbc\u1000-\u103f\u1780-\u17d3"  # Thai, Lao, Tibetan, Burmese, Khmer
    "\u3041-\u30fa\u30fc\uff66-\uff9f"  # kana
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # Han
)
"""The letters of the scripts written without spaces, as the inside of a character class."""

# `\w` leaves out accents and vowel signs, which would cut a Hindi or Arabic word into pieces.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0971-\u0df3"
_LETTER = rf"[^\W\d_{UNSPACED}]"
# Turns ASCII letters to lower case, and all else to spaces.
_ASCII_LETTERS = bytes(code | 32 if bytes([code]).isalpha() else 32 for code in range(256))

PLACEHOLDER = re.compile(r"\{\{[^{}]*\}\}")
"""A template's `{{ name }}` that no script has filled yet."""


@cache
def _word() -> re.Pattern[str]:
    """This pattern and the next are compiled on first use, since character classes this large take long."""
    return re.compile(rf"[{UNSPACED}]|{_LETTER}(?:{_LETTER}+|[{_MARKS}])+")


@cache
def unspaced_run() -> re.Pattern[str]:
    return re.compile(f"[{UNSPACED}]+")


def _blank_placeholders(text: str) -> str:
    return PLACEHOLDER.sub(lambda placeholder: " " * len(placeholder[0]), text) if "{{" in text else text


def split_words(text: str) -> tuple[str, ...]:
    """The words of a text in lower case; each letter of an unspaced script is an item.

    Numbers, lone letters and `{{ }}` placeholders are not words.
    """
    text = _blank_placeholders(text)
    if text.isascii():  # Five times as fast as the pattern.
        return tuple(
            [word for word in text.encode().translate(_ASCII_LETTERS).decode().split() if len(word) > 1]
        )
    return tuple(map(str.lower, _word().findall(text)))


def find_words(text: str) -> Iterator[re.Match[str]]:
    """Where the items of `split_words` stand."""
    return _word().finditer(_blank_placeholders(text))


def weigh_words(words: Sequence[str]) -> float:
    """How many words these items make: a letter of an unspaced script is half of one."""
    return len(words) - sum(map(len, unspaced_run().findall("".join(words)))) / 2
