"""The connections to a Valkey server, or to Redis from 6.2. They give up quickly and come back in the background.

The address is `redis://[[user]:password@]host[:port][/database][?option=value]`. `valkey://` means the same, and
`rediss://` adds TLS. For a cluster, name any one node. The server must allow scripts and subscriptions. Other users
of a machine can read a command line, so give the password in `JSGATE_MEMORY_PASSWORD`. No message shows it.

- `keep_days` is how long an unused key is kept, 30 by default. Give every replica the same value.
- `socket_timeout` is how many seconds to wait for an answer, 0.5 by default. Usual answers must come within a tenth
  of it, or the server counts as slow and the model decides alone.
- The other connection options of valkey-py work too, such as `ssl_ca_certs`.
"""

import os
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from typing import Any
from urllib.parse import urlsplit

from valkey import ConnectionPool, ResponseError, ValkeyError
from valkey.crc import key_slot

from jsgate.errors import InputError

_TIMEOUT_SECONDS = 0.5
_KEEP_DAYS = 30
_MOST_UNANSWERED = 16
_BAD_ADDRESS = (
    "cannot read the address of site memory. Give it as text, in the form "
    "redis://[[user]:password@]host[:port][/database][?option=value], or with rediss:// or valkey://, "
    "and percent-encode the password"
)


class Address:
    """`name` and every message leave out the password, even where the address is malformed."""

    def __init__(self, text: str) -> None:
        try:
            parts = urlsplit(text.strip())
            # A password with a bare "/", "?" or "#" would be taken for a host and a port.
            if not parts.hostname or "@" in parts.query + parts.fragment:
                raise ValueError
            self.name = (
                f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/{int(parts.path.strip('/') or 0)}"
            )
            pool = ConnectionPool.from_url(  # type: ignore[no-untyped-call]
                parts.geturl(),
                password=os.environ.get("JSGATE_MEMORY_PASSWORD", "").strip() or None,
                socket_timeout=_TIMEOUT_SECONDS,
                decode_responses=True,
            )
            self._class, self._options = pool.connection_class, pool.connection_kwargs
            if parts.scheme in ("rediss", "valkeys"):
                self._options.setdefault("ssl_check_hostname", True)
            self.keep_seconds = int(float(self._options.pop("keep_days", _KEEP_DAYS)) * 24 * 3600)
            self.timeout: float = self._options["socket_timeout"]
            if not (self.keep_seconds > 0 and self.timeout > 0):
                raise ValueError
            self.connection()
        except (ValueError, TypeError, OverflowError, ValkeyError):
            raise InputError(_BAD_ADDRESS) from None

    def connection(self, **place: object) -> Any:
        return self._class(**self._options | place)

    def explain(self, error: BaseException) -> str:
        """The error's message without the password, since a server may quote the command that it refuses."""
        password = self._options["password"]
        return str(error).replace(password, "***") if password else str(error)


class Server:
    """A connection to one server. Answers arrive in order, so any that nobody waited for are read before the next."""

    def __init__(self, address: Address, channel: str, scripts: Iterable[str], **place: object) -> None:
        self._connection, self._presence = address.connection(**place), address.connection(**place)
        self._unanswered: deque[Callable[[Any], object]] = deque()
        self._timeout, self._delay = address.timeout, 0.0
        # The server ends this subscription when the process dies, which tells other replicas that its checks are
        # abandoned.
        self._presence.send_command("SUBSCRIBE", channel)
        self._presence.read_response()
        for script in scripts:
            self.send("SCRIPT", "LOAD", script)
        self.settle()

    def send(self, *command: object, then: Callable[[Any], object] = bool) -> None:
        self.settle(_MOST_UNANSWERED)
        self._connection.send_command(*command)
        self._unanswered.append(then)

    def ask(self, *command: object) -> Any:
        answers: list[Any] = []
        self.send(*command, then=answers.append)
        self.settle()
        return answers[0]

    def settle(self, but_for: int = 0) -> None:
        """Read the waiting answers. Delays beyond a tenth of the timeout add up, and fail at the full timeout."""
        if len(self._unanswered) > but_for:
            started = time.monotonic()
            while len(self._unanswered) > but_for:
                self._unanswered.popleft()(self._connection.read_response())
            self._delay = max(0, self._delay + time.monotonic() - started - self._timeout / 10)
            if self._delay > self._timeout:
                raise TimeoutError("it answers too slowly")

    def require_speed(self) -> None:
        started = time.monotonic()
        self.ask("PING")
        if time.monotonic() - started > self._timeout / 10:
            raise TimeoutError("it answers too slowly")

    def close(self) -> None:
        self._connection.disconnect()
        self._presence.disconnect()


class Servers:
    """One server, or the primaries of the cluster that it belongs to."""

    def __init__(self, address: Address, scripts: Iterable[str], *, must_be_quick: bool) -> None:
        self.channel = f"jsgate:{secrets.token_hex(8)}"
        first = Server(address, self.channel, scripts)
        try:
            slots = first.ask("CLUSTER", "SLOTS")
        except ResponseError:
            slots = []
        primaries = {
            (host, port): Server(
                address, self.channel, scripts, port=port, **({"host": host} if host else {})
            )
            for host, port in {tuple(primary[:2]) for _, _, primary, *_ in slots}
        }
        self._ranges = [(low, high, primaries[tuple(primary[:2])]) for low, high, primary, *_ in slots]
        self.all = list(primaries.values()) or [first]
        if primaries:
            first.close()
        for server in self.all if must_be_quick else ():
            server.require_speed()

    def holding(self, key: str) -> Server:
        slot = key_slot(key.encode())
        return next((server for low, high, server in self._ranges if low <= slot <= high), self.all[0])


class Attempt:
    """Connects in a thread, because looking up a host name can block for longer than any timeout."""

    def __init__(self, connect: Callable[[], Servers]) -> None:
        self.pid = os.getpid()
        self._future: Future[Servers] = Future()
        threading.Thread(target=self._run, args=(connect,), daemon=True).start()

    def _run(self, connect: Callable[[], Servers]) -> None:
        try:
            self._future.set_result(connect())
        except Exception as error:  # Whatever listens at the address may answer anything.
            self._future.set_exception(error)

    def ends_within(self, seconds: float) -> bool:
        return self._future.done() or bool(wait([self._future], seconds).done)

    @property
    def error(self) -> BaseException | None:
        return self._future.exception(0)

    @property
    def servers(self) -> Servers:
        return self._future.result(0)
