"""The wheel and a git install, each outside the checkout and with no extra."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.pages import SHELL

ROOT = Path(__file__).parents[1]
SOURCES = ("jsgate", "features", "datasets", "training", "serving")


def run(*command, cwd, check=True):
    return subprocess.run(
        [str(word) for word in command], cwd=cwd, check=check, capture_output=True, text=True
    )


def uv(*arguments, cwd):
    return run(sys.executable, "-m", "uv", *arguments, cwd=cwd)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the working tree as it stands, less what git ignores."""
    folder = tmp_path_factory.mktemp("clone")
    git = ("git", f"--git-dir={folder}/.git", "-c", "user.name=test", "-c", "user.email=test@example.org")
    run("git", "init", cwd=folder)
    run(*git, f"--work-tree={ROOT}", "add", "--all", cwd=ROOT)
    run(*git, "-c", "commit.gpgsign=false", "commit", "-m", "test", cwd=folder)
    run("git", "checkout", "--", ".", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(clone):
    uv("build", cwd=clone)
    return next((clone / "dist").glob("*.whl"))


def test_the_wheel_holds_every_source_file_and_only_the_jsgate_package(clone, wheel):
    tracked = [
        name
        for name in run("git", "ls-files", *SOURCES, cwd=clone).stdout.split()
        if (clone / name).is_file()
    ]
    expected = {name if name.startswith("jsgate/") else f"jsgate/{name}" for name in tracked}
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_plain_install_checks_and_scores_and_names_a_missing_extra(source, clone, wheel, tmp_path):
    uv("venv", "--python", sys.executable, "env", cwd=tmp_path)
    package = wheel if source == "wheel" else f"git+{clone.as_uri()}"
    uv("pip", "install", "--python", "env", "-c", ROOT / "constraints.txt", package, cwd=tmp_path)
    (tmp_path / "shell.html").write_text(SHELL)
    jsgate = tmp_path / "env/bin/jsgate"
    assert json.loads(run(jsgate, "check", "shell.html", "--json", cwd=tmp_path).stdout)["action"] == "render"
    if source == "git":
        return
    run(jsgate, "score", "shell.html", "-o", "out.jsonl", cwd=tmp_path)
    assert json.loads((tmp_path / "out.jsonl").read_text())["action"] == "render"
    assert "communities" in run(jsgate, "--help", cwd=tmp_path).stdout
    for extra, *command in (
        ("train", "train"),
        ("train", "evaluate"),
        ("serve", "serve"),
        ("parquet", "label", "shell.html", "-o", "table.parquet"),
        ("collect", "review", "."),
        ("collect", "collect", "urls.txt", "-o", "captures"),
    ):
        failure = run(jsgate, *command, cwd=tmp_path, check=False).stderr
        assert f'pip install ".[{extra}]"' in failure
        assert "Traceback" not in failure
