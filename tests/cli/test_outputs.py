import pytest
from click.testing import CliRunner

from jsgate.cli.main import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.txt").write_text("kept")
    return tmp_path


@pytest.mark.parametrize("command", ["sample", "label", "train", "evaluate", "communities"])
def test_an_output_that_cannot_be_written_is_refused_before_the_input_is_read(command):
    output = "mine.txt/new/out" + (".parquet" if command == "label" else "")
    result = CliRunner().invoke(main, [command, "mine.txt", "-o", output])
    assert result.stderr == f"Error: cannot write {output}: mine.txt is not a folder\n"


@pytest.mark.parametrize("command", ["sample", "evaluate", "communities"])
def test_overwrite_never_replaces_an_input(command, folder):
    result = CliRunner().invoke(main, [command, "mine.txt", "-o", str(folder / "mine.txt"), "--overwrite"])
    assert "is one of the inputs" in result.stderr
    assert (folder / "mine.txt").read_text() == "kept"
