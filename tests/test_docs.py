import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from jsgate import rules
from jsgate.cli.main import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_help_has_an_example(command):
    assert re.search(rf"Example:\n.*jsgate {command}", CliRunner().invoke(main, [command, "--help"]).output)


def test_the_list_of_commands_cuts_no_summary_short():
    assert "..." not in CliRunner().invoke(main, ["--help"], terminal_width=78).output.split("Commands:")[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_every_reason_is_documented():
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/decisions.md").read_text("utf-8")))
    assert rules.RENDER_REASONS | rules.MEANINGS.keys() <= documented


@pytest.mark.browser
def test_the_python_examples_in_the_readme_run(site):
    url = site.add("/tides", "<h1>Tides</h1><p>High water is at noon.")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    code = "\n".join(examples).replace("https://example.com/", url)
    code = code.replace("Reader()", "Reader(allow_private=True)")
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.startswith("# Tides\n\nHigh water is at noon.")
    assert printed.splitlines()[-1].startswith("render empty_shell 0.9")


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
    # Site memory adds checks to the three, and which it picks depends on the order in which pages arrive.
    assert 3 <= int(re.search(r"rendered (\d+) of 10 pages", demo.stdout)[1]) <= 6
