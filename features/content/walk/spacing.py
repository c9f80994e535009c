"""Where a space belongs between two pieces of text, which the white space in the source does not always tell."""

from itertools import pairwise
from operator import add
from unicodedata import east_asian_width

from jsgate.features.html.words import unspaced_run

OPENED, CLOSED = 1, 2
"""Bits that say whether an element such as `a` or `span` opened or closed between two texts.

Style sheets often set such elements apart, so `<a>Home</a><a>About</a>` is two words.
"""


def collapse(text: str) -> str:
    """Each run of white space becomes a space, but a line break within Chinese or Japanese text goes."""
    if "\n" in text and not text.isascii():
        lines = list(filter(None, map(str.strip, text.split("\n"))))
        gaps = ("" if joins_across_lines(left, right) else " " for left, right in pairwise(lines))
        text = lines[0] + "".join(map(add, gaps, lines[1:]))
    return " ".join(text.split())


def joins_across_lines(left: str, right: str) -> bool:
    return _is_wide(left[-1]) and _is_wide(right[0])


def _is_wide(letter: str) -> bool:
    """Whether a letter is Chinese or Japanese. Korean and emoji are wide too, but are written with spaces."""
    is_spaced = "\uac00" <= letter <= "\ud7a3" or "\U0001f000" <= letter < "\U00020000" or letter < "\u3000"
    return not is_spaced and east_asian_width(letter) in ("W", "F", "H")


def are_two_words(left: str, right: str, edges: int) -> bool:
    """Whether two text nodes with no space between them would read as one word, and are not one."""
    last, first = left[-1], right[0]
    if not last.isalnum():
        return False
    if not first.isalnum():
        return edges == OPENED | CLOSED and first in "/$£€" and len(right) > 1
    if not (last + first).isascii() and unspaced_run().search(last + first):
        return False
    if left.lstrip()[0] in "^_":
        return not first.isupper()  # `log_2 n` takes a space, and `H_2O` does not.
    if edges == OPENED | CLOSED:
        return len(left.strip()) + len(right) > 2  # An animated word has an element for each letter.
    return (last.islower() and not first.islower()) or (last.isdigit() and first.isupper())
