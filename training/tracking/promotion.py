"""Finds and moves the `champion` alias, which names the model in service."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir

from jsgate.errors import ModelError
from jsgate.files.locks import lock_for_writing
from jsgate.model.mlflow_store import LOCAL_STORE, mlflow_store
from jsgate.model.registry import CHAMPION, MODEL_NAME
from jsgate.training.trained_model import TrainedModel


def newest_version() -> int:
    with mlflow_store("cannot promote", registry_only=True) as client:
        models = client.search_registered_models(f"name = '{MODEL_NAME}'")
        if not models or not models[0].latest_versions:
            raise ModelError("no model is registered yet; run `jsgate train` first")
        return max(int(latest.version) for latest in models[0].latest_versions)


def load_version(version: int) -> TrainedModel:
    return TrainedModel.load(f"models:/{MODEL_NAME}/{version}", f"version {version}")


def model_in_service(champion: int | None) -> TrainedModel:
    """What a new model has to beat: the champion, or else the shipped model."""
    return load_version(champion) if champion else TrainedModel.load(None)


def make_champion(version: int) -> None:
    with mlflow_store("cannot promote", registry_only=True) as client:
        client.set_registered_model_alias(MODEL_NAME, CHAMPION, str(version))


@contextmanager
def sole_retraining() -> Iterator[bool]:
    """Hold the lock on retraining for this store, user and machine. It yields False if another process has it."""
    store = (
        os.environ.get("MLFLOW_REGISTRY_URI")
        or os.environ.get("MLFLOW_TRACKING_URI")
        or LOCAL_STORE.resolve()
    )
    name = sha256(os.fsencode(f"{Path.home()} {store}")).hexdigest()[:16]
    with Path(gettempdir(), f"jsgate-retrain-{name}.lock").open("ab") as file:
        yield lock_for_writing(file)
