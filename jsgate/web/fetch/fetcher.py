"""The polite fetcher behind `check`, `score`, `sample`, `collect` and `crawl`."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import AsyncGenerator, Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from http.cookiejar import CookieJar
from typing import Self
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

from jsgate.errors import InputError, JsgateError
from jsgate.features.html.media_types import declared_other_type
from jsgate.features.html.urls import normalise_url, resolve
from jsgate.web.fetch.fetched import Fetched, FetchError
from jsgate.web.fetch.politeness import MAX_ROBOTS_BYTES, Host, retry_after
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.fetch.transport import Transport

__all__ = ["FetchError", "FetchSettings", "Fetched", "Fetcher"]

_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_REMEMBERED_HOSTS = 2048
_READ_AHEAD = 50_000
"""URLs that `fetch_many` sets aside for busy hosts while it looks for work on others."""


@dataclass(slots=True)
class _Visit:
    """What one URL's requests pass on to each other."""

    named_url: str
    allow_private: bool
    seconds_left: float
    max_bytes: int
    obey_robots: bool = True
    headers: dict[str, str] = field(default_factory=dict)
    jar: CookieJar = field(default_factory=CookieJar)


class Fetcher:
    """Use it as `async with Fetcher(settings) as fetcher`, on one event loop."""

    def __init__(self, settings: FetchSettings | None = None) -> None:
        self.settings = settings or FetchSettings()
        self._transport = Transport(self.settings)
        self._slots = asyncio.Semaphore(self.settings.concurrency)
        # A host lives while a request holds it or it is among the most recently used.
        self._hosts: WeakValueDictionary[str, Host] = WeakValueDictionary()
        self._host = lru_cache(_REMEMBERED_HOSTS)(
            lambda name: self._hosts.setdefault(name, Host(self.settings, self._slots))
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self._transport.aclose()

    async def fetch(self, url: str) -> Fetched:
        """Fetch a URL that the user named, following its redirects, or raise `FetchError`."""
        try:
            start = _target(url)
            visit = _Visit(start, True, self.settings.timeout, self.settings.max_bytes)
            return replace(self._within_cap(await self._follow(start, visit)), url=url)
        except FetchError as error:
            error.url = url
            raise

    async def fetch_link(
        self, url: str, *, named_url: str, allow_private: bool, headers: Mapping[str, str] | None = None
    ) -> Fetched:
        """For a crawler, which follows links and redirects itself: a 3xx comes back as it is."""
        visit = _Visit(named_url, allow_private, self.settings.timeout, self.settings.max_bytes)
        visit.headers.update((name.lower(), value) for name, value in (headers or {}).items())
        return replace(self._within_cap(await self._request(_target(url), visit)), url=url)

    def turn(self, url: str) -> AbstractAsyncContextManager[None]:
        """Hold this around a request that something else makes, such as a browser."""
        return self._host(_host_of(_target(url))).turn()

    async def try_fetch(self, url: str) -> Fetched | FetchError:
        """`fetch`, with a failure as a value."""
        try:
            return await self.fetch(url)
        except FetchError as error:
            return FetchError(error.code, str(error), url)  # A fresh one keeps no frames alive.

    async def fetch_many(self, urls: Iterable[str]) -> AsyncGenerator[Fetched | FetchError, None]:
        """One result for each URL, in the order of completion. Each has the URL as given in `.url`."""
        source = iter(urls)
        running: dict[asyncio.Task[Fetched | FetchError], str] = {}
        started: Counter[str] = Counter()
        waiting: dict[str, deque[str]] = {}
        set_aside = 0
        broken_source: JsgateError | None = None
        try:
            while True:
                # More tasks than slots, because many only wait for their host's delay.
                while len(running) < 4 * self.settings.concurrency and set_aside < _READ_AHEAD:
                    try:
                        url = next(source, None)
                    except JsgateError as error:
                        url, broken_source = None, error
                    if url is None:
                        break
                    host = _host_of_entry(url)
                    if started[host] < self.settings.host_concurrency:
                        started[host] += 1
                        running[asyncio.create_task(self.try_fetch(url))] = host
                    else:
                        waiting.setdefault(host, deque()).append(url)
                        set_aside += 1
                if not running:
                    break
                for task in (await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))[0]:
                    host = running.pop(task)
                    if waiting.get(host):
                        running[asyncio.create_task(self.try_fetch(waiting[host].popleft()))] = host
                        set_aside -= 1
                    else:
                        waiting.pop(host, None)
                        started -= Counter([host])
                    yield task.result()
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
        if broken_source:
            raise broken_source

    def _within_cap(self, page: Fetched) -> Fetched:
        """The start of a film or an archive is enough to skip it. The start of a page would mislead."""
        cap = self.settings.max_bytes
        if len(page.body) > cap and not declared_other_type(page.content_type):
            raise FetchError("too_large", f"the page is larger than {cap:,} bytes")
        return replace(page, body=page.body[:cap])

    async def _follow(self, url: str, visit: _Visit) -> Fetched:
        for _ in range(self.settings.max_redirects + 1):
            page = await self._request(url, visit)
            if page.status not in _REDIRECTS or not page.headers.get("location"):
                return page
            url = _target(page.headers.get_list("location")[0], base=url)
            visit.allow_private = page.private
        raise FetchError("too_many_redirects", f"more than {self.settings.max_redirects} redirects")

    async def _fetch_robots(self, visit: _Visit, url: str) -> Fetched:
        own = _Visit(
            visit.named_url, visit.allow_private, self.settings.timeout, MAX_ROBOTS_BYTES, obey_robots=False
        )
        return await self._follow(url, own)

    async def _request(self, url: str, visit: _Visit) -> Fetched:
        """One URL, asked for again when the connection breaks or Retry-After invites it."""
        host = self._host(_host_of(url))
        if self.settings.obey_robots and visit.obey_robots:
            await host.check_robots(url, partial(self._fetch_robots, visit))
        for _ in range(self.settings.retries):
            try:
                page, pause = await self._attempt(url, host, visit)
            except FetchError as error:
                if error.code != "connection":
                    raise
            else:
                if pause is None or pause > self.settings.max_wait:
                    return page
        return (await self._attempt(url, host, visit))[0]

    async def _attempt(self, url: str, host: Host, visit: _Visit) -> tuple[Fetched, float | None]:
        """The response, and the pause that it asks for."""
        headers = self.settings.headers_for(url, visit.named_url) | visit.headers
        async with host.turn():
            start = time.monotonic()
            try:
                async with asyncio.timeout(visit.seconds_left):
                    page = await self._transport.get(
                        url, headers, visit.jar, allow_private=visit.allow_private, max_bytes=visit.max_bytes
                    )
            except TimeoutError:
                raise FetchError("timeout", f"no whole answer in {self.settings.timeout:g} s") from None
            finally:
                visit.seconds_left -= time.monotonic() - start
            pause = retry_after(page.status, page.headers.get("retry-after"))
            host.pause(pause or 0)
        return page, pause


def _target(text: str, base: str | None = None) -> str:
    try:
        return normalise_url(resolve(text, base) or "" if base else text)
    except ValueError as error:
        raise FetchError("bad_url", f"bad redirect to {text!r}" if base else str(error)) from None


def _host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def _host_of_entry(text: str) -> str:
    try:
        return _host_of(normalise_url(text))
    except InputError:
        return ""
