import subprocess
import sys

from playwright.sync_api import sync_playwright
from support.service import RunningService

from jsgate.web.browser.launch import find_browser

ROUTES = ["/v1/predict", "/predict", "/predict_batch", "/observe", "/look_again", "/release"]
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_no_5xx_and_no_undocumented_answer(tmp_path):
    with RunningService("--memory", tmp_path / "memory.db") as service:
        assert list(service.http.get("/docs.json").json()["paths"]) == ROUTES
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
        flags = ["--checks", CHECKS, "--max-examples=25", "--seed=1", "--suppress-health-check=all"]
        run = subprocess.run(
            [*command, *flags, "--request-timeout=60"], cwd=tmp_path, capture_output=True, text=True
        )
        assert run.returncode == 0, run.stdout + run.stderr
        for route in ROUTES:
            assert service.metric("jsgate_request_duration_seconds_count", route=route, status="200") > 0


def test_the_front_page_shows_the_routes_and_loads_nothing_from_elsewhere(service):
    elsewhere = []

    def stay_home(route):
        if route.request.url.startswith(service.url):
            return route.continue_()
        elsewhere.append(route.request.url)
        return route.abort()

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_browser()) as browser,
    ):
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.route("**/*", stay_home)
        page.goto(service.url)
        page.wait_for_selector("[data-path='/observe']")
        shown = [path.get_attribute("data-path") for path in page.locator("[data-path]").all()]
        text, fields = page.inner_text("main"), page.locator("main dd").all_text_contents()
    assert text.startswith("jsgate")
    assert '<div id="root"></div>' in text
    assert '"reason": "empty_shell"' in text
    assert fields
    assert all(fields)
    assert shown == ROUTES
    assert elsewhere == []
