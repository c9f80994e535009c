"""From a page's bytes to its named signals."""

from jsgate.features.html.document import parse_page
from jsgate.features.signals.declarations import SIGNALS
from jsgate.features.signals.retired.declarations import RETIRED_SIGNALS
from jsgate.features.signals.retired.survey import RetiredSurvey
from jsgate.features.signals.survey import Survey

EXTRACTOR_VERSION = 2
"""Rises whenever a signal's value can change under the same name. Files without a stamp are of version 1."""
FEATURE_NAMES = tuple(signal.name for signal in SIGNALS)
RETIRED_NAMES = tuple(signal.name for signal in RETIRED_SIGNALS)
"""All the signals of version 1. A few are current too."""


def survey_page(html: bytes | str, url: str | None = None, content_type: str | None = None) -> Survey:
    return Survey(parse_page(html, content_type), url)


def current_features_of(survey: Survey) -> dict[str, float]:
    return {signal.name: float(signal.compute(survey)) for signal in SIGNALS}


def features_of(survey: Survey) -> dict[str, float]:
    """The current signals, then the retired ones, so that a table can score a model of either kind."""
    features, retired = current_features_of(survey), RetiredSurvey(survey.tree, survey.url)
    return features | {
        signal.name: float(signal.compute(retired))
        for signal in RETIRED_SIGNALS
        if signal.name not in features
    }


def extract(html: bytes | str, url: str | None = None, content_type: str | None = None) -> dict[str, float]:
    return features_of(survey_page(html, url, content_type))
