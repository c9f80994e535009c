import shutil
from pathlib import Path

import pytest
from support.models import register_champion
from support.pages import ARTICLE, SHELL

from jsgate import Gate
from jsgate.model.registry import CHAMPION_URI

HERE = Path(__file__).parent


@pytest.mark.filterwarnings("error::DeprecationWarning:jsgate")
def test_a_model_that_release_0_1_registered_runs_its_stored_code_and_loads_in_a_gate(tmp_path, monkeypatch):
    from mlflow.pyfunc import load_model

    monkeypatch.chdir(tmp_path)
    model = shutil.copytree(HERE / "mlflow-model-1", tmp_path / "model")
    shutil.copytree(HERE / "model-bundle-1", model / "artifacts/bundle")
    results = load_model(str(model)).predict([SHELL, {"html": ARTICLE}])
    assert [result["action"] for result in results] == ["render", "static"]
    register_champion(model)
    assert Gate(CHAMPION_URI).model_version == results[0]["model_version"] == "979a5cfe7350"
