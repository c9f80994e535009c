"""Switches off the libraries' usage reports. Call it before importing MLflow or BentoML."""

import os


def disable_telemetry() -> None:
    os.environ["BENTOML_DO_NOT_TRACK"] = "true"
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
