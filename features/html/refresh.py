"""The value of a `Refresh` header or of a `<meta http-equiv="refresh">`."""

import re
from typing import NamedTuple

_REFRESH = re.compile(r"\s*+(\d*+)[\d.]*+\s*+[;,]?\s*+(?:url\s*+=\s*+)?[\"']?([^\"']*)", re.I)


class Refresh(NamedTuple):
    seconds: int
    target: str
    """As written. Empty when the page reloads itself."""


def parse_refresh(value: str) -> Refresh | None:
    refresh = _REFRESH.match(value)
    return Refresh(int(refresh[1][:9] or 0), refresh[2]) if refresh else None
