"""Reads XHTML as XML, and spells it as the HTML from which the parser builds the same tree."""

import re
from collections.abc import Callable
from itertools import islice

from selectolax.lexbor import LexborHTMLParser

from jsgate.errors import LimitError
from jsgate.features.html.limits import check_start_tags
from jsgate.features.html.limits.open_elements import VOID_NAMES
from jsgate.features.html.media_types import XHTML, names_no_type, plain_type

MAX_REWRITES = 150_000
"""The most empty elements that an XHTML page may have. Its HTML entities and its scripts have the same limit."""

_MOST_TABLES = 1000
_NAMESPACES = ("http://www.w3.org/1999/xhtml", "http://www.w3.org/2000/svg")
_BARE_ROWS = "data-jsgate-bare-rows"
_ENTITY = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos);)(\w{2,31};)", re.S)
_SELF_CLOSED = re.compile(rb"<([a-zA-Z][^\s/<>]*+)((?:[^<>\"'/]++|\"[^<\"]*+\"|'[^<']*+')*+)/>")
_CODE = re.compile(rb"(<(?:script|style)(?:\s[^<>]*+)?>)([^<]++)")


def is_xhtml(markup: bytes, content_type: str | None) -> bool:
    """By the content type. Without one, a browser takes what starts with an XML declaration for XML."""
    if names_no_type(content_type):
        return markup.startswith(b"<?xml") and _NAMESPACES[0].encode() in markup[:2048]
    return plain_type(content_type) == XHTML


def as_html(markup: bytes) -> bytes:
    """XHTML as HTML, both in UTF-8. In a page that is not well-formed, only each `<tag/>` is given an end tag."""
    from lxml import etree  # Few pages are XHTML, and every start would pay for this.

    check_start_tags(markup)
    if markup.count(b"/>") > MAX_REWRITES:
        raise _too_much()
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities="internal", remove_pis=True, collect_ids=False
    )
    try:
        root = etree.fromstring(_rewritten(_ENTITY, _numeric_entity, markup), parser)
    except etree.XMLSyntaxError:
        return _rewritten(_SELF_CLOSED, _with_end_tag, markup)
    if root.tag.rpartition("}")[2] != "html":
        return markup
    for code in islice(root.iter("{*}script", "{*}style"), MAX_REWRITES):
        etree.strip_tags(code, etree.Comment)  # In XML a comment hides what it holds even here.
    for table in islice(root.iter("{*}table"), _MOST_TABLES):
        if table.find("{*}tr") is not None and table.find("{*}tbody") is None:
            table.set(_BARE_ROWS, "")
    markup = etree.tostring(root, encoding="utf-8")
    if prefixes := [prefix for prefix, name in root.nsmap.items() if prefix and name in _NAMESPACES][:8]:
        markup = re.sub(rb"(</?)(?:%b):" % "|".join(map(re.escape, prefixes)).encode(), rb"\1", markup)
    return b"<!DOCTYPE html>" + _rewritten(_CODE, _unescaped, _rewritten(_SELF_CLOSED, _with_end_tag, markup))


def remove_implied_tbody(tree: LexborHTMLParser) -> None:
    """HTML wraps a table's rows in a `tbody`, and XML does not."""
    for table in tree.css(f"table[{_BARE_ROWS}]"):
        del table.attrs[_BARE_ROWS]
        for body in [child for child in table.iter() if child.tag == "tbody"]:
            body.unwrap()


def _rewritten(
    pattern: re.Pattern[bytes], rewrite: Callable[[re.Match[bytes]], bytes], markup: bytes
) -> bytes:
    markup, count = pattern.subn(rewrite, markup, MAX_REWRITES + 1)
    if count > MAX_REWRITES:
        raise _too_much()
    return markup


def _too_much() -> LimitError:
    return LimitError(
        f"the XHTML page has more than the limit of {MAX_REWRITES:,} empty elements or entities"
    )


def _numeric_entity(entity: re.Match[bytes]) -> bytes:
    """Spell `&nbsp;` and the like by number, since the XML parser does not load the DTD that names them."""
    from html.entities import html5

    if entity[1] is None or not (text := html5.get(entity[1].decode())):
        return entity[0]
    return b"".join(b"&#%d;" % ord(character) for character in text)


def _with_end_tag(tag: re.Match[bytes]) -> bytes:
    return tag[0] if tag[1].lower() in VOID_NAMES else b"<%b%b></%b>" % (tag[1], tag[2], tag[1])


def _unescaped(code: re.Match[bytes]) -> bytes:
    """HTML reads no entities in a script or a style sheet, and ends it at the first end tag."""
    text = code[2].replace(b"&lt;/", b"<\\/").replace(b"&lt;!", b"<\\!").replace(b"&lt;", b"<")
    return code[1] + text.replace(b"&gt;", b">").replace(b"&amp;", b"&")
