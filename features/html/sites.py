"""The site that an address belongs to."""

from functools import cache, lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from publicsuffixlist import PublicSuffixList


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()


@lru_cache(maxsize=8192)
def site_of_host(host: str) -> str:
    """The registrable domain (`a.github.io` and `b.github.io` differ), or the host where there is none."""
    host = host.lower().rstrip(".")
    if ":" in host or host[-1:].isdigit():
        try:
            return str(ip_address(host))
        except ValueError:
            pass
    return _suffixes().privatesuffix(host) or host


def site_of(url: str | None) -> str:
    """The site of a URL, or "" when it names no host."""
    try:
        return site_of_host(urlsplit(url or "").hostname or "")
    except ValueError:
        return ""
