"""Learns which engine a kind of page needs, from the pages that were rendered in both.

A light render is trusted unless similar ones proved to lack content. A kind on which the light engine keeps falling
short goes straight to Chromium. To notice silent losses, a site's trusted renders are sometimes repeated in
Chromium.
"""

from collections.abc import Iterable

from jsgate.memory.evidence import Evidence, KindRecord, Trial
from jsgate.memory.page_kinds import Amount, Kind
from jsgate.memory.policy import PRIOR_VOTES, vote

RETRY_SHARE = 0.1
"""Of the pages that would go straight to Chromium, this share try the light engine again."""
_COMPARE_AT = 3.0
"""Each trusted light render adds to its site's suspicion. At this total, the next one is repeated in Chromium."""
_LEAST_SUSPICION = _COMPARE_AT / 50
"""So a site's 50th light render is compared at the latest."""
_MOST_DOUBLINGS = 3
_HARMLESS_ON_SITE = 3
"""A doubt is harmless on a whole site after this many comparisons, if Chromium found more in none of them."""
_NEVER_HARMLESS = ("failed", "deadline")


def skips_light(evidence: Evidence, kind: Kind) -> bool:
    """Whether the light engine has lately fallen short so often that trying it first is a waste."""

    def opinions(record: KindRecord) -> Iterable[float]:
        return (bool(trial.short) for trial in record.trials[-3:])

    return vote(evidence, kind, opinions, 0, 0.75) > 0.7


def trusts_light(evidence: Evidence, kind: Kind, doubt: str | None) -> bool:
    """Whether a light render is enough, judging by earlier ones with the same `doubt` that Chromium repeated."""

    def opinions(record: KindRecord) -> Iterable[float]:
        return (each.short for each in record.trials if each.doubt == doubt and each.short is not None)

    # A doubt often comes from a script that the whole site shares, so its record on any kind counts for a new one.
    on_site = [is_short for record in evidence.kinds.values() for is_short in opinions(record)]
    is_suspect = bool(doubt) and (len(on_site) < _HARMLESS_ON_SITE or any(on_site))
    return not _is_failure(doubt) and vote(evidence, kind, opinions, is_suspect, PRIOR_VOTES) < 0.25


def suspicion(evidence: Evidence, kind: Kind, unfinished: float) -> float:
    """How much a trusted light render adds to its site's suspicion.

    `unfinished` is the model's probability that the rendered DOM still needs a render. Only a high one adds much,
    since most finished apps score a little. It is ignored once a page of this kind has been compared with Chromium.
    """
    record = evidence.kinds.get(kind)
    is_compared = record and any(trial.short is not None for trial in record.trials)
    return max(0 if is_compared else unfinished**4, _LEAST_SUSPICION)


def compare_at(evidence: Evidence) -> float:
    """The suspicion at which a trusted render is repeated in Chromium.

    It doubles with each comparison in which the engines agreed, unless the light one has fallen short on the site.
    """
    outcomes = [trial.short for record in evidence.kinds.values() for trial in record.trials]
    return _COMPARE_AT * (1 if any(outcomes) else 1 << min(outcomes.count(False), _MOST_DOUBLINGS))


def compare(doubt: str | None, light: Amount, chromium: Amount) -> Trial:
    """Whether the light engine gained less than Chromium, beyond the usual differences between two renders."""
    slack = Amount(words=15, main_words=0, links=2)
    lacks = any(ours < 0.95 * whole - some for ours, whole, some in zip(light, chromium, slack, strict=True))
    return Trial(doubt, lacks or _is_failure(doubt))


def _is_failure(doubt: str | None) -> bool:
    return bool(doubt and doubt.startswith(_NEVER_HARMLESS))
