"""The elements that a caller needs from a page, and the limits on looking for them."""

from collections.abc import Iterable
from functools import lru_cache

from jsgate.errors import InputError, LimitError
from jsgate.selector_process import MAX_SECONDS, run_selectors

MAX_SELECTORS = 64
MAX_SELECTOR_LENGTH = 2000

# What the pages of one batch may spend together: a reserve, and more for every page and character.
_RESERVE_SECONDS = 2.5 * MAX_SECONDS
_SECONDS_PER_PAGE = 0.01
_SECONDS_PER_CHARACTER = 2e-7


def check_selectors(selectors: str | Iterable[str]) -> tuple[str, ...]:
    """The selectors as a tuple, or an `InputError` that names the bad one."""
    listed = (
        tuple(selectors)
        if isinstance(selectors, Iterable) and not isinstance(selectors, str)
        else (selectors,)
    )
    if not all(isinstance(selector, str) for selector in listed):
        raise InputError("`require` takes CSS or XPath selectors as strings")
    if len(listed) > MAX_SELECTORS or any(len(selector) > MAX_SELECTOR_LENGTH for selector in listed):
        raise LimitError(f"the limit is {MAX_SELECTORS} selectors of {MAX_SELECTOR_LENGTH} characters each")
    if listed:
        _check(listed)
    return listed


@lru_cache(maxsize=256)
def _check(selectors: tuple[str, ...]) -> None:
    if error := run_selectors(selectors, None).error:
        raise error


class Requirement:
    """Checked selectors, for one page or one batch."""

    def __init__(self, selectors: str | Iterable[str] | None) -> None:
        self.selectors = () if selectors is None else check_selectors(selectors)
        self._seconds_left = _RESERVE_SECONDS

    def first_missing(self, html: bytes | str, content_type: str | None = None) -> str | None:
        """The first selector that matches nothing with content, or None when all do."""
        self._seconds_left += _SECONDS_PER_PAGE + _SECONDS_PER_CHARACTER * len(html)
        if self._seconds_left <= 0:
            raise LimitError("the selectors took too long on earlier pages of this batch")
        result = run_selectors(self.selectors, html, content_type)
        self._seconds_left -= result.seconds
        if result.error:
            raise result.error
        return result.missing
