"""The signals that one model names, which may be any of either extractor's."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from jsgate.features.signals.declarations import SIGNALS, Signal
from jsgate.features.signals.survey import Survey

if TYPE_CHECKING:
    from jsgate.features.signals.version_1 import declarations as version_1

_CURRENT = {signal.name: signal for signal in SIGNALS}


def signals_of_version_1() -> "dict[str, version_1.Signal]":
    """The first extractor's signals by name. It is imported only here, since few models need it."""
    from jsgate.features.signals.version_1 import declarations

    return {signal.name: signal for signal in declarations.SIGNALS}


class Selection:
    """`extractor` is the version that the model was trained with. A name that neither has raises `KeyError`."""

    def __init__(self, names: Sequence[str], extractor: int) -> None:
        others = set(names) - _CURRENT.keys()
        first = signals_of_version_1() if others or extractor == 1 else {}
        # A name that both extractors use has its first meaning in a model that is wholly of version 1.
        self.from_version_1 = frozenset(names if first.keys() >= set(names) else others)
        self.signals = tuple(first[name] if name in self.from_version_1 else _CURRENT[name] for name in names)

    def values(self, survey: Survey) -> list[float]:
        """The values of the selected signals, in the model's order. No other signal is computed."""
        if not self.from_version_1:
            return [signal.compute(survey) for signal in self.signals]  # type: ignore[arg-type]
        from jsgate.features.signals.version_1.survey import Survey as FirstSurvey

        first = FirstSurvey(survey.tree, survey.url)
        return [
            signal.compute(survey) if isinstance(signal, Signal) else signal.compute(first)
            for signal in self.signals
        ]
