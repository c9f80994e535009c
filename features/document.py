"""Bytes to text to a DOM, within the limits."""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_to_unicode

from jsgate.features.limits import check_shape, check_size


def decode(html: bytes | str, content_type: str | None = None) -> str:
    """The page as text, by its BOM, its header and its `<meta charset>`, in that order."""
    check_size(html)
    return html if isinstance(html, str) else html_to_unicode(content_type, html)[1]


def parse(text: str) -> LexborHTMLParser:
    """The tree that a browser with scripting on would build, or `LimitError`.

    With scripting on, a `noscript` holds one text node, so a tag left open inside it cannot swallow
    the page. To read its content, parse that text.
    """
    markup = text.encode("utf-8", "replace")
    check_shape(markup)
    return LexborHTMLParser(markup, scripting=True, options=LexborDocumentOptions.WO_EVENTS)
