"""What a page shows to a client that runs no script."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jsgate.errors import LimitError
from jsgate.features.html.document import parse
from jsgate.features.html.phrases import PHRASES, folded
from jsgate.features.signals.outline import SENTENCE, outline_of
from jsgate.features.signals.text import PageText, estimate_words

# The parser keeps a `noscript` as raw text. Most hold a tracking pixel or one line, for which a pattern will do.
_NOT_TEXT = re.compile(r"<(style|script)\b.*?(?:</\1|\Z)[^<>]*+>?|<[^<>]*+>", re.I | re.S)
_POST = re.compile("itemprop|<article")
_POST_BODY = "[itemprop=text], [itemprop=articleBody], [itemprop=commentText]"
_NOTICE_WORDS = 120
_LEAST_COPY_WORDS = 30
_COPY_SENTENCES = 3
_COPY_LINKS = 12
_MOST_READ = 100_000


class Noscript:
    def __init__(self, nodes: list[LexborNode]) -> None:
        self.markup = "\n".join([node.text() for node in nodes])
        self.text, self.words, self.refresh, self.asks_for_js = "", 0.0, False, False
        if not self.markup:
            return
        lowered = folded(self.markup)
        self.text = _unescape(_NOT_TEXT.sub(" ", self.markup))
        self.words = estimate_words(self.text)
        self.refresh = b"http-equiv" in lowered and b"refresh" in lowered
        self.asks_for_js = self.refresh or _is_notice(self.text, self.words)

    def copy_of_page(self, title: str) -> PageText | None:
        """The text in `noscript`, if that is a copy of the page and not just a notice.

        A notice is a paragraph or two in any language. A copy goes on for longer, or has many links, or has
        some links and is marked as the page's main part or headed by the page's title.
        """
        if self.words < _LEAST_COPY_WORDS or (tree := self._parse()) is None:
            return None
        text = PageText(outline := outline_of(tree))
        if _is_notice(text.main, text.main_words):
            return None
        titled = any(len(heading := outline.pieces[at]) > 3 and heading in title for at in outline.titles)
        is_copy = (
            (text.main_words >= _NOTICE_WORDS and text.kinds.count(SENTENCE) >= _COPY_SENTENCES)
            or text.main_words >= 3 * _NOTICE_WORDS
            or len(text.pages) >= _COPY_LINKS
            or (len(text.pages) >= _COPY_LINKS / 4 and (titled or text.around.main is not None))
        )
        return text if is_copy else None

    def holds_posts(self, title: str) -> bool:
        """Whether it holds a thread or an article that is marked as such, under the page's title.

        However short, that is the page itself. An app's notice or blurb is not marked in this way.
        """
        if not _POST.search(self.markup, 0, _MOST_READ) or (tree := self._parse()) is None:
            return False
        heading = " ".join(h1.text().split()) if (h1 := tree.css_first("h1")) else ""
        posts = tree.css(_POST_BODY) or (articles if len(articles := tree.tags("article")) > 1 else [])
        return len(heading) > 3 and heading in title and any(post.text().strip() for post in posts[:3])

    def _parse(self) -> LexborHTMLParser | None:
        try:
            return parse(f"<body>{self.markup[:_MOST_READ]}")
        except LimitError:
            return None


def _is_notice(text: str, words: float) -> bool:
    """Whether the text is a short request for JavaScript."""
    return words < _NOTICE_WORDS and {"javascript", "enable"} <= PHRASES.find(folded(text))


def _unescape(text: str) -> str:
    """The parser does this, because the standard library raises on a very long numeric reference."""
    return LexborHTMLParser(text.replace("<", "&lt;")).text() if "&" in text else text
