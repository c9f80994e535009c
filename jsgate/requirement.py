"""The elements that a caller needs from a page, and the limits on looking for them."""

import re
from collections.abc import Iterable
from functools import lru_cache

from jsgate.errors import InputError, LimitError
from jsgate.selector_process import MAX_SECONDS, run_selectors
from jsgate.url_patterns import UrlPatterns

MAX_SELECTORS = 64
MAX_SELECTOR_LENGTH = 2000

# The pages of a batch share a budget of CPU time. It starts with a reserve, and each page adds to it.
_RESERVE_SECONDS = 2.5 * MAX_SECONDS
_SECONDS_PER_PAGE = 0.01
_SECONDS_PER_CHARACTER = 2e-7
# This matches `URL pattern => selector`. In a plain selector, `=>` can stand only inside quotes or brackets.
_FOR_SOME_PAGES = re.compile(r"""\s*([^\s"'(\[]+?)\s*=>\s*(.*)""", re.DOTALL)


def check_selectors(selectors: str | Iterable[str]) -> tuple[str, ...]:
    """The selectors as a tuple, or an `InputError` that names the bad one.

    One that is written as `/products/ => .price` holds only for the pages that its URL pattern covers.
    """
    listed = (
        tuple(selectors)
        if isinstance(selectors, Iterable) and not isinstance(selectors, str)
        else (selectors,)
    )
    if not all(isinstance(selector, str) for selector in listed):
        raise InputError("`require` takes CSS or XPath selectors as strings")
    if len(listed) > MAX_SELECTORS or any(len(selector) > MAX_SELECTOR_LENGTH for selector in listed):
        raise LimitError(f"the limit is {MAX_SELECTORS} selectors of {MAX_SELECTOR_LENGTH} characters each")
    _checked(listed)
    return listed


@lru_cache(maxsize=256)
def _checked(written: tuple[str, ...]) -> list[tuple[UrlPatterns | None, str]]:
    """Checks the selectors, and pairs each with the pages that it applies to, or with None for all pages."""
    rules: list[tuple[UrlPatterns | None, str]] = [
        (UrlPatterns(match[1]), match[2]) if (match := _FOR_SOME_PAGES.match(each)) else (None, each)
        for each in written
    ]
    if rules and (error := run_selectors(tuple(selector for _, selector in rules), None).error):
        raise error
    return rules


class Requirement:
    """The selectors that a caller requires, with the CPU time that they may still take on a page or a batch."""

    def __init__(self, selectors: str | Iterable[str] | None) -> None:
        self.selectors = () if selectors is None else check_selectors(selectors)
        self._seconds_left = _RESERVE_SECONDS

    def selectors_for(self, url: str | None) -> tuple[str, ...]:
        """The selectors that apply to the page at `url`."""
        rules = _checked(self.selectors)
        return tuple(selector for pages, selector in rules if pages is None or (url and url in pages))

    def first_missing(
        self, html: bytes | str, content_type: str | None = None, url: str | None = None
    ) -> str | None:
        """The first selector that matches nothing with content, or None when all do."""
        self._seconds_left += _SECONDS_PER_PAGE + _SECONDS_PER_CHARACTER * len(html)
        if self._seconds_left <= 0:
            raise LimitError("the selectors took too long on earlier pages of this batch")
        result = run_selectors(self.selectors_for(url), html, content_type)
        self._seconds_left -= result.seconds
        if result.error:
            raise result.error
        return result.missing
