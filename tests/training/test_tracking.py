from support.models import small_rows

from jsgate.registry import MODEL_NAME, mlflow_store
from jsgate.training.tracking import train_and_log


def test_the_experiment_is_marked_so_that_the_ui_opens_on_its_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train_and_log(small_rows())
    with mlflow_store("") as client:
        tags = client.get_experiment_by_name(MODEL_NAME).tags
    assert tags["mlflow.experimentKind"] == "custom_model_development"
