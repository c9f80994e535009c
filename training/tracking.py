"""Trains a model and records the run in MLflow."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from jsgate.datasets.labelling.tables import LabelledPage
from jsgate.model.bundle import Bundle
from jsgate.model.registry import MODEL_NAME, mlflow_store
from jsgate.training.evaluation import CROSS_VALIDATED, Evaluation
from jsgate.training.examples import Examples
from jsgate.training.fitting import FOLDS, SYNTHETIC_WEIGHT, Trainer

if TYPE_CHECKING:
    from mlflow import MlflowClient


@dataclass(frozen=True, slots=True)
class TrainingRun:
    evaluation: Evaluation
    signals: Sequence[str]
    run_id: str
    model_uri: str


def train_and_log(rows: Sequence[LabelledPage], seed: int = 0) -> TrainingRun:
    """Fit, cross-validate, log, and register the model as the next version of `jsgate`."""
    examples = Examples(rows)
    trainer = Trainer(examples, seed)
    evaluation = Evaluation(trainer.bundle(), trainer.out_of_fold(), CROSS_VALIDATED, seed)
    bundle = evaluation.bundle
    parameters = {
        **trainer.parameters,
        "folds": FOLDS,
        "synthetic_weight": SYNTHETIC_WEIGHT,
        "pages": int(examples.real.sum()),
        "synthetic_pages": int((~examples.real).sum()),
        "sites": len(set(examples.groups)),
        "signals": len(examples.names),
        "data_digest": bundle.data_digest,
    }
    with mlflow_store("cannot log the run", create=True) as client:
        experiment = client.get_experiment_by_name(MODEL_NAME)
        experiment_id = experiment.experiment_id if experiment else client.create_experiment(MODEL_NAME)
        run = client.create_run(experiment_id, run_name=bundle.version).info
        status = "FAILED"
        try:
            for name, value in parameters.items():
                client.log_param(run.run_id, name, value)
            _log_evaluation(client, run.run_id, evaluation)
            _log_model(client, run.run_id, bundle)
            status = "FINISHED"
        finally:
            client.set_terminated(run.run_id, status)
        if not client.search_registered_models(f"name = '{MODEL_NAME}'"):
            client.create_registered_model(MODEL_NAME)
        version = client.create_model_version(
            MODEL_NAME, f"{run.artifact_uri}/model", run.run_id, tags={"model_version": bundle.version}
        )
    return TrainingRun(evaluation, examples.names, run.run_id, f"models:/{MODEL_NAME}/{version.version}")


def _log_evaluation(client: "MlflowClient", run_id: str, evaluation: Evaluation) -> None:
    metrics = {**evaluation.headline.metrics(), "threshold": evaluation.bundle.calibration.threshold}
    for name, value in metrics.items():
        client.log_metric(run_id, name, value)
    for title, figure in evaluation.figures.items():
        client.log_figure(run_id, figure, f"plots/{_file_name(title)}.png")
    for title, rows in evaluation.tables.items():
        if rows:
            columns = {name: [row[name] for row in rows] for name in rows[0]}
            client.log_table(run_id, columns, f"tables/{_file_name(title)}.json")
    client.log_text(run_id, evaluation.report(), "report.html")


def _log_model(client: "MlflowClient", run_id: str, bundle: Bundle) -> None:
    from mlflow.pyfunc import save_model

    # MLflow warns that it cannot validate pages, which the gate does. It overrides a filter, so record instead.
    with TemporaryDirectory() as scratch, warnings.catch_warnings(record=True):
        # jsgate is not in a package index, so naming it as a requirement would fetch a stranger's package.
        save_model(
            f"{scratch}/model",
            python_model=str(Path(__file__).with_name("pyfunc_model.py")),
            artifacts={"bundle": str(bundle.save(f"{scratch}/bundle"))},
            pip_requirements=[],
        )
        client.log_artifacts(run_id, f"{scratch}/model", "model")


def _file_name(title: str) -> str:
    return title.lower().replace(" ", "_")
