"""The value of a `Refresh` header or of a `<meta http-equiv="refresh">`, read as the HTML Standard reads it."""

import re
from typing import NamedTuple

_REFRESH = re.compile(
    r"""
    \s*+ (?=[\d.]) 0*+ (?P<seconds>\d*+) [\d.]*+
    (?: \Z | (?=[\s;,]) \s*+ [;,]?+ \s*+ (?:url \s*+ = \s*+)?+ (?P<target> "[^"]*+ | '[^']*+ | .*+ ) )
    """,
    re.ASCII | re.DOTALL | re.IGNORECASE | re.VERBOSE,
)


class Refresh(NamedTuple):
    seconds: int
    target: str
    """As written. Empty when the page reloads itself."""


def parse_refresh(value: str) -> Refresh | None:
    """None for a value that a browser ignores, such as `no-cache`."""
    if not (refresh := _REFRESH.match(value)):
        return None
    target = refresh["target"] or ""
    return Refresh(int(refresh["seconds"][:9] or 0), target[1:] if target.startswith(("'", '"')) else target)
