"""A real Valkey or Redis server on loopback: `with RunningValkey() as server: server.address`."""

import shutil
import subprocess
import tempfile

from support.service import free_port, wait_until
from valkey import Valkey, ValkeyError

PASSWORD = "tide-and-current"


class RunningValkey:
    def __init__(self, *arguments):
        program = shutil.which("valkey-server") or shutil.which("redis-server")
        assert program, "these tests need valkey-server or redis-server; run .ci/install valkey"
        self.port = free_port()
        self._command = [program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._command += ["--requirepass", PASSWORD, *map(str, arguments)]
        self.client = Valkey("127.0.0.1", self.port, password=PASSWORD, socket_timeout=60)
        self.address = self.address_with(socket_timeout=60)
        """The address has a long timeout, so that a loaded machine is not mistaken for a slow server."""

    def address_with(self, port=None, **options):
        query = "&".join(f"{name}={value}" for name, value in options.items())
        return f"redis://:{PASSWORD}@127.0.0.1:{port or self.port}?{query}"

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.start()
        return self

    def start(self):
        self.process = subprocess.Popen(self._command, cwd=self._folder.name, stdout=subprocess.DEVNULL)
        wait_until(self._answers)

    def _answers(self):
        assert self.process.poll() is None
        try:
            return self.client.ping()
        except ValkeyError:
            return False

    def stop(self):
        self.client.connection_pool.disconnect()
        self.process.kill()
        self.process.wait()

    def __exit__(self, *exc):
        self.stop()
        self._folder.cleanup()
