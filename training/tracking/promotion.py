"""The `champion` alias: which model holds it, and moving it."""

from jsgate.errors import ModelError
from jsgate.model.mlflow_store import has_store, mlflow_store
from jsgate.model.registry import CHAMPION, MODEL_NAME
from jsgate.training.trained_model import TrainedModel


def newest_version() -> int:
    with mlflow_store("cannot promote", registry_only=True) as client:
        models = client.search_registered_models(f"name = '{MODEL_NAME}'")
        if not models or not models[0].latest_versions:
            raise ModelError("no model is registered yet; run `jsgate train` first")
        return max(int(latest.version) for latest in models[0].latest_versions)


def champion_version() -> int | None:
    if not has_store():
        return None
    with mlflow_store("cannot look up the champion", registry_only=True) as client:
        if not client.search_registered_models(f"name = '{MODEL_NAME}'"):
            return None
        holder = client.get_registered_model(MODEL_NAME).aliases.get(CHAMPION)
    return int(holder) if holder else None


def load_version(version: int) -> TrainedModel:
    return TrainedModel.load(f"models:/{MODEL_NAME}/{version}", f"version {version}")


def model_in_service(champion: int | None) -> TrainedModel:
    """What a new model has to beat: the champion, or else the shipped model."""
    return load_version(champion) if champion else TrainedModel.load(None)


def make_champion(version: int) -> None:
    with mlflow_store("cannot promote", registry_only=True) as client:
        client.set_registered_model_alias(MODEL_NAME, CHAMPION, str(version))
