"""Finds a model: the shipped one, a folder, or one in MLflow."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from jsgate.errors import ModelError
from jsgate.extras import needs_extra
from jsgate.model.bundle import SETTINGS_FILE, SHIPPED, Bundle
from jsgate.telemetry import disable_telemetry

if TYPE_CHECKING:
    from mlflow import MlflowClient

ModelSource = str | os.PathLike[str] | Bundle | None

MODEL_NAME = "jsgate"
CHAMPION = "champion"
CHAMPION_URI = f"models:/{MODEL_NAME}@{CHAMPION}"
LOCAL_STORE = Path("mlruns/mlflow.db")
_REGISTERED = re.compile(r"models:/([^/@]+)([/@])(.+)")


def load_bundle(model: ModelSource = None) -> Bundle:
    if isinstance(model, Bundle):
        return model
    if model is None:
        return _shipped()
    if not _is_mlflow_uri(model):
        return Bundle.load(os.fspath(model))
    with mlflow_store(f"cannot load {model}") as client, TemporaryDirectory() as scratch:
        from mlflow.artifacts import download_artifacts

        # Left to itself MLflow would look the name up in its default registry, not in this store.
        version = _registered_version(client, str(model))
        source = client.get_model_version_download_uri(*version) if version else str(model)
        download_artifacts(source, dst_path=scratch, tracking_uri=client.tracking_uri)
        # Only the bundle's text is read: none of the code that MLflow keeps beside it runs.
        settings = next(Path(scratch).rglob(SETTINGS_FILE), None)
        if settings is None:
            raise ModelError(f"{model} is not a jsgate model: it holds no {SETTINGS_FILE}")
        return Bundle.load(settings.parent)


def revision(model: ModelSource) -> str:
    """A token, cheap to get, that changes when the folder or the alias comes to hold another model."""
    if model is None or isinstance(model, Bundle):
        return ""
    if not _is_mlflow_uri(model):
        return str(sorted((path.name, path.stat().st_mtime_ns) for path in Path(model).glob("[!.]*")))
    with mlflow_store(f"cannot look up {model}") as client:
        return str(_registered_version(client, str(model)) or model)


@contextmanager
def mlflow_store(failure: str, *, create: bool = False) -> Iterator["MlflowClient"]:
    """The store at `MLFLOW_TRACKING_URI`, or else under `mlruns/`. Its errors become `ModelError`."""
    disable_telemetry()
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
    with needs_extra("train"):
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException
        from sqlalchemy.exc import SQLAlchemyError

    uri = os.environ.get("MLFLOW_TRACKING_URI")
    if not uri:
        if not (create or LOCAL_STORE.exists()):
            raise ModelError(f"{failure}: there is no {LOCAL_STORE} here and MLFLOW_TRACKING_URI is not set")
        LOCAL_STORE.parent.mkdir(exist_ok=True)
        uri = f"sqlite:///{LOCAL_STORE.resolve()}"
    try:
        yield MlflowClient(uri, uri)
    except (MlflowException, SQLAlchemyError) as error:
        raise ModelError(f"{failure}: {error}") from error


def _registered_version(client: "MlflowClient", uri: str) -> tuple[str, str] | None:
    """The name and version that `models:/NAME@ALIAS`, `models:/NAME/NUMBER` or `models:/NAME/latest` stands for."""
    if not (parts := _REGISTERED.fullmatch(uri)):
        return None
    name, sign, version = parts.groups()
    if sign == "@":
        version = client.get_model_version_by_alias(name, version).version
    elif version == "latest":
        version = max(
            (int(each.version) for each in client.get_registered_model(name).latest_versions), default=0
        )
    return name, str(version)


def _is_mlflow_uri(model: str | os.PathLike[str]) -> bool:
    return str(model).startswith(("models:/", "runs:/"))


@cache
def _shipped() -> Bundle:
    return Bundle.load(SHIPPED)
