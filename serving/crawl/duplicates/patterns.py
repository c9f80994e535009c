"""Finds the URL patterns that keep giving no new text, such as calendars, sort orders and login links.

A narrow pattern is spent after 4 such pages in succession, and a wide one after 12. One page with new text revives
it.
"""

import re
import sqlite3
from array import array
from urllib.parse import urlsplit
from zlib import crc32

from jsgate.features.html.words import split_words, weigh_words

_NUMBERED = re.compile(r"(?<![^/])[^/\d]*\d[^/]*")
_NAMED = re.compile(r"[^/]+")
_DIGITS = b"0123456789"
_NEW_WORDS = 8
"""A page needs this many new words to count as new. The heading of a calendar's next month has fewer."""
_LINES_REMEMBERED = 1 << 20
_NARROW_STREAK, _WIDE_STREAK = 4, 12


class Novelty:
    """Remembers the lines of text that this run has seen, in a table of fixed size that forgets as it fills."""

    def __init__(self) -> None:
        self._seen = array("I", [0]) * _LINES_REMEMBERED

    def is_new(self, text: str) -> bool:
        """Remember a page's lines, and return whether it has enough new words. Digits and order do not count."""
        words: set[str] = set()
        for line in text.encode(errors="replace").translate(None, _DIGITS).split(b"\n"):
            mark = crc32(line)
            if self._seen[mark % _LINES_REMEMBERED] != mark:
                self._seen[mark % _LINES_REMEMBERED] = mark
                if len(words) < 2 * _NEW_WORDS:
                    words.update(split_words(line.decode()))
        return weigh_words(list(words)) >= _NEW_WORDS


class Patterns:
    """Counts, for each pattern, the consecutive pages that gave no new text."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def note(self, url: str, *, new: bool) -> None:
        forget = "DELETE FROM patterns WHERE pattern = ?"
        count = "INSERT INTO patterns VALUES (?, 1) ON CONFLICT DO UPDATE SET streak = streak + 1"
        self._db.executemany(forget if new else count, [[pattern] for pattern in patterns_of(url)])

    def spent(self, url: str) -> str | None:
        """The pattern for which this URL should wait, if there is one."""
        query = "SELECT 1 FROM patterns WHERE pattern = ? AND streak >= ?"
        streaks = zip(patterns_of(url), (_NARROW_STREAK, _WIDE_STREAK), strict=False)
        return next((pair[0] for pair in streaks if self._db.execute(query, pair).fetchone()), None)


def patterns_of(url: str) -> list[str]:
    """Return a URL's narrow pattern, and its wide one if that differs.

    The narrow one has `*` for numbered path segments and for parameter values, as in `/wiki/start?do=*`. The
    wide one has it for the other segments too, as in `/*/*?do=*`, but keeps the first folder of a URL with no
    query.
    """
    parts = urlsplit(url)
    route, _, route_query = parts.fragment.partition("?")
    path = _NUMBERED.sub("*", f"{parts.path}#{route}" if route else parts.path)
    names = {part.partition("=")[0] for part in f"{parts.query}&{route_query}".split("&") if part}
    query = "&".join(sorted({f"{_NUMBERED.sub('*', name)}=*" for name in names}))
    if query:
        narrow, wide = f"{path}?{query}", f"{_NAMED.sub('*', path)}?{query}"
    else:
        folder, slash, rest = path[1:].partition("/")
        narrow, wide = path, f"/{folder}{slash}{_NAMED.sub('*', rest)}"
    return [parts.netloc + pattern for pattern in dict.fromkeys((narrow, wide))]
