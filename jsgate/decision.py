"""What goes into the gate and what comes out."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal, get_args

from jsgate.errors import InputError, JsgateError
from jsgate.features.outcomes.headers import Headers, relevant_headers

Action = Literal["render", "static", "redirect", "blocked", "skip"]
EngineName = Literal["light", "chromium"]
ENGINES: tuple[EngineName, ...] = get_args(EngineName)
"""The steps of the ladder, cheapest first."""
Engines = EngineName | Iterable[EngineName] | None


def check_engines(engines: Engines) -> tuple[EngineName, ...]:
    """The engines that a caller names, cheapest first."""
    if engines is None:
        return ()
    named = list(engines) if isinstance(engines, Iterable) and not isinstance(engines, str) else [engines]
    if unknown := [name for name in named if name not in ENGINES]:
        raise InputError(f"an engine is 'light' or 'chromium', not {unknown[0]!r}")
    return tuple(name for name in ENGINES if name in named)


@dataclass(frozen=True, slots=True)
class Page:
    """A downloaded page, for `Gate.decide_many`."""

    html: bytes | str
    url: str | None = None
    content_type: str | None = None
    status: int = 200
    location: str | None = None
    """The `Location` header of a 3xx response."""
    headers: Headers | None = field(default=None, hash=False)
    """The response's headers. Those that bear on a decision are kept, as text under lower-case names.

    They stand in for `content_type` and `location` where those are not given.
    """

    def __post_init__(self) -> None:
        if not isinstance(self.html, bytes | str):
            raise InputError(f"html must be bytes or str, not {type(self.html).__name__}")
        if not isinstance(self.status, int):
            raise InputError(f"status must be a whole number, not {self.status!r}")
        for name in ("url", "content_type", "location"):
            if not isinstance(getattr(self, name), str | None):
                raise InputError(f"{name} must be str or None, not {type(getattr(self, name)).__name__}")
        if self.headers is not None:
            headers = relevant_headers(self.headers)
            object.__setattr__(self, "headers", headers)
            object.__setattr__(self, "content_type", self.content_type or headers.get("content-type"))
            object.__setattr__(self, "location", self.location or headers.get("location"))

    @classmethod
    def of(cls, page: "Page | bytes | str | Mapping[str, Any] | tuple[Any, ...]") -> "Page":
        """A page from its HTML alone, or from its fields by name or in order."""
        if isinstance(page, Page):
            return page
        try:
            if isinstance(page, Mapping):
                return cls(**{name: page[name] for name in cls.__slots__ if page.get(name) is not None})
            return cls(*page) if isinstance(page, tuple) else cls(page)
        except TypeError:
            raise InputError(
                "a page needs html, and may have url, content_type, status, location and headers"
            ) from None


@dataclass(frozen=True, slots=True)
class Decision:
    """What a crawler should do with one page."""

    action: Action
    probability: float
    """The calibrated chance that rendering gains content, kept when a rule sets the action."""
    reason: str
    """A short stable code; docs/decisions.md lists them."""
    detail: str | None = None
    """What the reason points at: the selector that failed, the kind of wall, the content type."""
    redirect_to: str | None = None
    frameworks: tuple[str, ...] = ()
    model_version: str = ""
    explanation: tuple[str, ...] | None = None
    """The main reasons in plain words, strongest first; None unless asked for."""
    next_engine: EngineName | None = None
    """The engine to try first. None unless the action is `render` and the caller has named its engines."""

    error: ClassVar[None] = None

    @property
    def needs_js(self) -> bool:
        return self.action == "render"

    def to_dict(self) -> dict[str, Any]:
        """The fields of every JSON, CSV and Parquet result."""
        return {
            "action": self.action,
            "needs_js": self.needs_js,
            "probability": self.probability,
            "reason": self.reason,
            "detail": self.detail,
            "redirect_to": self.redirect_to,
            "frameworks": list(self.frameworks),
            "model_version": self.model_version,
            "explanation": None if self.explanation is None else list(self.explanation),
            **({"next_engine": self.next_engine} if self.next_engine else {}),
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Decision":
        """The inverse of `to_dict`. Unknown fields are ignored, so an old client reads a new service."""
        explanation = fields.get("explanation")
        return cls(
            action=fields["action"],
            probability=fields["probability"],
            reason=fields["reason"],
            detail=fields.get("detail"),
            redirect_to=fields.get("redirect_to"),
            frameworks=tuple(fields.get("frameworks") or ()),
            model_version=fields.get("model_version") or "",
            explanation=None if explanation is None else tuple(explanation),
            next_engine=fields.get("next_engine"),
        )


@dataclass(frozen=True, slots=True)
class Observation:
    """What one render showed."""

    label: str | None
    """"render", "static" or "redirect"; None when the pair is unusable."""
    unusable: str | None
    audit: bool
    """The gate had asked for this render as an audit."""
    text_gain: float
    link_gain: float
    stored: bool = True
    """False when site memory could not keep the report."""
    next_engine: EngineName | None = None
    """The engine to try now, or None when this render is enough."""
    partial: str | None = None
    """Why the page may hold more than this render shows: the engine's own code, `failed` or `unfinished`."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Failure:
    """Stands in a batch's results for a page that could not be decided."""

    error: str
    reason: str
    """The `code` of the error."""

    action: ClassVar[None] = None
    probability: ClassVar[None] = None
    needs_js: ClassVar[bool] = False

    @classmethod
    def of(cls, error: JsgateError) -> "Failure":
        return cls(str(error), error.code)

    def to_dict(self) -> dict[str, Any]:
        return {"action": None, "reason": self.reason, "error": self.error}
