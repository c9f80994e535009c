"""The one definition of a page's text and links."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from jsgate.features.content.links import resolve_links
from jsgate.features.content.walk import Walk
from jsgate.features.content.wording import weigh, wording_of
from jsgate.features.content.zones import Zone, Zoning
from jsgate.features.html.document import page_encoding, parse_page
from jsgate.features.html.refresh import parse_refresh


@dataclass(frozen=True)
class Content:
    """What a crawler gets from one copy of a page."""

    passages: tuple[str, ...]
    """Each text node with its white space collapsed, led by what separates it from the one before."""
    zones: bytes
    """The `Zone` of each passage. All that a static copy says is known, so there each is `MAIN`."""
    links: tuple[str, ...]
    """Absolute and distinct, in page order."""
    dialog_links: frozenset[str]
    """Those of `links` that stand only in dialogs."""
    refreshes: bool
    """A meta refresh outside `noscript` leads elsewhere."""
    encoding: str
    """In which a browser sends the queries of its links."""

    def counted(self) -> Iterator[str]:
        """The passages that make the text: those outside consent banners."""
        banner = Zone.CONSENT
        return (passage for passage, zone in zip(self.passages, self.zones, strict=True) if zone != banner)

    @cached_property
    def text(self) -> str:
        """A line for each block."""
        return "".join(self.counted()).strip()

    @cached_property
    def wordings(self) -> dict[str, str]:
        """The wording of each distinct passage that counts."""
        return {passage: wording_of(passage) for passage in dict.fromkeys(self.counted())}

    @cached_property
    def words(self) -> float:
        """The number of words, a repeated passage counting once."""
        return sum(map(weigh, set(self.wordings.values())))


def read_content(
    html: bytes | str,
    url: str | None = None,
    content_type: str | None = None,
    *,
    rendered: bool = False,
    encoding: str | None = None,
) -> Content:
    """Read a page as it was downloaded or, with `rendered`, as a browser serialised it.

    A rendered copy needs the static one's `encoding`, or a link's query may differ between the two.
    """
    encoding = encoding or page_encoding(html, content_type)
    return content_of(parse_page(html, content_type), url, encoding, rendered=rendered)


def content_of(tree: LexborHTMLParser, url: str | None, encoding: str, *, rendered: bool) -> Content:
    walk = Walk(tree, rendered)
    if rendered:
        zoning = Zoning(walk)
        zones, href_zones = zoning.passages(), zoning.hrefs()
    else:
        deque(walk.elements(), maxlen=0)
        zones, href_zones = bytes(len(walk.texts)), bytes(len(walk.hrefs))
    base = tree.css_first("base[href]")

    def links_up_to(last: Zone) -> tuple[str, ...]:
        hrefs = (href for href, zone in zip(walk.hrefs, href_zones, strict=True) if zone <= last)
        return resolve_links(hrefs, url, base.attrs.get("href") if base else None, encoding)

    links = links_up_to(Zone.DIALOG)
    in_dialogs = set(links).difference(links_up_to(Zone.MAIN)) if Zone.DIALOG in href_zones else ()
    refreshes = (
        parse_refresh(meta.attrs.sget("content")) for meta in tree.css('meta[http-equiv="refresh" i]')
    )
    return Content(
        passages=tuple(walk.texts),
        zones=zones,
        links=links,
        dialog_links=frozenset(in_dialogs),
        refreshes=any(refresh and refresh.target for refresh in refreshes),
        encoding=encoding,
    )
