"""The parts of a page."""

from enum import IntEnum


class Zone(IntEnum):
    """Ordered from the most like content to the least. Up to `LINK_LIST`, a gain is in the main content."""

    MAIN = 0
    MARGIN = 1
    """Teasers, comments and the like around an article. The Markdown leaves them out."""
    LINK_LIST = 2
    """A run of short links amid the main content: an index if script adds it, or else a menu."""
    BOILERPLATE = 3
    WIDGET = 4
    DIALOG = 5
    CONSENT = 6
