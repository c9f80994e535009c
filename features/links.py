"""Which `href` values are links that a crawler could follow."""

import re
from collections.abc import Iterable
from urllib.parse import urljoin, urlsplit

_ASSET = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|css|m?js|woff2?|[ot]tf|eot|mp[34]|webm|ogg|wav|mov)$", re.I
)
# Lets relative links count on a page whose address is unknown. The name is reserved and never resolves.
_UNKNOWN_PAGE = "https://page.invalid/"


def resolve_links(hrefs: Iterable[str], url: str | None, base: str | None = None) -> tuple[str, ...]:
    """The distinct absolute targets, in order, less assets and the page itself."""
    page = _target(_UNKNOWN_PAGE, url or "") or _UNKNOWN_PAGE
    root = _target(page, base or "") or page
    targets = dict.fromkeys(_target(root, href) for href in dict.fromkeys(hrefs))
    return tuple(
        target for target in targets if target and target != page and not _ASSET.search(urlsplit(target).path)
    )


def _target(base: str, href: str) -> str | None:
    try:
        parts = urlsplit(urljoin(base, href.strip()))
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return None
    route = parts.fragment if parts.fragment.startswith(("/", "!")) else ""
    return parts._replace(path=parts.path or "/", fragment=route).geturl()
