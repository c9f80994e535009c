"""Looks at the first letters of all of a large page's tags at once, for the screen."""

import string
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from jsgate.features.html.limits.open_elements import REPEATED_NAMES
from jsgate.features.html.limits.work import LONG_LINK, MAX_DEPTH


def _by_first_letters(values: Iterable[tuple[bytes, int]]) -> NDArray[np.int8]:
    """A table that gives a tag's value from the two bytes after its `<`."""
    table = np.zeros((256, 256), np.int8)
    for name, value in values:
        seconds = name[1:2] + name[1:2].upper() or b" \t\n\r\f/"
        table[np.ix_([name[0], name.upper()[0]], list(seconds))] = value
    return table.ravel()


_COPIED = _by_first_letters([*((name, 1) for name in REPEATED_NAMES), (b"a", 2)])
_STEPS = np.zeros(256 * 256, np.int8)
_STEPS.reshape(256, 256)[list(string.ascii_letters.encode())] = 1
_STEPS.reshape(256, 256)[ord("/")] = -1
_STEPS -= _by_first_letters(
    (name, 1) for name in (b"br", b"img", b"meta", b"link", b"input", b"path", b"source")
)


class TagScan:
    def __init__(self, markup: bytes) -> None:
        self._data = np.frombuffer(markup, np.uint8)
        self._opening = self._data[:-2] == ord("<")
        self.tags = int(np.count_nonzero(self._opening))

    def suspects(self) -> Iterable[tuple[int, int]] | None:
        """Where each tag that the parser may copy starts, and how many tags follow it.

        None if the page may nest too deep. That count is rough, but what it misses is too small to be costly.
        """
        starts = self._opening.nonzero()[0]
        # The two bytes after each `<`, as one number.
        letters = self._data[1:][starts].astype(np.intp) << 8 | self._data[2:][starts]
        if self.tags > MAX_DEPTH:
            depths = _STEPS[letters].cumsum()
            if (depths - np.minimum.accumulate(depths)).max() >= MAX_DEPTH - 1:
                return None
        kinds = _COPIED[letters]
        kinds[:-1][(kinds[:-1] == 2) & (starts[1:] - starts[:-1] > LONG_LINK)] = 1
        places = (kinds == 1).nonzero()[0]
        return zip(starts[places].tolist(), (self.tags - places).tolist(), strict=True)
