"""Starts the real service on loopback: `with RunningService("--token", "x") as service: service.url`."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


class RunningService:
    """`jsgate serve ARGUMENTS`. Starting takes seconds, so share one between tests where you can."""

    def __init__(self, *arguments, env=None, program=("jsgate", "serve")):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._command = [sys.executable, "-m", *program, "--port", str(self.port), *map(str, arguments)]
        self._env = env or {}

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("JSGATE_")}
        env = inherited | {"BENTOML_HOME": self._folder.name, "BENTOML_DO_NOT_TRACK": "true"} | self._env
        with self._log.open("wb") as log:
            self.process = psutil.Popen(
                self._command, env=env, cwd=self._folder.name, stdout=log, stderr=subprocess.STDOUT
            )
        # The server closes an idle connection after 5 s. Dropping it sooner keeps a request from racing with that.
        limits = httpx.Limits(keepalive_expiry=1)
        self.http = httpx.Client(base_url=self.url, timeout=120, limits=limits, trust_env=False)
        try:
            wait_until(self._ready)
        except BaseException:
            self.__exit__()
            raise
        return self

    def _ready(self):
        assert self.process.poll() is None, self.log()
        try:
            return self.http.get("/readyz").is_success
        except httpx.TransportError:
            return False

    def log(self):
        return self._log.read_text()

    def stop(self):
        """Stops the service with SIGTERM, as an operator would, and gives its exit code."""
        if self.process.poll() is None:
            self.process.terminate()
        return self.process.wait(120)

    def __exit__(self, *exc):
        self.http.close()
        self.stop()
        self._folder.cleanup()

    def metric(self, name, **labels):
        """The sum of the samples that carry these labels."""
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())

    def post_afresh(self, path, **request):
        """Sends a request on a new connection, so that any worker may take it."""
        return self.http.post(path, headers={"Connection": "close"}, **request)

    def begin_post(self, path, headers):
        """A connection on which the headers are sent and the body is still to come."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.putrequest("POST", path)
        for name, value in headers.items():
            connection.putheader(name, value)
        connection.endheaders()
        return connection

    def hold_request(self, length, headers=None):
        """A request to the raw route that a worker has admitted, and whose body it waits for."""
        expecting = {"Content-Length": length, "Expect": "100-continue", **(headers or {})}
        connection = self.begin_post("/v1/predict", expecting)
        assert connection.sock.recv(100).startswith(b"HTTP/1.1 100")
        return connection
