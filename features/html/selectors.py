"""What a CSS or XPath selector finds in a page.

A selector takes one of three forms:

- CSS as lexbor reads it, `:has()` included: `#prices > tbody > tr:nth-child(2)`.
- CSS with one of Scrapy's endings: `h1::text`, `div.item::attr(data-sku)`.
- XPath 1.0, which is whatever starts with `/`, `./`, `(` or a function: `//a/@href`, `string(//h1)`. It must give
  nodes or a string, so write `//ul[li[3]]` and not `count(//li) > 2`. There are no variables, namespaces or `id()`:
  `//svg/path` matches as it stands, and `<o:p>` is `*[name()='o:p']`.

A match has content if it has any of these:

- Text in the element or below it. Text in a `script`, `style`, `noscript` or `iframe` counts only when that element
  is the match, so `script#__NEXT_DATA__` works.
- An `href`, `src`, `srcset`, `content` or `value` of its own. An image further down does not count, since it is often
  a spinner. To ask for images, select them: `.gallery img`.
- A value, where the match is an attribute or a text node.

White space, an unfilled `{{ name }}` and a short "Loading…" in any of many languages are not content.

Selectors see the tree that a browser's inspector shows before any script has run. `tbody` is implied, except in
XHTML, misnested and unclosed tags are repaired, and a `noscript` holds only text. As in a browser, selectors do not
enter templates, shadow roots or frames.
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
    """A page to run selectors on.

    Neither the CSS nor the XPath engine can be interrupted, so selectors from outside go through
    `jsgate.requirement`, which limits their time.
    """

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
    """Whether the text is more than white space, an unfilled `{{ name }}` or a loading notice."""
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
