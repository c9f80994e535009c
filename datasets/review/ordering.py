"""The order in which pages are reviewed.

First come the borderline pages and those on which the model and the rule disagree, then the other labelled pages,
and last the redirects and unusable renders.
"""

import random
from collections.abc import Iterable

from jsgate.datasets.review.cases import Case

# People make more errors when one answer keeps repeating, so at most this many likely yeses or noes come in a row.
# They do not simply alternate, since that would give the answer away.
_LONGEST_RUN = 3


def order_cases(cases: Iterable[Case], seed: int = 0) -> list[Case]:
    """The most doubtful first, with likely yes and likely no mixed for as long as both last."""
    chance = random.Random(seed)
    piles: dict[bool, list[Case]] = {True: [], False: []}
    for case in sorted(cases, key=lambda case: (_urgency(case), chance.random())):
        piles[_likely_yes(case)].append(case)
    ordered: list[Case] = []
    while sides := [side for side, pile in piles.items() if pile]:
        recent = [_likely_yes(case) for case in ordered[-_LONGEST_RUN:]]
        allowed = [side for side in sides if recent.count(side) < _LONGEST_RUN] or sides
        side = max(allowed, key=lambda side: (_urgency(piles[side][-1]), chance.random()))
        ordered.append(piles[side].pop())
    return ordered


def _likely_yes(case: Case) -> bool:
    return case.label == "render" if case.label else case.model_renders


def _urgency(case: Case) -> int:
    if case.label in ("render", "static"):
        return 2 if (case.label == "render") != case.model_renders else 1
    # A redirect or a render that failed seldom gives a reviewer anything to judge.
    return 2 if case.unusable == "borderline" else 0
