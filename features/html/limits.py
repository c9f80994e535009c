"""Refuses pages whose size or shape would make the parser slow or large.

The parser cannot be interrupted, so the check comes first. Reading every tag in Python costs more
than the rest of a decision, so a cheap screen clears ordinary pages and only the others are read.
"""

import re
import string
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from jsgate.errors import LimitError
from jsgate.features.html.nesting import (
    ATTRIBUTE,
    FORMATTING_NAMES,
    MAX_ATTRIBUTES,
    MAX_COPIED_BYTES,
    MAX_DEPTH,
    check_nesting,
    copy_cost,
)

MAX_BYTES = 16 * 1024 * 1024
MAX_TAGS = 250_000

Places = NDArray[np.intp]

# However this many tags nest, the parser needs a fraction of a second for them.
_HARMLESS_TAGS = 12_000
_LIGHT_BYTES = 300_000
_LIGHT_TAGS = 5000
_LONG_LINK = 600
_LONG_STRETCH = 4 * MAX_ATTRIBUTES

# The parser copies an unclosed formatting tag into each later block, and merges the attributes of
# each `html` and `body` tag. Tags without attributes are copied three times at most.
_REPEATED_NAMES = sorted(FORMATTING_NAMES - {b"a"} | {b"html", b"body"})
_REPEATED = re.compile(rb"<(%b|a)[\s/](?:%b)*+" % (b"|".join(_REPEATED_NAMES), ATTRIBUTE), re.I)
_CLOSED_SOON = re.compile(
    rb"[^<]*+(?:</?(?:a|b|i|em|strong|span|br|img|svg|use|path|code)\b[^<]*+){0,12}?</(%b|a)>"
    % b"|".join(_REPEATED_NAMES)
)
_CROWDED = re.compile(rb"<[a-zA-Z][^\s/<>]*+(?:%b){0,%d}+[\s/]*+([^>])?" % (ATTRIBUTE, MAX_ATTRIBUTES))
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


def check_size(html: bytes | str) -> None:
    if len(html) > MAX_BYTES:
        raise LimitError(f"the page is larger than the limit of {MAX_BYTES // 2**20} MiB")


def is_light(body: bytes) -> bool:
    """Whether the page is too small to take long, whatever its shape."""
    if len(body) > _LIGHT_BYTES:
        return False
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord("<"))) <= _LIGHT_TAGS


def check_shape(markup: bytes) -> None:
    check_size(markup)
    if len(markup) < 3 * MAX_DEPTH:
        return
    data = np.frombuffer(markup, np.uint8)
    opening = data[:-2] == ord("<")
    if np.count_nonzero(opening) > MAX_TAGS:
        raise LimitError(f"the page has more than the limit of {MAX_TAGS:,} tags")
    starts = opening.nonzero()[0]
    letters = data[1:][starts].astype(np.intp) << 8 | data[2:][starts]
    if (
        len(starts) > _HARMLESS_TAGS
        or _may_nest(letters)
        or _may_multiply(markup, starts, letters)
        or _may_be_crowded(markup)
    ):
        check_nesting(markup)


def _may_nest(letters: Places) -> bool:
    """A rough count of open tags. What it misses is too small to be costly."""
    if len(letters) <= MAX_DEPTH:
        return False
    depths = _STEPS[letters].cumsum()
    return bool((depths - np.minimum.accumulate(depths)).max() >= MAX_DEPTH - 1)


def _may_multiply(markup: bytes, starts: Places, letters: Places) -> bool:
    kinds = _COPIED[letters]
    # Only one link is ever open, so it counts only when it is long.
    kinds[:-1][(kinds[:-1] == 2) & (starts[1:] - starts[:-1] > _LONG_LINK)] = 1
    suspects = (kinds == 1).nonzero()[0]
    allowed, read = MAX_COPIED_BYTES, 0
    for start, later_tags in zip(starts[suspects].tolist(), (len(starts) - suspects).tolist(), strict=True):
        if start >= read and (tag := _REPEATED.match(markup, start)):
            read = tag.end()
            closer = _CLOSED_SOON.match(markup, read)
            if not (closer and closer[1] == tag[1]):
                allowed -= later_tags * copy_cost(markup[tag.end(1) : read])
    return allowed < 0


def _may_be_crowded(markup: bytes) -> bool:
    """Whether a tag may have too many attributes. Hops between `>` that no quote can be hiding."""
    at = 0
    while at + _LONG_STRETCH < len(markup):
        end = markup.rfind(b">", at, at + _LONG_STRETCH)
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
