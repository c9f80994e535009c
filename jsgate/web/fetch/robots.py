"""Reads what a robots.txt says to one crawler, following RFC 9309."""

import re
from collections.abc import Awaitable, Callable

from protego import Protego

from jsgate.features.html.urls import resolve
from jsgate.web.fetch.fetched import Fetched, FetchError

MAX_ROBOTS_BYTES = 512 * 1024

_TOKEN = re.compile(r"[\w.-]+")
_COMPATIBLE = re.compile(r"\bcompatible;\s*([\w.-]+)")
_COMMENT = re.compile(r"\([^)]*\)")
_BROWSER_PRODUCTS = frozenset(
    {"mozilla", "applewebkit", "gecko", "chrome", "chromium", "headlesschrome", "safari", "firefox"}
    | {"version", "mobile", "edg"}
)
_GROUP_LINE = re.compile(r"\s*user[- ]?agent[\s:]+([^#]*)", re.IGNORECASE)
_OURS, _THEIRS = "ours", "theirs"


def product_token(user_agent: str) -> str:
    """Return the crawler's name: `acmebot` in `acmebot/1.0 (…)` and `Mozilla/5.0 (compatible; acmebot/1.0)`."""
    user_agent = user_agent.lower()
    products = [name[0] for part in _COMMENT.sub(" ", user_agent).split() if (name := _TOKEN.match(part))]
    if products and products[0] not in _BROWSER_PRODUCTS:
        return products[0]
    own = _COMPATIBLE.findall(user_agent) + [name for name in products if name not in _BROWSER_PRODUCTS]
    return next(iter(own + products), "")


class Robots:
    """The rules of the groups that name our product token, or else of those for `*`."""

    def __init__(self, text: str, address: str, user_agent: str) -> None:
        token = product_token(user_agent)
        rules = self._rules = Protego.parse(
            "\n".join(_rename_group(line, token) for line in text.splitlines())
        )
        self.crawl_delay = rules.crawl_delay(_OURS) or 0
        self.sitemaps = list(dict.fromkeys(filter(None, (resolve(url, address) for url in rules.sitemaps))))

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, _OURS)


def _rename_group(line: str, token: str) -> str:
    """Rename a User-agent line to "ours" or "theirs", since Protego would match any part of our name."""
    if not (group := _GROUP_LINE.match(line)):
        return line
    if group[1].split()[:1] == ["*"]:
        return "User-agent: *"
    name = _TOKEN.search(group[1].lower())
    return f"User-agent: {_OURS if name and name[0] == token else _THEIRS}"


async def read_robots(
    address: str, user_agent: str, fetch: Callable[[str], Awaitable[Fetched]]
) -> Robots | FetchError:
    """Fetch and parse a robots.txt. A missing file allows everything.

    If the file cannot be had whole, as after a 5xx, a 408 or a 429, the error is returned, and nothing is
    allowed.
    """
    try:
        file = await fetch(address)
    except FetchError as error:
        if error.code == "private_address":
            raise  # Another request may be allowed this address, so the refusal must not be cached.
        if error.code == "too_many_redirects":
            return Robots("", address, user_agent)
        return FetchError(error.code, f"{error} (asking for robots.txt)")
    if cause := file.passing_failure:
        what = "stops short of its end" if cause == "truncated" else f"answered {file.status}"
        return FetchError("robots_unavailable", f"robots.txt {what}")
    # Half a line of an oversized file could allow or forbid more than the whole line does.
    body = file.body.rpartition(b"\n")[0] if file.oversized else file.body
    return Robots(
        body.decode("utf-8-sig", "replace") if file.status < 300 else "", file.final_url, user_agent
    )
