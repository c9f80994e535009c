"""Which engine gives all of a kind of page, by a vote of the pages that were rendered in both."""

from collections.abc import Iterable

from jsgate.memory.evidence import Evidence, KindRecord, Trial
from jsgate.memory.page_kinds import Amount, Kind
from jsgate.memory.policy import PRIOR_VOTES, vote

RETRY_SHARE = 0.1
"""Of the pages that would go straight to Chromium, this share try the light engine again."""
COMPARE_AT = 3.0
"""A trusted light render is repeated in Chromium when its site's suspicion has added up to this."""
_LEAST_SUSPICION = COMPARE_AT / 50
_NEVER_HARMLESS = ("failed", "deadline")


def skips_light(evidence: Evidence, kind: Kind) -> bool:
    """Whether the light engine has lately fallen short so often that trying it first is a waste."""

    def opinions(record: KindRecord) -> Iterable[float]:
        return (bool(trial.short) for trial in record.trials[-3:])

    return vote(evidence, kind, opinions, 0, 0.75) > 0.7


def trusts_light(evidence: Evidence, kind: Kind, doubt: str | None) -> bool:
    """Whether a light render is enough, by those with the same doubt, or with none, that Chromium repeated."""

    def opinions(record: KindRecord) -> Iterable[float]:
        return (each.short for each in record.trials if each.doubt == doubt and each.short is not None)

    return not _is_failure(doubt) and vote(evidence, kind, opinions, bool(doubt), PRIOR_VOTES) < 0.25


def suspicion(evidence: Evidence, kind: Kind, unfinished: float) -> float:
    """What a trusted light render adds to its site's suspicion.

    `unfinished` is the model's probability for its DOM. Only a high one counts for much, since most apps score a
    little when they are finished, and none does once a page of the kind has been compared.
    """
    record = evidence.kinds.get(kind)
    is_compared = record and any(trial.short is not None for trial in record.trials)
    return max(0 if is_compared else unfinished**4, _LEAST_SUSPICION)


def compare(doubt: str | None, light: Amount, chromium: Amount) -> Trial:
    """Two renders of one page differ a little, most of all around the main content."""
    slack = Amount(words=15, main_words=0, links=2)
    lacks = any(ours < 0.95 * whole - some for ours, whole, some in zip(light, chromium, slack, strict=True))
    return Trial(doubt, lacks or _is_failure(doubt))


def _is_failure(doubt: str | None) -> bool:
    return bool(doubt and doubt.startswith(_NEVER_HARMLESS))
