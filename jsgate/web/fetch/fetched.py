"""What a fetch gives: a page, or the cause of there being none."""

from dataclasses import dataclass
from typing import Any

from httpx import Headers

from jsgate.errors import JsgateError
from jsgate.features.html.document import as_utf8
from jsgate.features.html.media_types import declared_other_type, looks_like_html


@dataclass(frozen=True, slots=True)
class Fetched:
    """The last response of a fetch, whatever its status."""

    url: str
    """As the caller gave it."""
    final_url: str
    status: int
    headers: Headers
    """Less the three that describe the transfer, since `body` is already decoded."""
    content_type: str | None
    body: bytes
    truncated: bool = False
    private: bool = False
    """It came from a private address, so it may lead to others."""

    def is_html(self) -> bool:
        """By both its content type and its body, as the gate decides it."""
        kind = self.content_type
        return not declared_other_type(kind) and looks_like_html(as_utf8(self.body, kind), kind)


class FetchError(JsgateError):
    """A URL could not be fetched. docs/fetching.md lists the codes."""

    def __init__(self, code: str, message: str, url: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.url = url

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.code, str(self), self.url)
