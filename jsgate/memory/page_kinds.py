"""Kinds of page: the scripts, empty containers and parts of the address that pages have in common."""

import re
import struct
from array import array
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple, Self
from urllib.parse import urlsplit
from zlib import crc32

from jsgate.features.html.sites import site_of
from jsgate.features.signals.survey import Survey
from jsgate.memory.amounts import Amount

# Ids, dates, versions and build hashes differ between pages of one kind.
_SERIAL = re.compile(r"\b[^\W\d]*+\d\w*")
_CODE_STRING = re.compile(r"\"[^\"]*\"?|'[^']*'?")
_CODE_NAME = re.compile(r"[A-Za-z_$][\w$.]*")
_BLOCKS = frozenset("div section article main aside header footer nav ul ol dl table tbody".split())  # noqa: SIM905
_MOST_READ = 60
_NAME_CHARS = 200
_CODE_NAMES = 4
_FIGURES = struct.Struct("<d?3f")


class Trait(IntEnum):
    """The sorts of trait. A trait is stored as a digest whose remainder gives its sort."""

    SCRIPT = 0
    NAMED_SCRIPT = 1
    """A file written for the site and named for its job: no library, bundle or inline code."""
    CONTAINER = 2
    ADDRESS = 3


_SORTS = len(Trait)

Kind = frozenset[int]
"""Pages of one site that have the same traits."""


class Sketch(NamedTuple):
    """All that memory knows of a page. It holds digests and figures, and no text."""

    url: int
    site: int
    kind: Kind
    probability: float
    """The model's own."""
    likely: bool
    """The model alone would render it."""
    size: Amount

    def pack(self) -> bytes:
        return _FIGURES.pack(self.probability, self.likely, *self.size) + array("I", self.kind).tobytes()

    @classmethod
    def unpack(cls, url: int, site: int, packed: bytes) -> Self:
        probability, likely, *size = _FIGURES.unpack_from(packed)
        kind = frozenset(array("I", packed[_FIGURES.size :]))
        return cls(url, site, kind, probability, likely, Amount(*size))


def sketch_of(survey: Survey, url: str | None, probability: float, likely: bool) -> Sketch | None:
    """None for a page whose site is unknown."""
    if not (url and (site := site_of(url))):
        return None
    kind = frozenset([*_scripts(survey), *_containers(survey), *_address(url)])
    size = Amount(survey.words, survey.main_words, _links(survey))
    return Sketch(digest(url), digest(site), kind, probability, likely, size)


def sort_of(trait: int) -> int:
    return trait % _SORTS


def digest(text: str) -> int:
    """63 bits, which SQLite takes as an integer."""
    return int.from_bytes(blake2b(text.encode("utf-8", "replace"), digest_size=8).digest()) >> 1


def _links(survey: Survey) -> int:
    """The survey reads only the first links, and a page with many needs a larger gain."""
    anchors = len(survey.tree.tags("a") if survey.outline.is_long else survey.outline.anchors)
    return survey.links if anchors <= _MOST_READ else anchors


def _scripts(survey: Survey) -> Iterator[int]:
    scripts = survey.scripts
    for file in scripts.files[:_MOST_READ]:
        sort = Trait.NAMED_SCRIPT if file.words else Trait.SCRIPT
        yield _trait(sort, file.address.partition("?")[0].rpartition("/")[2])
    # A framework's state is the page's own data, and says nothing of what its scripts will do.
    state = set(map(id, scripts.state))
    for code in scripts.inline[:_MOST_READ]:
        if id(code) not in state:
            yield _inline_trait(code[:_NAME_CHARS])


def _containers(survey: Survey) -> Iterator[int]:
    """Those that look as if they await content, and any other empty block that a script can find by its id."""
    for node, *_ in survey.containers.open[:_MOST_READ]:
        name = node.id or node.attrs.sget("class").strip().partition(" ")[0] or node.tag or ""
        yield _trait(Trait.CONTAINER, name[:_NAME_CHARS])
    outline = survey.outline
    # The outline of a long page ends early.
    empty = survey.tree.css("[id]:blank") if outline.is_long else [node for node, *_ in outline.empty]
    for node in empty[: 2 * _MOST_READ]:
        if (element_id := node.id) and node.tag in _BLOCKS:
            yield _trait(Trait.CONTAINER, element_id[:_NAME_CHARS])


def _address(url: str) -> Iterator[int]:
    parts = urlsplit(url)
    directory, slash, _ = parts.path.strip("/").partition("/")
    yield _trait(Trait.ADDRESS, f"{parts.netloc}/{slash and directory}"[:_NAME_CHARS])
    if parts.query or parts.fragment:
        yield QUERY


@lru_cache(maxsize=4096)
def _inline_trait(opening: str) -> int:
    """The first names in the code. Its strings and numbers are the page's data."""
    names = _CODE_NAME.findall(_CODE_STRING.sub("", opening))
    return _trait(Trait.SCRIPT, " ".join(names[:_CODE_NAMES]))


@lru_cache(maxsize=16384)
def _trait(sort: Trait, name: str) -> int:
    return crc32(_SERIAL.sub("", name).encode("utf-8", "replace")) // _SORTS * _SORTS + sort


QUERY = _trait(Trait.ADDRESS, "?")
"""The trait of an address with a query or a fragment, which a script may read and act on."""
