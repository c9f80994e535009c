"""What a reader or a crawler keeps of a page: its downloaded copy and its rendered one, taken together."""

from collections.abc import Mapping
from dataclasses import dataclass

from jsgate.features.content.article import Article, read_article
from jsgate.features.content.diff import Diff, compare
from jsgate.features.copy import Copy


@dataclass(frozen=True, slots=True)
class WholePage:
    article: Article
    text: str
    links: tuple[str, ...]
    words: float
    js_text: str = ""
    """The lines of `text` that only script gave."""
    js_links: tuple[str, ...] = ()
    js_title: bool = False
    gain: Diff | None = None
    """None without a render."""


def read_whole(
    static: Copy,
    rendered: Copy | None = None,
    *,
    headers: Mapping[str, str] | None = None,
    agent: str | None = None,
) -> WholePage:
    """Raises `LimitError`. `headers` and `agent` are as for `read_article`."""

    def article_of(copy: Copy) -> Article:
        return read_article(
            copy.html,
            copy.url,
            copy.content_type,
            headers=headers,
            agent=agent,
            rendered=copy.rendered,
            encoding=copy.encoding,
        )

    before, first = static.content, article_of(static)
    if rendered is None:
        return WholePage(first, before.text, before.links, before.words)
    # An app that crashes can wipe a page that the server had filled.
    shown = rendered if 2 * rendered.content.words >= before.words else static
    article, known_lines, known_links = article_of(shown), set(before.text.split("\n")), set(before.links)
    return WholePage(
        article,
        shown.content.text,
        tuple(dict.fromkeys([*rendered.content.links, *before.links])),
        shown.content.words,
        js_text="\n".join(line for line in shown.content.text.split("\n") if line not in known_lines),
        js_links=tuple(link for link in rendered.content.links if link not in known_links),
        js_title=article.title != first.title,
        gain=compare(before, shown.content),
    )
