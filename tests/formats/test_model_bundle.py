from pathlib import Path

import pytest
from support.pages import ARTICLE, SHELL

from jsgate import Gate


def test_a_model_bundle_of_format_1_opens_and_decides():
    gate = Gate(Path(__file__).parent / "model-bundle-1")
    assert gate.model_version == "979a5cfe7350"
    assert gate.threshold == pytest.approx(0.495, abs=1e-3)
    assert [gate.decide(html).action for html in (SHELL, ARTICLE)] == ["render", "static"]
