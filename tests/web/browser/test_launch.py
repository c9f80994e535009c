import shutil
import subprocess
import sys

import pytest

from jsgate import InputError
from jsgate.web.browser.launch import find_browser


def program(folder, name):
    path = folder / name
    path.touch(0o755)
    return str(path)


def test_the_browser_is_the_setting_then_the_variable_then_on_path_then_playwrights(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JSGATE_BROWSER", raising=False)
    assert find_browser() is None
    assert program(tmp_path, "chromium") == find_browser()
    assert program(tmp_path, "chromium-headless-shell") == find_browser()
    monkeypatch.setenv("JSGATE_BROWSER", program(tmp_path, "by-variable"))
    assert find_browser() == str(tmp_path / "by-variable")
    assert program(tmp_path, "by-setting") == find_browser("by-setting")


def test_a_named_browser_that_does_not_exist_is_an_error(tmp_path):
    with pytest.raises(InputError, match="not a program"):
        find_browser(str(tmp_path / "chromium"))


# Prints whether the page's process is in a namespace of its own, which is the sandbox's first layer.
IS_SANDBOXED = """
import psutil, re
from pathlib import Path
from playwright.sync_api import sync_playwright
from jsgate.web.browser.launch import launch_options

def depth(pid):
    return len(re.search("NSpid:(.*)", Path(f"/proc/{pid}/status").read_text())[1].split())

with sync_playwright() as playwright, playwright.chromium.launch(**launch_options()) as browser:
    browser.new_page().evaluate("1")
    page = next(each for each in psutil.Process().children(True) if "=renderer" in " ".join(each.cmdline()))
    print(depth(page.pid) > depth("self"))
"""
AS_USER = "unshare --map-user=1000 --map-group=1000"
# One more user namespace is allowed, which AS_USER takes.
NO_MORE_NAMESPACES = "echo 1 > /proc/sys/user/max_user_namespaces && exec"


@pytest.mark.parametrize(
    ("prefix", "sandboxed"),
    [(AS_USER, True), ("", False), (f"{NO_MORE_NAMESPACES} {AS_USER}", False)],
    ids=["an ordinary user", "root", "no user namespaces"],
)
def test_the_browser_starts_and_has_its_sandbox_wherever_it_can(prefix, sandboxed):
    inside = ["unshare", "--map-root-user", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*inside, f"{prefix} true"]).returncode:
        pytest.skip("This system gives no user namespaces to test in.")

    ran = subprocess.run(
        [*inside, f'{prefix} "$0" -c "$1"', sys.executable, IS_SANDBOXED], capture_output=True, text=True
    )

    assert ran.stdout.strip() == str(sandboxed), ran.stderr
