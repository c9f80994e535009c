"""Reads a page's tags as the parser would, closely enough to tell what parsing it will cost."""

import re

from jsgate.errors import LimitError
from jsgate.features.html.limits.open_elements import BLOCKS, TABLE_PARTS, VOID_NAMES, OpenElements, names
from jsgate.features.html.limits.tidy_markup import ATTRIBUTES_OF_TAGS, ENDED_BY, tidy_elements, tidy_rows
from jsgate.features.html.limits.work import ATTRIBUTE, ParserWork

MAX_TAGS_IN_ANY_ORDER = 750_000
"""The most tags that are read one by one. A tag takes three bytes or more, so every page of 2 MB is within it."""
MAX_UNTIDY_TAGS = 125_000
"""How many of a larger page's tags may lie outside the stretches that `tidy_markup` matches."""
MAX_REPEATS = 100_000
"""The most attributes that one tag may have, even if they all have the same name."""

_TOKEN = re.compile(
    rb"<(?:!--(?:-?>|.*?(?:--!?>|\Z))|[!?][^>]*+>?"
    rb"|(/?)([a-z][^\s/>]*+)((?:%b){0,%d}+)([\s/]*+)(.?)([^<]*+</\2>)?)" % (ATTRIBUTE, MAX_REPEATS),
    re.S,
)
_RAW_TEXT = names("iframe noembed noframes noscript script style textarea title xmp")
_ROOTS = names("html head body")
# The parser may drop these or put them elsewhere, so that the text on their two sides is one node.
_MISPLACED = _ROOTS | names("form frame frameset")
# It does the same to these between the head and the body.
_OF_THE_HEAD = names("base link meta script style title")
_ROW_HOLDERS = names("table tbody thead tfoot tr colgroup")
# Searching a stack of ordinary depth is part of a tag's own cost.
_ORDINARY_DEPTH = 32
_SHORT_RUN = 48
_LONGEST_RUN = 64 * 1024


def check_parser_work(markup: bytes) -> None:
    """Raise `LimitError` if the page nests too deep, crowds its tags, or multiplies when repaired."""
    _Reading(markup.lower()).read()


