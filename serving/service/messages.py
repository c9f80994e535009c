"""The fields that each route takes. These models check each request, and also give the OpenAPI document."""

import json
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, Field, SkipValidation, ValidationError, create_model

from jsgate.decision import EngineName
from jsgate.errors import InputError, LimitError
from jsgate.features.html.urls import without_login
from jsgate.options import Kind, OptionGroup, TradeoffOptions
from jsgate.serving.service.limits import MAX_JSON_STRUCTURE

_Model = TypeVar("_Model", bound=BaseModel)
Share = Annotated[float, Field(ge=0, le=1)]
Url = Annotated[str, AfterValidator(without_login)]
"""A login is dropped on arrival, so that it reaches no answer, log or file."""
_TYPES: dict[Kind, Any] = {"share": Share, "flag": bool, "file": str, "folder": str}


def model_of(*groups: type[OptionGroup]) -> type[BaseModel]:
    """Make a pydantic base class with a field for each option of these groups."""
    declared: dict[str, Any] = {
        name: (_TYPES[kind] | None if default is None else _TYPES[kind], Field(default, description=meaning))
        for group in groups
        for name, kind, default, meaning in group.options()
    }
    return create_model("Declared", **declared)


class CallerEngines(BaseModel, extra="forbid"):
    engines: list[EngineName] | EngineName | None = Field(
        None, description="The engines that you have. The answer then says which to try."
    )


class Options(CallerEngines, model_of(TradeoffOptions)):  # type: ignore[misc]
    """How to decide. Give at most one of `threshold`, `recall` and `budget`."""

    explain: bool = Field(False, description="Add the main reasons in plain words.")
    render: bool | None = Field(
        None,
        description="Your own answer for a page that is no wall or redirect. It spends no budget or audit.",
    )
    require: list[str] | str | None = Field(
        None, description="CSS or XPath that must match content in the static page, or the answer is render."
    )


class SinglePageOptions(Options):
    checks: bool = Field(True, description="False keeps site memory from asking for a check or an audit.")


class PageFacts(BaseModel, extra="forbid"):
    """What the crawler knows of a page besides its body."""

    url: Url | None = Field(None, description="The page's address. It is never fetched.")
    content_type: str | None = Field(None, description="The Content-Type that the page came with.")
    status: int = Field(200, ge=100, le=999, description="The HTTP status that the page came with.")
    location: str | None = Field(None, description="The Location header of a 3xx response.")


class JsonPage(PageFacts):
    html: str = Field(description="The static page.")
    headers: dict[str, str | list[str]] | None = Field(
        None, description="The headers that the page came with. Refresh and a challenge's headers count."
    )


class RawQuery(SinglePageOptions, PageFacts):
    """The query of /v1/predict."""

    header: list[str] = Field(
        [], description="A header that the page came with, as `Name: value`. Repeatable."
    )

    def arguments(self) -> dict[str, Any]:
        """Return the fields as keywords for `Gate.decide`."""
        arguments = dict(vars(self))
        headers: dict[str, list[str]] = {}
        for line in arguments.pop("header"):
            name, colon, value = line.partition(":")
            if not colon:
                raise InputError("header: write it as `Name: value`")
            headers.setdefault(name, []).append(value)
        return arguments | {"headers": headers or None}


class PredictRequest(SinglePageOptions, JsonPage):
    """One page."""


class BatchRequest(Options):
    """Many pages. Each is checked by itself, so that a bad one fails alone."""

    pages: list[SkipValidation[JsonPage]]


class ObserveRequest(CallerEngines):
    """A page before and after the crawler rendered it."""

    url: Url = Field(description="The page's address.", examples=["https://example.com/"])
    static: str = Field(description="The HTML as it was downloaded.")
    rendered: str | None = Field(description="The DOM after JavaScript ran, or null if `engine` failed.")
    rendered_url: Url | None = Field(None, description="Where the render ended, if that is not `url`.")
    engine: EngineName | None = Field(None, description="Whose render it is. The default is a full browser.")
    partial: str | None = Field(
        None, max_length=100, description="The engine's reason to think that the page holds more."
    )
    content_type: str | None = Field(None, description="The Content-Type that the page came with.")
    refused: list[tuple[str, str]] = Field(
        [], description="The render's failed requests, as [resource type, URL]."
    )
    missing: list[tuple[str, str]] = Field([], description="Those that were answered with 404 or 410.")
    asked_for_data: bool = Field(False, description="Whether the page's scripts asked a server for data.")


class LookAgainRequest(CallerEngines, model_of(TradeoffOptions)):  # type: ignore[misc]
    """Pages that the crawler left static."""

    urls: list[Url] = Field(description="Their addresses, as they were given for the decision.")


class ReleaseRequest(BaseModel, extra="forbid"):
    """A render that was asked for and will not be reported."""

    url: Url = Field(description="The page's address.", examples=["https://example.com/"])


def validate(model: type[_Model], fields: object) -> _Model:
    """Check the fields against the model, or raise an `InputError` that names those at fault."""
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
