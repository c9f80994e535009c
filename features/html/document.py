"""Bytes to text to a DOM, within the limits."""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_to_unicode

from jsgate.features.html import xhtml
from jsgate.features.html.limits import check_shape, check_size

# A page names its encoding near its start.
_DECLARING_BYTES = 64 * 1024


def decode(html: bytes | str, content_type: str | None = None) -> str:
    """The page's source as text, by its BOM, its header and its `<meta charset>`, in that order."""
    check_size(html)
    return html.removeprefix("\ufeff") if isinstance(html, str) else html_to_unicode(content_type, html)[1]


def page_encoding(html: bytes | str, content_type: str | None = None) -> str:
    """The codec that the page names, for `urls.resolve`. A page given as text still names one."""
    start = html[:_DECLARING_BYTES]
    return html_to_unicode(
        content_type, start.encode("utf-8", "replace") if isinstance(start, str) else start
    )[0]


def as_utf8(html: bytes | str, content_type: str | None = None) -> bytes:
    """The page as `parse` takes it: HTML, even if it came as XHTML, in UTF-8."""
    markup = _source_as_utf8(html, content_type)
    return xhtml.as_html(markup) if xhtml.is_xhtml(markup, content_type) else markup


def parse_page(html: bytes | str, content_type: str | None = None) -> LexborHTMLParser:
    """The tree of a page as it was downloaded, be it HTML or XHTML, or `LimitError`."""
    markup = _source_as_utf8(html, content_type)
    if not xhtml.is_xhtml(markup, content_type):
        return parse(markup)
    tree = parse(xhtml.as_html(markup))
    xhtml.remove_implied_tbody(tree)
    return tree


def parse(markup: str | bytes) -> LexborHTMLParser:
    """The tree that a browser with scripting on would build from HTML as text or UTF-8, or `LimitError`.

    With scripting on, a `noscript` holds one text node, so a tag left open inside it cannot swallow
    the page. To read its content, parse that text.
    """
    if isinstance(markup, str):
        markup = markup.encode("utf-8", "replace")
    check_shape(markup)
    return LexborHTMLParser(markup, scripting=True, options=LexborDocumentOptions.WO_EVENTS)


def _source_as_utf8(html: bytes | str, content_type: str | None) -> bytes:
    """The page's source in UTF-8. One that already is valid UTF-8, as most are, is not encoded again."""
    if isinstance(html, str):
        return decode(html).encode("utf-8", "replace")
    check_size(html)
    encoding, text = html_to_unicode(content_type, html)
    return (
        html.removeprefix(b"\xef\xbb\xbf") if encoding == "utf-8" and "\ufffd" not in text else text.encode()
    )
