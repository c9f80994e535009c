"""One Lightpanda process, which renders pages in turn and cannot outlive us."""

import asyncio
import os
import shutil
import tempfile
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import certifi
import psutil
from websockets.asyncio.client import unix_connect
from websockets.exceptions import WebSocketException

from jsgate.features.html.limits import MAX_BYTES
from jsgate.web.engines.light.devtools import DevTools
from jsgate.web.engines.light.program import user_agent_of
from jsgate.web.engines.light.sockets import guarded_socks
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import RenderError

MOST_MEMORY = 1024 * 2**20
"""Resident bytes at which a page is given up."""

_WORN_MEMORY = 300 * 2**20
"""A process that still holds this many bytes after a page is replaced."""
_LONGEST_FOLDER = 75
"""The path of a Unix socket has room for about 100 bytes."""
_START_TIMEOUT = 30.0
_START_PAUSE = 0.01
_LONGEST_MESSAGE = 8 * MAX_BYTES
"""JSON may spell a character in six bytes."""
_V8_FLAGS = "--single-threaded --no-maglev --no-turbofan --min-semi-space-size=8"
"""These turn off V8's optimising compilers and helper threads, which cost more than they save on most pages."""

# This shell starts the engine and kills it when its own input ends. That happens when we close the pipe or die, even
# by `kill -9`. Its memory limit stops a page that takes memory faster than we measure it.
_KEEPER = f"""
folder=$1; shift
ulimit -c 0; ulimit -d {2 * MOST_MEMORY // 1024}
"$@" </dev/null >/dev/null &
echo $!
read _
kill -9 $!; wait; rm -rf "$folder"
"""


class LightProcess:
    devtools: DevTools
    _program: psutil.Process

    def __init__(self) -> None:
        self.allow_private = False
        """Whether the page may open a WebSocket to a private address."""
        self._resources = AsyncExitStack()

    async def start(self, program: Path, fetching: FetchSettings) -> None:
        """Call `aclose` even if this fails."""
        guard = guarded_socks(fetching, lambda: self.allow_private)
        proxy = await self._resources.enter_async_context(guard)
        try:
            # Only this user can enter the folder, so nobody else can drive the browser.
            is_too_deep = len(os.fsencode(tempfile.gettempdir())) > _LONGEST_FOLDER
            folder = tempfile.mkdtemp(prefix="jsgate-", dir="/tmp" if is_too_deep else None)
            self._resources.callback(shutil.rmtree, folder, ignore_errors=True)
            socket = str(Path(folder, "socket"))
            keeper = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _KEEPER, "jsgate-light", folder, program),
                *_arguments(socket, proxy, user_agent_of(fetching)),
                env={"LIGHTPANDA_DISABLE_TELEMETRY": "true", "HOME": folder, "PATH": os.defpath},
                cwd=folder,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is ours to handle.
            )
            self._resources.push_async_callback(keeper.communicate, b"\n")
            assert keeper.stdout
            async with asyncio.timeout(_START_TIMEOUT):
                self._program = psutil.Process(int(await keeper.stdout.readline()))
                self.devtools = await self._connect(socket)
        except (OSError, ValueError, psutil.Error, WebSocketException) as error:
            raise RenderError("no_browser", f"cannot start the light engine ({program}): {error}") from error
        self._resources.callback(self.devtools.close)

    async def aclose(self) -> None:
        await self._resources.aclose()

    def usage(self) -> tuple[float, int]:
        """Its CPU seconds so far, and its resident bytes."""
        with suppress(psutil.Error):
            return sum(self._program.cpu_times()[:2]), self._program.memory_info().rss
        return 0, 0

    def is_worn(self) -> bool:
        return self.usage()[1] > _WORN_MEMORY

    async def _connect(self, socket: str) -> DevTools:
        while self._program.status() != psutil.STATUS_ZOMBIE:
            await asyncio.sleep(_START_PAUSE)
            with suppress(FileNotFoundError, ConnectionRefusedError):
                return DevTools(
                    await unix_connect(
                        socket,
                        "ws://127.0.0.1:9222/",  # Only the Host header, which the program checks.
                        compression=None,
                        max_size=_LONGEST_MESSAGE,
                        ping_interval=None,
                    )
                )
        raise OSError("it ended at once")


def _arguments(socket: str, proxy: str, user_agent: str) -> list[str]:
    """Only WebSockets use the proxy and the certificates, since we answer every other request."""
    file, folder = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
    trusted = ("--ca-path", folder) if folder and not file else ("--ca-cert", file or certifi.where())
    return [
        *("serve", "--unix-socket", socket, "--disable-metrics", "--log-level", "fatal"),
        *("--http-proxy", proxy, trusted[0], str(Path(trusted[1]).absolute()), "--user-agent", user_agent),
        *("--load-resources", "iframe", "--load-resources", "worker"),
        *("--cdp-max-message-size", str(_LONGEST_MESSAGE), "--v8-max-heap-mb", str(MOST_MEMORY // 2**21)),
        *("--v8-flags-unsafe", _V8_FLAGS),
    ]
