"""Runs the service in the foreground."""

import os
import socket
import tempfile

from jsgate.errors import InputError
from jsgate.serving.service.access import NEEDS_TOKEN, is_loopback, is_unguarded
from jsgate.serving.service.routes import Routes
from jsgate.serving.service.settings import Settings
from jsgate.telemetry import disable_telemetry


def _free_address(settings: Settings, host: str, port: int) -> str:
    """Resolve `host` to the IP address that BentoML needs, and check that we may and can listen there."""
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        if is_unguarded(settings) and not is_loopback(str(address[0])):
            raise InputError(NEEDS_TOKEN)
        socket.create_server(address, family=family).close()
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen on {host} port {port}: {error}") from error
    return str(address[0])


def run_server(settings: Settings, host: str, port: int) -> None:
    """Serve until SIGTERM or Ctrl-C, and then finish the requests that are under way."""
    address = _free_address(settings, host, port)
    # BentoML restarts a failing worker for ever, so we first try a worker's start here, where an error stops us.
    Routes(Settings.from_environment(os.environ | settings.to_environment())).close()
    disable_telemetry()
    # BentoML empties its home's metrics folder at start, so two services must not share a home.
    with tempfile.TemporaryDirectory(prefix="jsgate-serve-") as home:
        os.environ.update(settings.to_environment(), BENTOML_HOME=home)
        import bentoml

        bentoml.serve("jsgate.serving.service.definition:GateService", host=address, port=port, blocking=True)
