"""One pass over a page's tree, which flattens it into passages, `href` values and the elements around them."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jsgate.features.html.document import parse
from jsgate.features.html.words import UNSPACED

# The parser keeps the inside of the last three as raw markup, which no browser shows.
_NOT_TEXT = frozenset({"script", "style", "iframe", "noembed", "noframes"})
_INLINE = frozenset({
    "a", "abbr", "b", "bdi", "bdo", "cite", "code", "del", "dfn", "em", "font", "i", "img", "ins", "kbd",
    "mark", "q", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr",
})  # fmt: skip
_SPECIAL = _NOT_TEXT | {"template", "noscript", "a", "area"}
_UNSPACED_LETTER = re.compile(f"[{UNSPACED}]")

Closed = tuple[LexborNode, str, int, int]
"""An element just read to its end: its node, its tag, and the index of its first passage and first `href`."""


class Walk:
    """Fills `texts` and `hrefs` while `elements` is iterated."""

    def __init__(self, tree: LexborHTMLParser, rendered: bool) -> None:
        self.texts: list[str] = []
        """Each text node with its white space collapsed, led by what separates it from the one before."""
        self.hrefs: list[str] = []
        self._tree = tree
        self._rendered = rendered

    def elements(self) -> Iterator[Closed]:
        """The elements inside the body that hold text, children before their parent."""
        # With scripting off, text in a `noscript` of the head would be the body's.
        for noscript in self._tree.css("head > noscript"):
            if (inside := self._noscript(noscript)) is not None:
                yield from self._read(inside, in_noscript=True)
        if (body := self._tree.body) is not None:
            yield from self._read(body, in_noscript=False)

    def _read(self, root: LexborNode, in_noscript: bool) -> Iterator[Closed]:
        # This loop is most of the cost of a label, hence its length. Pages nest deeper than Python recurses.
        texts, hrefs = self.texts, self.hrefs
        stack: list[tuple[LexborNode, str, int, int, Iterator[LexborNode]]] = []
        children = root.iter(include_text=True)
        gap = "\n"
        while True:
            for node in children:
                tag = node.tag or "-"
                if tag == "-text":
                    raw = node.text_content or ""
                    # The space is the only white space that is printable, and most text needs no splitting.
                    if (
                        text := raw.strip()
                        if raw.isprintable() and "  " not in raw
                        else " ".join(raw.split())
                    ):
                        if not gap and (raw[0].isspace() or _would_fuse(texts[-1][-1], text[0])):
                            gap = " "
                        texts.append(gap + text)
                        gap = " " if raw[-1].isspace() else ""
                    elif raw and not gap:
                        gap = " "
                    continue
                inside: LexborNode | None = node
                first_href = len(hrefs)
                if tag in _SPECIAL:
                    if tag in ("a", "area"):
                        if href := node.attrs.get("href"):
                            hrefs.append(href)
                    elif tag == "template":
                        inside = _shadow_root(node)
                    else:
                        # Each level is parsed anew, so unclosed ones in a row would take quadratic time.
                        if (
                            tag == "noscript"
                            and not in_noscript
                            and (copy := self._noscript(node)) is not None
                        ):
                            yield from self._read(copy, in_noscript=True)
                            gap = "\n"
                        continue
                if inside is None or tag[0] == "-":
                    continue
                if tag not in _INLINE:
                    gap = "\n"
                stack.append((node, tag, len(texts), first_href, children))
                children = inside.iter(include_text=True)
                break
            else:
                if not stack:
                    return
                node, tag, first_text, first_href, children = stack.pop()
                if tag not in _INLINE:
                    gap = "\n"
                if len(texts) > first_text:
                    yield node, tag, first_text, first_href

    def _noscript(self, node: LexborNode) -> LexborNode | None:
        return None if self._rendered else parse(f"<body>{node.text()}").body


def _shadow_root(template: LexborNode) -> LexborNode | None:
    declared = "shadowrootmode" in template.attrs or "shadowroot" in template.attrs
    return next(iter(template.template_fragments()), None) if declared else None


def _would_fuse(left: str, right: str) -> bool:
    """Style sheets part `<a>Home</a><a>About</a>`, so letters from two nodes never make one word."""
    return left.isalnum() and right.isalnum() and not _UNSPACED_LETTER.search(left + right)
