"""Reads sitemaps and their indexes."""

import io
import re
from collections.abc import Iterable, Iterator
from html.entities import name2codepoint
from typing import NamedTuple

from lxml import etree

from jsgate.errors import InputError
from jsgate.features.html.urls import is_url
from jsgate.files.payloads import GZIP_MAGIC, ZSTD_MAGIC, decode_body
from jsgate.files.streams import Stream, as_text

MAX_SITEMAP_BYTES = 50 * 2**20
"""The protocol's limit, after decompression."""

_ROOTS = ("urlset", "sitemapindex", "rss", "feed")
_START = re.compile(r"<\?xml\s|<!DOCTYPE (?:urlset|sitemapindex)|<(?:urlset|sitemapindex)\b")
_PIECE = 65_536
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:(#?\w{1,32});)?", re.DOTALL)


class SitemapEntry(NamedTuple):
    url: str
    is_sitemap: bool
    """Whether the entry comes from an index, and so names another sitemap."""


def parse_sitemap(body: bytes) -> Iterator[SitemapEntry]:
    """The entries of a sitemap in XML, RSS, Atom or text, gzipped or not.

    A damaged sitemap yields its good entries, and then raises `InputError`.
    """
    text = as_text(unzipped(body, MAX_SITEMAP_BYTES), errors="replace").read().lstrip()
    if text.startswith("<") or _START.search(text, 0, _PIECE):
        yield from parse_xml(text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
    else:
        lines = map(str.strip, io.StringIO(text))
        yield from (SitemapEntry(line, False) for line in lines if "://" in line and is_url(line))


def unzipped(body: bytes, limit: int) -> Stream:
    """A downloaded file's content, which may be compressed whatever its headers said."""
    encoding = "gzip" if body.startswith(GZIP_MAGIC) else "zstd" if body.startswith(ZSTD_MAGIC) else ""
    body, cut = decode_body(body, encoding, limit) or (b"", True)
    if len(body) > limit:
        raise InputError(f"the file is larger than {limit:,} bytes")
    if cut:
        raise InputError(f"the {encoding} data is cut or damaged")
    return io.BufferedReader(io.BytesIO(body))


def parse_xml(chunks: Iterable[str]) -> Iterator[SitemapEntry]:
    parser = etree.XMLPullParser(("start", "end"), resolve_entities=False)
    all_fed = False
    try:
        for chunk in _mended(chunks):
            parser.feed(chunk)
            yield from _entries(parser.read_events())
        all_fed = True
        parser.close()
    except etree.XMLSyntaxError as error:
        # If the file was cut short, closing the parser has ended the open entry, which has only half its URL.
        if not all_fed:
            yield from _entries(parser.read_events())
        raise InputError(f"the sitemap is not valid XML: {error.msg}") from error


def _mended(chunks: Iterable[str]) -> Iterator[str]:
    """Undoes the usual faults of generated sitemaps.

    lxml's own recovery would drop whatever follows a bare `&` from the URL, and would hide a cut.
    """
    held = ""
    for number, chunk in enumerate(chunks):
        if number == 0:  # A server may print a warning before the XML.
            chunk = chunk[start.start() :] if (start := _START.search(chunk)) else chunk.lstrip()
        text = held + _CONTROL.sub("", chunk)
        # An entity or CDATA section that the chunk cuts through waits for the next chunk.
        cdata = text.rfind("<![CDATA[")
        end = cdata if cdata > text.rfind("]]>") else text.rfind(">") + 1
        end = end if len(text) - end < _PIECE else len(text)
        yield _AMPERSAND.sub(_as_xml, text[:end])
        held = text[end:]
    yield held


def _as_xml(found: re.Match[str]) -> str:
    if found[0] == "&":
        return "&amp;"
    return f"&#{name2codepoint[found[1]]};" if found[1] in name2codepoint else found[0]


def _entries(events: Iterable[tuple[str, etree._Element]]) -> Iterator[SitemapEntry]:
    for event, element in events:
        name, parent = element.tag.rpartition("}")[2], element.getparent()
        if parent is None:
            if name not in _ROOTS:
                raise InputError(f"this is not a sitemap: its root is <{name}>, not <urlset>")
        elif event == "end" and (url := _url_of(element, name, parent.tag.rpartition("}")[2])) is not None:
            yield SitemapEntry(url.strip(), name == "sitemap")
            parent.remove(element)


def _url_of(element: etree._Element, name: str, parent: str) -> str | None:
    """The URL of an entry, or None if the element is not an entry."""
    url: str | None = None
    if name in ("url", "sitemap") and parent in ("urlset", "sitemapindex"):
        url = element.findtext("{*}loc", "")
    elif (parent, name) == ("channel", "item"):
        url = element.findtext("link")
    elif (parent, name) == ("feed", "entry"):
        links = element.iterfind("{*}link")
        url = next((link.get("href") for link in links if link.get("rel", "alternate") == "alternate"), None)
    return url
