"""What a page shows to a client that runs no script."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jsgate.features.html.phrases import PHRASES, folded
from jsgate.features.signals.text import estimate_words

# The parser keeps a `noscript` as raw text. Signals need only its amount, so no second tree is built.
_NOT_TEXT = re.compile(r"<(style|script)\b.*?(?:</\1|\Z)[^<>]*+>?|<[^<>]*+>", re.I | re.S)
_PIXEL = re.compile(rb"(?:width|height)=[\"']?[01]\b|display: ?none|googletagmanager")
_NOTICE_WORDS = 120


class Noscript:
    def __init__(self, nodes: list[LexborNode]) -> None:
        self.markup = "\n".join([node.text() for node in nodes])
        lowered = folded(self.markup)
        self.text = _unescape(_NOT_TEXT.sub(" ", self.markup))
        self.words = estimate_words(self.text)
        self.links = lowered.count(b"<a ")
        self.pixel = _PIXEL.search(lowered, 0, 4000) is not None
        self.refresh = b"http-equiv" in lowered and b"refresh" in lowered
        self.asks_for_js = self.refresh or (
            self.words < _NOTICE_WORDS and {"javascript", "enable"} <= PHRASES.find(folded(self.text))
        )
        self.content_words = 0 if self.asks_for_js else self.words


def _unescape(text: str) -> str:
    """By the parser, since the standard library raises on a very long numeric reference."""
    return LexborHTMLParser(text.replace("<", "&lt;")).text() if "&" in text else text
