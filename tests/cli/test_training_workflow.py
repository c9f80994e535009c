"""train, evaluate and promote, on a real MLflow store."""

from dataclasses import replace
from pathlib import Path

import click
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from selectolax.lexbor import LexborHTMLParser
from support.models import fixed_site_rows, flipped, register_champion, small_bundle, small_rows
from support.pages import ARTICLE, SHELL

from jsgate import Gate
from jsgate.cli.main import main
from jsgate.cli.options.tables import read_tables
from jsgate.datasets.labelling.tables import write_table
from jsgate.features.extract import EXTRACTOR_VERSION
from jsgate.model.mlflow_store import mlflow_store
from jsgate.model.registry import CHAMPION_URI, champion_version
from jsgate.training.tracking import promotion


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(small_rows(), "good.parquet")
    write_table(flipped(small_rows("wrong")), "wrong.parquet")
    write_table(small_rows("fresh", 10), "fresh.parquet")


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
        "precision_and_recall", "calibration", "recall_against_budget", "importance", "choose_a_trade-off",
        "scores", "comparison", "by_evidence", "by_framework", "by_site",
    }  # fmt: skip
    assert [result["action"] for result in results] == ["render", "static"]
    assert Gate("models:/jsgate/1").model_version == Gate("model").model_version
    assert Path(version.source.removeprefix("file://")).is_relative_to(Path("mlruns").resolve())
    assert not list(Path("mlruns").rglob("*.pkl"))
    assert "--overwrite" in jsgate("train", "good.parquet", "-o", "model", exit_code=1)


def test_the_champion_moves_only_to_a_model_that_is_no_worse_unless_forced():
    assert "cannot promote" in jsgate("promote", "fresh.parquet", exit_code=1)
    jsgate("train", "wrong.parquet", "-o", "wrong")
    assert "worse than the shipped model" in jsgate("promote", "fresh.parquet", exit_code=1)
    assert champion_version() is None
    assert "because of --force" in jsgate("promote", "fresh.parquet", "--force")
    assert Gate(CHAMPION_URI).model_version == Gate("wrong").model_version

    assert "this model is better than version 1" in jsgate("train", "good.parquet", "-o", "good")
    assert "20 pages from 10 sites" in jsgate("promote", "fresh.parquet", "good.parquet")
    assert "Version 2 stays champion" in jsgate("promote", "fresh.parquet", "--candidate", "1", exit_code=1)
    assert Gate(CHAMPION_URI).model_version == Gate("good").model_version


def test_a_comparison_with_too_few_pages_of_a_label_promotes_nothing():
    register_champion(small_bundle(Path("first")))
    register_champion(small_bundle(Path("second"), 1))
    rows = small_rows("fresh", 40)
    write_table([row for at, row in enumerate(rows) if row.label == "static" or at < 18], "few.parquet")
    refusal = jsgate("promote", "few.parquet", "--candidate", "1", exit_code=1)
    assert "9 in the comparison are labelled render, and 10 are needed. Version 2 stays" in refusal


def test_every_warning_comes_before_the_alias_moves(monkeypatch):
    for seed in (0, 1):
        register_champion(small_bundle(Path(f"model{seed}"), seed))
    write_table(
        [replace(row, extractor=EXTRACTOR_VERSION + 1) for row in small_rows("fresh", 10)], "other.parquet"
    )
    monkeypatch.setattr(promotion, "make_champion", lambda version: click.echo("moved"))
    before, after = jsgate("promote", "other.parquet", "--candidate", "1").split("moved\n")
    assert f"other.parquet holds signals from extractor version {EXTRACTOR_VERSION + 1}" in before
    assert all(f"version {number} was trained on signals from extractor" in before for number in (1, 2))
    assert "Warning" not in after


def test_a_team_with_one_site_ends_with_a_better_model_in_service():
    write_table(fixed_site_rows(), "site.parquet")
    assert "--split page" in jsgate("train", "site.parquet", exit_code=1)
    trained = jsgate("train", "site.parquet", "--split", "page", "-o", "own")
    assert "this model is better than the shipped model." in trained
    assert "Version 1 is the champion" in jsgate("promote", "site.parquet")
    assert (Gate().decide(SHELL).action, Gate(CHAMPION_URI).decide(SHELL).action) == ("render", "static")


def test_a_table_of_format_1_trains_and_evaluates():
    stored = pq.read_table(Path(__file__).parents[1] / "formats/table-1/pages.parquet")
    shell = next(row for row in stored.to_pylist() if row["label"] == "render")
    full = {name: 50 * value + 1 for name, value in shell["features"].items()}
    rows = [
        row | {"url": f"https://old{site}.example/{row['label']}", "group": f"old{site}"}
        for site in range(10)
        for row in (shell, shell | {"label": "static", "features": full})
    ]
    pq.write_table(pa.Table.from_pylist(rows, stored.schema), "old.parquet")
    trained = jsgate("train", "old.parquet", "-o", "model")
    for output in (trained, jsgate("evaluate", "old.parquet")):
        assert "20 pages from 10 sites" in output
        assert ("old.parquet holds signals from extractor version 1" in output) == (EXTRACTOR_VERSION != 1)
    assert Gate("model").decide(SHELL).model_version in trained


def test_a_model_of_version_1_on_a_new_table_says_what_to_do():
    old = Path(__file__).parents[1] / "formats/model-bundle-1"
    register_champion(old)
    assert "`jsgate promote --force`" in jsgate("evaluate", "good.parquet", "--model", str(old))
    assert "`jsgate promote --force`" in jsgate("train", "good.parquet")
    assert "no longer computes" in jsgate("promote", "good.parquet", exit_code=1)
    assert "Version 2 is the champion" in jsgate("promote", "good.parquet", "--force")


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


def test_the_reference_stands_in_for_no_table_and_a_page_counts_once():
    good, reference = Path("good.parquet"), read_tables([])
    assert len(read_tables([good, good])) == 24
    assert len(reference) > 2500


def test_bad_tables_get_a_message_and_leave_no_run():
    write_table(small_rows(sites=2), "few.parquet")
    Path("text.parquet").write_text("url,label\n")
    assert "too few sites" in jsgate("train", "few.parquet", exit_code=1)
    assert "too few pages" in jsgate("train", "few.parquet", "--split", "page", exit_code=1)
    assert "--split page" in jsgate("train", "few.parquet", "--holdout", "0.999", exit_code=1)
    assert "needs both" in jsgate("train", "good.parquet", "--weight", "5", exit_code=1)
    assert "cannot read" in jsgate("train", "text.parquet", exit_code=1)
    assert not Path("mlruns").exists()
