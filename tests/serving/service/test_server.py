import json
import socket
from contextlib import suppress
from http.client import HTTPConnection

import psutil
import pytest
from click.testing import CliRunner
from support.pages import SHELL
from support.service import RunningService, free_port, wait_until

from jsgate.cli.main import main
from jsgate.serving.service.settings import Settings


def test_the_service_listens_on_loopback_only(service):
    processes = [service.process, *service.process.children()]
    sockets = [c for process in processes for c in process.net_connections() if c.status == "LISTEN"]
    assert {c.laddr.ip for c in sockets} == {"127.0.0.1"}


def test_an_answered_request_leaves_nothing_behind(service):
    (worker,) = service.process.children()
    connection = HTTPConnection("127.0.0.1", service.port, timeout=120)

    def resident_after(requests):
        for _ in range(requests):
            connection.request("POST", "/v1/predict", "", {"Content-Type": "image/png"})
            connection.getresponse().read()
        return worker.memory_info().rss

    warm = resident_after(200)
    assert resident_after(2000) - warm < 2000 * 2048


def test_sigterm_answers_the_request_in_hand_and_leaves_no_process():
    with RunningService() as service:
        (worker,) = service.process.children()
        upload = service.hold_request(len(SHELL))
        service.process.terminate()
        wait_until(lambda: all(c.status != "LISTEN" for c in worker.net_connections()))
        upload.send(SHELL.encode())
        assert json.load(upload.getresponse())["action"] == "render"
        assert service.process.wait(120) == 0
        assert not psutil.pid_exists(worker.pid)
        assert "Traceback" not in service.log()


def test_after_kill_9_no_worker_stays_on_the_port():
    def is_free():
        with suppress(OSError), socket.create_server(("127.0.0.1", service.port)):
            return True

    def has_ended():
        with suppress(psutil.NoSuchProcess):
            return worker.status() == psutil.STATUS_ZOMBIE
        return True

    with RunningService() as service:
        (worker,) = service.process.children()
        service.process.kill()
        try:
            wait_until(lambda: is_free() and has_ended())
        finally:
            with suppress(psutil.NoSuchProcess):
                worker.kill()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--model", "no-such-folder"], "no-such-folder"),
        (["--threshold", "0.5", "--budget", "0.1"], "budget"),
        (["--token", ""], "token"),
        (["--token", "\n"], "token"),
    ],
)
def test_a_bad_setting_stops_the_start_with_its_cause(flags, cause):
    result = CliRunner().invoke(main, ["serve", "--port", str(free_port()), *flags])
    assert result.exit_code == 1
    assert cause in result.stderr


def test_an_empty_variable_is_unset_but_an_empty_token_stops_the_start():
    assert Settings.from_environment({"JSGATE_BUDGET": "", "JSGATE_MODEL": ""}) == Settings()
    result = CliRunner().invoke(main, ["serve", "--port", str(free_port())], env={"JSGATE_TOKEN": ""})
    assert result.exit_code == 1
    assert "token" in result.stderr


def test_the_service_drops_the_newline_of_a_token_read_from_a_file():
    assert Settings.from_environment({"JSGATE_TOKEN": "sesame\n"}).token == "sesame"


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(main, ["serve", "--port", str(port)])
    assert result.exit_code == 1
    assert f"cannot listen on 127.0.0.1 port {port}" in result.stderr
