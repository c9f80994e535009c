"""The whole policy: the renders of the nearest kinds vote on a page, and what none has covered gets a check.

The benchmarks in `benchmarks/site_memory/` show what each figure here finds and costs.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from heapq import nsmallest
from typing import NamedTuple

from jsgate.memory.evidence import Evidence, KindRecord, Render, reach_on
from jsgate.memory.page_kinds import QUERY, Amount, Kind, Sketch, Trait, sort_of

MOST_KINDS_HEARD = 8
ENOUGH_VOTES = 3
MOST_VOTES_PER_KIND = 8
PRIOR_VOTES = 0.15
SURE_VOTES = 0.5
SITE = -1
"""A trait that every page of a site has, so that the site's first page is checked."""
_MOST_SIGHTED = 2000


class Price(NamedTuple):
    """What a render must promise, given the cost of the cheapest engine at hand."""

    render_from: float
    """The share of the vote from which a page is rendered."""
    any_gain: bool
    """Whether a gain too small for the label is worth a render, if it is the page's own."""
    check_site_from: float
    """The model's probability from which a site's first page is checked, and not its second."""
    check_named_at: int
    """At which sighting a named script or a container is checked."""
    check_other_at: int
    """The same for a bundle, inline code or a directory, which often differ between pages that behave alike."""


CHROMIUM = Price(0.25, False, 0.01, 2, 16)
LIGHT = Price(0.1, True, 0, 1, 2)


def chance_of_gain(evidence: Evidence, page: Sketch, *, any_gain: bool = False) -> float:
    """The share of the vote for rendering the page. The model has a part of one vote, more if it is sure."""

    def opinion(render: Render) -> float:
        if _fills(render, page) or (any_gain and render.pieces):
            return 1
        # What a gain means depends on the page: 22 links matter beside 10, and not beside 200.
        return min(max(4 * render.scale * reach_on(page.size, render.gain) - 3, 0), 1)

    # A page that reads its query can be empty for several queries and full for the next.
    weight = (PRIOR_VOTES + SURE_VOTES * page.probability) * (3 if QUERY in page.kind else 1)
    return _vote(evidence, page.kind, lambda record: map(opinion, record.renders), page.probability, weight)


def is_repeat(evidence: Evidence, page: Sketch) -> bool:
    """Whether pages like this one gain only what others gave too. A shell never counts as a repeat."""

    def opinions(record: KindRecord) -> Iterable[float]:
        return (bool(render.pieces) or _fills(render, page) for render in record.renders)

    return page.size.main_words >= 15 and _vote(evidence, page.kind, opinions, 1, PRIOR_VOTES) < 0.15


def light_falls_short(evidence: Evidence, kind: Kind) -> bool:
    """Whether trying the light engine first would be a waste. A render that nobody doubted counts as whole."""

    def opinions(record: KindRecord) -> Iterable[float]:
        return (bool(trial.short) for trial in record.trials)

    return _vote(evidence, kind, opinions, 0, 0.75) > 0.7


def light_is_enough(evidence: Evidence, kind: Kind, doubt: str | None) -> bool:
    """Whether to trust a light render, by those with the same doubt, or with none, that Chromium repeated."""

    def opinions(record: KindRecord) -> Iterable[float]:
        return (each.short for each in record.trials if each.doubt == doubt and each.short is not None)

    return _vote(evidence, kind, opinions, bool(doubt), PRIOR_VOTES) < 0.25


def falls_short(light: Amount, chromium: Amount) -> bool:
    """Whether the light engine gained less than Chromium, by more than two renders of one page may differ."""
    return light.words < 0.95 * chromium.words - 2 or light.links < 0.95 * chromium.links - 1


def _fills(render: Render, page: Sketch) -> bool:
    """A container that script writes to, however little, belongs to script."""
    return not page.kind.isdisjoint(render.filled)


def _vote(
    evidence: Evidence,
    kind: Kind,
    opinions: Callable[[KindRecord], Iterable[float]],
    prior: float,
    weight: float,
) -> float:
    """A kind that says yes is as far off as this page lacks its traits, and one that says no the other way round.

    One yes among a kind's renders counts for at least a third, so that a run of pages with nothing to add does
    not end the renders of a kind in which only some pages gain.
    """
    share, heard = prior, 0.0
    for other in _nearest(evidence, kind):
        said = list(opinions(evidence.kinds[other]))
        differing = other - kind if any(said) else kind - other
        # A render cannot say that a container stays empty, or that a query is ignored, unless it had one.
        if any(said) or (said and QUERY not in differing and Trait.CONTAINER not in map(sort_of, differing)):
            votes = min(len(said), MOST_VOTES_PER_KIND) / (1 + len(differing)) ** 2
            heard += votes
            share += ((max(said) + 2 * sum(said) / len(said)) / 3 - share) * votes / (weight + heard)
            if heard >= ENOUGH_VOTES:
                break
    return share


def _nearest(evidence: Evidence, kind: Kind) -> list[Kind]:
    """The two kinds that differ from this one in the fewest traits, and those that tie with them."""
    related = (other for other in reversed(evidence.kinds) if not other.isdisjoint(kind))
    nearest = nsmallest(MOST_KINDS_HEARD, related, key=lambda other: len(other ^ kind))
    return [other for other in nearest if len(other ^ kind) <= len(nearest[:2][-1] ^ kind)]


@dataclass(slots=True)
class Sightings:
    """What one process has seen of a site. It only times checks and audits, so workers need not share it."""

    seen: Counter[int] = field(default_factory=Counter)
    """The pages so far that had each trait."""
    tries: Counter[int] = field(default_factory=Counter)
    """The checks so far that were to cover each trait. `SITE` counts them all."""
    checks: int = 0

    def add(self, kind: Kind) -> None:
        if len(self.seen) > _MOST_SIGHTED:
            self.seen = Counter(dict(self.seen.most_common(_MOST_SIGHTED // 2)))
        self.seen.update((SITE, *kind))

    def due(self, page: Sketch, covered: Kind, price: Price, *, wait: bool) -> list[int]:
        """The traits that make this page worth a check. With `wait`, a site's first page gets none.

        A check that shows nothing doubles the wait for the next, so a broken script costs its site a few renders.
        """

        def sighting(trait: int) -> int:
            if trait == SITE:
                return 2 if wait or page.probability < price.check_site_from else 1
            is_named = sort_of(trait) in (Trait.NAMED_SCRIPT, Trait.CONTAINER)
            return (price.check_named_at if is_named else price.check_other_at) + min(self.checks, 2)

        uncovered = page.kind - covered if covered else [SITE]
        return [trait for trait in uncovered if self.seen[trait] >= sighting(trait) << self.tries[trait]]
