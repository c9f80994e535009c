"""The loop from a running service's renders to a better model in that service, on a real MLflow store."""

import pytest
from click.testing import CliRunner
from support.models import small_rows
from support.pages import ARTICLE, SHELL
from support.service import RunningService, wait_until
from support.site_pages import article, grown, own_text, urls
from support.training_rows import row

from jsgate import Gate
from jsgate.cli.main import main
from jsgate.files.training_rows import RowReader
from jsgate.model.mlflow_store import mlflow_store
from jsgate.model.registry import CHAMPION_URI, champion_version
from jsgate.serving.client import Client
from jsgate.training import reference
from jsgate.training.tracking.promotion import sole_retraining


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    (tmp_path / "rows").mkdir()
    return tmp_path / "rows"


def retrain(rows, exit_code=0):
    result = CliRunner().invoke(main, ["retrain", str(rows)], catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def test_a_service_learns_from_its_renders_what_its_model_missed(rows, monkeypatch):
    # Most of the time of a fit goes to the synthetic rows.
    thinned = [
        page for at, page in enumerate(reference.reference_rows()) if not page.synthetic or at % 20 == 0
    ]
    monkeypatch.setattr(reference, "reference_rows", lambda: thinned)
    boats = article()
    assert not Gate().decide(boats).needs_js
    options = ("--save-rows", rows, "--model", CHAMPION_URI, "--reload-interval", 1)
    with RunningService(*options) as service, Client(service.url) as client:
        renders = 0
        for n, url in enumerate(urls("boats", 60)):
            if client.decide(boats, url).needs_js:
                renders += client.observe(url, boats, grown(boats, own_text(n))).label == "render"
        wait_until(lambda: len(list(RowReader(rows))) == renders)

        output = retrain(rows)
        assert f"Version 1 is now {CHAMPION_URI}" in output
        # With no URL, site memory has no say.
        wait_until(lambda: client.decide(boats).needs_js)
        assert client.decide(boats).model_version == Gate(CHAMPION_URI).model_version
        assert client.decide(SHELL).needs_js
    with mlflow_store("") as store:
        run = store.get_run(store.get_model_version("jsgate", "1").run_id).data
    assert run.metrics["later_missed"] == 0 < 20 < run.metrics["baseline_missed"]
    assert run.tags["outcome"] in output
    assert "0 are new to version 1" in retrain(rows)


def test_without_a_gain_the_alias_stays_and_the_same_rows_are_not_tried_twice(rows, monkeypatch):
    monkeypatch.setattr(reference, "reference_rows", small_rows)
    known = [row(n) if n % 2 else row(n, html=ARTICLE, label="static") for n in range(40)]
    (rows / "a.jsonl").write_text("".join(f"{each.to_json()}\n" for each in known)[:-20])
    output = retrain(rows)
    assert "1 unreadable line(s), the most in a.jsonl" in output
    assert "models:/jsgate/1" in output and "The shipped model stays: the new model is no better" in output
    assert "has already tried these rows" in retrain(rows)
    assert champion_version() is None


def test_a_run_with_nothing_to_do_says_so_and_only_a_fault_fails(rows, monkeypatch):
    monkeypatch.setattr(reference, "reference_rows", small_rows)
    assert "waits for 30 new rows" in retrain(rows)
    with sole_retraining():
        assert "Another `jsgate retrain` is running" in retrain(rows)
    assert "no such folder" in retrain(rows / "misspelt", exit_code=1)
    (rows / "pages.jsonl").write_text('{"url": "https://harbour.example/"}\n')
    assert "holds no training row" in retrain(rows, exit_code=1)
    assert not (rows.parent / "mlflow.db").exists()
