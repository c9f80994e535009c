"""Which figures a render added to the main content: prices, measures and series, but no clocks or counters."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

Span = tuple[int, int]

# A date, a time and a number with separators are each one figure.
# Digits that follow a letter belong to a name or a version, unless the letters are a currency's.
_FIGURE = re.compile(
    r"(?=\d)(?:(?<![\d#A-Za-z_])(?<!\d[.,])|(?<=\b[A-Z]{3})|(?<=\bR[sMp]))"
    r"\d+(?:(?:[.,:/'’-]|[ \u00a0\u202f](?=\d{3}\b))\d+)*"
)
_SIGNS = "$¢£¤¥֏؋৳฿៛₠-₿﷼＄￡￥￦"
_CODES = (
    "USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|TRY|RUB|UAH|INR|IDR|BRL|MXN|ZAR|KRW|"
    r"SGD|HKD|AED|SAR|TL|Rs|Rp|RM|Ft|Kč|zł|[kK]r|lei|лв|руб|грн|đ|(?i:euros?|dollars?|pounds?)"
)
_BEFORE_PRICE = re.compile(
    rf"(?:[{_SIGNS}]|\b(?:{_CODES}|R)\.?|(?i:\b(?:price|preis|prix|precio|цена))\W?)\s*$"
)
_AFTER_PRICE = re.compile(rf"(?:[.,:][-–])|\s*(?:[{_SIGNS}円元원]|(?:{_CODES})\b)")
# A year with its month, as in "2026.05", is no decimal.
_DECIMAL = re.compile(r"(?!20\d\d\.)\d+(?:[,. ]\d{3})*[.,]\d{1,2}")
# Counters shorten their numbers, as in "1.2k", and timers give seconds.
_SHORTENED = re.compile(r"\s?(?:[kKM]|m?s|sec\w*)\b|[万亿]")
_CONTEXT_CHARS = 12
_MIN_SERIES_FIGURES = 10
"""A countdown or a row of counters has fewer figures than this, and a table or a timetable more."""


class _Figure(NamedTuple):
    passage: str
    span: Span
    counts_alone: bool
    """Whether it counts even if script added few figures. That is so for a price or a decimal."""

    @property
    def text(self) -> str:
        return self.passage[slice(*self.span)]


def find_new_figures(
    passages: Sequence[str], changed: Sequence[int], replaced: Sequence[str]
) -> dict[str, list[Span]]:
    """Maps each passage to the places of the new figures in it.

    `changed` has the positions in `passages` of the main content that the static copy lacks, and `replaced`
    the static passages that the render lacks. A figure that script only moved or spelt anew is not new.
    """
    found = [figure for at in changed for figure in _figures_at(passages, at)]
    if not found:
        return {}
    old = [figure for passage in replaced for figure in _FIGURE.findall(passage)]
    known = set(map(_value, old))
    new = [figure for figure in _without_numbering(found) if _value(figure.text) not in known]
    # Script may only have rewritten dates in the visitor's time zone, so the number of figures has to grow too.
    is_series = min(len(new), len(found) - len(old)) >= _MIN_SERIES_FIGURES
    spans: dict[str, list[Span]] = {}
    for figure in new:
        if is_series or figure.counts_alone:
            spans.setdefault(figure.passage, []).append(figure.span)
    return spans


def _figures_at(passages: Sequence[str], at: int) -> Iterator[_Figure]:
    passage = passages[at]
    # A currency often has an element of its own, and so stands in the passage before or after.
    before = passages[at - 1][-_CONTEXT_CHARS:] if at else ""
    line = before + passage + (passages[at + 1][:_CONTEXT_CHARS] if at + 1 < len(passages) else "")
    for figure in _FIGURE.finditer(passage):
        start, end = figure.start() + len(before), figure.end() + len(before)
        is_price = _BEFORE_PRICE.search(line, max(0, start - _CONTEXT_CHARS), start) or _AFTER_PRICE.match(
            line, end
        )
        is_measure = _DECIMAL.fullmatch(figure[0]) and not _SHORTENED.match(line, end)
        # A price of zero, as of an empty basket, does not count.
        yield _Figure(passage, figure.span(), bool((is_price or is_measure) and _value(figure[0])))


def _value(figure: str) -> str:
    """A key that is the same for `1200`, `1,200` and `1.200,00`. It is empty for zero."""
    return re.sub(r"\D", "", figure).strip("0")


def _without_numbering(figures: Sequence[_Figure]) -> Iterator[_Figure]:
    """Leaves out numbers that go up in even steps, as line numbers, a calendar's days and a chart's ticks do."""
    digits = [figure.text.replace(",", "") for figure in figures]
    numbers = [float(text) if text.isdecimal() else math.nan for text in digits]
    numbering = set[int]()
    for at in range(len(numbers) - 2):
        if numbers[at] + numbers[at + 2] == 2 * numbers[at + 1]:
            numbering.update((at, at + 1, at + 2))
    return (figure for at, figure in enumerate(figures) if figure.counts_alone or at not in numbering)
