"""How much text of each sort a box holds."""

from collections.abc import Iterable
from itertools import accumulate
from operator import mul

from jsgate.features.content.walk.boxes import Box
from jsgate.features.content.walk.reader import Walk

_SENTENCE_BYTES = 80
_SHORT_LINK_BYTES = 50


class Measures:
    """Lengths are in bytes of UTF-8, which evens out languages: Chinese needs fewer letters, but more bytes for each.

    *Prose* is the text of the lines that have a sentence's worth outside their links.
    """

    def __init__(self, walk: Walk) -> None:
        self._lengths = lengths = list(map(len, map(str.encode, walk.texts)))
        count = len(lengths)
        outside_links, self._is_linked, is_short_link = lengths.copy(), bytearray(count), bytearray(count)
        for link in walk.links:
            start, end = link.start, link.end
            outside_links[start:end], self._is_linked[start:end] = bytes(end - start), b"\1" * (end - start)
            if end - start == 1 and lengths[start] <= _SHORT_LINK_BYTES:
                is_short_link[start] = 1
        self._is_prose, unlinked = bytearray(count), _totals(outside_links)
        starts = [at for at, text in enumerate(walk.texts) if text[0] == "\n"]
        for start, end in zip(starts, [*starts[1:], count], strict=False):
            if unlinked[end] - unlinked[start] >= _SENTENCE_BYTES:
                self._is_prose[start:end], self._is_linked[start:end] = (
                    b"\1" * (end - start),
                    bytes(end - start),
                )
        self._is_short_link = is_short_link
        self._add_up()

    def discount(self, boxes: Iterable[Box]) -> None:
        """From now on the text of these boxes counts for nothing."""
        if counted := list(filter(self.text, boxes)):
            for box in counted:
                self._lengths[box.start : box.end] = bytes(box.end - box.start)
            self._add_up()

    def _add_up(self) -> None:
        """Makes running totals, from which the amount in any box is one subtraction."""
        lengths = self._lengths
        self._text = _totals(lengths)
        self._linked = _totals(map(mul, lengths, self._is_linked))
        self._prose = _totals(map(mul, lengths, self._is_prose))

    def text(self, box: Box) -> int:
        return self._text[box.end] - self._text[box.start]

    def linked(self, box: Box) -> int:
        """The text of links that stand outside prose."""
        return self._linked[box.end] - self._linked[box.start]

    def prose(self, box: Box) -> int:
        return self._prose[box.end] - self._prose[box.start]

    def prose_between(self, start: int, end: int) -> int:
        return self._prose[end] - self._prose[start]

    def phrases(self, box: Box) -> int:
        """How many passages it holds, not counting separators such as " | "."""
        return sum(length > 3 for length in self._lengths[box.start : box.end])

    def short_links(self, box: Box) -> int:
        """How many of its links are one short phrase, as in a menu. A card's link is longer, or has several parts."""
        return self._is_short_link.count(1, box.start, box.end)

    def is_mostly_links(self, box: Box) -> bool:
        """Whether half its text is in links. A single link does not count, since it is more likely an item's title."""
        return box.end_href - box.first_href > 1 and 2 * self.linked(box) >= self.text(box)


def _totals(values: Iterable[int]) -> list[int]:
    return list(accumulate(values, initial=0))
