"""What docs/public-api.md promises stays where it is."""

import subprocess
import sys
from importlib.metadata import version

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


def test_the_version_is_that_of_the_installed_release():
    assert jsgate.__version__ == version("jsgate")
