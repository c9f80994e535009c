"""Finds Chromium and says how to launch it."""

import os
import shutil
from typing import Any

from jsgate.errors import InputError, JsgateError

SETTLE_TIMEOUT = 20.0
"""Seconds that a page gets by default."""
SKIPPED = ("images", "fonts", "media", "trackers")
"""What a render does not load unless it is asked to."""

# The headless shell comes first because a new context costs it much less.
_NAMES = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
)

# Playwright's own switches already turn off updates, sync, metrics and other background traffic.
_SWITCHES = (
    "--disable-domain-reliability",
    "--no-pings",
    "--disable-gpu",
    # WebRTC would otherwise go round the proxy.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    # A page's request filter sees neither frames in other processes nor the pages that it opens.
    "--disable-site-isolation-trials",
    "--block-new-web-contents",
)

LEAN_SWITCHES = (
    # With no memory for tiles a page is laid out and gets its frames, but no pixel is drawn.
    "--force-gpu-mem-available-mb=0",
    "--in-process-gpu",
    # A tab's next page reuses its frame and compositor, and is fetched without another process.
    "--enable-features=RenderDocument:level/crashed-frame,NetworkServiceInProcess2",
)
"""For a browser that takes no screenshots."""


class BrowserError(JsgateError):
    """No browser could be started."""

    code = "no_browser"


def find_browser(setting: str | None = None) -> str | None:
    """The browser named by `setting` or JSGATE_BROWSER, else one on PATH, else None for Playwright's own."""
    named = setting or os.environ.get("JSGATE_BROWSER")
    if not named:
        return next(filter(None, map(shutil.which, _NAMES)), None)
    if found := shutil.which(os.path.expanduser(named)):  # noqa: PTH111  (Path would drop a leading "./")
        return found
    raise InputError(
        f"the browser {named!r} is not a program on this machine; check --browser and JSGATE_BROWSER"
    )


def launch_options(setting: str | None = None, *, pixels: bool = True) -> dict[str, Any]:
    """Keywords for `chromium.launch`, which PLAYWRIGHT_LAUNCH_OPTIONS and Crawlee take too."""
    return {
        "executable_path": find_browser(setting),
        "args": [*_SWITCHES, *(() if pixels else LEAN_SWITCHES)],
        # Otherwise Ctrl-C closes the browser first, and the open pages look like failures.
        "handle_sigint": False,
    }


def has_browser() -> bool:
    """Whether a browser starts."""
    from playwright.sync_api import Error, sync_playwright

    with sync_playwright() as playwright:
        try:
            playwright.chromium.launch(**launch_options()).close()
        except Error:
            return False
    return True
