import pytest
from click.testing import CliRunner
from starlette.requests import Request
from support.pages import SHELL

from jsgate.cli.main import main
from jsgate.serving.service.access import Refusal, check_access
from jsgate.serving.service.settings import Settings

# From the range that is set aside for documentation. Nothing binds it or connects to it.
ELSEWHERE = "192.0.2.1"


def status(settings, address="127.0.0.1", **headers):
    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    try:
        check_access(
            Request({"type": "http", "scheme": "http", "server": (address, 3000), "headers": pairs}), settings
        )
    except Refusal as refusal:
        return refusal.status
    return 200


@pytest.mark.parametrize("host", ["127.0.0.1:3000", "LOCALHOST", "[::1]:3000"])
def test_this_machines_programs_and_the_services_own_page_need_no_token(host):
    assert status(Settings(learn=True), host=host) == 200
    assert status(Settings(learn=True), host=host, origin=f"http://{host}") == 200


@pytest.mark.parametrize("host", ["rebound.test:3000", "127.0.0.1.rebound.test", "localhost.test", "[", ""])
def test_another_host_is_refused_only_where_memory_has_no_token(host):
    assert status(Settings(skip_repeats=True), host=host) == 403
    assert status(Settings(), host=host) == 200
    assert status(Settings(learn=True, token="t"), host=host, authorization="Bearer t") == 200


@pytest.mark.parametrize("origin", ["https://other.test", "null", "http://localhost:8080", ""])
def test_another_origin_is_refused(origin):
    assert status(Settings(learn=True), host="localhost:3000", origin=origin) == 403


def test_memory_on_another_address_needs_a_token():
    assert status(Settings(learn=True), ELSEWHERE, host="localhost") == 403
    result = CliRunner().invoke(main, ["serve", "--learn", "--host", ELSEWHERE])
    assert result.exit_code == 1
    assert "JSGATE_TOKEN" in result.stderr


def test_no_answer_holds_a_login(service):
    url = "https://alice:hunter2@example.com/"
    page = {"url": url, "html": "", "status": 302, "location": "/next"}
    replies = [
        service.http.post("/predict", json=page),
        service.http.post("/v1/predict", content=SHELL, params={"url": url}),
        service.http.post("/predict_batch", json={"pages": [page, {"url": url}]}),
        service.http.post(
            "/observe", json={"url": url, "static": SHELL, "rendered": None, "engine": "light"}
        ),
        service.http.post("/release", json={"url": url}),
    ]
    assert all("https://example.com/" in reply.text and "hunter2" not in reply.text for reply in replies)
