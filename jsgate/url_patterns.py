"""Reads the patterns with which a user names sites and pages, and tells which URLs they cover."""

import fnmatch
import glob
import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import urlsplit

from jsgate.errors import InputError
from jsgate.features.html.urls import normalise_url

_Site = tuple[str, int | None]
_ANY_SITE: _Site = ("", None)
_SITE_AND_PATH = re.compile(r"((?:\w+://)?[^/]*)(.*)", re.DOTALL)


class UrlPatterns:
    """Each pattern is a site, a path, or both, as in `example.com/products/`.

    `example.com` covers that host and those under it, `example.com:8080` one port, and `*` every site.
    A path is read as in robots.txt: it is a prefix, `*` stands for any characters, and a last `$` is the end.
    """

    def __init__(self, patterns: str | Iterable[str] = ()) -> None:
        self._paths: dict[_Site, list[tuple[int, re.Pattern[str]]]] = defaultdict(list)
        for pattern in [patterns] if isinstance(patterns, str) else patterns:
            site, path = self._read(pattern.strip())
            self._paths[site].append((len(path.replace("*", "")), _compile(path)))

    def __contains__(self, url: str) -> bool:
        return bool(self._closeness(url))

    def outranks(self, other: "UrlPatterns", url: str) -> bool:
        """Whether these patterns name the URL more exactly than the others do: by its path, then by its host."""
        return self._closeness(url) > other._closeness(url)

    def _read(self, pattern: str) -> tuple[_Site, str]:
        name, path = _split(pattern)
        site = _ANY_SITE if path and not name else _read_site(name)
        if site is None:
            raise InputError(
                f"{pattern!r} is not a site or a URL pattern; write example.com, /products/ or"
                " example.com/products/*.html, for example"
            )
        # This escapes the path as the URLs of pages are escaped.
        return site, _split(normalise_url(f"http://site{path}"))[1]

    def _closeness(self, url: str) -> tuple[int, ...]:
        """How exactly the best pattern names the URL. It is empty if no pattern covers the URL."""
        if not self._paths:
            return ()
        try:
            parts = urlsplit(url)
            ports, path = {parts.port, None}, _split(url)[1] or "/"
        except ValueError:
            return ()
        labels = (parts.hostname or "").rstrip(".").split(".")
        return max(
            (
                (path_length, length, bool(port))
                for length in range(len(labels) + 1)
                for port in ports
                for path_length, pattern in self._paths.get(
                    (".".join(labels[len(labels) - length :]), port), ()
                )
                if pattern.match(path)
            ),
            default=(),
        )


class SiteList(UrlPatterns):
    """Patterns that name whole sites."""

    def _read(self, pattern: str) -> tuple[_Site, str]:
        name, path = _split(pattern)
        if path not in ("", "/") or (site := _read_site(name)) is None:
            raise InputError(
                f"{pattern!r} is not a site; write one host name, such as example.com, with no path"
            )
        return site, "/"


def _split(address: str) -> tuple[str, str]:
    """The part that names the site, and the rest from its first slash on."""
    match = _SITE_AND_PATH.match(address)
    assert match
    return match[1], match[2]


def _compile(path: str) -> re.Pattern[str]:
    """fnmatch is used because its regular expression stays quick however many stars the path has."""
    path = path.removesuffix("$") if path.endswith("$") else f"{path}*"
    return re.compile(fnmatch.translate("*".join(map(glob.escape, path.split("*")))))


def _read_site(name: str) -> _Site | None:
    scheme, _, host = name.rpartition("://")
    if host == "*":
        return _ANY_SITE
    try:
        parts = urlsplit(normalise_url(f"{scheme or 'http'}://{host.removeprefix('*').removeprefix('.')}"))
    except InputError:
        return None
    if not parts.hostname or parts.query or set(parts.hostname) & set("*,;"):
        return None
    # URLs leave out the usual ports, so a rule that named one would match nothing.
    return parts.hostname.rstrip("."), None if parts.port in (80, 443) else parts.port
