"""The limits on what a page may ask of the parser, and the count against them."""

import re

from jsgate.errors import LimitError

MAX_DEPTH = 1024
MAX_ATTRIBUTES = 1000
"""The most attributes with different names that one tag may have."""
MAX_PAGE_ATTRIBUTES = 1_000_000
MAX_NAMES = 20_000
MAX_COPIED_BYTES = 100 * 1024 * 1024
MAX_STEPS = 100_000_000
"""A step is one comparison in the parser's searches, a few nanoseconds."""
LONG_LINK = 600
"""Links cannot nest, so the copies of an unclosed one matter only if its tag takes this many bytes."""

_VALUE = rb"(?:\s*+=\s*+(?:\"[^\"]*+\"?|'[^']*+'?|[^\s>]*+))?+"
ATTRIBUTE = rb"[\s/]*+[^\s/>][^\s/>=]*+" + _VALUE
ATTRIBUTE_NAME = re.compile(rb"([^\s/>][^\s/>=]*+)" + _VALUE)

# The parser looks each name up in a hash table of a fixed size.
_NAME_BUCKETS = 64
_BYTES_FOR_A_STEP = 12
_BATCH = 1000


def copy_cost(attributes: bytes) -> int:
    """At most how many bytes the parser spends on a copy of a tag with these attributes."""
    return 200 + len(attributes) + 160 * len(ATTRIBUTE_NAME.findall(attributes))


class ParserWork:
    """What the parser would have done so far. Each method raises `LimitError` past a limit."""

    def __init__(self) -> None:
        self.tag_names: set[bytes] = set()
        self.copies = 0
        self._attribute_names: set[bytes] = set()
        self._merged_names: set[bytes] = set()
        self._unread: list[bytes] = []
        self._attributes = 0
        self._copied_bytes = 0
        self._steps = 0

    def search(self, steps: int, cause: str) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise LimitError(f"parsing the page would take longer than the limit: it has {cause}")

    def copy_element(self, cost: int) -> None:
        self.copies += 1
        self._copied_bytes += cost
        if self._copied_bytes > MAX_COPIED_BYTES:
            raise LimitError("repairing the page's unclosed tags would take more memory than the limit")

    def extend_text(self, length: int) -> None:
        """To add to a text node after anything else has been read, the parser copies the node."""
        self.search(length // _BYTES_FOR_A_STEP, "much text among misplaced tags")

    def add_tag_name(self, name: bytes) -> None:
        self.tag_names.add(name)
        if len(self.tag_names) > MAX_NAMES:
            self._add_names([])

    def add_tag(self, attributes: bytes) -> None:
        """Count the attributes of one tag. The parser compares each with those before it."""
        if len(attributes) < 200:
            self._unread.append(attributes)
            if len(self._unread) > _BATCH:
                self.add_tags([])
            return
        names = ATTRIBUTE_NAME.findall(attributes)
        different = len(set(names))
        self._check_tag(different)
        self.search(len(names) * different, "tags with hundreds of attributes")
        self._add_names(names)

    def add_tags(self, attributes: list[bytes]) -> None:
        """Count the attributes of tags that have only a few each, and any that are still waiting."""
        self._add_names(ATTRIBUTE_NAME.findall(b">".join(attributes + self._unread)))
        self._unread.clear()

    def merge(self, attributes: bytes) -> None:
        """The attributes of every `html` and `body` tag go to the first one."""
        self._merged_names.update(names := ATTRIBUTE_NAME.findall(attributes))
        self._check_tag(len(self._merged_names))
        self.search(len(names) * len(self._merged_names), "tags with hundreds of attributes")

    def _add_names(self, names: list[bytes]) -> None:
        self._attributes += len(names)
        self._attribute_names.update(names)
        different = len(self._attribute_names) + len(self.tag_names)
        if self._attributes > MAX_PAGE_ATTRIBUTES:
            raise LimitError(f"the page has more than the limit of {MAX_PAGE_ATTRIBUTES:,} attributes")
        if different > MAX_NAMES:
            raise LimitError(
                f"the page has more than the limit of {MAX_NAMES:,} different tag and attribute names"
            )
        self.search(len(names) * different // _NAME_BUCKETS, "thousands of different attribute names")

    @staticmethod
    def _check_tag(different: int) -> None:
        if different > MAX_ATTRIBUTES:
            raise LimitError(f"a tag has more than the limit of {MAX_ATTRIBUTES:,} different attributes")
