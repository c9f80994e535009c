"""Lends a cookie jar to a browser context for one page, and takes back what the page changed."""

import re
from contextlib import suppress
from http.cookiejar import Cookie, CookieJar
from typing import Any
from weakref import WeakKeyDictionary

from playwright.async_api import BrowserContext
from playwright.async_api import Error as PlaywrightError

from jsgate.features.html.sites import site_of

_Key = tuple[str, str, str]
"""Domain, path and name."""

# The jar adds `.local` to a host that has no dot.
_DOTLESS_HOST = re.compile(r"^(\.?[^.]+)\.local$")
_SAME_SITE = ("Strict", "Lax", "None")
_LATEST_EXPIRY = 253_402_300_799
# The cookies that each context got from a jar. One that the jar has since dropped is removed from the context too.
_shared: WeakKeyDictionary[BrowserContext, set[_Key]] = WeakKeyDictionary()


class CookieLoan:
    """Only the cookies of the page's site travel. Call `lend` before navigating, and `take_back` after."""

    def __init__(self, jar: CookieJar, context: BrowserContext, url: str) -> None:
        self._jar = jar
        self._context = context
        self._site = site_of(url)
        self._before: dict[_Key, Any] = {}

    async def lend(self) -> None:
        kept = {_key(each): each for each in map(self._for_browser, self._jar) if each}
        shared = _shared.setdefault(self._context, set())
        for key in [key for key in shared if key not in kept and self._is_ours(key[0])]:
            shared.discard(key)
            await self._context.clear_cookies(domain=key[0], path=key[1], name=key[2])
        shared.update(kept)
        try:
            if kept:
                await self._context.add_cookies(list(kept.values()))
        except PlaywrightError:  # One cookie that Chromium refuses fails them all.
            for cookie in kept.values():
                with suppress(PlaywrightError):
                    await self._context.add_cookies([cookie])
        self._before = await self._in_browser()

    async def take_back(self) -> None:
        """Only changes are copied, since other requests may have written to the jar in the meantime."""
        after = await self._in_browser()
        changed = {key for key in self._before.keys() | after if self._before.get(key) != after.get(key)}
        for cookie in list(self._jar) if changed else ():
            if (lent := self._for_browser(cookie)) and _key(lent) in changed:
                self._jar.clear(cookie.domain, cookie.path, cookie.name)
        for key in changed & after.keys():
            self._jar.set_cookie(_for_jar(after[key]))
            _shared[self._context].add(key)

    async def _in_browser(self) -> dict[_Key, Any]:
        return {_key(each): each for each in await self._context.cookies() if self._is_ours(each["domain"])}

    def _is_ours(self, domain: str) -> bool:
        return f".{domain.strip('[]')}".endswith(f".{self._site}")

    def _for_browser(self, cookie: Cookie) -> Any:
        domain = cookie.domain if self._is_ours(cookie.domain) else _DOTLESS_HOST.sub(r"\1", cookie.domain)
        if not self._is_ours(domain) or cookie.is_expired():
            return None
        attributes = {name.lower(): value for name, value in vars(cookie)["_rest"].items()}
        same_site = (attributes.get("samesite") or "").title()
        return {
            "name": _well_formed(cookie.name),
            "value": _well_formed(cookie.value or ""),
            "domain": domain,
            "path": cookie.path,
            "secure": cookie.secure,
            "httpOnly": "httponly" in attributes,
            "expires": min(cookie.expires or -1, _LATEST_EXPIRY),
            **({"sameSite": same_site} if same_site in _SAME_SITE else {}),
        }


def _key(cookie: Any) -> _Key:
    return cookie["domain"], cookie["path"], cookie["name"]


def _well_formed(text: str) -> str:
    """Chromium accepts only valid UTF-8, so other bytes are replaced."""
    return text.encode("utf-8", "replace").decode()


def _for_jar(cookie: Any) -> Cookie:
    domain: str = cookie["domain"]
    for_subdomains, expires = domain.startswith("."), int(cookie["expires"])
    return Cookie(
        version=0,
        name=cookie["name"],
        value=cookie["value"],
        port=None,
        port_specified=False,
        domain=domain if "." in domain else f"{domain}.local",
        domain_specified=for_subdomains,
        domain_initial_dot=for_subdomains,
        path=cookie["path"],
        path_specified=True,
        secure=cookie["secure"],
        expires=expires if expires > 0 else None,
        discard=expires <= 0,
        comment=None,
        comment_url=None,
        rest={"SameSite": cookie["sameSite"], **({"HttpOnly": ""} if cookie["httpOnly"] else {})},
    )
