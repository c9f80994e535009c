"""Refuses pages whose size or shape would make the parser slow or large.

The parser cannot be interrupted, so the check comes first. Reading every tag costs more than the rest
of a decision, so a cheap screen clears ordinary pages and only the others are read.

`screen` is the quick look, with `tag_scan` for large pages. `tags` is the full reading: it keeps the parser's
stack in `open_elements`, passes over `tidy_markup` and counts against the limits in `work`.
"""

from jsgate.errors import LimitError
from jsgate.features.html.limits.screen import Allowance, Screen
from jsgate.features.html.limits.work import MAX_COPIED_BYTES

MAX_BYTES = 16 * 1024 * 1024
MAX_START_TAGS = 1_250_000

_HARMLESS_BYTES = 3000
# Whatever shape a page gives to this much, the parser needs a fraction of a second for it.
_HARMLESS = Allowance(
    tags=12_000, tag_bytes=16_000, attributes=25_000, copied_bytes=MAX_COPIED_BYTES, tags_times_text=2 * 10**9
)
_LIGHT_BYTES = 300_000
_LIGHT = Allowance(
    tags=5000, tag_bytes=4000, attributes=8000, copied_bytes=5 * 1024 * 1024, tags_times_text=3 * 10**8
)
# UTF-16 and ISO-2022-JP hide their tags from the screen, and XML's entities make more of them.
_DISGUISES = (b"\0", b"\x1b", b"ENTITY")


def check_size(html: bytes | str) -> None:
    if len(html) > MAX_BYTES:
        raise LimitError(f"the page is larger than the limit of {MAX_BYTES // 2**20} MiB")


def check_start_tags(markup: bytes) -> None:
    if markup.count(b"<") - markup.count(b"</") > MAX_START_TAGS:
        raise LimitError(f"the page has more than the limit of {MAX_START_TAGS:,} start tags")


def check_shape(markup: bytes) -> None:
    """Raise `LimitError` if parsing this UTF-8 would cost too much."""
    check_size(markup)
    if len(markup) < _HARMLESS_BYTES:
        return
    screen = Screen(markup)
    if screen.tags > MAX_START_TAGS:
        check_start_tags(markup)
    if not screen.clears(_HARMLESS):
        from jsgate.features.html.limits.tags import check_parser_work  # Few pages come this far.

        check_parser_work(markup)


def is_light(body: bytes) -> bool:
    """Whether a page, as it was downloaded, is so small and so plain that it takes only milliseconds."""
    if len(body) > _LIGHT_BYTES or any(mark in body for mark in _DISGUISES):
        return False
    return Screen(body).clears(_LIGHT)
