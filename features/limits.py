"""Refuses pages whose size or shape would make the parser slow or large.

The parser cannot be interrupted, so the check comes first. Reading every tag in Python costs more
than the rest of a decision, so a cheap screen clears ordinary pages and only the others are read.
"""

import re

import numpy as np

from jsgate.errors import LimitError
from jsgate.features.nesting import (
    FORMATTING_NAMES,
    MAX_ATTRIBUTES,
    MAX_COPIED_BYTES,
    check_nesting,
    copy_cost,
)

MAX_BYTES = 16 * 1024 * 1024
MAX_TAGS = 400_000

# However this many tags nest, the parser needs a fraction of a second for them.
_HARMLESS_TAGS = 10_000
# Tags whose cost grows with the rest of the page: the parser copies an unclosed formatting tag
# into each later block, and merges the attributes of each `html` and `body` tag.
_REPEATED = re.compile(
    rb"<(?=[abcefhinstu])(?:(%b)[\s/][^<>]*+(?!>[^<]*+</\1>)|a[\s/][^>]{600,}+|(?:html|body)[\s/][^<>]*+)"
    % b"|".join(sorted(FORMATTING_NAMES - {b"a"})),
    re.I,
)
# Distinct attributes take at least three bytes each, and more than that from the 64th on.
_LONG_STRETCH = 3 * MAX_ATTRIBUTES
_CROWDED = re.compile(
    rb"<[a-zA-Z][^\s/<>]*+(?:[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:\"[^\"]*+\"|'[^']*+'|[^\s>]*+))?+){0,%d}+"
    rb"[\s/]*+([^>])?" % MAX_ATTRIBUTES
)
_BEFORE_VALUE = np.isin(np.arange(256), list(b"= \t\n\r\f"))


def check_size(html: bytes | str) -> None:
    if len(html) > MAX_BYTES:
        raise LimitError(f"the page is larger than the limit of {MAX_BYTES // 2**20} MiB")


def check_shape(markup: bytes) -> None:
    data = np.frombuffer(markup, np.uint8)
    tags = int(np.count_nonzero(data == ord("<")))
    if tags > MAX_TAGS:
        raise LimitError(f"the page has more than the limit of {MAX_TAGS:,} tags")
    if tags > _HARMLESS_TAGS or _may_multiply(markup, tags) or _may_be_crowded(markup):
        check_nesting(markup)


def _may_multiply(markup: bytes, tags: int) -> bool:
    return tags * sum(copy_cost(tag[0]) for tag in _REPEATED.finditer(markup)) > MAX_COPIED_BYTES


def _may_be_crowded(markup: bytes) -> bool:
    """Whether a tag may have too many attributes. It would lie in a long stretch that no `>` surely ends."""
    if len(markup) < _LONG_STRETCH:
        return False
    data = np.frombuffer(markup, np.uint8)
    ends = np.flatnonzero(data == ord(">"))
    for quote in b"\"'":
        quotes = np.flatnonzero(data == quote)
        may_open = np.concatenate(([False], _BEFORE_VALUE[data[quotes - 1]]))
        ends = ends[~may_open[quotes.searchsorted(ends)]]
    bounds = np.concatenate(([0], ends, [len(data)]))
    return any(
        tag[1]
        for at in np.flatnonzero(np.diff(bounds) > _LONG_STRETCH)
        for tag in _CROWDED.finditer(markup, bounds[at], bounds[at + 1])
    )
