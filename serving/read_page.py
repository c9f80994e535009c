"""The page that a reader gives."""

import logging
from dataclasses import dataclass, field, fields, replace
from typing import Any

from jsgate.decision import Decision, EngineName
from jsgate.errors import JsgateError
from jsgate.features.html.document import decode
from jsgate.features.whole_page import read_whole
from jsgate.files.documents import document_text
from jsgate.visit.frames import Frames
from jsgate.visit.outcome import Visit
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.fetch.settings import FetchSettings

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ReadPage:
    """A page and its content. A wall, a server error and a file with no text have none; `decision.action` tells."""

    url: str
    """The URL as you gave it, without any `user:password@`."""
    final_url: str
    """Where its redirects and its render ended."""
    status: int
    """The HTTP status of the last response."""
    decision: Decision
    """The gate's decision."""
    rendered: bool
    """Whether the content comes from an engine."""
    not_rendered: str | None
    """Why a page that needs a render did not get one, such as `no_browser`. Otherwise None."""
    partial: str | None
    """Why the page holds more than we got, such as `deadline`. Otherwise None."""
    engine: EngineName | None
    """The last engine that ran: `light`, `chromium` or None."""
    html: str = field(default="", repr=False)
    """The page as it was downloaded or, after a render, the DOM with its shadow roots."""
    title: str | None = None
    """The page's `<title>`, or else its `og:title`, or else its first `h1`."""
    language: str | None = None
    """The language that `lang` or `Content-Language` declares. It is never guessed."""
    canonical: str | None = None
    """The absolute canonical URL, from a link in the head or from the `Link` header."""
    robots: tuple[str, ...] = ()
    """The directives of `<meta name="robots">` and `X-Robots-Tag` that apply to this crawler, in lower case."""
    markdown: str = field(default="", repr=False)
    """The main content, as Markdown."""
    text: str = field(default="", repr=False)
    """The text of the whole page, menus included, with any content that scripts took away."""
    links: tuple[str, ...] = field(default=(), repr=False)
    """The links of the whole page, as absolute URLs."""

    def to_dict(self) -> dict[str, Any]:
        """Return the fields, with the decision's own fields in place of `decision`."""
        own = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "decision"}
        return own | {"robots": list(self.robots), "links": list(self.links)} | self.decision.to_dict()


def read_page(url: str, fetched: Fetched, visit: Visit, settings: FetchSettings, frames: Frames) -> ReadPage:
    """Put the page together from its response, its visit and its frames. Raises `LimitError`."""
    outcome, rendering = visit.outcome, visit.outcome.rendering
    final_url = rendering.final_url if rendering else fetched.final_url
    partial = outcome.partial or (None if frames.are_whole else "frame")
    how = (outcome.decision, outcome.rendered, outcome.not_rendered, partial, outcome.engine)
    facts = (url, final_url, fetched.status, *how)
    if not visit.static.is_html:
        is_file = outcome.decision.reason == "not_html" and fetched.status < 400
        return _with_text(ReadPage(*facts), fetched, settings.timeout) if is_file else ReadPage(*facts)
    html = rendering.html if rendering else decode(fetched.body, fetched.content_type)
    if outcome.decision.action not in ("static", "render"):
        return ReadPage(*facts, html)
    whole = read_whole(
        visit.static, visit.rendered, headers=fetched.headers, agent=settings.user_agent, frames=frames.copies
    )
    article = whole.article
    declared = (article.title, article.language, article.canonical, article.robots)
    return ReadPage(*facts, html, *declared, article.markdown, whole.text, whole.links)


def _with_text(page: ReadPage, file: Fetched, seconds: float) -> ReadPage:
    """Add the text of a file that is not HTML. If it cannot be read, `partial` gives the cause."""
    try:
        text = document_text(file.body, file.content_type, seconds=seconds, truncated=file.truncated) or ""
    except JsgateError as error:
        logger.warning("Could not read %r: %s", page.url, error)
        return replace(page, partial=error.code)
    return replace(page, markdown=text, text=text)
