"""Runs a Scrapy response in the light engine, with its request's cookies, credentials and proxy."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from http.cookiejar import Cookie, CookieJar
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

import httpx
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from jsgate.features.html.sites import site_of
from jsgate.serving.scrapy_render import credentials_of, headers_of, jar_of, proxy_login
from jsgate.web.fetch.cookies import SiteCookies
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.rendering import Rendering

if TYPE_CHECKING:
    from jsgate.web.engines.light.engine import LightEngine

_KEPT_ENGINES = 4
_WORKERS = 4


class _Identity(NamedTuple):
    """What requests must have in common to share an engine, and with it a cache of scripts."""

    settings: FetchSettings
    jar: int


def settings_of(crawler: Crawler, request: Request) -> FetchSettings:
    """Return the settings with which the engine looks to the site like the sender of this request."""
    headers = headers_of(request)
    sent = {name: value for name, value in credentials_of(request) if name != "cookie"}
    if "cookie" in headers and jar_of(crawler, request) is None:
        sent["cookie"] = headers["cookie"]
    if "accept-language" in headers:
        sent["accept-language"] = headers["accept-language"]
    proxy, (user, password) = request.meta.get("proxy"), proxy_login(request)
    if proxy and user:
        proxy = proxy.replace("://", f"://{quote(user, safe='')}:{quote(password, safe='')}@", 1)
    agent = headers.get("user-agent") or FetchSettings().user_agent
    return FetchSettings(user_agent=agent, headers=tuple(sent.items()), proxy=proxy)


class LightRenders:
    """Keeps a light engine for each of the spider's most recently used identities."""

    def __init__(self, crawler: Crawler, timeout: float) -> None:
        self._crawler, self._timeout = crawler, timeout
        self._engines: dict[_Identity, LightEngine] = {}
        self._at_work: Counter[_Identity] = Counter()

    async def render(self, request: Request, response: Response) -> Rendering:
        """Run the scripts of the response that Scrapy already has. The page is not downloaded again."""
        from jsgate.web.engines.light.engine import LightEngine

        settings, jar = settings_of(self._crawler, request), jar_of(self._crawler, request)
        private = await _is_private(response, settings)
        await self._take_turn(request)
        identity = _Identity(settings, id(jar))
        engine = self._engines.pop(identity, None)
        engine = self._engines[identity] = engine or LightEngine(
            settings, timeout=self._timeout, workers=_WORKERS
        )
        self._at_work[identity] += 1
        try:
            with _lent(jar, request.url) as cookies:
                headers = httpx.Headers(
                    [(name, value) for name, values in response.headers.items() for value in values]
                )
                url, kind = request.url, headers.get("content-type")
                page = Fetched(
                    url, url, response.status, headers, kind, response.body, private=private, cookies=cookies
                )
                return await engine.render(page, url)
        finally:
            self._at_work -= Counter([identity])
            idle = [
                self._engines.pop(old)
                for old in list(self._engines)[:-_KEPT_ENGINES]
                if not self._at_work[old]
            ]
            await asyncio.gather(*(engine.aclose() for engine in idle))

    async def aclose(self) -> None:
        while self._engines:
            await self._engines.popitem()[1].aclose()

    async def _take_turn(self, request: Request) -> None:
        """Wait for the host's next turn in Scrapy's downloader, so that `DOWNLOAD_DELAY` and AutoThrottle hold."""
        downloader = self._crawler.engine.downloader
        if slot := downloader.slots.get(downloader.get_slot_key(request)):
            slot.lastseen = max(time.monotonic(), slot.lastseen + slot.download_delay())
            await asyncio.sleep(slot.lastseen - time.monotonic())


async def _is_private(response: Response, settings: FetchSettings) -> bool:
    """Behind a proxy, the address that Scrapy connected to is the proxy's and says nothing of the page."""
    if response.ip_address and not settings.proxy:
        return settings.policy.is_private(str(response.ip_address))
    return any(
        map(settings.policy.is_private, await settings.addresses_for(response.url, allow_private=True))
    )


@contextmanager
def _lent(jar: CookieJar | None, url: str) -> Iterator[SiteCookies]:
    """Yield a copy of the site's cookies from the spider's jar, and write the page's changes back afterwards."""
    lent, site = SiteCookies(), site_of(url)
    # The jar adds `.local` to a host that has no dot.
    for cookie in jar or ():
        if site_of(f"http://{cookie.domain.lstrip('.')}/") in (site, f"{site}.local"):
            lent.jar.set_cookie(copy(cookie))
    before = {_key(cookie): cookie.value for cookie in lent.jar}
    try:
        yield lent
    finally:
        if jar is not None:
            for cookie in lent.jar:
                if before.pop(_key(cookie), None) != cookie.value:
                    jar.set_cookie(cookie)
            for key in before.keys() & set(map(_key, jar)):
                jar.clear(*key)


def _key(cookie: Cookie) -> tuple[str, str, str]:
    return cookie.domain, cookie.path, cookie.name
