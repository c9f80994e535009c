"""How to fetch: who we say we are, how politely, and within which caps."""

from dataclasses import dataclass, field
from urllib.parse import SplitResult, urlsplit
from urllib.request import getproxies, proxy_bypass

from jsgate.features.html.limits import MAX_BYTES
from jsgate.version import __version__
from jsgate.web.fetch.addresses import AddressPolicy
from jsgate.web.fetch.fetched import FetchError

USER_AGENT = f"jsgate/{__version__} (automated; checks whether pages need JavaScript)"

_HARMLESS_HEADERS = frozenset({"accept", "accept-language", "from"})


@dataclass(frozen=True, slots=True)
class FetchSettings:
    """Shared by the fetcher, the renderer and the crawler. Times are in seconds."""

    user_agent: str = USER_AGENT
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    cookies: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    keep_cookies: bool = True
    """Keep what a site sets for its other pages. Otherwise it lasts for one URL's redirects and render."""
    proxy: str | None = field(default=None, repr=False)
    """None leaves it to HTTP_PROXY, HTTPS_PROXY and NO_PROXY."""
    obey_robots: bool = True
    concurrency: int = 32
    """Requests in flight, over all hosts."""
    host_concurrency: int = 2
    delay: float = 0.25
    """From one request's start to the next on a host. A longer Crawl-delay replaces it."""
    timeout: float = 30
    """For one URL with its redirects, not counting waits for a turn."""
    retries: int = 2
    """Further tries after a passing failure. Nothing else tries again, so they do not multiply."""
    max_wait: float = 60
    """A host that asks for a longer pause is given up on for that long."""
    max_redirects: int = 10
    max_bytes: int = MAX_BYTES
    """Of a body, after decompression. It can only be lowered."""
    policy: AddressPolicy = field(default_factory=AddressPolicy)

    def headers_for(self, url: str, named_url: str) -> dict[str, str]:
        """The user's headers and cookies for a request to `url` that `named_url` led to.

        Any header may be a credential, so all but a few stay with the origin that the user named.
        """
        headers = {name.lower(): value for name, value in self.headers}
        if self.cookies:
            headers["cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies)
        if not headers or _is_named_origin(url, named_url):
            return headers
        return {name: value for name, value in headers.items() if name in _HARMLESS_HEADERS}

    async def addresses_for(self, url: str, *, allow_private: bool = False) -> list[str]:
        """The addresses that the policy allows, or `FetchError`. A name left to the proxy has none."""
        try:
            return await self.policy.acheck(url, allow_private=allow_private)
        except FetchError as error:
            if error.code == "dns" and self.proxy_for(url):
                return []  # Many networks resolve outside names only at the proxy.
            raise

    def proxy_for(self, url: str) -> str | None:
        parts, proxies = urlsplit(url), getproxies()
        proxy = proxies.get(parts.scheme) or proxies.get("all")
        proxy = self.proxy or (proxy if proxy and not proxy_bypass(parts.netloc) else None)
        return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _is_named_origin(url: str, named_url: str) -> bool:
    """The origin itself, or where nearly every site sends its visitors first: to HTTPS, and to or from `www`."""
    target, named = urlsplit(url), urlsplit(named_url)
    hosts = {(parts.hostname or "").removeprefix("www.") for parts in (target, named)}
    return len(hosts) == 1 and _port(target) == _port(named) and target.scheme in (named.scheme, "https")


def _port(parts: SplitResult) -> int | None:
    return None if (parts.scheme, parts.port) in (("http", 80), ("https", 443)) else parts.port
