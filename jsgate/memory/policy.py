"""From a site's evidence to advice on one page. `benchmarks/site_memory/fit.py` fits the figures."""

import json
import math
from dataclasses import dataclass
from functools import cache
from operator import mul
from pathlib import Path
from typing import NamedTuple

from jsgate.memory.amounts import SLIGHT, own_reach
from jsgate.memory.evidence import Evidence, KindRecord
from jsgate.memory.page_kinds import QUERY, Sketch, Trait
from jsgate.memory.signs import LEAST_PROBABILITY, Reading, Signs, neighbourhood, read

SHIPPED = Path(__file__).parent / "shipped" / "policy.json"

# Each render of a kind of page makes the next check of it wait for this many times the pages.
_BACKOFF = 4
_MOST_COUNTED = 10
# Renders of pages with all its scripts and containers that it takes before a page that the model would render
# is left static. A page that reads its query can be empty for several and full for the next.
_RENDERS_TO_OVERRULE = 2
_RENDERS_TO_OVERRULE_WITH_QUERY = 5
# Bundles, inline code and directories often differ between pages that behave alike, so they wait one backoff longer.
_SUSPICION: dict[int, float] = {
    Trait.NAMED_SCRIPT: 1,
    Trait.CONTAINER: 1,
    Trait.SCRIPT: 1 / _BACKOFF,
    Trait.ADDRESS: 1 / _BACKOFF,
}
SHELL_WORDS = 15
_NOT_RENDERED = KindRecord()


class Advice(NamedTuple):
    probability: float
    """The chance that the page needs a browser, given the site's renders."""
    render_from: float
    """The probability from which to render it, unless the user sets one or the model's is lower."""
    worth_a_check: bool
    """Its render would teach enough about the pages to come."""
    repeat: bool
    """Whatever it gains, other pages have given."""


class Weights(NamedTuple):
    """A logistic regression."""

    intercept: float
    slopes: Signs

    def probability(self, signs: Signs) -> float:
        return 0.5 + 0.5 * math.tanh((self.intercept + sum(map(mul, self.slopes, signs))) / 2)


@dataclass(frozen=True, slots=True)
class Policy:
    needs_browser: Weights
    has_own_gain: Weights
    render_from: float
    check_from: float
    """A check is due once the pages of a kind still to come hold this many that need a browser."""
    first_check_from: float
    """The same for a site that has had no render."""
    untried_check_from: float
    """The same for a trait that no render has covered, from its second page on."""
    settling: float
    """How fast a check's price grows with the site's checks that found nothing, as a power."""
    repeat_below: float
    """A repeat has less than this chance of a gain of its own."""

    def advise(self, evidence: Evidence, page: Sketch, waiting: int, *, skip_repeats: bool) -> Advice:
        """`waiting` pages of the kind have come since its last render, and as many are expected again."""
        probability = self.probability(evidence, page)
        record = evidence.kinds.get(page.kind, _NOT_RENDERED)
        worth = 1 / _BACKOFF ** min(len(record.renders) + record.spoilt, _MOST_COUNTED)
        if (
            skip_repeats
            and self._chance_of_own_gain(evidence, page) * max(waiting * worth, 1) < self.repeat_below
        ):
            return Advice(probability, self.render_from, worth_a_check=False, repeat=True)
        worth /= (1 + min(evidence.fruitless, _MOST_COUNTED)) ** self.settling
        doubt = max(probability, LEAST_PROBABILITY)
        if not evidence.rendered:
            return Advice(probability, 1, doubt * waiting * worth >= self.first_check_from, repeat=False)
        untried = max(
            map(_SUSPICION.__getitem__, neighbourhood(evidence, page.kind, own=False).new), default=0
        )
        due = (
            probability * waiting * worth >= self.check_from
            or untried * doubt * (waiting - 1) * worth >= self.untried_check_from
        )
        return Advice(probability, self.render_from, due, repeat=False)

    def probability(self, evidence: Evidence, page: Sketch) -> float:
        if not evidence.rendered:
            return page.probability
        record = evidence.kinds.get(page.kind, _NOT_RENDERED)
        reading = read(evidence, page, own=False)
        probability = _estimate(self.needs_browser, reading)
        # Where only some pages of a kind gain, a run of those that do not must not end its renders.
        probability = max(probability, record.surprises / (record.in_doubt + 1))
        enough = _RENDERS_TO_OVERRULE_WITH_QUERY if QUERY in page.kind else _RENDERS_TO_OVERRULE
        if page.likely and reading.covering < enough:
            return max(probability, page.probability)
        return probability

    def _chance_of_own_gain(self, evidence: Evidence, page: Sketch) -> float:
        if not may_be_repeat(evidence, page):
            return 1
        return _estimate(self.has_own_gain, read(evidence, page, own=True))


def _estimate(weights: Weights, reading: Reading) -> float:
    """Renders of the page's own kind outvote the regression, however sure the model is.

    A gain does so at once. The first render without one is left to the regression, since a miss costs more.
    """
    renders, share = reading.renders_in_kind, reading.share_in_kind
    later = max(renders - 1, 0)
    return max(
        (weights.probability(reading.signs) + later * share) / (1 + later), renders * share / (1 + renders)
    )


def may_be_repeat(evidence: Evidence, page: Sketch) -> bool:
    """Pages like it have given the same gain twice, and it is no shell and has no container of its own."""
    if not evidence.rendered or page.size.main_words < SHELL_WORDS:
        return False
    near = neighbourhood(evidence, page.kind, own=True)
    return Trait.CONTAINER not in near.uncleared and any(
        own_reach(render.gain) - own_reach(render.own_gain) >= SLIGHT
        for neighbour in near.neighbours
        for render in neighbour.record.renders
    )


@cache
def shipped_policy() -> Policy:
    figures = json.loads(SHIPPED.read_bytes())
    for name in ("needs_browser", "has_own_gain"):
        figures[name] = Weights(figures[name].pop("intercept"), Signs(**figures[name]))
    return Policy(**figures)
