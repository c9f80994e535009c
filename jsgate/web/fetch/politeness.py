"""Decides when the next request to a host may start, by concurrency, delay, Retry-After and robots.txt."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from email.utils import mktime_tz, parsedate_tz

from jsgate.features.html.urls import resolve
from jsgate.web.fetch.fetched import Fetched, FetchError
from jsgate.web.fetch.robots import Robots, read_robots
from jsgate.web.fetch.settings import FetchSettings

BUSY_STATUSES = (429, 503)
"""These pause every request to the host, and not only the one that was answered so."""

_ROBOTS_LIFETIME = 24 * 3600
_ROBOTS_FAILURE_LIFETIME = 60
_FIRST_BACK_OFF = 0.5
_LONGEST_BACK_OFF = 8


def retry_after(status: int, header: str | None) -> float | None:
    """The pause in seconds that a response asks for, if it asks for one."""
    if status not in BUSY_STATUSES or not header:
        return None
    try:
        if date := parsedate_tz(header):
            return max(0, mktime_tz(date) - time.time())
        return max(0, float(header))
    except (ValueError, OverflowError):
        return None


def back_off(failures: int, settings: FetchSettings) -> float:
    """The seconds to wait after this many failures in a row, when the host gives no Retry-After."""
    return min(_FIRST_BACK_OFF * 2.0 ** min(failures - 1, 10), _LONGEST_BACK_OFF, settings.max_wait)


class Host:
    """The queue, the pace and the robots.txt of one host and port."""

    def __init__(self, settings: FetchSettings, all_slots: asyncio.Semaphore) -> None:
        self._settings = settings
        self._all_slots = all_slots
        self._slots = asyncio.Semaphore(settings.host_concurrency)
        self._queue = asyncio.Lock()
        self._delay = settings.delay
        self._ready_at = 0.0
        self._robots_lock = asyncio.Lock()
        self._robots: dict[str, tuple[float, Robots | FetchError]] = {}

    def pause(self, seconds: float) -> None:
        self._ready_at = max(self._ready_at, time.monotonic() + seconds)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait until a request may start, and hold this while it runs. The wait takes no slot from other hosts."""
        async with self._slots:
            async with self._queue:
                await self._all_slots.acquire()
                while (wait := self._ready_at - time.monotonic()) > 0:
                    self._all_slots.release()
                    if wait > max(self._settings.max_wait, self._settings.delay):
                        raise FetchError("asked_to_wait", f"the host asks for a pause of {wait:.0f} s")
                    await asyncio.sleep(wait)
                    await self._all_slots.acquire()
                self.pause(self._delay)
            try:
                yield
            finally:
                self._all_slots.release()

    async def robots(self, url: str, fetch: Callable[[str], Awaitable[Fetched]]) -> Robots:
        """Return the robots.txt that governs `url`, or raise `FetchError`.

        It is kept for a day. If it could not be read, the host stays closed for a minute before it is tried
        again.
        """
        address = resolve("/robots.txt", url) or url
        async with self._robots_lock:
            if address not in self._robots or self._robots[address][0] < time.monotonic():
                rules = await read_robots(address, self._settings.user_agent, fetch)
                lifetime = _ROBOTS_LIFETIME if isinstance(rules, Robots) else _ROBOTS_FAILURE_LIFETIME
                self._robots[address] = (time.monotonic() + lifetime, rules)
        rules = self._robots[address][1]
        if isinstance(rules, FetchError):
            raise FetchError(rules.code, str(rules))
        return rules

    async def check_robots(self, url: str, fetch: Callable[[str], Awaitable[Fetched]]) -> None:
        """Raise `FetchError` unless robots.txt allows `url`. A longer Crawl-delay replaces the user's delay."""
        rules = await self.robots(url, fetch)
        self._delay = max(self._delay, rules.crawl_delay)
        if not rules.allows(url):
            raise FetchError("robots", "robots.txt disallows this URL")
