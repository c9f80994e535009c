"""Patterns for stretches of markup that need no repair, so that the parser reads them in linear time.

A huge page is nearly always a long run of small, well-formed items or table rows. One match passes over
thousands of their tags. The markup is in lower case.
"""

import re
from functools import cache
from itertools import count

from jsgate.features.html.limits.work import ATTRIBUTE

_INLINE = (
    "a|span|b|i|strong|em|code|small|sup|sub|u|font|time|abbr|label|option|tt|var|kbd|svg|path|use|g|"
    "s|q|cite|mark|big|del|ins|samp|bdi"
)
_BLOCK = (
    "div|li|p|ul|ol|h[1-6]|dd|dt|dl|pre|article|section|button|figure|figcaption|blockquote|header|footer|"
    "center|nav|aside|details|summary"
)
_ATTRIBUTES = rf"(?:>|(?=\s)(?:{ATTRIBUTE.decode()}){{0,32}}+[\s/]*+>)"
_VOID = rf"(?:br|img|input|wbr)(?:/>|{_ATTRIBUTES})"
_COMMENT = "!--[^<>]*+(?<=--)>"
_TEXT = "[^<]*+"
_LEVELS = 3

ATTRIBUTES_OF_TAGS = re.compile(rb"<\w++(\s(?:%b)*+)" % ATTRIBUTE)
"""Finds the attributes of each tag in a stretch that `tidy_elements` or `tidy_rows` has matched."""

_ENDERS = {"p": _BLOCK, "li": "li", "dd": "d[dt]", "dt": "d[dt]", "button": "button", "select": "input"}
ENDED_BY = {name.encode(): re.compile(rf"<(?:{tags})[\s/>]".encode()) for name, tags in _ENDERS.items()}
"""The tags in such a stretch that could end an element which was open before it."""

_group_numbers = count()


def _many(pattern: str, quantifier: str = "*") -> str:
    """Repeats without backtracking. `*+` would too, but Python 3.11 loses track of the groups inside it."""
    return f"(?>(?:{pattern}){quantifier})"


def _element(levels: int, *, blocks: bool) -> str:
    """An element from after its `<`, with this many levels inside.

    Inline elements hold no blocks, since a block may end a paragraph and have them copied.
    """
    kinds = [(_INLINE, False), *([(_BLOCK, True)] if blocks else [])]
    choices = []
    for names, holds_blocks in kinds:
        group = f"g{next(_group_numbers)}"
        children = _many(f"<(?!/){_element(levels - 1, blocks=holds_blocks)}{_TEXT}") if levels else ""
        choices.append(f"(?P<{group}>{names}){_ATTRIBUTES}{_TEXT}{children}</(?P={group})>")
    return f"(?>{'|'.join(choices)}|{_VOID}|{_COMMENT})"


@cache
def tidy_elements() -> re.Pattern[bytes]:
    """A run of well-formed elements. It is compiled on first use, since most pages never need it."""
    inline = _many(f"<(?!/|(?P=item)[ >]){_element(_LEVELS - 1, blocks=False)}{_TEXT}")
    ended_by_the_next = rf"(?P<item>li|p|option|d[dt]){_ATTRIBUTES}{_TEXT}{inline}(?=<(?P=item)[\s>])"
    return re.compile(
        _many(f"<(?!!)(?:{_element(_LEVELS, blocks=True)}{_TEXT}|{ended_by_the_next})", "+").encode()
    )


@cache
def tidy_rows() -> re.Pattern[bytes]:
    """A run of table rows. Their end tags are optional, and the end of a cell closes all that is in it."""
    content = _many(f"<(?!/|t[dhr]){_element(_LEVELS, blocks=True)}{_TEXT}")
    left_open = f"(?:<(?!svg)(?:{_INLINE}){_ATTRIBUTES}{_TEXT}){{0,4}}+"
    gap = rf"\s*+(?:<{_COMMENT}\s*+)*+"
    cell = (
        rf"<t[dh]{_ATTRIBUTES}{_TEXT}(?:</t[dh]>{gap}|{content}{left_open}(?:</t[dh]>{gap}|(?=</?tr|<t[dh])))"
    )
    return re.compile(_many(rf"<tr{_ATTRIBUTES}{gap}{_many(cell)}(?:</tr>{gap}|(?=<tr[\s>]))", "+").encode())
