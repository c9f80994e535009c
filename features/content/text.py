"""The one definition of a page's text and links."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from jsgate.features.content.links import resolve_links
from jsgate.features.content.walk.boxes import FRAME
from jsgate.features.content.walk.placing import Document
from jsgate.features.content.walk.reader import Walk
from jsgate.features.content.wording import weigh, wording_of
from jsgate.features.content.zones import Zone
from jsgate.features.content.zones.zoning import Zoning
from jsgate.features.html.document import page_encoding, parse_page
from jsgate.features.html.refresh import parse_refresh


class Content:
    """What a crawler gets from one copy of a page. Each part is worked out when it is first asked for."""

    def __init__(
        self, document: Document, frames: Mapping[str, Document] | None = None, *, skim: bool = True
    ) -> None:
        """`Walk` describes the arguments."""
        self.document, self.encoding = document, document.encoding
        self.walk = Walk(document, frames, skim=skim)
        self._static: Content | None = None
        self.passages = self.walk.texts
        """The page's text nodes. Each starts with the line break or space, if any, that separates it from the last."""

    def reuse(self, static: "Content") -> None:
        """Lets a rendered copy take words and links from the static one, which saves work since the two are alike."""
        if self.document.rendered and not static.document.rendered:
            self._static = static

    @cached_property
    def zoning(self) -> Zoning:
        return Zoning(self.walk)

    @property
    def zones(self) -> bytes:
        """The `Zone` of each passage."""
        return self.zoning.passages

    def counted(self) -> Iterator[str]:
        """The passages that make the text: all of a static copy's, and a rendered one's outside consent banners."""
        if not self.document.rendered or Zone.CONSENT not in self.zones:
            return iter(self.passages)
        banner = int(Zone.CONSENT)
        return (passage for passage, zone in zip(self.passages, self.zones, strict=True) if zone != banner)

    @cached_property
    def text(self) -> str:
        """The whole page's text, with a line for each block."""
        return "".join(self.counted()).strip()

    @cached_property
    def main_text(self) -> str:
        """The lines of `text` that the Markdown holds."""
        parts, gap = [], ""
        for passage, zone in zip(self.passages, self.zones, strict=True):
            if zone in (Zone.MAIN, Zone.LINK_LIST):
                parts.append(gap + passage.lstrip() if gap else passage)
                gap = ""
            elif gap != "\n":
                gap = "\n" if passage[0] == "\n" else " "
        return "".join(parts).strip()

    @cached_property
    def wordings(self) -> dict[str, str]:
        """Maps each passage of the text to its wording."""
        known = self._static.wordings if self._static else {}
        return {
            text: known[text] if text in known else wording_of(text) for text in dict.fromkeys(self.counted())
        }

    @cached_property
    def words(self) -> float:
        """The number of words, a repeated passage counting once."""
        return sum(self.weights.values())

    @cached_property
    def weights(self) -> dict[str, float]:
        """Maps each wording to the number of words that it counts as."""
        known = self._static.weights if self._static else {}
        return {wording: known.get(wording) or weigh(wording) for wording in self.wordings.values()}

    @cached_property
    def links(self) -> tuple[str, ...]:
        """The distinct absolute links, in page order."""
        return self._links_up_to(Zone.DIALOG)

    @cached_property
    def dialog_links(self) -> frozenset[str]:
        """The links of a rendered copy that stand only in dialogs."""
        if not self.document.rendered or Zone.DIALOG not in self.zoning.hrefs:
            return frozenset()
        return frozenset(self.links).difference(self._links_up_to(Zone.MAIN))

    @cached_property
    def unread_frames(self) -> tuple[str, ...]:
        """The addresses of the frames in the main content whose documents were not given."""
        frames = self.zoning.frames if self.walk.body.holds & FRAME else []
        return tuple(
            dict.fromkeys(frame.get("src") for frame in frames if frame.get("src") and not frame.get("base"))
        )

    @cached_property
    def refreshes(self) -> bool:
        """Whether the page has a meta refresh, outside `noscript`, that leads elsewhere."""
        metas = self.document.tree.css('meta[http-equiv="refresh" i]')
        refreshes = (parse_refresh(meta.attrs.sget("content")) for meta in metas)
        return any(refresh and refresh.target for refresh in refreshes)

    def _links_up_to(self, last: Zone) -> tuple[str, ...]:
        hrefs = self.walk.hrefs
        if self.document.rendered:
            hrefs = [href for href, zone in zip(hrefs, self.zoning.hrefs, strict=True) if zone <= last]
        start, static = (self.document.url, self.walk.base), self._static
        if static and (static.document.url, static.walk.base) == start and static.walk.hrefs == hrefs:
            return static.links
        return resolve_links(hrefs, *start, self.encoding)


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
    return Content(Document(parse_page(html, content_type), url, encoding, rendered))
