from pathlib import Path

import pytest
from support.pages import ARTICLE, SHELL

from jsgate import Gate
from jsgate.model.bundle import Bundle


def test_a_model_bundle_of_format_1_opens_and_decides(caplog):
    gate = Gate(Path(__file__).parent / "model-bundle-1")
    assert gate.model_version == "979a5cfe7350"
    assert gate.threshold == pytest.approx(0.495, abs=1e-3)
    assert [gate.decide(html).action for html in (SHELL, ARTICLE)] == ["render", "static"]
    assert "extractor version 1" in caplog.text


def test_a_model_bundle_of_format_2_opens_and_decides():
    folder = Path(__file__).parent / "model-bundle-2"
    bundle = Bundle.load(folder)
    assert (bundle.version, bundle.extractor, len(bundle.score_quantiles)) == ("31e51697c841", 2, 101)
    assert [Gate(folder).decide(html).action for html in (SHELL, ARTICLE)] == ["render", "static"]
