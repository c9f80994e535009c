"""Finds which words of a passage are new.

A passage is compared by its wording, which is its words in lower case with a space between them. Keeping that as
one string takes a tenth of the memory that a list of words would.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, tee

from jsgate.features.html.words import split_words, weigh_words

_RUN = 3


def wording_of(passage: str) -> str:
    return " ".join(split_words(passage))


def weigh(wording: str) -> float:
    """How many words a wording counts as. In a script without spaces, each letter counts as half a word."""
    if wording.isascii():
        return _length(wording)
    # `weigh_words` takes half a word off for each such letter. Passing one joined word saves splitting the text.
    return _length(wording) + weigh_words([wording.replace(" ", "")]) - 1


def mark_new_words(known: Iterable[str], wordings: Sequence[str]) -> list[bytes]:
    """For each wording, which must not be empty, gives a byte for each word: 1 if it is new, and otherwise 0.

    A word is new when no run of three around it, or its whole wording if that is shorter, is in the
    `known` wordings, read as one text. Runs are compared by a 64-bit hash.
    """
    wanted: dict[int, set[int]] = {}
    for wording in wordings:
        size = min(_RUN, _length(wording))
        wanted.setdefault(size, set()).update(_runs_in(wording, size))
    old = list(known) if wanted else []
    found = set().union(*(runs.intersection(_runs(old, size)) for size, runs in wanted.items()))
    return [_marks(wording, found) for wording in wordings]


def _marks(wording: str, found: set[int]) -> bytes:
    marks = bytearray(b"\1") * _length(wording)
    size = min(_RUN, len(marks))
    for start, run in enumerate(_runs_in(wording, size) if found else ()):
        if run in found:
            marks[start : start + size] = bytes(size)
    return bytes(marks)


def _length(wording: str) -> int:
    return wording.count(" ") + 1 if wording else 0


def _runs_in(wording: str, size: int) -> Iterator[int]:
    """Like `_runs`, but quicker for a single wording."""
    words = wording.split()
    return map(hash, zip(*(words, words[1:], words[2:])[:size], strict=False))


def _runs(wordings: Iterable[str], size: int) -> Iterator[int]:
    """A hash of each run of `size` words."""
    streams = tee(chain.from_iterable(map(str.split, wordings)), size)
    return map(hash, zip(*(islice(words, at, None) for at, words in enumerate(streams)), strict=False))
