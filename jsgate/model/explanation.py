"""Explains a score in plain words, from how far each signal moved it."""

from collections import defaultdict

from jsgate.features.signals.declarations import Signal
from jsgate.features.signals.findings import Finding
from jsgate.features.signals.survey import Survey
from jsgate.model.bundle import Bundle

_MOST_FOR = 4
_SMALLEST_SHARE = 0.1


def explain_score(bundle: Bundle, survey: Survey, values: list[float], *, render: bool) -> tuple[str, ...]:
    """What in the page most supports the answer, strongest first, then the strongest thing against it.

    The signals that describe one thing count together. A signal of version 1 is given by its meaning and value.
    """
    pulls: dict[Finding | str, float] = defaultdict(float)
    for signal, value, pull in zip(bundle.signals, values, bundle.contributions(values), strict=True):
        finding = signal.finding if isinstance(signal, Signal) else None
        pulls[finding or f"{signal.meaning}: {_spell(value)}"] += pull if render else -pull
    seen = [
        (pull, sentence)
        for about, pull in pulls.items()
        if (sentence := about if isinstance(about, str) else about(survey))
    ]
    seen.sort(key=lambda each: -each[0])
    floor = _SMALLEST_SHARE * max((abs(pull) for pull, _ in seen), default=0)
    chosen = [each for each in seen[:_MOST_FOR] if each[0] > floor]
    chosen += [each for each in seen[-1:] if -each[0] > floor]
    return tuple(
        f"{sentence} ({'points to a browser' if (pull > 0) == render else 'points to static'})"
        for pull, sentence in chosen
    )


def _spell(value: float) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value < 0:
        return "not present"
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
