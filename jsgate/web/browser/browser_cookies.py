"""Carries a site's cookies from the fetcher's jar to a browser context, and back."""

import time
from contextlib import suppress
from http.cookiejar import Cookie
from typing import Any

from playwright.async_api import BrowserContext
from playwright.async_api import Error as PlaywrightError

from jsgate.features.html.sites import site_of_host
from jsgate.web.fetch.cookies import SiteCookies

_Cookies = dict[tuple[str, str, str], Any]
"""Playwright's cookies by domain, path and name."""
_LONGEST_LIFE = 400 * 24 * 3600
"""Chromium's limit."""


class CookieBridge:
    """Only changes cross, so the fetcher may go on using the jar while a page renders."""

    def __init__(self, context: BrowserContext, site: str) -> None:
        self._context = context
        self._site = site
        self._in_browser: _Cookies = {}

    async def to_browser(self, cookies: SiteCookies) -> None:
        wanted = {_key(cookie): cookie for cookie in map(self._for_browser, cookies.jar)}
        if changes := _changes(self._in_browser, wanted):
            try:
                await self._context.add_cookies(changes)
            except PlaywrightError:  # One that Chromium refuses must not take the others with it.
                for cookie in changes:
                    with suppress(PlaywrightError):
                        await self._context.add_cookies([cookie])
            self._in_browser = await self._read()

    async def from_browser(self, cookies: SiteCookies) -> None:
        before, self._in_browser = self._in_browser, await self._read()
        for cookie in _changes(before, self._in_browser):
            cookies.store(f"https://{cookie['domain'].lstrip('.')}/", [_set_cookie(cookie)])

    async def _read(self) -> _Cookies:
        """Those of third parties stay in the context."""
        return {
            _key(cookie): cookie
            for cookie in await self._context.cookies()
            if site_of_host(cookie["domain"].strip(".[]")) == self._site
        }

    def _for_browser(self, cookie: Cookie) -> dict[str, Any]:
        attributes = {name.lower(): value for name, value in vars(cookie)["_rest"].items()}
        same_site = (attributes.get("samesite") or "").capitalize()
        return {
            "name": _as_text(cookie.name),
            "value": _as_text(cookie.value or ""),
            # The jar adds ".local" to a host that has no dot.
            "domain": cookie.domain
            if "." in self._site
            else cookie.domain.removesuffix(".local").lstrip("."),
            "path": cookie.path,
            "expires": min(cookie.expires or -1, time.time() + _LONGEST_LIFE),
            "secure": cookie.secure,
            "httpOnly": "httponly" in attributes,
            **({"sameSite": same_site} if same_site in ("Strict", "Lax", "None") else {}),
        }


def _key(cookie: Any) -> tuple[str, str, str]:
    return cookie["domain"], cookie["path"], cookie["name"]


def _changes(old: _Cookies, new: _Cookies) -> list[Any]:
    """The cookies whose value is new, and those that have gone, as expired ones."""
    changed = [cookie for key, cookie in new.items() if old.get(key, {}).get("value") != cookie["value"]]
    return changed + [cookie | {"expires": 1} for key, cookie in old.items() if key not in new]


def _as_text(latin1: str) -> str:
    """The DevTools protocol takes only text, which Chromium sends as UTF-8."""
    return latin1.encode("latin-1").decode("utf-8", "replace")


def _set_cookie(cookie: Any) -> str:
    parts = [f"{cookie['name']}={cookie['value']}", f"Path={cookie['path']}"]
    if cookie["domain"].startswith("."):
        parts.append(f"Domain={cookie['domain']}")
    if cookie["expires"] > 0:
        parts.append(f"Max-Age={int(cookie['expires'] - time.time())}")
    if same_site := cookie.get("sameSite"):
        parts.append(f"SameSite={same_site}")
    parts += [flag for flag in ("secure", "httpOnly") if cookie[flag]]
    return "; ".join(parts).encode("utf-8", "replace").decode("latin-1")
