import json

import click
import pytest
from click.testing import CliRunner

from jsgate.cli.main import main
from jsgate.cli.memory_options import memory_options
from jsgate.memory.site_memory import Place, SiteMemory


def run(*arguments):
    return CliRunner().invoke(main, ["memory", *map(str, arguments)])


def test_it_prints_the_estimate_of_missed_pages(tmp_path):
    with SiteMemory(tmp_path / "memory.db", audit_share=0.5) as memory:
        for url in (f"https://harbour.example/{n}" for n in range(40)):
            if memory.draw_audit(Place(url, "harbour.example", "boats")):
                memory.close_audit(url, True)
    report = json.loads(run(tmp_path / "memory.db", "--json").output)
    assert report["missed_pages"] == report["static_pages"] == 40 - report["audits"]
    assert (
        f"about {report['missed_pages']}, or 100.0% of those left static"
        in run(tmp_path / "memory.db").output
    )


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
