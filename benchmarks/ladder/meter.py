"""What a command costs: its CPU time, its peak memory and the bytes that it downloads. Linux only."""

import ctypes
import os
import resource
import socket
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer

import click
import psutil

PR_SET_CHILD_SUBREAPER = 36
SECONDS_BETWEEN_SAMPLES = 0.5


def adopt_orphans() -> None:
    """Chromium leaves orphans, whose CPU time counts only if they become our children."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def measure(command: Sequence[str | Path], folder: Path, environment: Mapping[str, str]) -> tuple[float, int]:
    """Run a command in `folder`. Returns the CPU seconds and peak bytes of it and all that it starts."""
    adopt_orphans()
    us, log = psutil.Process(), folder / "log.txt"
    servers, before, peak = set(us.children(recursive=True)), _cpu_of_ended_children(), 0
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
    while process.poll() is None:
        peak = max(peak, sum(map(_memory_of, set(us.children(recursive=True)) - servers)))
        time.sleep(SECONDS_BETWEEN_SAMPLES)
    while orphans := set(us.children()) - servers:
        psutil.wait_procs(orphans)
    if process.returncode:
        raise click.ClickException(f"the contender failed:\n{log.read_text()[-2000:]}")
    return _cpu_of_ended_children() - before, peak


def _cpu_of_ended_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _memory_of(process: psutil.Process) -> int:
    """The proportional set size, which counts the pages that a browser's processes share only once."""
    with suppress(psutil.Error):
        return process.memory_full_info().pss
    return 0


class Relay(ThreadingTCPServer):
    """Stands before a proxy or a server, and counts the bytes that come back from it."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = 512

    def __init__(self, address: tuple[str, int], upstream: tuple[str, int]) -> None:
        super().__init__(address, _Connection)
        self.upstream, self.downloaded, self.lock = upstream, 0, threading.Lock()

    @property
    def url(self) -> str:
        return "http://{}:{}/".format(*self.server_address)


class _Connection(BaseRequestHandler):
    def handle(self) -> None:
        with suppress(OSError), socket.create_connection(self.server.upstream) as upstream:
            for end in (upstream, self.request):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._send_requests, args=(upstream,), daemon=True).start()
            while data := upstream.recv(1 << 16):
                self.request.sendall(data)
                with self.server.lock:
                    self.server.downloaded += len(data)

    def _send_requests(self, upstream: socket.socket) -> None:
        with suppress(OSError):
            while data := self.request.recv(1 << 16):
                upstream.sendall(data)
        with suppress(OSError):
            upstream.shutdown(socket.SHUT_RDWR)


@contextmanager
def relay(address: tuple[str, int], upstream: tuple[str, int]) -> Iterator[Relay]:
    with Relay(address, upstream) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def environment_with_proxy(proxy: str | None) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    if proxy:
        environment |= {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": "127.0.0.1,localhost"}
    return environment
