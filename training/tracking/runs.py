"""Records a training run in MLflow, and registers its model."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from jsgate.model.mlflow_store import mlflow_store
from jsgate.model.registry import MODEL_NAME
from jsgate.training.evaluation.evaluator import Evaluation
from jsgate.training.evaluation.report import evaluation_report, report_sections
from jsgate.training.fitting import FOLDS, SYNTHETIC_WEIGHT, Trainer
from jsgate.training.splits import TrainingSet
from jsgate.training.tracking.wheel import write_wheel
from jsgate.training.trained_model import TrainedModel

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import RunInfo

_FAILURE = "cannot log the run"


def check_store() -> None:
    """Makes a local store if there is none, and finds a fault before any time is spent on fitting."""
    with mlflow_store(_FAILURE, create=True) as client:
        client.get_experiment_by_name(MODEL_NAME)
        client.search_registered_models(f"name = '{MODEL_NAME}'")


def run_parameters(data: TrainingSet, trainer: Trainer) -> dict[str, object]:
    examples = trainer.examples
    return {
        **trainer.parameters,
        "folds": FOLDS,
        "split": data.split,
        "weight": data.weight,
        "synthetic_weight": SYNTHETIC_WEIGHT,
        "pages": int(examples.real.sum()),
        "synthetic_pages": int((~examples.real).sum()),
        "sites": len({row.group for row in examples.rows}),
        "signals": len(examples.names),
        "data_digest": examples.digest(),
    }


def log_run(
    evaluation: Evaluation, parameters: Mapping[str, object], source: str, metrics: Mapping[str, float] = {}
) -> tuple[str, str]:
    """Registers the model as the next version of `jsgate`. Gives its URI and the run's id."""
    version = evaluation.model.bundle.version
    with TemporaryDirectory() as scratch, mlflow_store(_FAILURE, create=True, patient=True) as client:
        folder = _save_pyfunc(evaluation.model, Path(scratch))
        with _run(client, version) as run:
            for name, value in parameters.items():
                client.log_param(run.run_id, name, value)
            for name, value in metrics.items():
                client.log_metric(run.run_id, name, value)
            _log_evaluation(client, run.run_id, evaluation, source)
            client.log_artifacts(run.run_id, folder, "model")
        with mlflow_store(_FAILURE, create=True, registry_only=True, patient=True) as registry:
            home = run
            # A registry server gets a run with its own copy of the files, since it registers only files that it
            # holds, and its readers may have no access to the tracking store.
            if registry.tracking_uri.startswith("http") and registry.tracking_uri != client.tracking_uri:
                with _run(registry, version) as home:
                    registry.log_artifacts(home.run_id, folder, "model")
            if not registry.search_registered_models(f"name = '{MODEL_NAME}'"):
                registry.create_registered_model(MODEL_NAME)
            registered = registry.create_model_version(
                MODEL_NAME, f"{home.artifact_uri}/model", home.run_id, tags={"model_version": version}
            )
    return f"models:/{MODEL_NAME}/{registered.version}", run.run_id


def tag_run(run_id: str, tags: Mapping[str, str]) -> None:
    with mlflow_store(_FAILURE, patient=True) as client:
        for name, value in tags.items():
            client.set_tag(run_id, name, value)


def find_run(tag: str, value: str) -> str | None:
    """The id of a run that has this tag."""
    with mlflow_store("cannot look up earlier runs") as client:
        experiment = client.get_experiment_by_name(MODEL_NAME)
        found = experiment and client.search_runs([experiment.experiment_id], f"tags.{tag} = '{value}'")
    return found[0].info.run_id if found else None


@contextmanager
def _run(client: "MlflowClient", name: str) -> Iterator["RunInfo"]:
    experiment = client.get_experiment_by_name(MODEL_NAME)
    experiment_id = experiment.experiment_id if experiment else client.create_experiment(MODEL_NAME)
    run = client.create_run(experiment_id, run_name=name).info
    status = "FAILED"
    try:
        yield run
        status = "FINISHED"
    finally:
        client.set_terminated(run.run_id, status)


def _log_evaluation(client: "MlflowClient", run_id: str, evaluation: Evaluation, source: str) -> None:
    metrics = {**evaluation.headline.metrics(), "threshold": evaluation.model.bundle.calibration.threshold}
    for name, value in metrics.items():
        client.log_metric(run_id, name, value)
    sections = report_sections(evaluation)
    for section in sections:
        file = section.heading.lower().replace(" ", "_")
        if section.figure:
            client.log_figure(run_id, section.figure, f"plots/{file}.png")
        if section.table:
            header, rows = section.table
            columns = {name: [row[at] for row in rows] for at, name in enumerate(header)}
            client.log_table(run_id, columns, f"tables/{file}.json")
    client.log_text(run_id, evaluation_report(evaluation, sections, source), "report.html")


def _save_pyfunc(model: TrainedModel, scratch: Path) -> str:
    from mlflow.pyfunc import save_model

    folder, wheel = scratch / "model", write_wheel(scratch / "wheels")
    # MLflow warns that it cannot validate the input, which the gate does itself. It ignores warning filters, so the
    # warning is caught by recording it.
    with warnings.catch_warnings(record=True):
        save_model(
            str(folder),
            python_model=str(Path(__file__).with_name("pyfunc_model.py")),
            artifacts={"bundle": str(model.save(scratch / "bundle"))},
            # The bare name `jsgate` would fetch whatever a stranger has published under it. MLflow installs
            # from the model's folder, and an older pip takes a relative path only in this plain form.
            pip_requirements=[f"wheels/{wheel.name}"],
        )
    wheel.parent.rename(folder / "wheels")
    return str(folder)
