"""train, evaluate and promote, on a real MLflow store."""

from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from selectolax.lexbor import LexborHTMLParser
from support.models import flipped, small_rows
from support.pages import ARTICLE, SHELL

from jsgate import Gate
from jsgate.cli.main import main
from jsgate.cli.table_options import read_tables
from jsgate.datasets.labelling.tables import write_table
from jsgate.model.registry import CHAMPION_URI, mlflow_store


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(small_rows(), "good.parquet")
    write_table(flipped(small_rows("wrong")), "wrong.parquet")
    write_table(small_rows("fresh", 5), "fresh.parquet")


def jsgate(*arguments, exit_code=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def test_a_run_holds_its_parameters_metrics_plots_tables_and_model():
    assert "models:/jsgate/1" in jsgate("train", "good.parquet", "--seed", "7", "-o", "model")
    with mlflow_store("") as client:
        import mlflow.pyfunc

        version = client.get_model_version("jsgate", "1")
        run = client.get_run(version.run_id)
        files = {
            file.path
            for folder in ("plots", "tables")
            for file in client.list_artifacts(version.run_id, folder)
        }
        results = mlflow.pyfunc.load_model(version.source).predict([SHELL, ARTICLE])
    assert (run.data.params["seed"], len(run.data.params["data_digest"]), run.data.metrics["f1"]) == (
        "7",
        64,
        1,
    )
    assert {Path(file).stem for file in files} == {
        "precision_and_recall", "calibration", "recall_against_budget", "importance", "by_evidence", "by_framework",
    }  # fmt: skip
    assert [result["action"] for result in results] == ["render", "static"]
    assert Gate("models:/jsgate/1").model_version == Gate("model").model_version
    assert Path(version.source.removeprefix("file://")).is_relative_to(Path("mlruns").resolve())
    assert not list(Path("mlruns").rglob("*.pkl"))
    assert "--overwrite" in jsgate("train", "good.parquet", "-o", "model", exit_code=1)


def test_the_champion_moves_only_to_a_model_that_is_no_worse_on_unseen_sites():
    assert "cannot promote" in jsgate("promote", "fresh.parquet", exit_code=1)
    jsgate("train", "wrong.parquet", "-o", "wrong")
    jsgate("promote", "fresh.parquet")
    assert Gate(CHAMPION_URI).model_version == Gate("wrong").model_version

    jsgate("train", "good.parquet", "-o", "good")
    assert "neither was trained on" in jsgate("promote", "good.parquet", "wrong.parquet", exit_code=1)
    assert "On 5 sites" in jsgate("promote", "fresh.parquet", "good.parquet")
    assert "stays champion" in jsgate("promote", "fresh.parquet", "--candidate", "1", exit_code=1)
    assert Gate(CHAMPION_URI).model_version == Gate("good").model_version

    older = [replace(row, features=dict(list(row.features.items())[1:])) for row in small_rows("fresh", 5)]
    write_table(older, "older.parquet")
    assert "lacks 1 of" in jsgate("promote", "older.parquet", "--candidate", "1", exit_code=1)


def test_the_report_is_one_file_on_sites_that_the_model_has_not_seen():
    rows = small_rows("fresh", 5)
    rows[0] = replace(rows[0], label="static", url="https://fresh0.example/<script>")
    write_table(rows + read_tables([])[:50], "mixed.parquet")
    assert "10 pages from 5 sites" in jsgate("evaluate", "mixed.parquet")
    report = LexborHTMLParser(Path("evaluation.html").read_text())
    assert [image.attributes["src"][:15] for image in report.css("img")] == ["data:image/png;"] * 4
    assert "95% interval" in report.text()
    assert rows[0].url in report.text()
    assert not report.css("script, link")
    assert "--overwrite" in jsgate("evaluate", "mixed.parquet", exit_code=1)


def test_tables_stand_alone_or_join_the_reference_and_a_page_counts_once():
    good, reference = Path("good.parquet"), read_tables([])
    assert len(read_tables([good, good])) == 24
    assert len(read_tables([good], with_reference=True)) == len(reference) + 24 > 2500


def test_bad_tables_get_a_message_and_leave_no_run():
    write_table(small_rows(sites=2), "few.parquet")
    Path("text.parquet").write_text("url,label\n")
    assert "too few sites" in jsgate("train", "few.parquet", exit_code=1)
    assert "cannot read" in jsgate("train", "text.parquet", exit_code=1)
    assert not Path("mlruns").exists()
