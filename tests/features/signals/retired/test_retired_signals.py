import csv
from pathlib import Path

import pytest

from jsgate.features.html.document import parse_page
from jsgate.features.signals.retired.declarations import RETIRED_SIGNALS
from jsgate.features.signals.retired.survey import RetiredSurvey
from jsgate.training.reference import PROBE_PAGES


def test_the_retired_signals_have_the_values_that_extractor_version_1_gave():
    with Path(__file__).with_name("released_values.csv").open() as file:
        (_, *pages), *rows = csv.reader(file)
    released = {name: list(map(float, values)) for name, *values in rows}
    surveys = [RetiredSurvey(parse_page((PROBE_PAGES / name).read_bytes()), None) for name in pages]
    values = {
        signal.name: [float(signal.compute(survey)) for survey in surveys] for signal in RETIRED_SIGNALS
    }
    assert values == {name: pytest.approx(each) for name, each in released.items()}
    assert all(len(set(each)) > 1 for each in released.values())
