"""Which `href` values are links that a crawler could follow."""

import re
from collections.abc import Iterable
from functools import lru_cache

from jsgate.features.html.urls import resolve

_ASSET = re.compile(
    r"https?://[^/]*/[^?#]*"
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|css|m?js|woff2?|[ot]tf|eot|mp[34]|webm|ogg|wav|mov)(?:[?#]|$)",
    re.I,
)
# Lets relative links count on a page whose address is unknown. The name is reserved and never resolves.
_UNKNOWN_PAGE = "https://page.invalid/"
_PLAIN_PATH = re.compile(r"(?:/[\w-][\w.~-]{0,200}+){1,20}+/?", re.A)


def is_anchor(href: str) -> bool:
    """Whether a link leads to a place within the page. `#/` and `#!` start the routes of an app, which do not."""
    return href.startswith("#") and not href.startswith(("#/", "#!"))


def absolute(href: str, base: str | None, encoding: str) -> str | None:
    """Like `resolve`, but quicker. Most links are plain paths, which need no URL parser."""
    if _PLAIN_PATH.fullmatch(href) and (origin := _origin(base)):
        return origin + href
    return resolve(href, base, encoding)


@lru_cache(maxsize=16)
def _origin(base: str | None) -> str | None:
    root = resolve("/", base)
    return root[:-1] if root and root != "/" else None


def resolve_links(hrefs: Iterable[str], url: str | None, base: str | None, encoding: str) -> tuple[str, ...]:
    """The distinct absolute targets, in order, without assets and the page itself."""
    page = _target(_UNKNOWN_PAGE, url or "") or _UNKNOWN_PAGE
    root = _target(page, base or "", encoding) or page
    targets = dict.fromkeys(_target(root, href, encoding) for href in dict.fromkeys(hrefs))
    itself = {page, f"{page}index.html"} if page.endswith("/") else {page}
    return tuple(target for target in targets if target and target not in itself and not _ASSET.match(target))


def _target(base: str, href: str, encoding: str = "utf-8") -> str | None:
    if not (target := absolute(href, base, encoding)):
        return None
    address, _, fragment = target.partition("#")
    return target if fragment.startswith(("/", "!")) else address
