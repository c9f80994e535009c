"""Kinds of page: what the pages that a site makes in the same way have in common."""

import re
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

_BLOCKS = (
    ":is(body, main) > :is(div, main, section, article, header, footer, nav, aside),"
    ":is(div, section, ul, tbody)[id]:empty"
)
# Ids, dates, versions and build hashes differ between pages of one template.
_SERIAL = re.compile(r"\b[^\W\d]*+\d\w*")
_FIRST_NAME = re.compile(r"[A-Za-z_$][\w$.]*")


def kind_of(tree: LexborHTMLParser, url: str) -> str:
    """A key from the page's top directory, its scripts, its outer blocks and its empty containers.

    Text, order and the number of repeats play no part. Where in doubt the key tells pages apart, since
    they still share their site's evidence.
    """
    directory, slash, _ = urlsplit(url).path.strip("/").partition("/")
    parts = {*map(_script_name, tree.css("script")), *map(_block_name, tree.css(_BLOCKS))}
    return " ".join(sorted({_SERIAL.sub("", part[:200]) for part in (f"/{slash and directory}", *parts)}))


def _script_name(script: LexborNode) -> str:
    """An external script's file name, or the first name in an inline one."""
    if address := script.attrs.sget("src"):
        return address.partition("?")[0].rpartition("/")[2]
    name = _FIRST_NAME.search(script.text(), endpos=200)
    return name[0] if name else ""


def _block_name(block: LexborNode) -> str:
    return f"{block.tag}#{block.id or ''}.{block.attrs.sget('class').strip().partition(' ')[0]}"
