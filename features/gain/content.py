"""The one definition of a page's text and links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property

from selectolax.lexbor import LexborNode

from jsgate.features.gain import consent
from jsgate.features.gain.links import resolve_links
from jsgate.features.html.document import decode, parse
from jsgate.features.html.refresh import parse_refresh
from jsgate.features.html.words import UNSPACED, split_words, weigh_words

# The parser keeps the inside of the last three as raw markup, which no browser shows.
_NOT_TEXT = frozenset({"script", "style", "iframe", "noembed", "noframes"})
_INLINE = frozenset({
    "a", "abbr", "b", "bdi", "bdo", "cite", "code", "del", "dfn", "em", "font", "i", "img", "ins", "kbd",
    "mark", "q", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr",
})  # fmt: skip
_LANDMARKS = frozenset({"body", "main", "article"})
_NAMES = {"id", "class", "aria-label"}


@dataclass(frozen=True, slots=True)
class Passage:
    """One text node."""

    text: str
    """With its white space collapsed, led by whatever separates it from the passage before."""
    words: tuple[str, ...]
    consent: bool
    """It stands in a consent banner."""


@dataclass(frozen=True)
class Content:
    """What a crawler gets from one copy of a page."""

    passages: tuple[Passage, ...]
    links: tuple[str, ...]
    """Absolute and distinct, in page order."""
    refreshes: bool
    """A meta refresh outside `noscript` leads elsewhere."""
    rendered: bool

    @cached_property
    def counted(self) -> tuple[Passage, ...]:
        """The passages that make the text: on the rendered side, those outside consent banners."""
        return tuple(passage for passage in self.passages if not (self.rendered and passage.consent))

    @cached_property
    def text(self) -> str:
        """A line for each block."""
        return "".join(passage.text for passage in self.counted).strip()

    @cached_property
    def words(self) -> float:
        """The number of words, a repeated passage counting once."""
        return sum(map(weigh_words, {passage.words for passage in self.counted}))


def read_content(
    html: bytes | str, url: str | None = None, content_type: str | None = None, *, rendered: bool = False
) -> Content:
    """Read a page as it was downloaded or, with `rendered`, as a browser serialised it."""
    tree = parse(decode(html, content_type))
    reader = _Reader(rendered)
    # With scripting off, text in a `noscript` of the head would be the body's.
    for part in tree.css("head > noscript, html > body"):
        reader.read(part)
    base = tree.css_first("base[href]")
    hrefs = (href for href, in_banner in reader.hrefs.marked() if not (rendered and in_banner))
    refreshes = (
        parse_refresh(meta.attrs.sget("content")) for meta in tree.css('meta[http-equiv="refresh" i]')
    )
    return Content(
        passages=tuple(Passage(text, split_words(text), banner) for text, banner in reader.texts.marked()),
        links=resolve_links(hrefs, url, base.attrs.get("href") if base else None),
        refreshes=any(refresh and refresh.target for refresh in refreshes),
        rendered=rendered,
    )


@dataclass(slots=True)
class _Found:
    """Strings in page order, of which runs turn out, once their element closes, to be a banner's."""

    items: list[str] = field(default_factory=list)
    banners: dict[int, int] = field(default_factory=dict)

    def mark_from(self, start: int) -> None:
        self.banners[start] = len(self.items)

    def marked(self) -> Iterator[tuple[str, bool]]:
        end = 0
        for index, item in enumerate(self.items):
            end = max(end, self.banners.get(index, 0))
            yield item, index < end


@dataclass(slots=True)
class _Open:
    """An element being read, and what has been seen inside it so far."""

    node: LexborNode
    children: Iterator[LexborNode]
    first_text: int
    first_href: int
    chars: int = 0
    landmark: bool = False
    cookie_talk: bool = False
    accept_button: bool = False


class _Reader:
    """Walks with a stack of its own, since pages nest deeper than Python recurses."""

    def __init__(self, rendered: bool) -> None:
        self.texts = _Found()
        self.hrefs = _Found()
        self._rendered = rendered
        self._gap = ""
        self._noscript_level: int | None = None
        self._stack: list[_Open] = []
        self._names_banner = cache(consent.names_banner)

    def read(self, part: LexborNode) -> None:
        self._open(part)
        while self._stack:
            node = next(self._stack[-1].children, None)
            if node is None:
                self._close()
            elif node.is_text_node:
                self._add_text(node.text_content or "")
            elif node.is_element_node and node.tag not in _NOT_TEXT:
                self._open(node)

    def _inside(self, node: LexborNode) -> LexborNode | None:
        """The node whose children are this element's content."""
        if node.tag == "template":
            shadow = "shadowrootmode" in node.attrs or "shadowroot" in node.attrs
            return next(iter(node.template_fragments()), None) if shadow else None
        if node.tag == "noscript":
            # Each level is parsed anew, so unclosed ones in a row would take quadratic time.
            if self._rendered or self._noscript_level is not None:
                return None
            self._noscript_level = len(self._stack)
            return parse(f"<body>{node.text()}").body
        return node

    def _open(self, node: LexborNode) -> None:
        inside = self._inside(node)
        if inside is None:
            return
        tag = node.tag
        children = inside.iter(include_text=True)
        first_text, first_href = len(self.texts.items), len(self.hrefs.items)
        self._stack.append(_Open(node, children, first_text, first_href, landmark=tag in _LANDMARKS))
        if tag not in _INLINE:
            self._gap = "\n"
        if tag in ("a", "area") and (href := node.attrs.get("href")):
            self.hrefs.items.append(href)

    def _add_text(self, raw: str) -> None:
        text = " ".join(raw.split())
        texts = self.texts.items
        if raw[:1].isspace() or (texts and _would_fuse(texts[-1][-1], text[:1])):
            self._gap = self._gap or " "
        if text:
            texts.append(self._gap + text if texts else text)
            self._gap = " " if raw[-1].isspace() else ""
            parent = self._stack[-1]
            parent.chars += len(text)
            parent.cookie_talk |= consent.speaks_of_cookies(text)

    def _close(self) -> None:
        element = self._stack.pop()
        tag = element.node.tag
        if len(self._stack) == self._noscript_level:
            self._noscript_level = None
        if tag not in _INLINE:
            self._gap = "\n"
        if not self._stack or not element.chars:
            return
        if tag in ("a", "button") and consent.says_accept(self.texts.items[element.first_text]):
            element.accept_button, element.cookie_talk = True, False
        parent = self._stack[-1]
        parent.chars += element.chars
        parent.landmark |= element.landmark
        if self._is_banner(element):
            self.texts.mark_from(element.first_text)
            self.hrefs.mark_from(element.first_href)
        else:
            parent.cookie_talk |= element.cookie_talk
            parent.accept_button |= element.accept_button

    def _is_banner(self, element: _Open) -> bool:
        # Banner scripts also put their classes on the wrapper of the whole page.
        if element.landmark:
            return False
        if (
            element.cookie_talk
            and element.accept_button
            and element.chars <= consent.MAX_UNNAMED_BANNER_CHARS
        ):
            return True
        attributes = element.node.attributes
        return any(self._names_banner(attributes[name] or "") for name in _NAMES & attributes.keys())


def _would_fuse(left: str, right: str) -> bool:
    """Style sheets part `<a>Home</a><a>About</a>`, so letters from two nodes never make one word."""
    return left.isalnum() and right.isalnum() and not re.search(f"[{UNSPACED}]", left + right)
