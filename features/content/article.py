"""Reads a page for a search index or a language model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from jsgate.features.content import declarations
from jsgate.features.content.main_content import find_main_content
from jsgate.features.content.markdown import write_markdown
from jsgate.features.content.shown import keep_what_is_shown, parse_tree
from jsgate.features.html.document import as_utf8, page_encoding
from jsgate.features.html.urls import resolve


@dataclass(frozen=True, slots=True)
class Article:
    """A page's main content, and what the page says about itself."""

    title: str | None = None
    language: str | None = None
    """As declared, such as `pt-BR`; it is never guessed from the text."""
    canonical: str | None = None
    robots: tuple[str, ...] = ()
    """The directives that apply, in lower case. `none` is spelt out as `noindex` and `nofollow`."""
    markdown: str = ""


def read_article(
    html: bytes | str,
    url: str | None = None,
    content_type: str | None = None,
    *,
    headers: Mapping[str, str] | None = None,
    agent: str | None = None,
    rendered: bool = False,
    encoding: str | None = None,
) -> Article:
    """Read a page as it was downloaded or, with `rendered`, as a browser serialised it. Raises `LimitError`.

    Robots directives that name a crawler count only if it is the product of the user agent `agent`.
    For a rendered copy, `encoding` is the downloaded page's, in which the queries of its links are sent.
    """
    document = parse_tree(as_utf8(html, content_type))
    headers = _by_name(headers or {})
    encoding = encoding or page_encoding(html, content_type)
    address_of = partial(resolve, base=declarations.base_url(document, url), encoding=encoding)
    title = declarations.title(document)
    language = declarations.language(document, headers)
    canonical = declarations.canonical(document, headers, url, address_of)
    robots = declarations.robots(document, headers, agent)
    markdown = ""
    if body := document.select_one("html > body"):
        keep_what_is_shown(body, rendered=rendered)
        main = find_main_content(body)
        title = title or declarations.first_heading(main)
        markdown = write_markdown(main, address_of)
    return Article(title, language, canonical, robots, markdown)


def _by_name(headers: Mapping[str, str]) -> dict[str, str]:
    """A line for each time that a header was sent, where the mapping still knows that, as httpx's does."""
    lines: dict[str, list[str]] = {}
    for name, value in getattr(headers, "multi_items", headers.items)():
        lines.setdefault(name.lower(), []).append(value)
    return {name: "\n".join(values) for name, values in lines.items()}
