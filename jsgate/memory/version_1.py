"""Reads the renders that a version-1 file held.

That version kept only a digest of each kind of page, so its counts can be carried over only when a page
of the kind comes by. The digest must stay exactly as that version computed it.
"""

import re
from sqlite3 import Connection
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jsgate.features.html.sites import site_of
from jsgate.memory.amounts import Amount
from jsgate.memory.evidence import Render
from jsgate.memory.page_kinds import digest

_BLOCKS = (
    ":is(body, main) > :is(div, main, section, article, header, footer, nav, aside),"
    ":is(div, section, ul, tbody)[id]:empty"
)
_SERIAL = re.compile(r"\b[^\W\d]*+\d\w*")
_FIRST_NAME = re.compile(r"[A-Za-z_$][\w$.]*")


def counts(db: Connection, key: int) -> tuple[float, float] | None:
    """The renders of a site or a kind of page, and those that needed a browser."""
    row = db.execute("SELECT observed, needed FROM version_1_renders WHERE key = ?", (key,)).fetchone()
    return (row["observed"], row["needed"]) if row else None


def renders_like(db: Connection, tree: LexborHTMLParser, url: str, size: Amount) -> list[Render]:
    """The size of a gain was not kept, so one that needed a browser is taken to have doubled the page."""
    observed, needed = counts(db, _key_of_kind(tree, url)) or (0, 0)
    gain = Amount(*(max(part, 50) for part in size))
    outcomes = [(0, Amount())] * round(observed - needed) + [(2, gain)] * round(needed)
    return [
        Render(-2 - at, round(size.main_words), reach, amount, amount)
        for at, (reach, amount) in enumerate(outcomes)
    ]


def _key_of_kind(tree: LexborHTMLParser, url: str) -> int:
    directory, slash, _ = urlsplit(url).path.strip("/").partition("/")
    parts = {*map(_script_name, tree.css("script")), *map(_block_name, tree.css(_BLOCKS))}
    names = sorted({_SERIAL.sub("", part[:200]) for part in (f"/{slash and directory}", *parts)})
    return digest(f"{site_of(url)} {' '.join(names)}")


def _script_name(script: LexborNode) -> str:
    """An external script's file name, or the first name in an inline one."""
    if address := script.attrs.sget("src"):
        return address.partition("?")[0].rpartition("/")[2]
    name = _FIRST_NAME.search(script.text(), endpos=200)
    return name[0] if name else ""


def _block_name(block: LexborNode) -> str:
    return f"{block.tag}#{block.id or ''}.{block.attrs.sget('class').strip().partition(' ')[0]}"
