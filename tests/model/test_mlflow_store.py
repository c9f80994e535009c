import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.models import register_champion, small_bundle

from jsgate import Gate, ModelError
from jsgate.model.mlflow_store import LOCAL_STORE, mlflow_store
from jsgate.model.registry import CHAMPION_URI


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return small_bundle(tmp_path / "model")


def kill_during_migrations(action):
    def kill(*arguments, **keywords):
        raise Killed

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr("alembic.op.create_index", kill)
        action()


def test_a_store_is_made_whole_or_not_at_all_and_a_half_made_one_is_replaced(folder):
    from mlflow import MlflowClient

    kill_during_migrations(lambda: register_champion(folder))
    assert not LOCAL_STORE.exists()

    kill_during_migrations(lambda: MlflowClient(f"sqlite:///{LOCAL_STORE.resolve()}").search_experiments())
    assert LOCAL_STORE.stat().st_size
    with pytest.raises(ModelError, match="run `jsgate train` first"):
        Gate(CHAMPION_URI)
    register_champion(folder)
    assert Gate(CHAMPION_URI).model_version == Gate(folder).model_version


def test_a_file_that_is_no_database_is_named_and_left_alone(folder):
    LOCAL_STORE.parent.mkdir()
    LOCAL_STORE.write_text("notes " * 100)
    with pytest.raises(ModelError, match=r"mlflow\.db cannot be used"):
        register_champion(folder)
    assert LOCAL_STORE.read_text() == "notes " * 100


def test_a_database_with_any_rows_is_never_replaced(folder, monkeypatch):
    with closing(sqlite3.connect("mine.db")) as database:
        database.executescript("CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')")
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('mine.db').resolve()}")
        register_champion(folder)
        assert database.execute("SELECT * FROM notes").fetchall() == [("kept",)]


def test_a_failing_server_is_tried_twice_and_the_environment_is_put_back(site, monkeypatch):
    path = "/api/2.0/mlflow/registered-models/alias"
    site.add(path, "down", 503)
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", site.url(""))
    with pytest.raises(ModelError, match=r"cannot load.*503"):
        Gate(CHAMPION_URI)
    assert sum(asked.startswith(path) for asked in site.paths()) == 2
    assert "MLFLOW_HTTP_REQUEST_MAX_RETRIES" not in os.environ


def test_the_users_own_waits_stand(site, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", site.url(""))
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "60")
    with mlflow_store(""):
        assert os.environ["MLFLOW_HTTP_REQUEST_TIMEOUT"] == "60"
    assert os.environ["MLFLOW_HTTP_REQUEST_TIMEOUT"] == "60"
