"""Finds Chromium and says how to launch it."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any

from ada_url import URL

from jsgate.errors import InputError
from jsgate.web.browser.authorities import trusting_environment

# The headless shell comes first because a new context costs it much less.
_NAMES = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
)

# Playwright's own switches turn off sync, metrics and most other background traffic.
_SWITCHES = (
    "--disable-domain-reliability",
    "--no-pings",
    "--disable-gpu",
    # Full Chromium asks Google about forms, updates and accounts whatever else is turned off.
    "--autofill-server-url=about:blank",
    "--component-updater=url-source=about:blank",
    '--gaia-config-contents={"urls":{"list_accounts_url":{"url":"about:blank"}}}',
    # WebRTC would otherwise go round the proxy. The headless shell knows the first, full Chromium the second.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    # A page's request filter sees neither frames in other processes nor the pages that it opens. Full
    # Chromium stops those with its popup blocker, which `launch_options` leaves on.
    "--disable-site-isolation-trials",
    "--block-new-web-contents",
)

_LEAN_SWITCHES = (
    # With no memory for drawing, a page is still laid out and animated, but no pixels are painted.
    "--force-gpu-mem-available-mb=0",
    "--in-process-gpu",
    # A tab's next page reuses its frame and compositor, and is fetched without another process.
    "--enable-features=RenderDocument:level/crashed-frame,NetworkServiceInProcess2",
)
"""For a browser that takes no screenshots."""


def is_endpoint(browser: str | None) -> bool:
    """Whether `find_browser` gave the address of a remote browser, and not the path of a program."""
    return (browser or "").startswith(("ws://", "wss://", "http://", "https://"))


def find_browser(setting: str | None = None) -> str | None:
    """The program or endpoint in `setting` or JSGATE_BROWSER, else one on PATH, else None for Playwright's."""
    named = setting or os.environ.get("JSGATE_BROWSER")
    if not named:
        return next(filter(None, map(shutil.which, _NAMES)), None)
    if found := shutil.which(os.path.expanduser(named)):  # noqa: PTH111  (Path would drop a leading "./")
        return found
    with suppress(ValueError):
        if "://" in named and is_endpoint(endpoint := URL(named).href):
            return endpoint
    # A mistyped endpoint may hold a token.
    shown = "given" if re.search(r"[?@=]|:(?!\\)|//", named) else repr(named)
    raise InputError(
        f"the browser {shown} is not a program on this machine, nor a valid ws://, wss://, http:// or https://"
        " endpoint; check --browser and JSGATE_BROWSER"
    )


def launch_options(setting: str | None = None, *, pixels: bool = True) -> dict[str, Any]:
    """Keywords for Playwright's `chromium.launch`, which `PLAYWRIGHT_LAUNCH_OPTIONS` and Crawlee take too.

    They choose the program named in `setting` or `JSGATE_BROWSER`, or else a Chromium on the `PATH`, and turn on
    its sandbox where that can start. Without `pixels` the browser costs less, but cannot take screenshots.
    """
    program, environment = find_browser(setting), trusting_environment()
    if is_endpoint(program):
        raise InputError("a remote browser cannot be launched; name a program here or in JSGATE_BROWSER")
    return {
        "executable_path": program,
        "args": [*_SWITCHES, *(() if pixels else _LEAN_SWITCHES)],
        "ignore_default_args": ["--disable-popup-blocking"],
        "chromium_sandbox": _sandbox_can_start(program),
        **({"env": environment} if environment else {}),
        # Otherwise Ctrl-C closes the browser first, and the open pages look like failures.
        "handle_sigint": False,
    }


@cache
def _sandbox_can_start(program: str | None) -> bool:
    """On Linux it needs an ordinary user, and either user namespaces or a helper that came with the browser."""
    if sys.platform != "linux":
        return True
    if os.geteuid() == 0:
        return False
    if _succeeds("unshare", "--user", "--map-root-user", "--pid", "--net", "--fork", "true"):
        return True
    # Only the browser can tell whether its helper works, or whether the system makes an exception for it.
    with TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        trial = (
            "--headless",
            f"--user-data-dir={profile}",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            *_SWITCHES,
        )
        return program is not None and _succeeds(
            program, *trial, "--no-first-run", "--dump-dom", "about:blank"
        )


def _succeeds(*command: str) -> bool:
    with suppress(OSError, subprocess.SubprocessError):
        return (
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30).returncode == 0
        )
    return False


def has_browser() -> bool:
    """Whether a browser starts."""
    from playwright.sync_api import Error, sync_playwright

    with sync_playwright() as playwright:
        try:
            playwright.chromium.launch(**launch_options()).close()
        except Error:
            return False
    return True
