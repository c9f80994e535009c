"""What page/reading.js hands over."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from jsgate.web.browser.snapshot import Snapshot
from jsgate.web.rendering import RenderError


@dataclass(frozen=True, slots=True)
class Reading:
    snapshot: Snapshot
    url: str
    errors: tuple[str, ...]
    xhr_urls: frozenset[str]
    partial: str | None
    may_lack_api: bool
    """Whether a script failed with the kind of error that a missing API causes."""

    @classmethod
    def of(cls, fields: object) -> Self:
        """Our script shares its built-ins with the page's, which may have changed them."""
        match fields:
            case {"url": str(url)} if not url.startswith(("http://", "https://")):
                raise RenderError("navigation", "the page left for an address that is not on the web")
            case {
                "html": str(html),
                "url": str(url),
                "own_length": int(own_length),
                "short_lines": list(lines),
                "errors": list(errors),
                "xhr_urls": list(xhr_urls),
                "partial": None | "scroll" | "scroll_limit" | "missing_feature" as partial,
                "may_lack_api": bool(may_lack_api),
            }:
                lines = list(map(_text, lines))
                snapshot = Snapshot(_text(html), own_length, lines, lines)
                texts = tuple(map(_text, errors)), frozenset(map(_text, xhr_urls))
                return cls(snapshot, url, *texts, partial, may_lack_api)
        raise RenderError("unreadable", "the page's scripts have kept the light engine from reading it")

    def with_true_types(self, requests: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
        """The engine gives the type `xhr` to `fetch` as well."""
        return tuple(
            ("fetch" if kind == "xhr" and url not in self.xhr_urls else kind, url) for kind, url in requests
        )


def _text(value: object) -> str:
    """A string in JavaScript may hold half of a surrogate pair, which no file can."""
    return str(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
