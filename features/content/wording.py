"""A passage's wording, which is its words in lower case with a space between them, and which words are new.

One string for each passage takes a tenth of the memory of one for each word.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice

import numpy as np
from numpy.typing import NDArray

from jsgate.features.html.words import split_words, weigh_words

_RUN = 3
_BATCH_WORDS = 50_000
_ODD_MULTIPLIER = 0x5851F42D4C957F2D

Hashes = NDArray[np.int64]


def wording_of(passage: str) -> str:
    return " ".join(split_words(passage))


def weigh(wording: str) -> float:
    """How many words it makes."""
    if wording.isascii():
        return _length(wording)
    # Weighed as one word, which spares splitting it, its letters show how much less they count.
    return _length(wording) + weigh_words([wording.replace(" ", "")]) - 1


def mark_new_words(known: Iterable[str], wordings: Sequence[str]) -> list[bytes]:
    """For each wording, none of them empty, a byte for each word: 1 if it is new.

    A word is new when no run of three around it, or its whole wording if that is shorter, is in the
    `known` wordings, read as one text. Runs are compared by a 64-bit hash.
    """
    if not wordings:
        return []
    words = np.fromiter(_hashes(wordings), np.int64)
    lengths = list(map(_length, wordings))
    ends = list(accumulate(lengths))
    owners = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    run_sizes = np.minimum(lengths, _RUN).astype(np.int8)[owners]
    searches = []
    for size in range(1, min(_RUN, len(words)) + 1):
        count = len(words) - size + 1
        starts = np.flatnonzero((run_sizes[:count] == size) & (owners[:count] == owners[size - 1 :]))
        if len(starts):
            searches.append((size, starts, _runs(words, size)[starts]))
    new = np.ones(len(words), np.bool_)
    for old in _batches(_hashes(known), max(_BATCH_WORDS, len(words))):
        for size, starts, runs in searches:
            if len(old) >= size:
                found = starts[_are_among(runs, _runs(old, size))]
                for offset in range(size):
                    new[found + offset] = False
    marks = new.tobytes()
    return [marks[end - length : end] for length, end in zip(lengths, ends, strict=True)]


def _length(wording: str) -> int:
    return wording.count(" ") + 1 if wording else 0


def _hashes(wordings: Iterable[str]) -> Iterator[int]:
    return map(hash, chain.from_iterable(map(str.split, wordings)))


def _batches(hashes: Iterator[int], size: int) -> Iterator[Hashes]:
    """They overlap, so that every run is whole in one of them."""
    batch = np.empty(0, np.int64)
    while len(more := np.fromiter(islice(hashes, size), np.int64)):
        yield (batch := np.concatenate([batch[1 - _RUN :], more]))


def _runs(words: Hashes, size: int) -> Hashes:
    """A hash of each run of `size` words."""
    runs = words[: len(words) - size + 1].copy()
    for offset in range(1, size):
        runs *= _ODD_MULTIPLIER
        runs += words[offset : offset + len(runs)]
    return runs


def _are_among(wanted: Hashes, known: Hashes) -> NDArray[np.bool_]:
    """Sorts `known` in place, where `np.isin` would make several copies of it."""
    known.sort()
    found: NDArray[np.bool_] = known.take(known.searchsorted(wanted), mode="clip") == wanted
    return found
