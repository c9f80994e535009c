"""What the routes take. These models check each request and also write the OpenAPI document."""

import json
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, SkipValidation, ValidationError, create_model

from jsgate.errors import InputError, LimitError
from jsgate.options import Kind, OptionGroup, TradeoffOptions
from jsgate.serving.service.limits import MAX_JSON_STRUCTURE

_Model = TypeVar("_Model", bound=BaseModel)
Share = Annotated[float, Field(ge=0, le=1)]
_TYPES: dict[Kind, Any] = {"share": Share, "flag": bool, "file": str, "folder": str}


def model_of(*groups: type[OptionGroup]) -> type[BaseModel]:
    """A base class with a field for each option of these groups."""
    declared: dict[str, Any] = {
        name: (_TYPES[kind] | None if default is None else _TYPES[kind], Field(default, description=meaning))
        for group in groups
        for name, kind, default, meaning in group.options()
    }
    return create_model("Declared", **declared)


class Options(model_of(TradeoffOptions), extra="forbid"):  # type: ignore[misc,call-arg]
    """How to decide. Give at most one of `threshold`, `recall` and `budget`."""

    explain: bool = Field(False, description="Add the main reasons in plain words.")
    render: bool | None = Field(
        None,
        description="Your own answer for a page that is no wall or redirect. It spends no budget or audit.",
    )
    require: list[str] | str | None = Field(
        None, description="CSS or XPath that must match content in the static page, or the answer is render."
    )


class PageFacts(BaseModel, extra="forbid"):
    """What the crawler knows of a page besides its body."""

    url: str | None = Field(None, description="The page's address. It is never fetched.")
    content_type: str | None = Field(None, description="The Content-Type that the page came with.")
    status: int = Field(200, ge=100, le=999, description="The HTTP status that the page came with.")
    location: str | None = Field(None, description="The Location header of a 3xx response.")


class JsonPage(PageFacts):
    html: str = Field(description="The static page.")
    headers: dict[str, str | list[str]] | None = Field(
        None, description="The headers that the page came with. Refresh and a challenge's headers count."
    )


class RawQuery(Options, PageFacts):
    """The query of the raw route."""

    header: list[str] = Field(
        [], description="A header that the page came with, as `Name: value`. Repeatable."
    )

    def arguments(self) -> dict[str, Any]:
        """As `Gate.decide` takes them."""
        arguments = dict(vars(self))
        headers: dict[str, list[str]] = {}
        for line in arguments.pop("header"):
            name, colon, value = line.partition(":")
            if not colon:
                raise InputError("header: write it as `Name: value`")
            headers.setdefault(name, []).append(value)
        return arguments | {"headers": headers or None}


class PredictRequest(Options, JsonPage):
    """One page."""


class BatchRequest(Options):
    """Many pages. Each is checked by itself, so that a bad one fails alone."""

    pages: list[SkipValidation[JsonPage]]


class ObserveRequest(BaseModel, extra="forbid"):
    """A page before and after the crawler rendered it."""

    url: str = Field(description="The page's address.", examples=["https://example.com/"])
    static: str = Field(description="The HTML as it was downloaded.")
    rendered: str = Field(description="The DOM after JavaScript ran.")
    content_type: str | None = Field(None, description="The Content-Type that the page came with.")
    refused: list[tuple[str, str]] = Field(
        [], description="The render's failed requests, as [resource type, URL]."
    )
    missing: list[tuple[str, str]] = Field([], description="Those that were answered with 404 or 410.")


class LookAgainRequest(model_of(TradeoffOptions), extra="forbid"):  # type: ignore[misc,call-arg]
    """Pages that the crawler left static."""

    urls: list[str] = Field(description="Their addresses, as they were given for the decision.")


class ReleaseRequest(BaseModel, extra="forbid"):
    """A render that was asked for and will not be reported."""

    url: str = Field(description="The page's address.", examples=["https://example.com/"])


def validate(model: type[_Model], fields: object) -> _Model:
    """The model, or an `InputError` that names the fields at fault."""
    if not isinstance(fields, dict):
        raise InputError("expected a JSON object")
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        faults = error.errors(include_input=False, include_url=False)[:5]
        raise InputError("; ".join(f"{'.'.join(map(str, f['loc']))}: {f['msg']}" for f in faults)) from None


def parse_json(body: bytes) -> dict[str, Any]:
    if len(body) > MAX_JSON_STRUCTURE and _structure_bytes(body) > MAX_JSON_STRUCTURE:
        raise LimitError(f"the JSON has over {MAX_JSON_STRUCTURE:,} bytes outside its strings")
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the body is not JSON: {error}") from None
    if not isinstance(fields, dict):
        raise InputError("the body must be a JSON object")
    return fields


def _structure_bytes(body: bytes) -> int:
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    parts = unescaped.split(b'"', MAX_JSON_STRUCTURE)
    return len(parts) + sum(map(len, parts[::2]))
