"""Finds a model: the shipped one, a folder, or one in MLflow."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from jsgate.errors import ModelError
from jsgate.model.bundle import SETTINGS_FILE, SHIPPED, Bundle
from jsgate.model.mlflow_store import has_store, mlflow_store

if TYPE_CHECKING:
    from mlflow import MlflowClient

logger = logging.getLogger(__name__)

ModelSource = str | os.PathLike[str] | Bundle | None

MODEL_NAME = "jsgate"
CHAMPION = "champion"
CHAMPION_URI = f"models:/{MODEL_NAME}@{CHAMPION}"
_REGISTERED = re.compile(r"models:/([^/@]+)([/@])(.+)")


def load_bundle(model: ModelSource = None) -> Bundle:
    if isinstance(model, Bundle):
        return model
    if model is None:
        return _shipped()
    with model_folder(model) as folder:
        return Bundle.load(folder)


@contextmanager
def model_folder(model: str | os.PathLike[str] | None) -> Iterator[Path]:
    """The folder of a model's bundle. One from MLflow is a copy, which lasts as long as the block."""
    if model is None or not _is_mlflow_uri(model):
        yield SHIPPED if model is None else Path(model)
        return
    with TemporaryDirectory() as scratch:
        _download(str(model), scratch)
        # Only the bundle's text is read: none of the code that MLflow keeps beside it runs.
        settings = next(Path(scratch).rglob(SETTINGS_FILE), None)
        if settings is None:
            raise ModelError(f"{model} is not a jsgate model: it holds no {SETTINGS_FILE}")
        yield settings.parent


def revision(model: ModelSource) -> str:
    """A token, cheap to get, that changes when the folder or the alias comes to hold another model."""
    if model is None or isinstance(model, Bundle):
        return ""
    if not _is_mlflow_uri(model):
        return str(sorted((path.name, path.stat().st_mtime_ns) for path in Path(model).glob("[!.]*")))
    with mlflow_store(f"cannot look up {model}", registry_only=str(model).startswith("models:")) as client:
        return str(_registered_version(client, str(model)) or model)


def champion_version() -> int | None:
    if not has_store():
        return None
    with mlflow_store("cannot look up the champion", registry_only=True) as client:
        if not client.search_registered_models(f"name = '{MODEL_NAME}'"):
            return None
        holder = client.get_registered_model(MODEL_NAME).aliases.get(CHAMPION)
    return int(holder) if holder else None


def awaits_first_champion(model: ModelSource) -> bool:
    """Whether `model` is the champion's alias and nothing holds that yet. If so, it warns."""
    awaits = model == CHAMPION_URI and champion_version() is None
    if awaits:
        logger.warning("There is no champion in MLflow yet, so the shipped model decides.")
    return awaits


def _download(uri: str, folder: str) -> None:
    with mlflow_store(f"cannot load {uri}", registry_only=uri.startswith("models:")) as client:
        from mlflow.artifacts import download_artifacts

        # Left to itself MLflow would look the name up in its default registry, not in this store.
        version = _registered_version(client, uri)
        source = client.get_model_version_download_uri(*version) if version else uri
        download_artifacts(source, dst_path=folder, tracking_uri=client.tracking_uri)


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
