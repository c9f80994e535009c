"""A page as a search index or a language model wants it: the main content in Markdown, with its metadata."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from jsgate.features.content.declarations import Declarations, as_title
from jsgate.features.content.markdown.writer import write_markdown
from jsgate.features.content.text import Content
from jsgate.features.html.urls import resolve


@dataclass(frozen=True, slots=True)
class Article:
    """A page's main content, and what the page says about itself."""

    title: str | None = None
    language: str | None = None
    """The language that the page declares, such as `pt-BR`. It is never guessed from the text."""
    canonical: str | None = None
    robots: tuple[str, ...] = ()
    """The directives that apply, in lower case. `none` is spelt out as `noindex` and `nofollow`."""
    markdown: str = ""


def article_of(
    content: Content, headers: Mapping[str, str] | None = None, agent: str | None = None
) -> Article:
    """Robots directives that name a crawler count only if the user agent `agent` names it too."""
    document, by_name = content.document, _by_name(headers or {})
    declared = Declarations(document.tree, by_name)
    address_of = partial(resolve, base=content.walk.base, encoding=document.encoding)
    return Article(
        title_of(content),
        declared.language(),
        declared.canonical(document.url, address_of),
        declared.robots(agent),
        write_markdown(content.walk, content.zoning),
    )


def title_of(content: Content) -> str | None:
    if title := Declarations(content.document.tree, {}).title():
        return title
    heading = content.zoning.title
    return as_title(content.walk.text_of(heading)) if heading else None


def _by_name(headers: Mapping[str, str]) -> dict[str, str]:
    """The headers by their names in lower case. A header that httpx received several times gets several lines."""
    lines: dict[str, list[str]] = {}
    for name, value in getattr(headers, "multi_items", headers.items)():
        lines.setdefault(name.lower(), []).append(value)
    return {name: "\n".join(values) for name, values in lines.items()}
