"""Large and common scripts that only draw or measure, so that running them adds no text and no link."""

import re

_STAND_INS = {
    # Compiles a style sheet from the page's class names. Pages assign to `tailwind.config`.
    r"cdn\.tailwindcss\.com(?:[/?]|$)": b"window.tailwind ??= {};",
    r"(?:cdn\.jsdelivr\.net/npm|unpkg\.com)/@tailwindcss/browser\b": b"",
    r"kit\.fontawesome\.com/": b"",
}
# Chromium loads all that these two hosts serve, since a tag manager or a widget may bring content.
_MEASURING = (r"www\.googletagmanager\.com/gtag/js\b", r"connect\.facebook\.net/\w+/fbevents\.js")


def stand_in_for(url: str, *, load_trackers: bool) -> bytes | None:
    """What to run in place of the script at `url`, if it is one of these."""
    address = url.partition("://")[2]
    if not load_trackers and any(re.match(pattern, address) for pattern in _MEASURING):
        return b""
    return next((code for pattern, code in _STAND_INS.items() if re.match(pattern, address)), None)
