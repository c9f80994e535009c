"""Connects to a browser that someone else runs, over CDP or through a Playwright server."""

import re
from urllib.parse import urlsplit

from playwright.async_api import Browser, Playwright

from jsgate.web.rendering import BrowserError

_CONNECT_TIMEOUT = 30.0
# Playwright's messages quote the endpoint, and any part of it may be a token. Only these words are passed on.
_CAUSES = re.compile(
    r"version mismatch|ECONNREFUSED|ECONNRESET|ENOTFOUND|EAI_AGAIN|E(?:HOST|NET)UNREACH|ETIMEDOUT|EPROTO"
    r"|Timeout|certificate|(?<= )[45]\d\d(?= )"
)


async def connect(playwright: Playwright, endpoint: str) -> Browser:
    """An endpoint does not tell which protocol it speaks, so both are tried. Raises `BrowserError`."""
    chromium, timeout = playwright.chromium, _CONNECT_TIMEOUT * 1000
    try:
        # Without `no_defaults`, Playwright would change the settings of the owner's pages.
        return await chromium.connect_over_cdp(endpoint, timeout=timeout, no_defaults=True)
    except Exception as error:  # A dead driver raises a bare Exception.
        over_cdp = _cause(error)
    try:
        return await chromium.connect(re.sub("^http", "ws", endpoint), timeout=timeout)
    except Exception as error:
        as_server = _cause(error)
    host = urlsplit(endpoint).netloc.rpartition("@")[2]
    raise BrowserError(
        f"cannot connect to the browser at {host}, over CDP ({over_cdp}) or as a Playwright server ({as_server})"
    )


def _cause(error: Exception) -> str:
    return ", ".join(dict.fromkeys(_CAUSES.findall(str(error)))) or "not understood"
