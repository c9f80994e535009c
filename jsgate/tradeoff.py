"""The user's choice between missed pages and wasted renders: a threshold, a target recall or a budget."""

import math
import threading
from bisect import bisect_left, insort
from collections import deque
from dataclasses import dataclass
from numbers import Real

from jsgate.errors import InputError
from jsgate.options import TradeoffOptions

_WINDOW = 2000
_RESERVE = 10
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True, kw_only=True)
class Tradeoff(TradeoffOptions):
    """The trade-off options, checked for range. The object is true if one of them is given."""

    def __post_init__(self) -> None:
        given = {name: value for name, value in vars(self).items() if value is not None}
        if len(given) > 1:
            raise InputError(f"give one of threshold, recall and budget, not {' and '.join(given)}")
        for name, value in given.items():
            if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
                raise InputError(f"{name} must be a number from 0 to 1, not {value!r}")

    def __bool__(self) -> bool:
        return any(value is not None for value in vars(self).values())


def renders_allowed(budget: float, pages: int) -> int:
    return math.floor(budget * pages + 1e-9)


class RunningBudget:
    """Spends a budget on a stream of pages, on those that rank highest among the recent ones.

    Renders never exceed the budget's share of the pages so far, rounded up, in whatever order they come.
    """

    def __init__(self, budget: float) -> None:
        self._budget = budget
        self._recent: deque[float] = deque()
        self._ranked: list[float] = []
        self._seen = 0
        self._credit = 0.0
        self._lock = threading.Lock()

    @property
    def renders_left(self) -> int:
        return max(0, math.ceil(self._credit - 1e-9))

    def admit(self, probability: float | None, *, new_page: bool = True) -> bool:
        """Count a page and say whether to render it. `probability` is None if a rule has decided the page."""
        with self._lock:
            if not new_page:
                admitted = probability is not None and self.renders_left > 0
                self._credit -= admitted
                return admitted
            self._seen += 1
            # Pages of one template have the same probability. Tiny, evenly spread offsets let a share of them through.
            score = -1.0 if probability is None else probability + 1e-9 * (self._seen * _GOLDEN % 1)
            self._recent.append(score)
            insort(self._ranked, score)
            if len(self._recent) > _WINDOW:
                del self._ranked[bisect_left(self._ranked, self._recent.popleft())]
            allowed = self._budget * len(self._ranked)
            self._credit = min(self._credit + self._budget, allowed + 1)
            higher = len(self._ranked) - 1 - bisect_left(self._ranked, score)
            if probability is None or higher >= allowed:
                return False
            # A page that only just qualifies must leave some renders for likelier pages that may follow it.
            reserve = min(_RESERVE, allowed / 10) * higher / allowed * (1 - self._budget)
            if self._credit <= reserve + 1e-9:
                return False
            self._credit -= 1
            return True
