"""A quick look at a page that tells whether it could be costly to parse. In doubt, it says that it could."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from jsgate.features.html.limits.open_elements import REPEATED_NAMES
from jsgate.features.html.limits.work import (
    ATTRIBUTE,
    ATTRIBUTE_NAME,
    LONG_LINK,
    MAX_ATTRIBUTES,
    MAX_DEPTH,
    copy_cost,
)

_SMALL_PAGE_BYTES = 100_000
# Where a page has thousands of different attribute names, each takes at least this many bytes.
_BYTES_FOR_A_NAME = 4
_SAMPLES_FOR_AN_ALLOWANCE = 4

# The tags that the parser may copy into every later block. One without attributes is copied three times at most.
# The look at the first letter only saves time.
_SUSPECT = re.compile(
    rb"<(?=[a%b])(?:a[\s/][^<]{%d}|(?:%b)[\s/])"
    % (bytes({name[0] for name in REPEATED_NAMES}), LONG_LINK - 2, b"|".join(REPEATED_NAMES)),
    re.I,
)
_REPEATED = re.compile(rb"<(%b|a)[\s/](?:%b)*+" % (b"|".join(REPEATED_NAMES), ATTRIBUTE), re.I)
_CLOSED_SOON = re.compile(
    rb"[^<]*+(?:</?(?:a|b|i|em|strong|span|br|img|svg|use|path|code)\b[^<]*+){0,12}?</(%b|a)>"
    % b"|".join(REPEATED_NAMES)
)
_CROWDED = re.compile(rb"<[a-zA-Z][^\s/<>]*+(?:%b){0,%d}+[\s/]*+([^>])?" % (ATTRIBUTE, MAX_ATTRIBUTES))
_CODE_OR_COMMENT = re.compile(
    rb"<!--(?:[^>]*+>)+?(?<=-->)|<!--.*|<(script|style)\b(?:[^<]++|<(?!/(?i:\1)))*+", re.S
)
_HIDING = re.compile(rb"-->|</(?:script|style|textarea|title|xmp|iframe|no)", re.I)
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
        self._scan = None
        # A pattern reads a small page as quickly as NumPy does, and NumPy is slow to import.
        if len(markup) > _SMALL_PAGE_BYTES or (tags := markup.count(b"<")) > MAX_DEPTH:
            from jsgate.features.html.limits.tag_scan import TagScan

            self._scan = TagScan(markup)
            tags = self._scan.tags
        self.tags = tags
        """The number of `<` characters."""

    def clears(self, allowance: Allowance) -> bool:
        """Whether the page is within the allowance, so that its tags need not be read one by one."""
        if self.tags > allowance.tags:
            return False
        if self._scan:
            suspects = self._scan.suspects()
        else:
            suspects = ((tag.start(), self.tags) for tag in _SUSPECT.finditer(self._markup))
        return not (
            suspects is None
            or _may_multiply(self._markup, suspects, allowance.copied_bytes)
            or _may_be_crowded(self._markup, allowance.tag_bytes)
            # A script with `<` in it looks like markup. Taking the scripts out is slow, so it comes second.
            or (
                _may_have_too_much(self._markup, self.tags, allowance)
                and _may_have_too_much(_CODE_OR_COMMENT.sub(b"<!>", self._markup), self.tags, allowance)
            )
        )


def _may_multiply(markup: bytes, suspects: Iterable[tuple[int, int]], allowed: int) -> bool:
    """Whether the parser's copies of unclosed tags may take more than `allowed` bytes.

    `suspects` are the starts of the tags that it may copy, each with the number of tags after it.
    """
    read = 0
    for start, later_tags in suspects:
        if start >= read and (tag := _REPEATED.match(markup, start)):
            read = tag.end()
            closer = _CLOSED_SOON.match(markup, read)
            if not (closer and closer[1] == tag[1]):
                allowed -= later_tags * copy_cost(markup[tag.end(1) : read])
                if allowed < 0:
                    return True
    return False


def _may_have_too_much(markup: bytes, tags: int, allowance: Allowance) -> bool:
    """Whether the page may have too many attributes or too much text, by a sample of tags at even steps."""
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
        # A stretch longer than a step is always sampled. A shorter one also counts for those that the sample missed.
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
    """Whether a tag may have too many attributes.

    A tag is examined only where `tag_bytes` pass without a `>` that surely ends one, being outside any quotes.
    """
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
    """Where the search goes on after this tag.

    What looks like a tag may start in a comment or a script, and run on over the end of that and a real tag.
    """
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
