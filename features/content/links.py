"""Which `href` values are links that a crawler could follow."""

import re
from collections.abc import Iterable

from jsgate.features.html.urls import resolve

_ASSET = re.compile(
    r"https?://[^/]*/[^?#]*"
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|css|m?js|woff2?|[ot]tf|eot|mp[34]|webm|ogg|wav|mov)(?:[?#]|$)",
    re.I,
)
# Lets relative links count on a page whose address is unknown. The name is reserved and never resolves.
_UNKNOWN_PAGE = "https://page.invalid/"
# Every relative link repeats the base, so a huge one would multiply the page's size.
_MAX_BASE_CHARS = 1024


def resolve_links(hrefs: Iterable[str], url: str | None, base: str | None, encoding: str) -> tuple[str, ...]:
    """The distinct absolute targets, in order, less assets and the page itself."""
    page = _target(_UNKNOWN_PAGE, url or "") or _UNKNOWN_PAGE
    root = _target(page, (base or "")[:_MAX_BASE_CHARS], encoding) or page
    targets = dict.fromkeys(_target(root, href, encoding) for href in dict.fromkeys(hrefs))
    itself = {page, f"{page}index.html"} if page.endswith("/") else {page}
    return tuple(target for target in targets if target and target not in itself and not _ASSET.match(target))


def _target(base: str, href: str, encoding: str = "utf-8") -> str | None:
    if not (target := resolve(href, base, encoding)):
        return None
    address, _, fragment = target.partition("#")
    return target if fragment.startswith(("/", "!")) else address
