"""The keys of site memory, and the Lua scripts that read or change them in one step each.

A site's renders are under `jsgate:3:{SITE}:evidence`, where SITE is a digest. Each note on a page, and each check
under way, is under `jsgate:3:{SITE}:DIGEST`. The totals for the report are under `jsgate:3:counts`.

A decision waits for one round trip, and sends its note without waiting. No report is lost when replicas write at
once, but two that meet a new kind of page within one round trip may both check it.
"""

import json
import os
import secrets
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha1
from typing import Any

from valkey import AuthenticationError, ValkeyError

from jsgate.errors import InputError
from jsgate.memory.store import SITES_AT_HAND, Steps
from jsgate.memory.valkey.servers import Address, Attempt, Servers

# The number is the format's version, so that releases with different formats use different keys.
_PREFIX = "jsgate:3:"
_COUNTS = f"{_PREFIX}counts"

# Each script's first argument is the keys' lifetime. A site's evidence has a stamp that changes with it, and is
# sent only if the caller's stamp differs. A claim on a check starts with the name of its owner's channel.
_READ = """
local stamp = redis.call('HGET', KEYS[1], 'stamp') or ''
local found = {stamp, stamp ~= ARGV[2] and redis.call('HGET', KEYS[1], 'text')}
redis.call('EXPIRE', KEYS[1], ARGV[1])
for at = 2, #KEYS do
  local note = redis.call('GETEX', KEYS[at], 'EX', ARGV[1])
  local owner, time = string.match(note or '', '^(jsgate:%x+) (.*)')
  if owner then note = redis.call('PUBSUB', 'NUMSUB', owner)[2] > 0 and time end
  found[at + 1] = note
end
return cjson.encode(found)
"""
_WRITE = """
for at, key in ipairs(KEYS) do
  if ARGV[at + 1] == '' then redis.call('DEL', key) else redis.call('SET', key, ARGV[at + 1], 'EX', ARGV[1]) end
end
"""
_REPLACE = """
if (redis.call('HGET', KEYS[1], 'stamp') or '') ~= ARGV[2] then return 0 end
redis.call('HSET', KEYS[1], 'stamp', ARGV[3], 'text', ARGV[4])
return redis.call('EXPIRE', KEYS[1], ARGV[1])
"""
_COUNT = """
for name, step in pairs(cjson.decode(ARGV[2])) do
  redis.call('HSET', KEYS[1], name, (redis.call('HGET', KEYS[1], name) or 0) * step[2] + step[1])
end
redis.call('EXPIRE', KEYS[1], ARGV[1])
return ARGV[3] == 'all' and cjson.encode(redis.call('HGETALL', KEYS[1]))
"""
_SCRIPTS = {script: sha1(script.encode()).hexdigest() for script in (_READ, _WRITE, _REPLACE, _COUNT)}


def _key(site: int, name: int | str = "evidence") -> str:
    """A cluster keeps together the keys that have the same text in braces."""
    return f"{_PREFIX}{{{site}}}:{name}"


