import json

import click
import pytest
from click.testing import CliRunner
from support.site_pages import MODEL, article, urls, visit

from jsgate import Gate
from jsgate.cli.main import main
from jsgate.cli.options.memory import default_memory_options, memory_options
from jsgate.memory import SiteMemory


def run(*arguments):
    return CliRunner().invoke(main, ["memory", *map(str, arguments)])


def test_it_prints_missed_pages_wasted_renders_and_drift(tmp_path):
    with SiteMemory(tmp_path / "memory.db", audit_share=0.1) as memory:
        gate = Gate(MODEL, memory=memory)
        for url in urls("news", 230):
            visit(gate, url, article())
    report, text = (
        json.loads(run(tmp_path / "memory.db", "--json").output),
        run(tmp_path / "memory.db").output,
    )
    assert (report["missed_pages"], report["static_pages"]) == (0, 230 - report["observations"])
    assert report["drift"] == gate.drift > 0.3
    for figure in ("about 0, or 0.0% of those left static", "100.0% of recent renders", f"{gate.drift:.2f}"):
        assert figure in text


def test_it_says_when_there_is_no_estimate_yet(tmp_path):
    SiteMemory(tmp_path / "memory.db")
    assert "unknown until" in run(tmp_path / "memory.db").output


def test_it_names_a_file_that_is_not_site_memory(tmp_path):
    (tmp_path / "urls.txt").write_text("https://harbour.example/\n")
    result = run(tmp_path / "urls.txt")
    assert result.exit_code == 1
    assert "urls.txt as site memory" in result.output


@pytest.mark.parametrize("option", [["--audit-share", "0.1"], ["--save-audits", "audits"]])
def test_audit_options_need_a_memory(option):
    command = click.command("crawl")(memory_options(lambda **options: None))
    assert f"{option[0]} needs --memory" in CliRunner().invoke(command, option).output
    assert CliRunner().invoke(command, [*option, "--memory", "memory.db"]).exit_code == 0
    assert CliRunner().invoke(command, [*option, "--learn"]).exit_code == 0


def test_a_command_that_learns_by_default_can_be_told_not_to():
    command = click.command("crawl")(default_memory_options(lambda **options: click.echo(options["learn"])))
    assert [CliRunner().invoke(command, flags).output for flags in ([], ["--no-learn"])] == [
        "True\n",
        "False\n",
    ]
    assert (
        "--skip-repeats needs site memory"
        in CliRunner().invoke(command, ["--no-learn", "--skip-repeats"]).output
    )
