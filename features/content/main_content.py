"""Finds a page's main content by taking away what surrounds it.

Extractors that look for the densest prose lose listings, tables and reference pages. This one keeps whatever
the page does not itself mark as hidden, as a dialog, or as the site's header, navigation or footer.
"""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Element

from jsgate.features.content.shown import text_length

_MAIN = "main, [role=main]"
_DIALOGS = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true], [popover], [role=tooltip], .modal"
_HIDING_CLASSES = ".hidden, .d-none, .tw-hidden"
_HIDDEN = f'[hidden], [aria-hidden=true], [style*="none" i], [style*="hidden" i], {_HIDING_CLASSES}'
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_SHOWN_ON_WIDE_SCREENS = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:tw-)?(?:block|flex|grid|inline|table|contents)")
# Tabs, folded sections and formulas are hidden content, and React streams whole sections in hidden.
_HIDDEN_CONTENT = '[role=tabpanel], [role=region], [hidden=until-found], [id^="S:"], :has(> math)'
_CONTROLS = "button, [role=button], [role=menu], [role=toolbar], [role=search], search"
_MAX_BUTTON_CHARS = 30
_LANDMARKS = (
    "nav, aside, header, footer, [role=navigation], [role=complementary], [role=banner], [role=contentinfo]"
)
# Words in a class or an id. Those of the second kind also name content, as a restaurant's "menu" does.
_NEVER_CONTENT = re.compile(
    r"\b(?:breadcrumbs?|navbar|topbar|skip (?:link|to|nav)|jump link|(?:site|page|global|main) footer|^footer$|"
    r"cookies? (?:banner|bar|notice|consent|law|popup)|consent (?:banner|manager)|onetrust|cookiebot|"
    r"(?:share|sharing) (?:buttons?|bar|links|icons)|sharedaddy|advert|advertisement|editsection|"
    r"linenos?|line numbers wrapper|lnt|printfooter)\b"
)
_CONTENT_UNLESS_LINKS = re.compile(
    r"\b(?:nav|navigation|menu|sidebar|sphinxsidebar|toc|footer|header|masthead|related|share|social|"
    r"pagination|pager|toolbar|dropdown)\b"
)
_WORD_BREAK = re.compile(r"[-_]+|(?<=[a-z])(?=[A-Z])")
_NAMED = ":is(div, section, ul, ol, p, span, a, td, table, form):is([class], [id])"
_LITTLE_TEXT = 50
_MEASURING_PASSES = 8
_MEASURING_ALLOWANCE = 1_000_000


class _Size(NamedTuple):
    """Characters of text in an element, and in the rest of the region."""

    own: int
    rest: int

    @property
    def is_the_page(self) -> bool:
        """Pages hide their whole body until it has loaded, and leave a `header` or `nav` unclosed."""
        return self.rest < _LITTLE_TEXT and self.own > 4 * self.rest


def find_main_content(body: Element) -> Element:
    """The element that holds it, with everything else removed from inside."""
    _remove(body, body.select(f"{_DIALOGS}, {_HIDDEN}"), _is_hidden)
    heading = body.select_one("h1")
    main = _main_landmark(body)
    if heading and main != body and not main.select_one("h1") and _heads_the_page(heading, main):
        main.insert(0, heading.extract())
    _remove(main, main.select(_LANDMARKS), _is_site_landmark)
    _remove(main, filter(_kind_of_name, main.select(_NAMED)), _is_named_as_surroundings)
    _remove(main, main.select(_CONTROLS), _is_control)
    return main


def _remove(region: Element, candidates: Iterable[Element], test: Callable[[Element, _Size], bool]) -> None:
    """Remove those that pass the test. They come in page order."""
    length, chars_left, removed = text_length(region), _MEASURING_PASSES * len(region.text), set[Element]()
    for element in candidates:
        if element in removed:
            continue
        # Nested candidates measure the same text again, which a deep page would make quadratic.
        chars_left -= len(element.text) + len(inside := list(element.iter_elements()))
        if chars_left < -_MEASURING_ALLOWANCE:
            return
        own = text_length(element)
        if test(element, _Size(own, length - own)) and not element.select_one(_MAIN):
            removed.update(inside)
            element.extract()


