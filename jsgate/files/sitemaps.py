"""Reads sitemaps and their indexes."""

import io
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lxml import etree

from jsgate.errors import InputError
from jsgate.features.html.urls import is_url
from jsgate.files.payloads import GZIP_MAGIC, decode_body
from jsgate.files.streams import Stream, as_text

MAX_SITEMAP_BYTES = 50 * 2**20
"""The protocol's limit, after decompression."""


class SitemapEntry(NamedTuple):
    url: str
    is_sitemap: bool
    """It comes from an index, and names another sitemap."""


def parse_sitemap(body: bytes) -> Iterator[SitemapEntry]:
    """The entries of a sitemap in XML or plain text, gzipped or not. `InputError` follows the last good one."""
    text = as_text(unzipped(body, MAX_SITEMAP_BYTES), errors="replace").read().lstrip()
    if text.startswith("<"):
        yield from parse_xml(text[start : start + 65_536] for start in range(0, len(text), 65_536))
    else:
        lines = map(str.strip, io.StringIO(text))
        yield from (SitemapEntry(line, False) for line in lines if "://" in line and is_url(line))


def unzipped(body: bytes, limit: int) -> Stream:
    """A downloaded file's content, which may be gzipped whatever its headers said."""
    cut = False
    if body.startswith(GZIP_MAGIC):
        body, cut = decode_body(body, "gzip", limit) or (b"", True)
    if len(body) > limit:
        raise InputError(f"the file is larger than {limit:,} bytes")
    if cut:
        raise InputError("the gzip data is cut or damaged")
    return io.BufferedReader(io.BytesIO(body))


def parse_xml(chunks: Iterable[str]) -> Iterator[SitemapEntry]:
    parser = etree.XMLPullParser(("start", "end"), resolve_entities=False)
    try:
        for number, chunk in enumerate(chunks):
            parser.feed(chunk if number else chunk.lstrip())
            yield from _entries(parser.read_events())
        parser.close()
    except etree.XMLSyntaxError as error:
        yield from _entries(parser.read_events())
        raise InputError(f"the sitemap is not valid XML: {error.msg}") from error


def _entries(events: Iterable[tuple[str, etree._Element]]) -> Iterator[SitemapEntry]:
    for event, element in events:
        name, parent = element.tag.rpartition("}")[2], element.getparent()
        if parent is None:
            if name not in ("urlset", "sitemapindex"):
                raise InputError(f"this is not a sitemap: its root is <{name}>, not <urlset>")
        elif event == "end" and name in ("url", "sitemap") and parent.getparent() is None:
            yield SitemapEntry(element.findtext("{*}loc", "").strip(), name == "sitemap")
            parent.remove(element)
