"""What goes into the gate and what comes out."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal, get_args

from jsgate.errors import InputError, JsgateError
from jsgate.features.outcomes.headers import Headers, relevant_headers

Action = Literal["render", "static", "redirect", "blocked", "skip"]
EngineName = Literal["light", "chromium"]
ENGINES: tuple[EngineName, ...] = get_args(EngineName)
"""The engines in the order in which a page tries them, which is cheapest first."""
Engines = EngineName | Iterable[EngineName] | None


def check_engines(engines: Engines) -> tuple[EngineName, ...]:
    """The engines that a caller named, cheapest first. Raises `InputError` for an unknown name."""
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
    """The body, as bytes or as text."""
    url: str | None = None
    """The page's address, which is never fetched."""
    content_type: str | None = None
    """The `Content-Type` header."""
    status: int = 200
    """The HTTP status."""
    location: str | None = None
    """The `Location` header of a 3xx response."""
    headers: Headers | None = field(default=None, hash=False)
    """The response's headers, as any mapping. Only those that affect a decision are kept.

    They supply `content_type` and `location` if you leave those out.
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
        """Make a page from its HTML alone, or from a mapping or a tuple of its fields."""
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
    """One of `render`, `static`, `redirect`, `blocked` and `skip`."""
    probability: float
    """The chance that a render adds text or links. It is given even when a rule chose the action."""
    reason: str
    """A stable code for the cause of the action. `jsgate.codes.REASONS` lists them."""
    detail: str | None = None
    """What the reason refers to, such as a status, a header, a media type or a selector."""
    redirect_to: str | None = None
    """Where a redirect leads. The address is absolute if you gave the page's URL."""
    frameworks: tuple[str, ...] = ()
    """The frameworks and site builders whose marks the page carries."""
    model_version: str = ""
    """A digest of the model that decided."""
    explanation: tuple[str, ...] | None = None
    """What was seen in the page, in plain words and strongest first, if you asked with `explain`."""
    next_engine: EngineName | None = None
    """The engine to try first, if the action is `render` and you have named your engines."""

    error: ClassVar[None] = None

    @property
    def needs_js(self) -> bool:
        """Whether the action is `render`."""
        return self.action == "render"

    def to_dict(self) -> dict[str, Any]:
        """The decision as it appears in every JSON, CSV and Parquet result."""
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
        """The inverse of `to_dict`. It ignores unknown fields, so that an old client can read a newer service."""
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
    """What one render showed, as `observe` gives it."""

    label: str | None
    """`render` if the render gained content, or else `static` or `redirect`. None if that cannot be told."""
    unusable: str | None
    """Why there is no label."""
    audit: bool
    """Whether the gate had asked for this render as an audit."""
    text_gain: float
    """The share of the rendered page's words that are new."""
    link_gain: float
    """The share of the rendered page's links that are new."""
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
    """What a batch gives in place of a decision, for a page that could not be decided."""

    error: str
    """What went wrong, in words."""
    reason: str
    """The same as a stable code."""

    action: ClassVar[None] = None
    probability: ClassVar[None] = None
    needs_js: ClassVar[bool] = False

    @classmethod
    def of(cls, error: JsgateError) -> "Failure":
        return cls(str(error), error.code)

    def to_dict(self) -> dict[str, Any]:
        return {"action": None, "reason": self.reason, "error": self.error}
