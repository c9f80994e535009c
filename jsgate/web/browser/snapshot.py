"""What an engine reads from a page, and whether that is still a loading screen."""

import re
from dataclasses import dataclass

from jsgate.features.html.phrases import PHRASES, folded

_EMPTY_BELOW, _THIN_BELOW = 80, 300
"""Characters of a page's own text."""
_TRAILS_OFF = re.compile(r"(?:\.\.|…|\d ?%)\W*$")
# These words mean "wait" only when dots or a percentage follow, so the signals' list of phrases does not have them.
_BUSY_WORDS = re.compile(
    r"(?:start|boot|connect|prepar|launch|sett)ing\b|just a\b"
    # Any other verb counts only in a line of one or two words, since a longer line is often a shortened title.
    r"|(?!coming|\w*thing)\w{2,}ing(?: [a-z]+)? ?(?:\.\.|…)",
    re.IGNORECASE,
)
_SECOND_SENTENCE = re.compile(r"\w\. \w+\W*$")
"""As in a teaser: `Loading a file. More...`"""


@dataclass(frozen=True, slots=True)
class Snapshot:
    html: str
    own_length: int
    """The number of visible characters outside the header, menus and footer."""
    short_lines: list[str]
    """The lines of that text which could be a notice."""
    newest_lines: list[str]
    """Those of them after which no other text appeared."""
    address: str | None = None
    """The page's address before it was scrolled, since a feed may change it."""
    cut_short: bool = False
    """Whether scrolling or pressing was still bringing more."""
    has_spinner: bool = False
    has_empty_container: bool = False

    @property
    def notices(self) -> list[str]:
        """The lines that ask the visitor to wait, such as "Initializing…"."""
        return [line for line in self.short_lines if _asks_to_wait(line)]

    @property
    def is_empty(self) -> bool:
        return self.own_length - sum(map(len, self.notices)) < _EMPTY_BELOW

    @property
    def shows_waiting(self) -> bool:
        return self.has_spinner or bool(self.notices)

    @property
    def has_room(self) -> bool:
        """Whether the page looks as if more content were meant to come."""
        return self.has_empty_container or self.own_length < _THIN_BELOW

    @property
    def is_loading_screen(self) -> bool:
        return self.is_empty and any(map(_asks_to_wait, self.newest_lines))


def _asks_to_wait(line: str) -> bool:
    has_phrase = "loading" in PHRASES.find(folded(line))
    if _TRAILS_OFF.search(line):
        return bool(has_phrase or _BUSY_WORDS.match(line)) and not _SECOND_SENTENCE.search(line)
    # Without dots the phrase must be the whole line: "Please wait", but not "Loading bay".
    return has_phrase and not any("loading" in PHRASES.find(folded(part)) for part in (line[1:], line[:-2]))