class _Reading:
    def __init__(self, markup: bytes) -> None:
        self._markup = markup
        self._work = ParserWork()
        self._elements = OpenElements(self._work)
        self._text = 0
        """The length of the text node that more text would be added to."""
        self._moved_text: dict[int, int] = {}
        """The same for the text that is moved out of each open table, by the table's depth."""
        self._before_body = self._after_body = False
        self._also_end_paragraph = names("hr xmp form" + " table" * (b"<!doctype" in markup[:1024]))

    def read(self) -> None:
        markup, work, stack = self._markup, self._work, self._elements.stack
        at = misses = next_try = 0
        tags = markup.count(b"<")
        for number in range(tags + 1 if tags <= MAX_TAGS_IN_ANY_ORDER else MAX_UNTIDY_TAGS):
            if not (token := _TOKEN.search(markup, at)):
                work.add_tags([])
                return
            if (start := token.start()) > at:
                self._add_text(at, start)
            closing, name, attributes, slash, last, ends_at_once = token.groups()
            at = token.end()
            if name is None:
                self._text *= self._after_body or not markup.startswith(b"<!--", start)
                continue
            if number >= next_try and not closing:
                end = self._pass_tidy_run(start, name)
                # Where the patterns keep failing or match next to nothing, they are tried less and less often.
                misses = 0 if end and end - start > _SHORT_RUN else misses + 1
                next_try = number + misses // 8
                if end:
                    at = end
                    continue
            if last not in (b">", b""):
                raise LimitError(f"a tag has more than the limit of {MAX_REPEATS:,} attributes")
            if attributes:
                work.add_tag(attributes)
            if len(stack) > _ORDINARY_DEPTH:
                self._search_stack(2 if ends_at_once else 1)
            if closing:
                self._end(name, twice=bool(ends_at_once))
                if ends_at_once:
                    self._add_text(token.start(6), at)
            elif self._start(name, attributes, slash.endswith(b"/"), bool(ends_at_once)):
                at = markup.find(b"</" + name, at) % (len(markup) + 1)
        raise LimitError(
            f"the page has more than the limit of {MAX_TAGS_IN_ANY_ORDER:,} tags, and over {MAX_UNTIDY_TAGS:,} "
            "of them lie outside tidy lists and tables"
        )

    def _start(self, name: bytes, attributes: bytes, self_closed: bool, ends_at_once: bool) -> bool:
        """Take a start tag, and return whether raw text follows it, as it does `script`."""
        elements = self._elements
        if name not in self._work.tag_names:
            self._work.add_tag_name(name)
        if self._text and self._parts_text(name):
            self._text = 0
        if attributes and elements.places.get(name):
            elements.compare_with_open(name, attributes)
        if elements.start_in_drawing(name, closed=self_closed or ends_at_once):
            return False
        if name in self._also_end_paragraph:
            elements.end(b"p")
        elif name == b"input":
            elements.end(b"select")
        if name in _ROOTS:
            self._work.merge(attributes)
            if name != b"html":
                self._before_body = name == b"head" and (ends_at_once or self._before_body)
        elif ends_at_once:
            if name in BLOCKS:
                elements.start(name, attributes)
                elements.end(name)
        elif name in _RAW_TEXT:
            return not elements.places.get(b"frameset")  # Among frames, these tags are dropped.
        elif name not in VOID_NAMES:
            elements.start(name, attributes)
            if name == b"table":
                self._moved_text[len(elements.stack) - 1] = 0
        return False

    def _end(self, name: bytes, *, twice: bool) -> None:
        depth = len(self._elements.stack)
        if name not in self._work.tag_names:
            self._work.add_tag_name(name)
        self._elements.end(name)
        if twice:
            self._elements.end(name)
        # A stray `</p>` or `</br>` makes an element.
        parts_text = len(self._elements.stack) != depth or name in (b"p", b"br")
        if parts_text and (name in TABLE_PARTS or not self._is_between_cells()):
            self._text = 0
        self._before_body |= name == b"head"
        self._after_body |= name in (b"body", b"html")

    def _parts_text(self, name: bytes) -> bool:
        """Whether this start tag surely makes an element after the current text."""
        if name in TABLE_PARTS:
            return name == b"table" or self._elements.innermost(b"table") >= 0
        if name in _OF_THE_HEAD and (self._before_body or self._elements.places.get(b"frameset")):
            return False
        return name not in _MISPLACED and not self._is_between_cells()

    def _is_between_cells(self) -> bool:
        stack = self._elements.stack
        return bool(stack) and stack[-1].name in _ROW_HOLDERS

    def _add_text(self, start: int, end: int) -> None:
        if self._is_between_cells() and not self._markup[start:end].isspace():
            table = self._elements.innermost(b"table")
            length = self._moved_text.get(table, 0)
            self._moved_text[table] = length + end - start
        else:
            length, self._text = self._text, self._text + end - start
        if length:
            self._work.extend_text(length)

    def _search_stack(self, tags: int) -> None:
        depth = len(self._elements.stack) - _ORDINARY_DEPTH
        self._work.search(tags * max(0, depth), "a great many tags inside deeply nested elements")

    def _pass_tidy_run(self, start: int, name: bytes) -> int | None:
        """Where the tidy markup that starts here ends, if there is any."""
        markup, elements = self._markup, self._elements
        is_row = name == b"tr" and elements.innermost(b"table") >= 0
        if elements.in_drawing() or (
            not is_row and (elements.has_open_formatting() or self._is_between_cells())
        ):
            return None
        pattern = tidy_rows() if is_row else tidy_elements()
        if not (run := pattern.match(markup, start, start + _LONGEST_RUN)):
            return None
        if name in BLOCKS:
            elements.start(name, b"")
            elements.end(name)
        if any(ENDED_BY[each].search(markup, start, run.end()) for each in elements.awaiting_an_end()):
            # The stretch is read again tag by tag, so the match was work for nothing.
            self._work.search(run.end() - start, "a great many unclosed paragraphs or items")
            return None
        self._text = 0
        self._work.add_tags(ATTRIBUTES_OF_TAGS.findall(markup, start, run.end()))
        self._search_stack(markup.count(b"<", start, run.end()))
        return run.end()
