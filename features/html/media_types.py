"""Tells HTML from everything else that a crawler downloads."""

import re

XHTML = "application/xhtml+xml"

_HTML = ("text/html", XHTML)
# These say nothing about the body: they are what servers and HTTP clients send when they do not know.
_UNKNOWN = ("", "*/*", "application/octet-stream", "application/x-www-form-urlencoded", "unknown/unknown")
_BINARY = re.compile(rb"%PDF-|GIF8[79]a|PK\x03\x04|[^<]*?[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_DATA = re.compile(
    rb"\s*(?:\{\s*[\"}]|\[\s*[\[{\"\]\d]|<(?:rss|feed|urlset|sitemapindex)\b|<\?xml(?!.*<html))",
    re.I | re.S,
)
_TAG = re.compile(rb"<[a-zA-Z!]")


def plain_type(content_type: str | None) -> str:
    """The media type in lower case, without its parameters."""
    return (content_type or "").partition(";")[0].partition(",")[0].strip().lower()


def names_no_type(content_type: str | None) -> bool:
    return plain_type(content_type) in _UNKNOWN


def declared_other_type(content_type: str | None) -> str | None:
    """The media type, if the header names one that a browser would not treat as HTML."""
    media_type = plain_type(content_type)
    return None if media_type in _HTML or media_type in _UNKNOWN else media_type[:100]


def looks_like_html(markup: bytes, content_type: str | None) -> bool:
    """Whether the body is HTML. Its start overrules the content type, since servers call PDFs and JSON HTML too."""
    start = markup[:2048]
    if not markup or markup.isspace() or _BINARY.match(start) or _DATA.match(start):
        return False
    return plain_type(content_type) in _HTML or _TAG.search(markup) is not None
