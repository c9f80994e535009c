"""What a CSS or XPath selector finds in a page.

Neither engine can be interrupted, so selectors from outside go through `jsgate.requirement`.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborNode, SelectolaxError

from jsgate.errors import InputError
from jsgate.features.html.document import parse_page
from jsgate.features.html.phrases import PHRASES, folded
from jsgate.features.html.words import PLACEHOLDER

if TYPE_CHECKING:
    from jsgate.features.html.xpath import XPathTree

_XPATH = re.compile(r"\s*(?:[/(]|\.\.?/|[\w-]+\()")
_SCRAPY_SUFFIX = re.compile(r"::(?:text|attr\(([^()\s]+)\))\s*$")
_TRAILS_OFF = re.compile(r"[Ll]oading|[^.…]{1,40}(?:\.\.\.|…)")
_VISIBLE = re.compile(r"[^\s\u200b-\u200f\u2060\ufeff]")
_UNSHOWN = frozenset({"script", "style", "noscript", "iframe"})
_CONTENT_ATTRIBUTES = ("href", "src", "srcset", "content", "value")
_SHADOW_ROOTS = "template[shadowrootmode=open i], template[shadowrootmode=closed i]"


class SelectablePage:
    """A page as the inspector of a browser shows it before any script has run."""

    def __init__(self, html: bytes | str, content_type: str | None = None) -> None:
        self._tree = parse_page(html, content_type)
        # A browser makes these into shadow roots, so they hold no place among their siblings.
        for template in self._tree.css(_SHADOW_ROOTS):
            template.decompose()

    @cached_property
    def xpath(self) -> "XPathTree":
        from jsgate.features.html.xpath import XPathTree  # It loads lxml, which CSS does without.

        return XPathTree(self._tree)

    def select(self, selector: str) -> Iterator[LexborNode | str]:
        """The matches: elements, or strings for text and attributes. The first may come twice."""
        if is_xpath(selector):
            yield from self.xpath.select(selector)
            return
        css, attribute = selector, None
        if suffix := _SCRAPY_SUFFIX.search(selector):
            css, attribute = selector[: suffix.start()], suffix[1]
        for node in self._css(css):
            yield node.attributes.get(attribute) or "" if attribute else node

    def check(self, selector: str) -> None:
        """Raise `InputError` if the selector is bad, whether or not this page would show it."""
        if is_xpath(selector):
            self.xpath.check(selector)
        else:
            next(self.select(selector), None)

    def has_content(self, selector: str) -> bool:
        return any(map(_has_content, self.select(selector)))

    def _css(self, selector: str) -> Iterator[LexborNode]:
        try:
            # The first match nearly always settles it, and `:nth-child` over a long list is quadratic.
            if first := self._tree.css_first(selector):
                yield first
                yield from self._tree.css(selector)
        except (SelectolaxError, UnicodeError) as error:
            raise InputError("it is not valid CSS, and XPath starts with / or ./") from error


def is_xpath(selector: str) -> bool:
    return _XPATH.match(selector) is not None


def _is_filled(text: str | None) -> bool:
    """Blanks, an unfilled `{{ name }}` and "Loading…" are what stands there before script has run."""
    if not text or not _VISIBLE.search(PLACEHOLDER.sub("", text)):
        return False
    return not (_TRAILS_OFF.fullmatch(text.strip()) and "loading" in PHRASES.find(folded(text)))


def _has_content(match: LexborNode | str) -> bool:
    """Images further down do not count: a spinner is the usual content of an empty container."""
    if isinstance(match, str):
        return _is_filled(match)
    attributes = match.attributes
    if any(_is_filled(attributes.get(name)) for name in _CONTENT_ATTRIBUTES):
        return True
    waiting = [match]
    while waiting:
        for child in waiting.pop().iter(include_text=True):
            if _is_filled(child.text_content):
                return True
            if child.is_element_node and child.tag not in _UNSHOWN:
                waiting.append(child)
    return False
