"""The site that an address belongs to."""

import re
from functools import cache, lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from publicsuffixlist import PublicSuffixList

_PLAIN_HOST = re.compile(r"https?://([a-z0-9.-]+)(?:/|\Z)")


@cache
def _suffixes(punycode: bool) -> PublicSuffixList:
    """The list of public suffixes. With Punycode it takes ten times as long to load, so that is on request."""
    return PublicSuffixList(accept_encoded_idn=punycode)


@lru_cache(maxsize=8192)
def site_of_host(host: str) -> str:
    """The registrable domain (`a.github.io` and `b.github.io` differ), or the host where there is none."""
    host = host.lower().rstrip(".")
    if ":" in host or host[-1:].isdigit():
        try:
            return str(ip_address(host))
        except ValueError:
            pass
    return _suffixes("xn--" in host).privatesuffix(host) or host


def site_of(url: str | None) -> str:
    """The site of a URL, or "" when it names no host."""
    plain = _PLAIN_HOST.match(url or "")  # Most URLs need no splitting, which is slow.
    try:
        return site_of_host(plain[1] if plain else urlsplit(url or "").hostname or "")
    except ValueError:
        return ""
