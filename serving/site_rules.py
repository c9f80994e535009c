"""Lists of sites as a user writes them, and the URLs that they cover."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from jsgate.errors import InputError
from jsgate.features.html.urls import normalise_url


class SiteList:
    """`example.com` covers that host and those under it, `example.com:8080` one port, and `*` everything."""

    def __init__(self, sites: str | Iterable[str] = ()) -> None:
        names = {site.strip() for site in ([sites] if isinstance(sites, str) else sites)}
        self._everything = "*" in names
        self._sites = {_read_site(name) for name in names - {"*"}}

    def __contains__(self, url: str) -> bool:
        return self._closeness(url) > 0

    def outranks(self, other: "SiteList", url: str) -> bool:
        """Whether this list names the URL's host more exactly than the other does."""
        return self._closeness(url) > other._closeness(url)

    def _closeness(self, url: str) -> int:
        if not self._sites:
            return int(self._everything)
        parts = urlsplit(url)
        labels = (parts.hostname or "").rstrip(".").split(".")
        for length in range(len(labels), 0, -1):
            for port in (parts.port, None):
                if (".".join(labels[-length:]), port) in self._sites:
                    return 2 * length + bool(port)
        return int(self._everything)


def _read_site(name: str) -> tuple[str, int | None]:
    address = name if "://" in name else "http://" + name.removeprefix("*").removeprefix(".")
    try:
        parts = urlsplit(normalise_url(address))
    except InputError:
        parts = urlsplit("")
    if not parts.hostname or parts.path != "/" or parts.query or set(parts.hostname) & set("*,;"):
        raise InputError(f"{name!r} is not a site; write one host name, such as example.com, with no path")
    # URLs leave out the usual ports, so a rule that named one would match nothing.
    return parts.hostname.rstrip("."), None if parts.port in (80, 443) else parts.port
