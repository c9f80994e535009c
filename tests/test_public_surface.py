"""The names that the reference calls public stay where they are."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import jsgate

PUBLIC = {
    "jsgate": (
        "Action Decision Failure Gate InputError JsgateError LimitError MissingExtraError ModelError Page "
        "Reader AsyncReader ReadPage __version__"
    ),
    "jsgate.cli.main": "main",
    "jsgate.memory": "SiteMemory",
    "jsgate.requirement": "check_selectors",
    "jsgate.features.extract": "extract",
    "jsgate.datasets.browser": "launch_options has_browser",
    "jsgate.web.browser.own_page": "render_page render_page_async Rendering RenderError",
    "jsgate.serving.client": "Client AsyncClient ServiceError",
    "jsgate.serving.audits": "AuditArchive",
    "jsgate.serving.scrapy_middleware": "GateMiddleware",
    "jsgate.serving.crawlee_adapter": "GatedCrawler GateSettings",
}


def test_every_public_name_imports_with_no_warning():
    imports = "\n".join(
        f"from {module} import {', '.join(names.split())}" for module, names in PUBLIC.items()
    )
    result = subprocess.run([sys.executable, "-c", imports], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_the_list_holds_all_that_the_package_exports():
    assert set(jsgate.__all__) <= set(PUBLIC["jsgate"].split())


def test_the_reference_lists_every_public_name():
    lines = (Path(__file__).parents[1] / "docs/reference.md").read_text("utf-8").splitlines()
    for module, names in PUBLIC.items():
        row = next(line for line in lines if line.startswith(f"| `{module}` | `"))
        assert set(row.split("`")[3::2]) == set(names.split())


def test_the_version_is_that_of_the_installed_release():
    assert jsgate.__version__ == version("jsgate")
