"""A quick look at a page that tells whether it could be costly to parse. In doubt, it says that it could."""

import re
import string
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jsgate.features.html.limits.open_elements import FORMATTING_NAMES
from jsgate.features.html.limits.work import ATTRIBUTE, ATTRIBUTE_NAME, MAX_ATTRIBUTES, MAX_DEPTH, copy_cost

_LONG_LINK = 600
# Thousands of different names take at least this much room each.
_BYTES_FOR_A_NAME = 4
_SAMPLES_FOR_AN_ALLOWANCE = 4

# The parser copies an unclosed formatting tag into each later block, and merges the attributes of
# each `html` and `body` tag. Tags without attributes are copied three times at most.
_REPEATED_NAMES = sorted(FORMATTING_NAMES - {b"a"} | {b"html", b"body"})
_REPEATED = re.compile(rb"<(%b|a)[\s/](?:%b)*+" % (b"|".join(_REPEATED_NAMES), ATTRIBUTE), re.I)
_CLOSED_SOON = re.compile(
    rb"[^<]*+(?:</?(?:a|b|i|em|strong|span|br|img|svg|use|path|code)\b[^<]*+){0,12}?</(%b|a)>"
    % b"|".join(_REPEATED_NAMES)
)
_CROWDED = re.compile(rb"<[a-zA-Z][^\s/<>]*+(?:%b){0,%d}+[\s/]*+([^>])?" % (ATTRIBUTE, MAX_ATTRIBUTES))
_CODE_OR_COMMENT = re.compile(
    rb"<!--(?:[^>]*+>)+?(?<=-->)|<!--.*|<(script|style)\b(?:[^<]++|<(?!/(?i:\1)))*+", re.S
)
_HIDING = re.compile(rb"-->|</(?:script|style|textarea|title|xmp|iframe|no)", re.I)


def _by_first_letters(values: Iterable[tuple[bytes, int]]) -> NDArray[np.int8]:
    """A table that gives a tag's value from the two bytes after its `<`."""
    table = np.zeros((256, 256), np.int8)
    for name, value in values:
        seconds = name[1:2] + name[1:2].upper() or b" \t\n\r\f/"
        table[np.ix_([name[0], name.upper()[0]], list(seconds))] = value
    return table.ravel()


_COPIED = _by_first_letters([*((name, 1) for name in _REPEATED_NAMES), (b"a", 2)])
_STEPS = np.zeros(256 * 256, np.int8)
_STEPS.reshape(256, 256)[list(string.ascii_letters.encode())] = 1
_STEPS.reshape(256, 256)[ord("/")] = -1
_STEPS -= _by_first_letters(
    (name, 1) for name in (b"br", b"img", b"meta", b"link", b"input", b"path", b"source")
)
_BEFORE_VALUE = frozenset(b"= \t\n\r\f")


class Allowance(NamedTuple):
    """How much a page may have of each thing whose cost grows faster than its amount."""

    tags: int
    tag_bytes: int
    """A shorter tag is not searched for too many attributes."""
    attributes: int
    copied_bytes: int
    tags_times_text: int
    """At worst, each tag has the parser copy all the text before it."""


