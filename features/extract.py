"""From a page's bytes to its named signals."""

from jsgate.features.html.document import parse_page
from jsgate.features.signals.declarations import RETIRED, SIGNALS
from jsgate.features.signals.survey import Survey

EXTRACTOR_VERSION = 2
"""Stored in each model and table, because version 1 computed 13 of today's signals differently.

A file without it is of version 1. The number will not rise again, since a changed signal now takes a new name.
"""
FEATURE_NAMES = tuple(signal.name for signal in SIGNALS if signal.name not in RETIRED)
"""The signals that a new model is trained on."""


def survey_page(html: bytes | str, url: str | None = None, content_type: str | None = None) -> Survey:
    return Survey(parse_page(html, content_type), url)


def features_of(survey: Survey) -> dict[str, float]:
    """Every signal by name. Retired ones are included, so that a new table can score a model that reads them."""
    return {signal.name: float(signal.compute(survey)) for signal in SIGNALS}


def extract(html: bytes | str, url: str | None = None, content_type: str | None = None) -> dict[str, float]:
    """The value of every signal for this page, by name."""
    return features_of(survey_page(html, url, content_type))