def _main_landmark(body: Element) -> Element:
    """The page's `main`, unless it is one of several or holds next to nothing."""
    landmarks = body.select(_MAIN)
    if not landmarks or len(landmarks[0].select(_MAIN)) < len(landmarks) - 1:
        return body
    length = text_length(landmarks[0])
    return landmarks[0] if length >= _LITTLE_TEXT or length >= 0.1 * text_length(body) else body


def _heads_the_page(heading: Element, main: Element) -> bool:
    """An `h1` that is a link is the site's name."""
    in_surroundings = heading.closest("a, nav, aside, footer") or heading.select_one("a")
    return not in_surroundings and heading not in main.ancestors


def _is_hidden(element: Element, size: _Size) -> bool:
    if element.matches(_DIALOGS):
        return size.rest > 0
    by_class = element.matches(_HIDING_CLASSES) and not _SHOWN_ON_WIDE_SCREENS.search(
        element.attr("class") or ""
    )
    by_style = _HIDING_STYLE.search(element.attr("style") or "")
    hidden = by_class or by_style or element.matches("[hidden], [aria-hidden=true]")
    return bool(hidden) and not size.is_the_page and not element.matches(_HIDDEN_CONTENT)


def _is_control(element: Element, size: _Size) -> bool:
    """A button that is a heading, holds one or has much to say opens a section, and is its title."""
    if not element.matches("button, [role=button]"):
        return size.own <= size.rest
    is_title = element.closest("h1, h2, h3, h4, h5, h6, dt, th, summary") or element.select_one("h2, h3, h4")
    return size.own <= _MAX_BUTTON_CHARS and not is_title and not element.matches("a[href]")


def _is_site_landmark(element: Element, size: _Size) -> bool:
    """Within the content, a header holds its title and an aside is often a note."""
    if _has_page_heading(element) or (size.own and not size.rest):
        return False
    if element.matches("nav, [role=navigation]"):
        return not size.is_the_page or (_is_mostly_links(element, size) and not element.closest(_MAIN))
    if element.closest(f"{_MAIN}, article, section, blockquote, figure, li, [class*=footnote]"):
        holds_title = element.tag == "header" and element.select_one("h1, h2, h3")
        return not holds_title and _is_mostly_links(element, size)
    return size.own <= 4 * size.rest or _is_mostly_links(element, size)


def _is_named_as_surroundings(element: Element, size: _Size) -> bool:
    """A name is weaker evidence than a tag, so it never removes the greater part of the text."""
    if size.own > 1.5 * size.rest or _has_page_heading(element):
        return False
    if _kind_of_name(element) is _NEVER_CONTENT:
        return True
    is_item = element.closest("h1, h2, h3, h4, pre, td") or element.select_one("h2 a, h3 a")
    return not is_item and _is_mostly_links(element, size)


def _has_page_heading(element: Element) -> bool:
    return element.select_one("h1:not(a h1, :has(a))") is not None


def _is_mostly_links(element: Element, size: _Size) -> bool:
    """One link alone is more likely an item's title than a menu."""
    links = element.select("a[href]")
    return len(links) > 1 and 2 * sum(map(text_length, links)) >= size.own


def _kind_of_name(element: Element) -> re.Pattern[str] | None:
    # The id of a section is made from its title, which may be anything.
    name = "" if element.tag == "section" else element.attr("id") or ""
    return _kind_of_names(f"{element.attr('class') or ''} {name}"[:300])


@lru_cache(maxsize=4096)
def _kind_of_names(names: str) -> re.Pattern[str] | None:
    # Utility classes such as `top-[--header-height]` and states such as `has-sidebar` name no part.
    parts = [name for name in names.split() if not re.search(r"[\[:(]|^(?:has|with|no|tag|category)-", name)]
    words = [_WORD_BREAK.sub(" ", name).lower() for name in parts]
    return next(
        (kind for kind in (_NEVER_CONTENT, _CONTENT_UNLESS_LINKS) if any(map(kind.search, words))), None
    )
