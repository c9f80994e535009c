"""From a page's bytes to its named signals."""

from jsgate.features.html.document import as_utf8, parse
from jsgate.features.signals.declarations import SIGNALS
from jsgate.features.signals.survey import Survey

EXTRACTOR_VERSION = 1
"""Rises whenever a signal's value can change under the same name. Files without a stamp are of version 1."""
FEATURE_NAMES = tuple(signal.name for signal in SIGNALS)


def survey_page(html: bytes | str, url: str | None = None, content_type: str | None = None) -> Survey:
    return Survey(parse(as_utf8(html, content_type)), url)


def features_of(survey: Survey) -> dict[str, float]:
    return {signal.name: float(signal.compute(survey)) for signal in SIGNALS}


def extract(html: bytes | str, url: str | None = None, content_type: str | None = None) -> dict[str, float]:
    return features_of(survey_page(html, url, content_type))
