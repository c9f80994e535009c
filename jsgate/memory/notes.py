"""What site memory keeps about one page between its decision, its renders and its second look."""

import json
from typing import NamedTuple, Self

from jsgate.memory.page_kinds import Amount, Sketch


class Note(NamedTuple):
    page: Sketch | None = None
    """None once a render has gained something, since a second look then has nothing to offer."""
    left_static: bool = False
    rendered_at: float = 0
    claim: int = 0
    """For a check in flight, the key that keeps other workers from repeating it."""
    audit: float = 0
    """For an audit in flight, the chance that it had of being drawn."""
    repeat: bool = False
    """The audited page had been taken for a repeat."""
    light: tuple[str | None, Amount] | None = None
    """For a page on its way to Chromium: the doubt about its light render, and what that gained."""

    def to_json(self) -> str:
        page = self.page and self.page._replace(kind=list(self.page.kind))  # type: ignore[arg-type]
        return json.dumps([page, *self[1:]], separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str | None) -> Self:
        page, *rest = json.loads(text or "[null]")
        if page:
            url, site, kind, probability, size = page
            page = Sketch(url, site, frozenset(kind), probability, Amount(*size))
        return cls(page, *rest)
