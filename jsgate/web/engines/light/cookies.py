"""A page's cookies. The fetcher's jar holds them, and the engine gets a copy for scripts and WebSockets."""

from collections import defaultdict
from http.cookiejar import Cookie
from typing import Any

from jsgate.features.html.sites import site_of
from jsgate.web.fetch.cookies import SiteCookies
from jsgate.web.fetch.fetched import Fetched

_MOST_WRITTEN = 8192


class PageCookies:
    """Other sites get jars of their own, which last for this render."""

    def __init__(self, page: Fetched) -> None:
        self._jars: defaultdict[tuple[str, str], SiteCookies] = defaultdict(SiteCookies)
        site = site_of(page.final_url)
        if page.cookies:
            self._jars[site, site] = page.cookies
        else:
            given = [value for name, value in page.headers.raw if name.lower() == b"set-cookie"]
            self._jars[site, site].store(page.final_url, given)
        self._shown: dict[tuple[str, str, str], dict[str, Any]] = {}

    def jar_for(self, url: str, document_url: str) -> SiteCookies:
        """A site's cookies go only with the requests of its own pages."""
        return self._jars[site_of(document_url), site_of(url)]

    def write(self, document_url: str, cookie: bytes) -> None:
        """Take what a script assigned to `document.cookie`. It may not replace an HttpOnly cookie."""
        cookies = self.jar_for(document_url, document_url)
        name = cookie.partition(b"=")[0].strip().decode("utf-8", "surrogateescape")
        is_guarded = any(each.name == name and _is_http_only(each) for each in cookies.jar)
        if not is_guarded and len(cookie) <= _MOST_WRITTEN and min(cookie, default=0) >= ord(" "):
            cookies.store(document_url, [cookie])

    def changes(self, document_url: str) -> list[dict[str, Any]]:
        """What `Network.setCookies` needs to bring the engine's copy up to date with the jar."""
        jar = self.jar_for(document_url, document_url).jar
        now = {(each.domain, each.path, each.name): _shown(each) for each in jar}
        before, self._shown = self._shown, now
        gone = [cookie | {"expires": 1} for key, cookie in before.items() if key not in now]
        return gone + [cookie for key, cookie in now.items() if before.get(key) != cookie]


def _is_http_only(cookie: Cookie) -> bool:
    return "httponly" in map(str.lower, vars(cookie)["_rest"])


def _shown(cookie: Cookie) -> dict[str, Any]:
    host = cookie.domain.removesuffix(".local")  # The jar adds it to a host that has no dot.
    return {
        "name": cookie.name.encode("utf-8", "replace").decode(),
        "value": (cookie.value or "").encode("utf-8", "replace").decode(),
        "domain": cookie.domain if "." in host.lstrip(".") else host,
        "path": cookie.path,
        "secure": cookie.secure,
        "httpOnly": _is_http_only(cookie),
    }
