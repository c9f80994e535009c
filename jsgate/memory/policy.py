"""From a site's evidence to advice on one page."""

import math
from typing import NamedTuple

from jsgate.features.gain.diff import Diff, LabelRule
from jsgate.memory.evidence import Evidence
from jsgate.memory.page_kinds import Amount, Sketch

_RULE = LabelRule()


class Advice(NamedTuple):
    probability: float
    """The chance that the page needs a browser, given the site's renders."""
    render_from: float
    """The probability from which to render it, unless the user or the model sets a lower one."""
    worth_a_check: bool
    """Its render would teach enough about the pages to come."""
    repeat: bool
    """Whatever it gains, other pages have given."""


class Policy:
    def advise(self, evidence: Evidence, page: Sketch, waiting: float) -> Advice:
        record = evidence.kinds.get(page.kind)
        if not record or not record.renders:
            tries = record.spoilt if record else 0
            worth = max(page.probability, 0.01) * waiting >= 0.01 * 4**tries * math.sqrt(
                1 + evidence.fruitless
            )
            return Advice(page.probability, 1, worth, False)
        renders = record.renders
        needing = sum(reach_on(page.size, render.gain) >= 1 for render in renders)
        probability = (page.probability + needing) / (1 + len(renders))
        own = any(reach_on(page.size, render.own_gain) >= 0.5 for render in renders)
        return Advice(probability, 0.3, False, bool(needing) and not own and not page.shell)


def reach_on(page: Amount, gain: Amount) -> float:
    """How far a gain would take a page of this size towards the label "render"."""
    words, links = page.words + gain.words, page.links + gain.links
    diff = Diff(
        static_words=page.words,
        rendered_words=words,
        new_words=gain.words,
        text_gain=gain.words and gain.words / words,
        new_links=round(gain.links),
        link_gain=gain.links and gain.links / links,
        main_words=gain.main_words,
        main_gain=gain.main_words and gain.main_words / (page.main_words + gain.main_words),
    )
    return _RULE.reach(diff)


def shipped_policy() -> Policy:
    return Policy()
