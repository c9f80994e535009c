"""The page that a reader gives."""

from dataclasses import dataclass, field, fields
from typing import Any

from jsgate.decision import Decision
from jsgate.features.content.article import read_article
from jsgate.features.content.text import read_content
from jsgate.features.html.document import decode, page_encoding
from jsgate.serving.crawler_gate import Outcome
from jsgate.web.fetch.fetched import Fetched


@dataclass(frozen=True, slots=True)
class ReadPage:
    """A wall, a server error and a file that is not HTML have no content: see `decision.action`."""

    url: str
    """As the caller gave it."""
    final_url: str
    status: int
    decision: Decision
    rendered: bool
    not_rendered: str | None
    """Why a page that needs a browser is given static, such as `no_browser`."""
    html: str = field(default="", repr=False)
    """As downloaded or, after a render, the DOM with its shadow roots."""
    title: str | None = None
    language: str | None = None
    canonical: str | None = None
    robots: tuple[str, ...] = ()
    markdown: str = field(default="", repr=False)
    """The main content."""
    text: str = field(default="", repr=False)
    """The whole page's, menus included."""
    links: tuple[str, ...] = field(default=(), repr=False)

    def to_dict(self) -> dict[str, Any]:
        """With the decision's fields in its place, as in every other result."""
        own = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "decision"}
        return own | {"robots": list(self.robots), "links": list(self.links)} | self.decision.to_dict()


def read_page(url: str, fetched: Fetched, outcome: Outcome, user_agent: str) -> ReadPage:
    """Raises `LimitError`."""
    rendering, decision = outcome.rendering, outcome.decision
    final_url = rendering.final_url if rendering else fetched.final_url
    facts = (url, final_url, fetched.status, decision, outcome.rendered, outcome.not_rendered)
    if not fetched.is_html():
        return ReadPage(*facts)
    html = rendering.html if rendering else decode(fetched.body, fetched.content_type)
    if decision.action not in ("static", "render"):
        return ReadPage(*facts, html)
    source, content_type = (rendering.html, None) if rendering else (fetched.body, fetched.content_type)
    copy: dict[str, Any] = {
        "rendered": outcome.rendered,
        "encoding": page_encoding(fetched.body, fetched.content_type),
    }
    content = read_content(source, final_url, content_type, **copy)
    article = read_article(source, final_url, content_type, headers=fetched.headers, agent=user_agent, **copy)
    declared = (article.title, article.language, article.canonical, article.robots)
    return ReadPage(*facts, html, *declared, article.markdown, content.text, content.links)
