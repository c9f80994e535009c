"""Opens the MLflow store, which is a server or a SQLite file."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from jsgate.errors import ModelError
from jsgate.extras import needs_extra
from jsgate.telemetry import disable_telemetry

if TYPE_CHECKING:
    from mlflow import MlflowClient

LOCAL_STORE = Path("mlruns/mlflow.db")

# By its own defaults MLflow waits four minutes for a server that is down, and longer for one that hangs.
_SHORT_WAITS = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "5"}
_FILLED_BY_MIGRATIONS = ("alembic_version", "workspaces")
_environment_lock = threading.RLock()


def has_store() -> bool:
    """False where the store is a SQLite file that nothing has been stored in yet."""
    named = os.environ.get("MLFLOW_REGISTRY_URI") or os.environ.get("MLFLOW_TRACKING_URI")
    try:
        file = _sqlite_file(named) if named else LOCAL_STORE
        return file is None or _holds_data(file)
    except Exception:  # Whatever is wrong with it, opening the store reports that with its cause.
        return True


@contextmanager
def mlflow_store(
    failure: str, *, create: bool = False, registry_only: bool = False, patient: bool = False
) -> Iterator["MlflowClient"]:
    """The store that MLflow's variables name, or else the one under `mlruns/`. Its errors become `ModelError`.

    `registry_only` is for work on registered models, whose files a registry server keeps itself.
    `patient` keeps MLflow's long timeouts, for a finished run that would be lost if logging gave up.
    """
    disable_telemetry()
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    with needs_extra("train"):
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException
        from sqlalchemy.exc import SQLAlchemyError

    tracking, registry = (os.environ.get(f"MLFLOW_{name}_URI") for name in ("TRACKING", "REGISTRY"))
    if registry and registry_only and (registry.startswith(("http:", "https:")) or not tracking):
        tracking = registry
    if not (tracking or create or LOCAL_STORE.exists()):
        raise ModelError(f"{failure}: there is no {LOCAL_STORE} here and MLFLOW_TRACKING_URI is not set")
    tracking = tracking or f"sqlite:///{LOCAL_STORE.resolve()}"
    registry = registry or tracking
    try:
        with _environment_defaults({} if patient else _SHORT_WAITS):
            for file in filter(None, map(_sqlite_file, {tracking, registry})):
                _prepare(file, failure, create=create)
            yield MlflowClient(tracking, registry)
    except (MlflowException, SQLAlchemyError) as error:
        raise ModelError(f"{failure}: {_describe(error)}") from error


def _describe(error: Exception) -> str:
    message = str(error)
    if message.startswith("API request to") and "failed with error code" not in message:
        return f"the MLflow server does not answer. {message}"
    return message.partition("\n[SQL:")[0]


@contextmanager
def _environment_defaults(defaults: Mapping[str, str]) -> Iterator[None]:
    """MLflow takes these only from the environment. They are removed again, as the program may use it too."""
    with _environment_lock:
        unset = {name: value for name, value in defaults.items() if name not in os.environ}
        os.environ.update(unset)
        try:
            yield
        finally:
            for name in unset:
                del os.environ[name]


def _sqlite_file(uri: str) -> Path | None:
    from sqlalchemy import make_url

    database = make_url(uri).database if uri.startswith("sqlite:") else None
    return Path(database) if database and not database.startswith((":memory:", "file:")) else None


def _prepare(file: Path, failure: str, *, create: bool) -> None:
    """Create the store in a draft file and copy it in, since MLflow cannot resume a half-made store."""
    from mlflow import MlflowClient

    try:
        if _holds_data(file):
            return
        if not create:
            raise ModelError(f"{failure}: nothing is stored in {file} yet; run `jsgate train` first")
        file.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            draft = Path(scratch, file.name)
            MlflowClient(f"sqlite:///{draft}").search_experiments()
            # Another process may have made the store meanwhile. SQLite's backup copies it in one transaction.
            if not _holds_data(file):
                with closing(sqlite3.connect(draft)) as source, closing(sqlite3.connect(file)) as target:
                    source.backup(target)
    except sqlite3.Error as error:
        raise ModelError(f"{failure}: the MLflow store {file} cannot be used: {error}") from error


def _holds_data(file: Path) -> bool:
    """A finished store has at least MLflow's default experiment, so one without any row can be replaced."""
    if not file.exists():
        return False
    with closing(sqlite3.connect(file)) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return any(
            database.execute('SELECT 1 FROM "{}"'.format(name.replace('"', '""'))).fetchone()
            for (name,) in tables
            if name not in _FILLED_BY_MIGRATIONS
        )
