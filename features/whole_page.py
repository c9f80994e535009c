"""What a reader or a crawler keeps of a page: its downloaded copy and its rendered one, taken together.

A render never makes a page worse: content that script took away is kept, in its place.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from jsgate.errors import LimitError
from jsgate.features.content.article import Article, article_of, title_of
from jsgate.features.content.diff import Diff, compare
from jsgate.features.content.losses import find_losses, put_back
from jsgate.features.content.text import Content
from jsgate.features.content.walk.placing import Document
from jsgate.features.copy import Copy
from jsgate.features.html.document import parse

_NOTICE_CHARS = 300


@dataclass(frozen=True, slots=True)
class WholePage:
    article: Article
    text: str
    links: tuple[str, ...]
    """The links, and the addresses of any frames in the main content that were not read in their place."""
    words: float
    js_text: str = ""
    """The lines of `text` that only script gave."""
    js_links: tuple[str, ...] = ()
    js_title: bool = False
    gain: Diff | None = None
    """What the render gained, or None if there was no render."""


def read_whole(
    static: Copy,
    rendered: Copy | None = None,
    *,
    headers: Mapping[str, str] | None = None,
    agent: str | None = None,
    frames: Mapping[str, Copy] | None = None,
) -> WholePage:
    """Joins the copies of a page, or raises `LimitError`. `headers` and `agent` are passed to `article_of`.

    `frames` has the copies that were fetched for the addresses in `Copy.frames`. Each is read in its frame's place.
    """
    documents = _documents(frames or {})
    before = _with_frames(static.content, documents)
    if rendered is None:
        return WholePage(article_of(before, headers, agent), before.text, _links(before), before.words)
    gain = compare(static.content, rendered.content)
    whole = _with_frames(_whole_content(static, rendered, gain), documents)
    article, known_lines = article_of(whole, headers, agent), set(before.text.split("\n"))
    static_links = dict.fromkeys(_links(before))
    rendered_links = dict.fromkeys([*_links(whole), *rendered.content.links])
    return WholePage(
        article,
        whole.text,
        tuple(rendered_links | static_links),
        whole.words,
        js_text="\n".join(line for line in whole.text.split("\n") if line not in known_lines),
        js_links=tuple(link for link in rendered_links if link not in static_links),
        js_title=article.title != title_of(before),
        gain=gain,
    )


def whole_html(static: Copy, rendered: Copy) -> str:
    """The rendered HTML with what script took away put back, or the static HTML if script only did harm."""
    whole = _whole_content(static, rendered, compare(static.content, rendered.content))
    for copy in (rendered, static):
        if whole is copy.content:
            return copy.html if isinstance(copy.html, str) else copy.markup.decode(errors="replace")
    return whole.document.tree.html or ""


def _whole_content(static: Copy, rendered: Copy, gain: Diff) -> Content:
    before, after = static.content, rendered.content
    whole = after
    if losses := find_losses(before, after, crashed=gain.reads_as_error):
        tree = parse(rendered.markup)
        put_back(losses, before, after, tree)
        whole = Content(after.document._replace(tree=tree))
    # Text in `noscript` or in a streamed segment cannot be put back. If that was most of the page, and the render
    # added nothing of use, the static copy is the better one.
    if 2 * whole.words < before.words and (gain.reads_as_error or not gain.new_words):
        return before if len(before.main_text) > max(_NOTICE_CHARS, 2 * len(whole.main_text)) else whole
    return whole


def _documents(frames: Mapping[str, Copy]) -> dict[str, Document]:
    documents = {}
    for address, copy in frames.items():
        # A frame past the limits stays a link.
        with suppress(LimitError):
            if copy.is_html:
                documents[address] = copy.content.document
    return documents


def _with_frames(content: Content, documents: Mapping[str, Document]) -> Content:
    is_needed = documents and not documents.keys().isdisjoint(content.unread_frames)
    return Content(content.document, documents) if is_needed else content


def _links(content: Content) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*content.links, *content.unread_frames]))
