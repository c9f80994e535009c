"""A real MLflow server on loopback, which keeps the artifacts too."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pandas as pd
import pytest
from click.testing import CliRunner
from support.models import small_rows
from support.pages import ARTICLE, SHELL

from jsgate import Gate, InputError
from jsgate.cli.main import main
from jsgate.datasets.labelling.tables import write_table
from jsgate.model.mlflow_store import mlflow_store
from jsgate.model.registry import CHAMPION_URI
from jsgate.training.tracking import runs


def jsgate(*arguments, exit_code=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def is_up(url):
    try:
        return httpx.get(f"{url}/api/2.0/mlflow/registered-models/search", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = subprocess.Popen(
        [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", "sqlite:///mlflow.db",
         "--host", "127.0.0.1", "--port", str(port), "--workers", "1"],
        cwd=tmp_path_factory.mktemp("server"),
        env={**os.environ, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        start_new_session=True,
    )  # fmt: skip
    try:
        url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 300
        while not is_up(url):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.3)
        yield url
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "120")
    write_table(small_rows(), "pages.parquet")


@pytest.fixture(scope="module")
def downloaded(server, tmp_path_factory):
    """The folder of a model that was trained with the server as its tracking store."""
    folder = tmp_path_factory.mktemp("client")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("MLFLOW_TRACKING_URI", server)
        patch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "120")
        patch.delenv("MLFLOW_REGISTRY_URI", raising=False)
        write_table(small_rows(), "pages.parquet")
        run_id = jsgate("train", "pages.parquet", "-o", "bundle").split()[-1].strip(").")
        with mlflow_store("") as client:
            client.download_artifacts(run_id, "model", str(folder))
    return folder / "model", run_id


def test_a_model_is_logged_to_the_server_and_loaded_from_it(server, downloaded, monkeypatch):
    folder, run_id = downloaded
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
    expected = Gate(folder.with_name("bundle")).model_version
    assert {Gate(uri).model_version for uri in ("models:/jsgate/latest", f"runs:/{run_id}/model")} == {
        expected
    }
    assert not folder.with_name("mlruns").exists()


def test_a_registry_apart_from_the_runs_is_all_that_a_gate_needs(server, monkeypatch):
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", server)
    jsgate("train", "pages.parquet", "-o", "bundle")
    monkeypatch.delenv("MLFLOW_REGISTRY_URI")
    assert "no model is registered" in jsgate("promote", "pages.parquet", exit_code=1)
    shutil.rmtree("mlruns")
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", server)
    jsgate("promote", "pages.parquet")
    assert Gate(CHAMPION_URI).model_version == Gate("bundle").model_version
    assert not Path("mlruns").exists()


def test_a_server_that_is_down_stops_train_before_the_fit_and_a_later_fault_costs_no_model(site, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", site.url(""))
    assert "Cross-validated" not in jsgate("train", "pages.parquet", "-o", "bundle", exit_code=1)
    monkeypatch.setattr(runs, "check_store", lambda: None)
    assert "cannot log the run" in jsgate("train", "pages.parquet", "-o", "bundle", exit_code=1)
    assert Gate("bundle").decide(SHELL).action == "render"


def test_the_pyfunc_reads_a_dataframe_by_its_column_names_and_serves_objects(downloaded):
    from mlflow.pyfunc import load_model
    from mlflow.pyfunc.scoring_server import invocations

    model = load_model(str(downloaded[0]))

    def actions(results):
        return [result["action"] for result in results]

    frame = pd.DataFrame(
        {"url": ["https://a.example/", None, None, None], "html": [SHELL, ARTICLE.encode(), ARTICLE, None],
         "status": [200, None, 500, 200]}
    )  # fmt: skip
    assert actions(model.predict(frame)) == ["render", "static", "skip", None]
    assert actions(model.predict(pd.DataFrame([SHELL, ARTICLE]))) == ["render", "static"]
    with pytest.raises(InputError, match="needs an html column"):
        model.predict(frame[["url"]])
    body = json.dumps({"inputs": [{"html": SHELL, "status": 200}, ARTICLE]})
    answer = invocations(body, "application/json", model, model.metadata.get_input_schema())
    assert actions(json.loads(answer.response)["predictions"]) == ["render", "static"]


def test_the_requirement_installs_the_models_own_jsgate_with_no_index(downloaded, tmp_path):
    folder, target = downloaded[0], tmp_path / "installed"
    [requirement] = [
        line for line in (folder / "requirements.txt").read_text().splitlines() if "jsgate" in line
    ]
    install = [
        sys.executable,
        "-m",
        "uv",
        "pip",
        "install",
        "--offline",
        "--no-index",
        "--no-deps",
        "--no-cache",
    ]
    subprocess.run(
        [*install, "--python", sys.executable, "--target", target, requirement], cwd=folder, check=True
    )
    code = "import jsgate, sys; print(jsgate.__file__, jsgate.Gate().decide(sys.argv[1]).action)"
    printed = subprocess.check_output([sys.executable, "-c", code, SHELL], cwd=target, text=True)
    assert printed.split() == [str(target / "jsgate/__init__.py"), "render"]
