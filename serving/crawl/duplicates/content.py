"""Compares two rows. A page is a duplicate only if its row says nothing that the other row does not.

The comparison ignores the needless parts of addresses, the two pages' own addresses, the difference between
`http` and `https`, a leading `www.`, and a timestamp in the site's footer.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from jsgate.serving.crawl.duplicates.addresses import Addresses
from jsgate.web.fetch.addresses import is_web_address
from jsgate.web.fetch.cookies import session_of

Row = Mapping[str, Any]

_STATED = ("status", "redirect_to", "title", "language", "robots", "noindex")
_TARGET = re.compile(r"(?<=\]\()[^\s)]*")
_BEFORE_THE_HOST = re.compile(r"^https?://(?:[^/?#]*@)?(?:www\.)?")
_DIGIT = re.compile(r"\d")
_LONGEST_STAMP_LINE = 300
_DATE = (
    r"(?:\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:\d{4}[-./年]\d\d?[-./月]\d\d?日?|\b\d\d?[-./]\d\d?[-./]\d{4}"
    r"|\b\d\d?(?:\.|st|nd|rd|th)? [^\W\d]+\.?,? \d{4}|\b[a-z]+\.? \d\d?(?:st|nd|rd|th)?,? \d{4})"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
# A date with a time, a time to the second, Unix time, or how long the server took. A time or a date that stands
# alone, as in "Open until 17:00", is something that the page says.
_STAMP = re.compile(
    rf"{_DATE}\D{{1,5}}{_TIME}|{_TIME}\D{{1,5}}{_DATE}|\d\d?:\d\d:\d\d(?:\.\d+)?|\b1[5-9]\d{{8}}(?:\d{{3}})?\b"
    r"|\b\d+(?:[.,]\d+)? ?(?:[mµ]s|secs?|seconds?)\b|\b\d+[.,]\d+ ?s\b",
    re.IGNORECASE,
)
_EXTRA_FOLDERS_OF_A_LOOP = 3


def main_digest(row: Row, embedded: Iterable[str] = (), file: bytes = b"") -> str:
    """Digest what a page declares and the words of its main content. Only rows with equal digests are compared.

    `embedded` holds the addresses of frames and videos, and `file` is the body of a file that is not HTML. The
    site is part of the digest, because a copy on another site is not a duplicate.
    """
    words = _TARGET.sub("", row.get("markdown") or "")
    return _digest([session_of(row["url"]), *map(row.get, _STATED), words, *embedded], file)


@lru_cache(4)
def text_digest(url: str, text: str) -> str:
    """Digest a page's site and its text without timestamps."""
    return _digest([session_of(url), "\n".join(map(_without_stamps, text.split("\n")))])


@dataclass(frozen=True, slots=True)
class Comparison:
    """Compares `row` with `other`, which has the same `main_digest`."""

    row: Row
    other: Row
    addresses: Addresses
    in_footer: Callable[[str], bool]
    """Tells whether a line of the row's text is in a place where a timestamp is ignored."""

    def says_nothing_more(self) -> bool:
        return (
            self._has_no_more_text()
            and self._targets(self.row) == self._targets(self.other)
            and self.has_no_more_addresses()
        )

    def says_the_same(self) -> bool:
        """Whether neither row says more than the other."""
        reverse = Comparison(self.other, self.row, self.addresses, bool)
        return self.says_nothing_more() and reverse.says_nothing_more()

    def declares_the_same(self) -> bool:
        """Compare the status, title and so on. A title that scripts set is ignored, since this row may be static."""
        names = (name for name in _STATED if name != "title" or not self.other.get("js_title"))
        return all(self.row[name] == self.other.get(name) for name in names)

    def _has_no_more_text(self) -> bool:
        """Whether the other row has all of this one's lines, in the same order."""
        theirs = iter(self.other["text"].split("\n"))
        return all(
            any(line == known or self._differs_in_a_stamp(line, known) for known in theirs)
            for line in self.row["text"].split("\n")
        )

    def has_no_more_addresses(self) -> bool:
        mine, theirs = (
            {*self._plain([*row["links"], row.get("canonical") or ""]), *self._targets(row)}
            for row in (self.row, self.other)
        )
        return mine <= {"", *theirs}

    def adds_only_onward_links(self, is_crawled: Callable[[str], bool]) -> bool:
        """Whether the row adds nothing but links to further pages of the crawl, as on a site with endless URLs.

        Images and links that leave the crawl count as content. The exception is a URL that is several folders
        deeper than the other, where a loop of relative links has made every address look new.
        """
        if not self._has_no_more_text():
            return False
        if _folders(self.row) >= _folders(self.other) + _EXTRA_FOLDERS_OF_A_LOOP:
            return True
        onward = self._plain(filter(is_crawled, self.row["links"]))
        return set(self._targets(self.row)) <= {*self._targets(self.other), *onward}

    def _targets(self, row: Row) -> list[str]:
        """The addresses of the links and images in the main content."""
        return self._plain(_TARGET.findall(row.get("markdown") or ""))

    def _plain(self, urls: Iterable[str]) -> list[str]:
        """Remove the URLs' needless parts. A link to either of the two pages is reduced to its anchor."""
        own = {self._tidy(row[name]) for row in (self.row, self.other) for name in ("url", "final_url")}
        own |= {f"{url}index.html" for url in own if url.endswith("/")}
        plain = []
        for url in map(self._tidy, urls):
            document, mark, anchor = url.partition("#")
            is_anchor = document in own and not anchor.startswith(("/", "!"))
            plain.append("" if url in own else mark + anchor if is_anchor else url)
        return plain

    def _tidy(self, url: str) -> str:
        return _BEFORE_THE_HOST.sub("", self.addresses.tidy(url)) if is_web_address(url) else url

    def _differs_in_a_stamp(self, line: str, known: str) -> bool:
        plain = _without_stamps(line)
        return plain != line and plain == _without_stamps(known) and self.in_footer(line)


def _without_stamps(line: str) -> str:
    return _STAMP.sub("\0", line) if len(line) <= _LONGEST_STAMP_LINE and _DIGIT.search(line) else line


def _folders(row: Row) -> int:
    return str(row["url"]).partition("?")[0].count("/")


def _digest(parts: list[Any], file: bytes = b"") -> str:
    return blake2b(json.dumps(parts).encode() + file, digest_size=16).hexdigest()
