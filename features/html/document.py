"""Bytes to text to a DOM, within the limits."""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_to_unicode

from jsgate.features.html.limits import check_shape, check_size


def decode(html: bytes | str, content_type: str | None = None) -> str:
    """The page as text, by its BOM, its header and its `<meta charset>`, in that order."""
    check_size(html)
    return html.removeprefix("\ufeff") if isinstance(html, str) else html_to_unicode(content_type, html)[1]


def as_utf8(html: bytes | str, content_type: str | None = None) -> bytes:
    """The page as the parser takes it. Most pages already are, and are spared the encoding."""
    if isinstance(html, str):
        return decode(html).encode("utf-8", "replace")
    check_size(html)
    encoding, text = html_to_unicode(content_type, html)
    return (
        html.removeprefix(b"\xef\xbb\xbf") if encoding == "utf-8" and "\ufffd" not in text else text.encode()
    )


def parse(markup: str | bytes) -> LexborHTMLParser:
    """The tree that a browser with scripting on would build from text or UTF-8, or `LimitError`.

    With scripting on, a `noscript` holds one text node, so a tag left open inside it cannot swallow
    the page. To read its content, parse that text.
    """
    if isinstance(markup, str):
        markup = markup.encode("utf-8", "replace")
    check_shape(markup)
    return LexborHTMLParser(markup, scripting=True, options=LexborDocumentOptions.WO_EVENTS)
