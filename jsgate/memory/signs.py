"""What a site's renders say about one page, as a few figures that the policy weighs."""

import math
from typing import NamedTuple

from jsgate.memory.amounts import SLIGHT, own_reach, reach_on
from jsgate.memory.evidence import MOST_KINDS, Evidence, KindRecord
from jsgate.memory.page_kinds import QUERY, Kind, Sketch, Trait, sort_of

# No evidence could move a probability of 0 or 1.
LEAST_PROBABILITY = 0.005
_FULL_WORDS = 100
_NEAREST_KINDS = 6
_NEAREST_RENDERS = 12
# Among a kind's own renders, each counts for this much of the next, so that a change shows at once.
_RECENCY = 0.8


class Signs(NamedTuple):
    model: float
    """The model's log-odds."""
    model_where_known: float
    """The same, as far as pages like this one have been rendered."""
    vote: float
    """From -1 to 1, what the nearest renders' gains would mean to a page of this size."""
    labels: float
    """The same for what they meant to their own pages."""
    carried: float
    """From 0 to 1, the most that a gain would mean here, as far as the page has the traits that may cause it."""
    new_scripts: float
    new_named_scripts: float
    new_containers: float
    """With the two before, the logarithm of the traits that no rendered page had."""
    cleared: float
    """1 if each of its scripts and containers has been on a page that gained nothing."""
    site: float
    """The log-odds of the site's renders needing a browser."""


class Neighbour(NamedTuple):
    record: KindRecord
    closeness: float
    """1 for the same kind of page, and less with each trait that differs."""
    shared_causes: float
    """The share of the traits that may have caused its gains that this kind has too."""
    covers: bool
    """It has all of this kind's scripts and containers, and a query if this has one."""


class Neighbourhood(NamedTuple):
    """The rendered kinds of page that are most like one kind, nearest first."""

    neighbours: list[Neighbour]
    new: list[int]
    """The sorts of the traits that no rendered page had."""
    uncleared: list[int]
    """The sorts of the scripts and containers that have been on no page that gained nothing."""


class Reading(NamedTuple):
    signs: Signs
    covering: int
    """The renders that bear on the page and had all that it has."""
    renders_in_kind: int
    """The renders of the page's very kind that bear on it."""
    share_in_kind: float
    """From 0 to 1, how far those say that it gains."""


def neighbourhood(evidence: Evidence, kind: Kind, *, own: bool) -> Neighbourhood:
    """With `own`, here and below, only a gain that no other page gave counts."""
    traits = evidence.traits(own=own)
    near: Neighbourhood | None = traits.derived.get(kind)
    if near is None:
        neighbours, active = [], _without_address(kind) | (kind & {QUERY})
        for other in sorted(traits.kinds, key=lambda other: len(other ^ kind))[:_NEAREST_KINDS]:
            causes = _without_address(other - traits.cleared) or other - traits.cleared or other
            closeness, shared = 1 / (1 + len(other ^ kind)) ** 2, len(causes & kind) / len(causes)
            neighbours.append(Neighbour(evidence.kinds[other], closeness, shared, active <= other))
        new, uncleared = kind - traits.rendered, _without_address(kind - traits.cleared)
        if len(traits.derived) >= MOST_KINDS:
            traits.derived.clear()
        near = Neighbourhood(neighbours, [*map(sort_of, new)], [*map(sort_of, uncleared)])
        traits.derived[kind] = near
    return near


def read(evidence: Evidence, page: Sketch, *, own: bool) -> Reading:
    near = neighbourhood(evidence, page.kind, own=own)
    weight = vote = labels = carried = in_kind = in_kind_weight = 0.0
    left, renders_in_kind, covering = _NEAREST_RENDERS, 0, 0
    # One app may serve full pages and empty ones, and that the full ones gain nothing is no news.
    far_fuller = 2 * page.size.main_words + 20 if page.size.main_words < _FULL_WORDS else math.inf
    for record, closeness, shared, covers in near.neighbours:
        renders = record.renders[-left:]
        for render in renders:
            here = there = -1.0
            if render.reach:
                there = _lean(own_reach(render.own_gain) if own else render.reach)
                here = there if own else _lean(reach_on(page.size, render.gain))
            if here > -1:
                carried = max(carried, shared * (here + 1) / 2)
            elif render.main_words > far_fuller:
                continue
            covering += covers
            weight += closeness
            vote += closeness * here
            labels += closeness * there
            if closeness == 1:
                renders_in_kind += 1
                in_kind, in_kind_weight = _RECENCY * in_kind + (here + 1) / 2, _RECENCY * in_kind_weight + 1
        if not (left := left - len(renders)):
            break
    model, doubt = log_odds(page.probability), weight + 0.25
    signs = Signs(
        model=model,
        model_where_known=model * weight / doubt,
        vote=vote / doubt,
        labels=labels / doubt,
        carried=carried,
        new_scripts=math.log1p(near.new.count(Trait.SCRIPT)),
        new_named_scripts=math.log1p(near.new.count(Trait.NAMED_SCRIPT)),
        new_containers=math.log1p(near.new.count(Trait.CONTAINER)),
        cleared=not near.uncleared,
        site=log_odds((evidence.needed + 0.5) / (evidence.rendered + 1)),
    )
    return Reading(signs, covering, renders_in_kind, in_kind and in_kind / in_kind_weight)


def log_odds(probability: float) -> float:
    probability = min(max(probability, LEAST_PROBABILITY), 1 - LEAST_PROBABILITY)
    return math.log(probability / (1 - probability))


def _lean(reach: float) -> float:
    """-1 up to half of what the label asks for, 0 at it, and 1 from twice that."""
    return -1 if reach <= SLIGHT else min(math.log2(reach), 1)


def _without_address(traits: Kind) -> Kind:
    return frozenset(trait for trait in traits if sort_of(trait) != Trait.ADDRESS)