class ValkeyStore:
    """Refuses a wrong password at once. Any other trouble may pass, and shows as a fault when it is used."""

    claims_from = 0.0

    def __init__(self, address: str) -> None:
        self._address = Address(address)
        self.name = self._address.name
        self._evidence: OrderedDict[int, tuple[str, str | None]] = OrderedDict()
        self._counts: dict[str, float] = {}
        self._attempt: Attempt | None = None
        self._trouble: str | None = None
        self._refused = False
        with suppress(OSError), self._servers():
            pass
        if self._refused:
            raise InputError(f"cannot use {self.name} as site memory: {self._trouble}")

    def read(
        self, site: int, keys: Sequence[int], *, renew: bool = False
    ) -> tuple[str | None, list[str | None]]:
        """Every read resets the keys' lifetime, since that costs nothing here."""
        held, text = self._evidence.pop(site, ("", None))
        names = [_key(site), *(_key(site, key) for key in keys)]
        stamp, sent, *notes = json.loads(self._run(_READ, names, held))
        self._evidence[site] = stamp, text if stamp == held else sent or None
        if len(self._evidence) > SITES_AT_HAND:
            self._evidence.popitem(last=False)
        return self._evidence[site][1], [note or None for note in notes]

    def write(self, site: int, notes: Mapping[int, str | None], steps: Steps, *, wait: bool = True) -> None:
        if notes:
            texts = (text or "" for text in notes.values())
            self._run(_WRITE, [_key(site, key) for key in notes], *texts, wait=False)
        if steps:
            numbers = json.dumps({name: (float(added), kept) for name, (added, kept) in steps.items()})
            self._run(_COUNT, [_COUNTS], numbers, "" if notes else "all", wait=False)
        if wait:
            self._settle()

    def update(self, site: int, change: Callable[[str | None], str]) -> None:
        """If another replica wrote first, the write is refused and the change is made again on its result."""
        while True:
            if site not in self._evidence:
                self.read(site, ())
            held, text = self._evidence.pop(site)
            stamp, text = secrets.token_hex(8), change(text)
            if self._run(_REPLACE, [_key(site)], held, stamp, text):
                self._evidence[site] = stamp, text
                return

    def claim(self) -> str:
        with self._servers() as servers:
            return f"{servers.channel} {time.time()}"

    def counts(self, *, wait: bool = True) -> dict[str, float]:
        if wait:
            self._run(_COUNT, [_COUNTS], "{}", "all", wait=False)
            self._settle()
        return self._counts

    def close(self, *, failed: bool = False) -> None:
        """After a failure there is nothing to do, because the connections are already closed."""
        if not failed:
            if self._attempt and not self._trouble:
                with suppress(OSError):
                    self._settle()
            self._disconnect()

    def _run(self, script: str, keys: list[str], *values: str, wait: bool = True) -> Any:
        command = "EVALSHA", _SCRIPTS[script], len(keys), *keys, self._address.keep_seconds, *values
        with self._servers() as servers:
            server = servers.holding(keys[0])
            return server.ask(*command) if wait else server.send(*command, then=self._take_counts)

    def _take_counts(self, answer: str | None) -> None:
        if answer:
            flat = list(json.loads(answer))
            self._counts = dict(zip(flat[::2], map(float, flat[1::2]), strict=True))

    def _settle(self) -> None:
        with self._servers() as servers:
            for server in servers.all:
                server.settle()

    def _connect(self) -> Servers:
        servers = Servers(self._address, _SCRIPTS, must_be_quick=bool(self._trouble))
        command = "EVALSHA", _SCRIPTS[_COUNT], 1, _COUNTS, self._address.keep_seconds, "{}", "all"
        self._take_counts(servers.holding(_COUNTS).ask(*command))
        return servers

    def _disconnect(self) -> None:
        attempt, self._attempt = self._attempt, None
        if attempt and attempt.pid == os.getpid() and attempt.ends_within(0) and not attempt.error:
            for server in attempt.servers.all:
                server.close()

    @contextmanager
    def _servers(self) -> Iterator[Servers]:
        """After a failure nobody waits for the server until it has been reached in the background."""
        if not (self._attempt and self._attempt.pid == os.getpid()):
            self._attempt = Attempt(self._connect)
        if not self._attempt.ends_within(0 if self._trouble else 4 * self._address.timeout):
            self._trouble = self._trouble or "it does not answer"
            raise OSError(self._trouble)
        if not (error := self._attempt.error):
            try:
                self._trouble = None
                yield self._attempt.servers
                return
            except (ValkeyError, OSError) as failure:
                error = failure
            except BaseException:
                self._disconnect()  # After Ctrl-C, the answers may be out of step with the commands.
                raise
        self._disconnect()
        self._trouble, self._refused = self._address.explain(error), isinstance(error, AuthenticationError)
        self._attempt = Attempt(self._connect)
        raise OSError(self._trouble) from None
