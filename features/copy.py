"""One copy of a page, as downloaded or as rendered. The decision, the diff and the reader share its one parse."""

from functools import cached_property
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborHTMLParser

from jsgate.features.html.document import as_utf8, page_encoding, parse
from jsgate.features.html.media_types import declared_other_type, looks_like_html
from jsgate.features.html.sites import site_of
from jsgate.features.signals.survey import Survey

if TYPE_CHECKING:
    from jsgate.features.content.text import Content

_SERIALISED = "text/html; charset=utf-8"


class Copy:
    """Each part is worked out when it is first asked for, and raises `LimitError` for a page past the limits."""

    def __init__(self, html: bytes | str, url: str | None = None, content_type: str | None = None) -> None:
        self.html, self.url, self.content_type = html, url, content_type
        self.rendered = False

    def after_render(self, html: bytes | str, url: str | None = None) -> "Copy":
        """The copy that an engine made of this one. `url` is where the render ended, if that is elsewhere."""
        copy = Copy(html, url or self.url, _SERIALISED)
        copy.rendered, copy.encoding = True, self.encoding
        return copy

    @cached_property
    def encoding(self) -> str:
        """The downloaded page's encoding, in which a browser sends the queries of its links."""
        return page_encoding(self.html, self.content_type)

    @cached_property
    def markup(self) -> bytes:
        """The page as HTML in UTF-8."""
        return as_utf8(self.html, self.content_type)

    @cached_property
    def is_html(self) -> bool:
        kind = self.content_type
        return not declared_other_type(kind) and looks_like_html(self.markup, kind)

    @cached_property
    def tree(self) -> LexborHTMLParser:
        """Every reader shares this tree, so none may change it."""
        return parse(self.markup)

    @cached_property
    def survey(self) -> Survey:
        return Survey(self.tree, self.url)

    @cached_property
    def content(self) -> "Content":
        # These are imported late, so that a program that only decides starts sooner.
        from jsgate.features.content.text import Content
        from jsgate.features.content.walk.placing import Document

        return Content(Document(self.tree, self.url, self.encoding, self.rendered))

    @property
    def main_text(self) -> str:
        """The main content as plain text, with a line for each block."""
        return self.content.main_text

    @cached_property
    def frames(self) -> tuple[str, ...]:
        """The addresses of the same-site frames in the main content whose documents this copy lacks."""
        site = site_of(self.url)
        return tuple(url for url in self.content.unread_frames if site and site_of(url) == site)
