"""The manual's examples run, its links lead somewhere, and its reference is current."""

import doctest
import os
import re
import shlex
import subprocess
import sys
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from support.service import RunningService

from jsgate import codes
from jsgate.cli.main import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "mlruns/README.md"]
GUIDES = sorted(
    page for page in ROOT.glob("docs/*.md") if page.stem not in ("reference", "model-card", "benchmarks")
)
MARKS = {
    "service": pytest.mark.server,
    "training": pytest.mark.slow,
    **dict.fromkeys(("labelling", "reading", "crawling", "own-crawler"), pytest.mark.browser),
}


def blocks(page):
    """The language and the text of each fenced block."""
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    return [(token.info, token.content) for token in tokens if token.type == "fence"]


@pytest.fixture
def example_site():
    handler = partial(SimpleHTTPRequestHandler, directory=ROOT / "examples/site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def run_in_shell(command, shown):
    """The output must be what the page shows, where `...` stands for anything and a probability for any other."""
    result = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    shown, printed = (re.sub(r"\b0\.\d+\b", "P", text.strip()) for text in (shown, result.stdout))
    assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), f"{command}\n{printed}"


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=MARKS.get(page.stem, ()))
        for page in (ROOT / "README.md", *GUIDES)
    ],
)
def test_the_examples_give_what_the_page_shows(page, example_site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    addresses, python = {"http://127.0.0.1:8000": example_site}, ""
    with ExitStack() as servers:
        for language, text in blocks(page):
            for shown, real in addresses.items():
                text = text.replace(shown, real)
            if language == "pycon":
                python += text + "\n"
            elif (language, text) == ("console", "$ jsgate serve\n"):
                addresses["http://127.0.0.1:3000"] = servers.enter_context(RunningService()).url
            elif language == "console":
                for step in re.split(r"^\$ ", text, flags=re.M)[1:]:
                    run_in_shell(*step.split("\n", 1))
        session = doctest.DocTestParser().get_doctest(python, {}, page.name, None, 0)
        assert not doctest.DocTestRunner(verbose=False).run(session).failed


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_a_guide_opens_with_an_example_that_is_run(page):
    assert blocks(page)[0][0] in ("console", "pycon")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_that_are_not_run_have_only_real_flags(page):
    context = click.Context(main)
    scripts = "".join(text for language, text in blocks(page) if language == "sh")
    for line in re.findall(r"(?:^| )jsgate ([a-z].*)", scripts, re.M):
        name, *arguments = shlex.split(line, comments=True)
        options = main.get_command(context, name).params
        flags = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
        assert {word for word in arguments if word.startswith("-")} <= flags


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]+`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_reference_is_current():
    written = subprocess.run(
        [sys.executable, ROOT / "docs/write_reference.py"], capture_output=True, check=True
    )
    is_current = written.stdout.decode() == (ROOT / "docs/reference.md").read_text("utf-8")
    assert is_current, "run `make reference`"


def test_the_tables_of_codes_agree_with_the_source():
    files = [
        file
        for folder in ("jsgate", "features", "datasets", "serving")
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".py", ".js") and file.name != "codes.py"
    ]
    source = "".join(file.read_text("utf-8") for file in files)
    reasons = {reason for table in codes.REASONS.values() for reason in table}
    listed = reasons.union(
        codes.INPUT_FAILURES, codes.FETCH_FAILURES, codes.RENDER_FAILURES, codes.PARTIAL_CAUSES
    )
    assert listed <= set(re.findall(r'"(\w+)"', source))
    # A page's own request can fail with `cors`, which never becomes the result of a page.
    assert set(re.findall(r'(?:FetchError|RenderError)\(\s*"(\w+)"', source)) - {"cors"} <= listed
    for action, reason in re.findall(r'Ruling\("(\w+)", "(\w+)"', source):
        assert reason in codes.REASONS[action]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_help_has_an_example(command):
    assert re.search(rf"Example:\n.*jsgate {command}", CliRunner().invoke(main, [command, "--help"]).output)


def test_the_list_of_commands_cuts_no_summary_short():
    assert "..." not in CliRunner().invoke(main, ["--help"], terminal_width=78).output.split("Commands:")[1]


@pytest.mark.browser
def test_the_demo_decides_each_page_and_ends_with_a_crawl():
    demo = subprocess.run(
        [sys.executable, ROOT / "examples/demo.py"], capture_output=True, text=True, check=True
    )
    actions = {
        name: action for action, name in re.findall(r"^(\w+) +http://127\S+/(\w+)\.", demo.stdout, re.M)
    }
    assert [name for name, action in actions.items() if action == "render"] == ["app", "news", "shop"]
    assert (actions["moved"], actions["members"], actions["notices"]) == ("redirect", "blocked", "skip")
    # Beside those three, the light engine gets three doubtful pages, which gain nothing.
    assert "rendered 6 of 10 pages, which gained 147 of the 708 words" in demo.stdout
