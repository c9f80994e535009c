"""The samples are jobs over `memory://pages` that were stopped after 64 of its 70 pages."""

import json
import shutil
from pathlib import Path

import fsspec
import pytest
from support.scoring import read_rows, score


@pytest.fixture
def pages():
    memory = fsspec.filesystem("memory")
    memory.pipe({f"/pages/{number:02}.html": b"<p>Tide tables" for number in range(70)})
    yield memory
    memory.rm("/pages", recursive=True)


def resume(version, folder, *flags, code=0):
    shutil.copytree(Path(__file__).with_name(f"score-journal-{version}"), folder / "out.jsonl.resume")
    return score("memory://pages", "-o", folder / "out.jsonl", "--json", *flags, code=code)


@pytest.mark.parametrize("version", [1, 2])
def test_an_unfinished_job_resumes_after_an_upgrade(pages, tmp_path, version):
    assert json.loads(resume(version, tmp_path).stdout)["resumed"] == 64
    rows = read_rows(tmp_path / "out.jsonl")
    assert [row["url"] for row in rows] == [f"memory://pages/{number:02}.html" for number in range(70)]
    assert {row["reason"] for row in rows} == {"no_script"}


def test_version_1_finishes_without_the_archives_that_it_did_not_read(pages, tmp_path):
    pages.pipe("/pages/00.wacz", b"")
    assert json.loads(resume(1, tmp_path).stdout)["rows"] == 70


def test_a_setting_that_the_user_changed_is_still_refused(pages, tmp_path):
    assert "--user-agent changed" in resume(1, tmp_path, "--user-agent", "other/1", code=1).stderr
