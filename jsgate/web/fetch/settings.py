"""The user's choices for fetching: identity, credentials, proxy, pace and limits."""

import os
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from ipaddress import ip_address, ip_network
from urllib.parse import SplitResult, unquote_to_bytes, urlsplit
from urllib.request import getproxies, proxy_bypass

from jsgate.features.html.limits import MAX_BYTES
from jsgate.features.html.urls import split_login
from jsgate.version import __version__
from jsgate.web.fetch.addresses import AddressPolicy
from jsgate.web.fetch.fetched import FetchError

USER_AGENT = f"jsgate/{__version__} (automated; checks whether pages need JavaScript)"

_HARMLESS_HEADERS = frozenset({"accept", "accept-language", "from"})
_PROXY_VARIABLES = [
    case(f"{name}_proxy") for name in ("http", "https", "all", "no") for case in (str.lower, str.upper)
]
_REMEMBERED_ORIGINS = 2048


@dataclass(frozen=True, slots=True)
class FetchSettings:
    """Shared by the fetcher, the renderer and the crawler. Times are in seconds."""

    user_agent: str = USER_AGENT
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    cookies: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    keep_cookies: bool = True
    """Send the cookies that a site sets to its other pages. If False, they last for one URL and its render."""
    proxy: str | None = field(default=None, repr=False)
    """With None, HTTP_PROXY, HTTPS_PROXY and NO_PROXY decide."""
    obey_robots: bool = True
    concurrency: int = 32
    """The most requests in flight, over all hosts."""
    host_concurrency: int = 2
    delay: float = 0.25
    """The least time between the starts of two requests to a host. A longer Crawl-delay replaces it."""
    timeout: float = 30
    """The time for one URL with its redirects, not counting waits for the host's turn."""
    retries: int = 2
    """The further tries after a temporary failure."""
    max_wait: float = 60
    """If a host asks for a longer pause than this, its URLs fail during the pause instead of waiting."""
    max_redirects: int = 10
    max_bytes: int = MAX_BYTES
    """The largest body, after decompression. It can only be lowered."""
    policy: AddressPolicy = field(default_factory=AddressPolicy)

    def headers_for(self, url: str, named_url: str) -> dict[str, str]:
        """Return the user's headers, cookies and login for a request to `url` that `named_url` led to.

        The fetcher and the engines ask this for every request. Any header may be a credential, so all but a few
        go only to the origin that the user named. With an empty `named_url`, no origin gets them.
        """
        headers = {name.lower(): value for name, value in self.headers}
        if self.cookies:
            headers["cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies)
        if headers and not _is_same_origin(url, named_url, or_www=True):
            headers = {name: value for name, value in headers.items() if name in _HARMLESS_HEADERS}
        if (login := split_login(named_url)[1]) and _is_same_origin(url, named_url):
            user, _, password = login.partition(":")
            headers["authorization"] = f"Basic {b64encode(unquote_to_bytes(f'{user}:{password}')).decode()}"
        return headers

    async def addresses_for(self, url: str, *, allow_private: bool = False) -> list[str]:
        """Return the addresses that the policy allows, or raise `FetchError`.

        The list is empty if the name does not resolve here and a proxy will resolve it.
        """
        try:
            return await self.policy.acheck(url, allow_private=allow_private)
        except FetchError as error:
            if error.code == "dns" and self.proxy_for(url):
                return []  # Many networks resolve outside names only at the proxy.
            raise

    def proxy_for(self, url: str) -> str | None:
        origin = urlsplit(url)._replace(path="", query="", fragment="")
        proxy = self.proxy or _proxy_of_environment(origin, *map(os.environ.get, _PROXY_VARIABLES))
        return f"http://{proxy}" if proxy and "://" not in proxy else proxy


@lru_cache(_REMEMBERED_ORIGINS)
def _proxy_of_environment(url: SplitResult, *variables: str | None) -> str | None:
    """urllib reads the whole environment on each call, so an answer is kept while the variables stay the same."""
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.rpartition("@")[2]):
        return None
    # urllib matches NO_PROXY's entries as text, which misses ranges and IPv6 addresses.
    for entry in proxies.get("no", "").split(","):
        with suppress(ValueError):
            if ip_address(url.hostname or "") in ip_network(entry.strip(" []"), strict=False):
                return None
    return proxy


def _is_same_origin(url: str, named_url: str, *, or_www: bool = False) -> bool:
    """Whether `url` is at the named origin or its HTTPS form. `or_www` lets the hosts differ by `www.`."""
    target, named = urlsplit(url), urlsplit(named_url)
    hosts = {(parts.hostname or "").removeprefix("www." if or_www else "") for parts in (target, named)}
    return len(hosts) == 1 and _port(target) == _port(named) and target.scheme in (named.scheme, "https")


def _port(parts: SplitResult) -> int | None:
    return None if (parts.scheme, parts.port) in (("http", 80), ("https", 443)) else parts.port
