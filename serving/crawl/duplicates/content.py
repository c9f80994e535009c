"""Whether a row says anything that another does not. A page is a duplicate only if it does not.

Two things are not counted: the needless parts of an address, such as a session id, and a timestamp in the
site's footer.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from jsgate.serving.crawl.duplicates.addresses import Addresses
from jsgate.serving.crawl.scope import place_of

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
_DEEPER_BY_A_LOOP = 3


def main_digest(row: Row, embedded: Iterable[str] = (), file: bytes = b"") -> str:
    """Of what a page states and the words of its main content. Only rows that share it are worth comparing.

    `embedded` are the addresses of frames and films, and `file` is the body of what is not HTML. The site counts
    too, since a copy on another site is that site's page.
    """
    words = _TARGET.sub("", row.get("markdown") or "")
    return _digest([place_of(row["url"]), *map(row.get, _STATED), words, *embedded], file)


@lru_cache(4)
def text_digest(url: str, text: str) -> str:
    """Of a page's site, and its text without timestamps."""
    return _digest([place_of(url), "\n".join(map(_without_stamps, text.split("\n")))])


@dataclass(frozen=True, slots=True)
class Comparison:
    """A row beside another of the same `main_digest`."""

    row: Row
    other: Row
    addresses: Addresses
    in_footer: Callable[[str], bool]
    """Whether a line of the row's text stands where a timestamp does not count."""

    def says_nothing_more(self) -> bool:
        return (
            self._has_no_more_text()
            and self._targets(self.row) == self._targets(self.other)
            and self.has_no_more_addresses()
        )

    def is_mutual(self) -> bool:
        """Whether neither row says more than the other."""
        reverse = Comparison(self.other, self.row, self.addresses, bool)
        return self.says_nothing_more() and reverse.says_nothing_more()

    def declares_the_same(self) -> bool:
        """A title that script set is left out, since the other row may be of a render and this one not."""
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

    def only_leads_on(self, is_crawled: Callable[[str], bool]) -> bool:
        """Whether all that the row adds is links to further pages, as each page of an endless supply does.

        Images and links that leave the crawl are content, unless relative addresses have led round in a loop.
        """
        if not self._has_no_more_text():
            return False
        if _folders(self.row) >= _folders(self.other) + _DEEPER_BY_A_LOOP:
            return True
        onward = self._plain(filter(is_crawled, self.row["links"]))
        return set(self._targets(self.row)) <= {*self._targets(self.other), *onward}

    def _targets(self, row: Row) -> list[str]:
        """The addresses of the links and images in the main content."""
        return self._plain(_TARGET.findall(row.get("markdown") or ""))

    def _plain(self, urls: Iterable[str]) -> list[str]:
        """Without their needless parts. An address of either of the two pages is cut down to its anchor."""
        own = {self._tidy(row[name]) for row in (self.row, self.other) for name in ("url", "final_url")}
        own |= {f"{url}index.html" for url in own if url.endswith("/")}
        plain = []
        for url in map(self._tidy, urls):
            document, mark, anchor = url.partition("#")
            is_anchor = document in own and not anchor.startswith(("/", "!"))
            plain.append("" if url in own else mark + anchor if is_anchor else url)
        return plain

    def _tidy(self, url: str) -> str:
        is_web = url.startswith(("http://", "https://"))
        return _BEFORE_THE_HOST.sub("", self.addresses.tidy(url)) if is_web else url

    def _differs_in_a_stamp(self, line: str, known: str) -> bool:
        plain = _without_stamps(line)
        return plain != line and plain == _without_stamps(known) and self.in_footer(line)


def _without_stamps(line: str) -> str:
    return _STAMP.sub("\0", line) if len(line) <= _LONGEST_STAMP_LINE and _DIGIT.search(line) else line


def _folders(row: Row) -> int:
    return str(row["url"]).partition("?")[0].count("/")


def _digest(parts: list[Any], file: bytes = b"") -> str:
    return blake2b(json.dumps(parts).encode() + file, digest_size=16).hexdigest()
