"""Decides from a site's earlier renders whether to render a page.

The renders of the most similar kinds of page vote. A page that the vote leaves static is rendered anyway, as a
check, if it has traits that no recent render had. The scripts in `benchmarks/site_memory/` show what a change to
any figure here finds and costs.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from heapq import nsmallest
from typing import NamedTuple

from jsgate.memory.evidence import Evidence, KindRecord, Render, reach_on
from jsgate.memory.page_kinds import QUERY, Kind, Sketch, Trait, sort_of

PRIOR_VOTES = 0.15
_SURE_VOTES = 0.5
_MOST_VOTES_PER_KIND = 8
_MOST_KINDS_HEARD = 8
_ENOUGH_VOTES = 3
_SHELL_WORDS = 15
_MOST_SIGHTED = 2000
SITE = -1
"""A trait that every page of a site has, so that the site's first page is checked."""


class Price(NamedTuple):
    """The thresholds for rendering and checking, which depend on the cost of the cheapest engine at hand."""

    render_from: float
    """The share of the vote from which a page is rendered."""
    check_site_from: float
    """A site's first page is checked if the model gives it at least this probability. Otherwise its second is."""
    check_named_at: int
    """A new named script or container is checked when this many pages have had it."""
    check_other_at: int
    """The same for a bundle, inline code or a directory, which often differ between pages that behave alike."""
    is_cheap: bool
    """If so, any gain unique to a page is worth a render, and a kind's 4th, 16th, 64th... page is checked too."""


CHROMIUM = Price(0.25, 0.01, 2, 16, is_cheap=False)
LIGHT = Price(0.1, 0, 1, 1, is_cheap=True)


def chance_of_gain(evidence: Evidence, page: Sketch, *, any_gain: bool = False) -> float:
    """The share of the vote for rendering the page. The model has a part of one vote, more if it is sure."""

    def opinion(render: Render) -> float:
        if _fills(render, page) or (any_gain and render.pieces):
            return 1
        # A gain is weighed against this page's size: 22 new links matter to a page with 10, but not to one with
        # 200.
        return min(max(4 * render.scale * reach_on(page.size, render.gain) - 3, 0), 1)

    # A page with a query can be empty for several queries and full for the next, so it takes more votes to overrule
    # the model.
    weight = (PRIOR_VOTES + _SURE_VOTES * page.probability) * (3 if QUERY in page.kind else 1)
    return vote(evidence, page.kind, lambda record: map(opinion, record.renders), page.probability, weight)


def is_repeat(evidence: Evidence, page: Sketch) -> bool:
    """Whether pages like this one gain only what others gave too. A shell never counts as a repeat."""

    def opinions(record: KindRecord) -> Iterable[float]:
        return (bool(render.pieces) or _fills(render, page) for render in record.renders)

    return page.size.main_words >= _SHELL_WORDS and vote(evidence, page.kind, opinions, 1, PRIOR_VOTES) < 0.15


def _fills(render: Render, page: Sketch) -> bool:
    """Whether the render wrote anything, however little, into a container that this page also has."""
    return not page.kind.isdisjoint(render.filled)


def vote(
    evidence: Evidence,
    kind: Kind,
    opinions: Callable[[KindRecord], Iterable[float]],
    prior: float,
    weight: float,
) -> float:
    """The weighted mean of the nearest kinds' opinions, from 0 for no to 1 for yes. The `prior` has `weight` votes.

    A kind's vote counts for less with each trait that could explain a different result. For a yes, those are its
    traits that this page lacks. For a no, they are this page's traits that it lacks. A single yes among a kind's
    renders lifts its opinion to at least a third, so that a kind in which only some pages gain keeps being
    rendered.
    """
    share, heard = prior, 0.0
    for other in _nearest(evidence, kind):
        said = list(opinions(evidence.kinds[other]))
        differing = other - kind if any(said) else kind - other
        # A no is ignored if this page has a container or a query that the other kind lacks, since its renders
        # cannot speak for those.
        if any(said) or (said and QUERY not in differing and Trait.CONTAINER not in map(sort_of, differing)):
            votes = min(len(said), _MOST_VOTES_PER_KIND) / (1 + len(differing)) ** 2
            heard += votes
            share += ((max(said) + 2 * sum(said) / len(said)) / 3 - share) * votes / (weight + heard)
            if heard >= _ENOUGH_VOTES:
                break
    return share


def _nearest(evidence: Evidence, kind: Kind) -> list[Kind]:
    """The two kinds that differ from this one in the fewest traits, and those that tie with them."""
    related = (other for other in reversed(evidence.kinds) if not other.isdisjoint(kind))
    nearest = nsmallest(_MOST_KINDS_HEARD, related, key=lambda other: len(other ^ kind))
    return [other for other in nearest if len(other ^ kind) <= len(nearest[:2][-1] ^ kind)]


@dataclass(slots=True)
class Sightings:
    """What one process has seen of a site. It only times checks and audits, so workers need not share it."""

    seen: Counter[int] = field(default_factory=Counter)
    """The pages so far that had each trait. A kind is counted too, by its hash."""
    tries: Counter[int] = field(default_factory=Counter)
    """For each of those traits and kinds, how many checks have been started for it."""
    fed_by_data: set[int] = field(default_factory=set)
    """The hashes of the kinds whose scripts ask a server for data."""
    checks: int = 0
    suspicion: float = 0
    """The sum of `ladder.suspicion` over the site's light renders since Chromium last repeated one."""

    def add(self, kind: Kind) -> None:
        if len(self.seen) > _MOST_SIGHTED:
            self.seen = Counter(dict(self.seen.most_common(_MOST_SIGHTED // 2)))
            self.tries = Counter({trait: n for trait, n in self.tries.items() if trait in self.seen})
            self.fed_by_data.intersection_update(self.seen)
        self.seen.update((SITE, hash(kind), *kind))

    def due(self, page: Sketch, covered: Kind, price: Price, *, wait: bool) -> list[int]:
        """The traits that make this page worth a check. With `wait`, a site's first page gets none."""

        def sighting(trait: int) -> int:
            if trait == SITE:
                return 2 if wait or page.probability < price.check_site_from else 1
            is_named = sort_of(trait) in (Trait.NAMED_SCRIPT, Trait.CONTAINER)
            first = price.check_named_at if is_named else price.check_other_at
            return first if price.is_cheap else first + min(self.checks, 2)

        # Each failed check doubles the wait for the next, so a broken script costs its site few renders.
        waits = {
            each: sighting(each) << self.tries[each] for each in (page.kind - covered if covered else [SITE])
        }
        if price.is_cheap:
            # Data may hold something for only a few pages, as reviews do. So a kind that asks for some is checked
            # far more often: 16 times in 30 pages, and 90 times in 1,000.
            kind, tries = hash(page.kind), self.tries[hash(page.kind)]
            waits[kind] = tries**2 // 8 if kind in self.fed_by_data else 4 << 2 * tries
        return [trait for trait, sightings in waits.items() if self.seen[trait] >= sightings]
