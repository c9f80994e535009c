"""Kinds of page: the scripts, empty containers and parts of the address that pages have in common."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import urlsplit
from zlib import crc32

from selectolax.lexbor import LexborNode

from jsgate.features.content.wording import wording_of
from jsgate.features.html.sites import site_of
from jsgate.features.html.urls import without_login
from jsgate.features.signals.survey import Survey

# Words with digits are removed from a trait's name, since ids, dates and build hashes differ between pages of a
# kind.
SERIAL = re.compile(r"\b[^\W\d]*+\d\w*")
_CODE_STRING = re.compile(r"\"[^\"]*\"?|'[^']*'?")
_CODE_NAME = re.compile(r"[A-Za-z_$][\w$.]*")
_BLOCKS = frozenset("div section article main aside header footer nav ul ol dl table tbody".split())  # noqa: SIM905
_MOST_READ = 60
_NAME_CHARS = 200
_CODE_NAMES = 4
_TEXT_READ = 5000
_BARE_WORDS = 30

Kind = frozenset[int]
"""The traits that the pages of one kind have."""


class Trait(IntEnum):
    """The sorts of trait. A trait is stored as a digest, and its remainder after division by 4 is its sort."""

    SCRIPT = 0
    NAMED_SCRIPT = 1
    """A file written for the site and named for its job: no library, bundle or inline code."""
    CONTAINER = 2
    ADDRESS = 3


class Amount(NamedTuple):
    """How much a page holds, or how much a render added."""

    words: float = 0
    main_words: float = 0
    links: float = 0


class Sketch(NamedTuple):
    """All that memory knows of a static page. It holds digests and figures, and no text."""

    url: int
    site: int
    kind: Kind
    probability: float
    """The model's probability for the page, before site memory has its say."""
    size: Amount


def sketch_of(survey: Survey, url: str | None, probability: float) -> Sketch | None:
    """None for a page whose site is unknown."""
    if not (url and site_of(url)):
        return None
    kind = frozenset([*_scripts(survey), *_containers(survey), *_address(url), *bareness(survey.main_words)])
    # The survey reads only the first links, and a page with many needs a larger gain.
    anchors = len(survey.tree.tags("a") if survey.outline.is_long else survey.outline.anchors)
    size = Amount(survey.words, survey.main_words, survey.links if anchors <= _MOST_READ else anchors)
    return Sketch(*keys_of(url), kind, probability, size)


def keys_of(url: str) -> tuple[int, int]:
    """The digests of a page's address and of its site."""
    return digest(without_login(url)), digest(site_of(url) or "")


def filled_containers(static: Survey, rendered: Survey, gained: set[str]) -> list[int]:
    """The traits of the containers that were empty, and now hold some of the gained words or are gone."""
    waiting = [each.node for each in static.containers.open[:_MOST_READ] if "menu" not in each.signs]
    if not (gained and waiting):
        return []
    changed = set(map(_container, waiting)).difference(_containers(rendered))
    texts: dict[int, str] = {}
    for tag in {node.tag or "" for node in waiting if _container(node) in changed}:
        for node in rendered.tree.tags(tag):
            if (trait := _container(node)) in changed and trait not in texts:
                texts[trait] = wording_of(node.text(separator=" ")[:_TEXT_READ])
    return sorted(each for each in changed if each not in texts or not gained.isdisjoint(texts[each].split()))


def bareness(main_words: float) -> list[int]:
    """An extra trait for a nearly empty page, since one app may serve both full pages and empty ones."""
    return [_trait(Trait.CONTAINER, "<body>")] if main_words < _BARE_WORDS else []


def sort_of(trait: int) -> int:
    return trait % 4


def digest(text: str) -> int:
    """A hash of 63 bits, so that SQLite can store it as an integer."""
    return int.from_bytes(blake2b(text.encode("utf-8", "replace"), digest_size=8).digest()) >> 1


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
    """The traits of the containers that seem to await content, and of any other empty block with an id."""
    yield from (_container(each.node) for each in survey.containers.open[:_MOST_READ])
    outline = survey.outline
    # The outline of a long page ends early.
    empty = survey.tree.css("[id]:blank") if outline.is_long else [node for node, *_ in outline.empty]
    yield from (_container(node) for node in empty[: 2 * _MOST_READ] if node.id and node.tag in _BLOCKS)


def _container(node: LexborNode) -> int:
    name = node.id or node.attrs.sget("class").strip().partition(" ")[0] or node.tag or ""
    return _trait(Trait.CONTAINER, name[:_NAME_CHARS])


def _address(url: str) -> Iterator[int]:
    parts = urlsplit(without_login(url))
    directory, slash, _ = parts.path.strip("/").partition("/")
    yield _trait(Trait.ADDRESS, f"{parts.netloc}/{slash and directory}"[:_NAME_CHARS])
    if parts.query or parts.fragment:
        yield QUERY


@lru_cache(maxsize=4096)
def _inline_trait(opening: str) -> int:
    """An inline script is known by its first few names, since its strings and numbers are the page's data."""
    names = _CODE_NAME.findall(_CODE_STRING.sub("", opening))
    return _trait(Trait.SCRIPT, " ".join(names[:_CODE_NAMES]))


@lru_cache(maxsize=16384)
def _trait(sort: Trait, name: str) -> int:
    return crc32(SERIAL.sub("", name).encode("utf-8", "replace")) // 4 * 4 + sort


QUERY = _trait(Trait.ADDRESS, "?")
"""The trait of an address with a query or a fragment, which a script may read and act on."""
