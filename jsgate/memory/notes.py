"""What site memory keeps about one page between its decision, its renders and its second look."""

import json
from typing import NamedTuple, Self

from jsgate.memory.page_kinds import Amount, Sketch


class Note(NamedTuple):
    page: Sketch | None = None
    """None if nothing is known of the page, or if a render gained content so that it needs no second look."""
    left_static: bool = False
    rendered_at: float = 0
    claim: int = 0
    """While the page is being checked, the key that keeps other workers from making the same check."""
    audit: float = 0
    """While the page is being audited, the chance that it had of being drawn."""
    repeat: bool = False
    """Whether the audited page was decided static because its gain was expected to repeat other pages'."""
    light: tuple[str | None, Amount] | None = None
    """While the page waits for Chromium: why its light render was doubted, and what that render gained."""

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