class Screen:
    def __init__(self, markup: bytes) -> None:
        self._markup = markup
        self._data = np.frombuffer(markup, np.uint8)
        self._opening = self._data[:-2] == ord("<")
        self.tags = int(np.count_nonzero(self._opening))
        """The number of `<` characters."""

    def clears(self, allowance: Allowance) -> bool:
        if self.tags > allowance.tags:
            return False
        starts = self._opening.nonzero()[0]
        # The two bytes after each `<`, as one number.
        letters = self._data[1:][starts].astype(np.intp) << 8 | self._data[2:][starts]
        return not (
            self._may_nest(letters)
            or self._may_multiply(starts, letters, allowance.copied_bytes)
            or _may_be_crowded(self._markup, allowance.tag_bytes)
            # A script with `<` in it looks like markup. Taking the scripts out is slow, so it comes second.
            or (
                _may_have_too_much(self._markup, self.tags, allowance)
                and _may_have_too_much(_CODE_OR_COMMENT.sub(b"<!>", self._markup), self.tags, allowance)
            )
        )

    def _may_nest(self, letters: NDArray[np.intp]) -> bool:
        """A rough count of open tags. What it misses is too small to be costly."""
        if self.tags <= MAX_DEPTH:
            return False
        depths = _STEPS[letters].cumsum()
        return bool((depths - np.minimum.accumulate(depths)).max() >= MAX_DEPTH - 1)

    def _may_multiply(self, starts: NDArray[np.intp], letters: NDArray[np.intp], allowed: int) -> bool:
        markup, kinds = self._markup, _COPIED[letters]
        # Only one link is ever open, so it counts only when it is long.
        kinds[:-1][(kinds[:-1] == 2) & (starts[1:] - starts[:-1] > _LONG_LINK)] = 1
        suspects = (kinds == 1).nonzero()[0]
        read = 0
        for start, later_tags in zip(starts[suspects].tolist(), (self.tags - suspects).tolist(), strict=True):
            if start >= read and (tag := _REPEATED.match(markup, start)):
                read = tag.end()
                closer = _CLOSED_SOON.match(markup, read)
                if not (closer and closer[1] == tag[1]):
                    allowed -= later_tags * copy_cost(markup[tag.end(1) : read])
                    if allowed < 0:
                        return True
        return False


def _may_have_too_much(markup: bytes, tags: int, allowance: Allowance) -> bool:
    """Estimates the attributes and the text from the tags that lie at even steps through the page."""
    harmless_bytes = allowance.attributes * _BYTES_FOR_A_NAME
    if len(markup) < harmless_bytes:
        return False
    step = harmless_bytes // _SAMPLES_FOR_AN_ALLOWANCE
    attributes = text = 0.0
    read = 0
    for at in range(step, len(markup), step):
        if at < read or (start := markup.rfind(b"<", read, at + 1)) < 0:
            continue
        read = markup.find(b"<", at + 1) % (len(markup) + 1)
        if markup.startswith((b"<script", b"<style"), start):
            continue
        # A long stretch is sure to be sampled, and a short one stands for others like it.
        weight = max(1.0, step / (read - start))
        first_end = markup.find(b">", start, read)
        last_end = read if first_end < 0 else markup.rfind(b">", start, read)
        names = ATTRIBUTE_NAME.findall(markup, start + 1, min(last_end, start + harmless_bytes + 1))
        attributes += weight * (len(names) - 1)
        text += weight * (read - first_end if first_end >= 0 else 0)
        if attributes > allowance.attributes or text * tags > allowance.tags_times_text:
            return True
    return False


def _may_be_crowded(markup: bytes, tag_bytes: int) -> bool:
    """Whether a tag may have too many attributes. Hops between `>` that no quote can be hiding."""
    at = 0
    while at + tag_bytes < len(markup):
        end = markup.rfind(b">", at, at + tag_bytes)
        if end >= 0 and not _may_be_quoted(markup, at, end):
            at = end + 1
        elif (at := markup.find(b"<", at)) >= 0 and (tag := _CROWDED.search(markup, at)):
            if tag[1]:
                return True
            at = _end_of(tag)
        else:
            break
    return False


def _end_of(tag: re.Match[bytes]) -> int:
    """What looks like a tag may start in a comment or a script, and hide a real one after its end."""
    markup, (start, end) = tag.string, tag.span()
    # A long tag is mostly inline data, through which `find` is far quicker than a pattern.
    if markup.find(b"<", start + 1, end) < 0 and markup.find(b">", start, end) < 0:
        return end
    return (_HIDING.search(markup, start, end) or tag).end()


def _may_be_quoted(markup: bytes, start: int, end: int) -> bool:
    double, single = markup.rfind(b'"', start, end), markup.rfind(b"'", start, end)
    return (double > 0 and markup[double - 1] in _BEFORE_VALUE) or (
        single > 0 and markup[single - 1] in _BEFORE_VALUE
    )
