"""The polite fetcher, which every command and the reader use to download pages."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import AsyncGenerator, Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Self
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

from jsgate.errors import JsgateError
from jsgate.features.html.media_types import declared_other_type
from jsgate.features.html.urls import normalise_url, without_login
from jsgate.web.fetch.cookies import CookieStore
from jsgate.web.fetch.fetched import Fetched, FetchError
from jsgate.web.fetch.politeness import BUSY_STATUSES, Host, back_off, retry_after
from jsgate.web.fetch.robots import MAX_ROBOTS_BYTES
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.fetch.transport import Transport

__all__ = ["FetchError", "FetchSettings", "Fetched", "Fetcher"]

_REMEMBERED_HOSTS = 2048
_READ_AHEAD = 50_000
"""The most URLs of busy hosts that `fetch_each` sets aside while it looks for URLs of other hosts."""


@dataclass(slots=True)
class _RedirectChain:
    """The state that one URL's requests share, from the first one to its last redirect."""

    named_url: str
    allow_private: bool
    seconds_left: float
    max_bytes: int
    cookies: CookieStore
    obey_robots: bool = True
    headers: dict[str, str] = field(default_factory=dict)


class Fetcher:
    """Use it as `async with Fetcher(settings) as fetcher`, on one event loop."""

    def __init__(self, settings: FetchSettings) -> None:
        self.settings = settings
        self.transport = Transport(self.settings)
        self._cookies = CookieStore()
        self._slots = asyncio.Semaphore(self.settings.concurrency)
        # A `Host` is kept while a request uses it, or while it is among the most recently used.
        self._hosts: WeakValueDictionary[str, Host] = WeakValueDictionary()
        self._host = lru_cache(_REMEMBERED_HOSTS)(
            lambda name: self._hosts.setdefault(name, Host(self.settings, self._slots))
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self.transport.aclose()

    async def fetch(
        self,
        url: str,
        *,
        named_url: str | None = None,
        allow_private: bool = True,
        max_bytes: int | None = None,
    ) -> Fetched:
        """Fetch a URL and follow its redirects, or raise `FetchError`.

        The defaults suit a URL that the user named. For a URL that a page led to, pass the user's original URL
        as `named_url`, which decides where credentials go, and pass as `allow_private` whether that page was
        private. No login is ever sent but that of `named_url`.
        """
        try:
            chain = self._chain(
                _normalised(url) if named_url is None else named_url, allow_private, max_bytes
            )
            return _result(await self._follow(_target(url), chain), url, chain)
        except FetchError as error:
            error.url = without_login(url)
            raise

    async def fetch_link(
        self,
        url: str,
        *,
        named_url: str,
        allow_private: bool,
        headers: Mapping[str, str] | None = None,
        max_bytes: int | None = None,
    ) -> Fetched:
        """Like `fetch`, but return a redirect as it is, for a crawler that follows redirects itself.

        A redirect that sets a cookie and leads to the same URL is followed, since a crawler visits each URL
        once.
        """
        chain = self._chain(named_url, allow_private, max_bytes)
        chain.headers.update((name.lower(), value) for name, value in (headers or {}).items())
        target = _target(url)
        for _ in range(self.settings.max_redirects + 1):
            page = await self._load(target, chain)
            to_itself = (page.location or "").partition("#")[0] == target.partition("#")[0]
            if not (to_itself and page.changed_cookies()):
                break
        return _result(page, url, chain)

    async def named_sitemaps(self, url: str, *, allow_private: bool, named_url: str) -> list[str]:
        """Return the sitemaps that the host's robots.txt names. Raises `FetchError` if it cannot be read."""
        fetch = partial(self._fetch_robots, self._chain(named_url, allow_private))
        url = _target(url)
        return (await self._host(_host_of(url)).robots(url, fetch)).sitemaps

    def back_off(self, url: str) -> None:
        """Pause the requests to a host, after a request that an engine made has failed there."""
        self._host(_host_of(_target(url))).pause(back_off(2, self.settings))

    def turn(self, url: str) -> AbstractAsyncContextManager[None]:
        """Wait for the host's turn, and hold it around a request that an engine makes."""
        return self._host(_host_of(_target(url))).turn()

    async def try_fetch(self, url: str) -> Fetched | FetchError:
        """Like `fetch`, but return a failure instead of raising it."""
        try:
            return await self.fetch(url)
        except FetchError as error:
            # A new error has no traceback, which would keep the request's data in memory.
            return FetchError(error.code, str(error), url, error.redirected)

    async def fetch_each(self, urls: Iterable[str]) -> AsyncGenerator[tuple[str, Fetched | FetchError], None]:
        """Yield each URL, exactly as it was given, with its result, in the order in which they finish."""
        source = iter(urls)
        running: dict[asyncio.Task[Fetched | FetchError], tuple[str, str]] = {}
        started: Counter[str] = Counter()
        waiting: dict[str, deque[str]] = {}
        set_aside = 0
        broken_source: JsgateError | None = None
        try:
            while True:
                # There are more tasks than slots, because many only wait for their host's delay.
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
                        running[asyncio.create_task(self.try_fetch(url))] = host, url
                    else:
                        waiting.setdefault(host, deque()).append(url)
                        set_aside += 1
                if not running:
                    break
                for task in (await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))[0]:
                    host, done = running.pop(task)
                    if waiting.get(host):
                        url = waiting[host].popleft()
                        running[asyncio.create_task(self.try_fetch(url))] = host, url
                        set_aside -= 1
                    else:
                        waiting.pop(host, None)
                        started -= Counter([host])
                    yield done, task.result()
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
        if broken_source:
            raise broken_source

    def _chain(self, named_url: str, allow_private: bool, max_bytes: int | None = None) -> _RedirectChain:
        settings = self.settings
        cookies = self._cookies if settings.keep_cookies else CookieStore()
        return _RedirectChain(
            named_url, allow_private, settings.timeout, max_bytes or settings.max_bytes, cookies
        )

    async def _follow(self, url: str, chain: _RedirectChain) -> Fetched:
        for redirects in range(self.settings.max_redirects + 1):
            try:
                page = await self._load(url, chain)
            except FetchError as error:
                if redirects:
                    raise FetchError(error.code, f"{error} (after a redirect)", redirected=True) from error
                raise
            if not page.location:
                return page
            url, chain.allow_private = page.redirect_url(), page.private
        raise FetchError("too_many_redirects", f"more than {self.settings.max_redirects} redirects")

    async def _fetch_robots(self, chain: _RedirectChain, url: str) -> Fetched:
        own = self._chain(chain.named_url, chain.allow_private, MAX_ROBOTS_BYTES)
        return await self._follow(url, replace(own, obey_robots=False, cookies=CookieStore()))

    async def _load(self, url: str, chain: _RedirectChain) -> Fetched:
        """Request one URL, and request it again if the page only sets a cookie and reloads itself."""
        page = await self._request(url, chain)
        if "set-cookie" in page.headers and page.reloads_itself() and page.changed_cookies():
            return await self._request(url, chain)
        return page

    async def _request(self, url: str, chain: _RedirectChain) -> Fetched:
        """Request one URL, and retry after a passing failure. Callers must not add retries of their own."""
        host = self._host(_host_of(url))
        if self.settings.obey_robots and chain.obey_robots:
            await host.check_robots(url, partial(self._fetch_robots, chain))
        for tries in range(1, self.settings.retries + 1):
            try:
                page, asked = await self._attempt(url, host, chain, tries)
            except FetchError as error:
                if error.code != "connection":
                    raise
            else:
                if not page.passing_failure or (asked or 0) > self.settings.max_wait:
                    return page
                if asked is None:
                    await asyncio.sleep(back_off(tries, self.settings))
        return (await self._attempt(url, host, chain, self.settings.retries + 1))[0]

    async def _attempt(
        self, url: str, host: Host, chain: _RedirectChain, tries: int
    ) -> tuple[Fetched, float | None]:
        """Make one request. Return the response, and the seconds that its Retry-After asks for."""
        headers = self.settings.headers_for(url, chain.named_url) | chain.headers
        cookies = chain.cookies.of(url)
        async with host.turn():
            start = time.monotonic()
            try:
                async with asyncio.timeout(chain.seconds_left):
                    page = await self.transport.get(
                        url, headers, cookies, allow_private=chain.allow_private, max_bytes=chain.max_bytes
                    )
            except TimeoutError:
                raise FetchError("timeout", f"no whole answer in {self.settings.timeout:g} s") from None
            finally:
                chain.seconds_left -= time.monotonic() - start
            asked = retry_after(page.status, page.headers.get("retry-after"))
            if page.status in BUSY_STATUSES:
                host.pause(back_off(tries, self.settings) if asked is None else asked)
        return page, asked


def _result(page: Fetched, url: str, chain: _RedirectChain) -> Fetched:
    # The start of a video or an archive is enough to skip it, but the start of a page would be misjudged.
    if page.oversized and not declared_other_type(page.content_type):
        raise FetchError("too_large", f"the page is larger than {chain.max_bytes:,} bytes")
    return replace(page, url=without_login(url), named_url=chain.named_url)


def _target(text: str) -> str:
    """Return the URL to request. Its login is left out, since `FetchSettings.headers_for` puts it in a header."""
    return without_login(_normalised(text))


def _normalised(text: str) -> str:
    try:
        return normalise_url(text)
    except ValueError as error:
        raise FetchError("bad_url", str(error)) from None


def _host_of(url: str) -> str:
    return urlsplit(url).netloc


def _host_of_entry(text: str) -> str:
    try:
        return _host_of(_target(text))
    except FetchError:
        return ""
