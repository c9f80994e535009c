"""Finds an image's address, wherever a page that loads its images late keeps it, and an icon's meaning."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from jsgate.features.content.walk.boxes import BUTTON, CHOICES, FIELD, LINK, Box

_NAMES_OF_SOURCES = ("src", "original", "lazy", "srcset")
_IMAGE_FILE = re.compile(r"\S+\.(?:png|jpe?g|gif|webp|avif|svg)(?:[?#]\S*)?", re.I)
_STAND_IN = re.compile(r"blank|spacer|placeholder|spinner|load(?:er|ing)|lazy|transparent|1x1|\.gif$")
_BLANK_TYPES = ("data:image/gif", "data:image/svg")
_MAX_BLANK_CHARS = 300
_MAX_SET_CHARS = 4000
_PICTURE_PIXELS = 200
_TICK_OR_CROSS = re.compile(r"\b(?:(check|checkmark|tick|yes)|times|xmark|cross|close)\b|\b(?:bi|lucide)-x\b")
_ICON_ELEMENTS = 4


def source_of(image: Box, alternatives: Sequence[Box]) -> str | None:
    """An image's address, or None for a decoration or a tracking pixel.

    `alternatives` are the `source` elements of its `picture`.
    """
    late = next(_late_sources(image), None)
    width = image.get("width")[:9]
    pixels = int(width) if width.isdecimal() else None
    if not late and (
        image.get("aria-hidden") == "true"
        or pixels in (0, 1)
        or (image.attrs.get("alt", "?") in ("", None) and (pixels or 0) < _PICTURE_PIXELS)
    ):
        return None
    given = image.get("src")
    if late or (_is_address(given) and not _STAND_IN.search(given)):
        return late or given
    values = (value for name, value in image.attrs.items() if value and name not in ("src", "alt", "title"))
    others = (value for value in values if _IMAGE_FILE.fullmatch(value[:_MAX_SET_CHARS]))
    sets = (_last_of(box.get("srcset") or box.get("data-srcset")) for box in (image, *alternatives))
    return next(filter(_is_address, chain(sets, others, [given])), None)


def shows_something(image: Box) -> bool:
    """False for a blank stand-in. Its `alt` describes a copy in `noscript`, or an image that was never loaded."""
    source = image.get("src")
    is_stand_in = not source or (source.startswith(_BLANK_TYPES) and len(source) < _MAX_BLANK_CHARS)
    return not is_stand_in and image.get("aria-hidden") != "true"


def meaning_of_icon(cell: Box) -> str:
    """A tick or a cross is often all that a table's cell holds, and may have nothing but a class to say so."""
    if cell.node.tag == "noscript" or cell.holds & (BUTTON | LINK | CHOICES | FIELD):
        return ""
    for icon in cell.node.css("i, span, svg")[:_ICON_ELEMENTS]:
        if name := icon.attrs.sget("title") or icon.text(strip=True):
            return " ".join(name.split())
        if sign := _TICK_OR_CROSS.search(icon.attrs.sget("class")):
            return "✓" if sign[1] else "✗"
    return ""


def _late_sources(image: Box) -> Iterator[str]:
    """The addresses in attributes such as `data-src`. Each library for lazy loading has a name of its own."""
    for name, value in image.attrs.items():
        if value and name not in ("src", "srcset") and name.endswith(_NAMES_OF_SOURCES):
            source = _last_of(value) if name.endswith("srcset") else value.strip()
            if _is_address(source) and ("/" in source or "." in source):
                # Shopify's themes leave the width for script to fill in.
                yield source.replace("{width}", "1080")


def _last_of(candidates: str) -> str:
    """A `srcset` usually ends with its largest image."""
    is_readable = _is_address(candidates) and len(candidates) < _MAX_SET_CHARS
    words = candidates.replace(", ", " ").split() if is_readable else []
    addresses = [re.sub(r"^[\d.]+[wx],?", "", word) for word in words]
    return next(filter(None, reversed(addresses)), "")


def _is_address(source: str | None) -> bool:
    return bool(source and not source.lstrip().startswith(("data:", "blob:", "about:", "#")))
