"""The service's settings. They reach the workers, and a Bento, as JSGATE_* environment variables."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, StringConstraints

from jsgate.options import MemoryOptions, TradeoffOptions
from jsgate.serving.service import limits
from jsgate.serving.service.messages import model_of, validate

# A secret read from a file ends in a newline, which no header can carry.
_Token = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _variable(name: str) -> str:
    return f"JSGATE_{name.upper()}"


class Settings(model_of(TradeoffOptions, MemoryOptions), frozen=True):  # type: ignore[misc,call-arg]
    """One field for each option of `jsgate serve`, except the host and the port."""

    workers: PositiveInt = 1
    model: str | None = None
    memory: str | None = Field(None, repr=False)
    reload_interval: PositiveFloat = limits.RELOAD_SECONDS
    token: _Token | None = Field(None, repr=False)
    max_body: PositiveInt = limits.MAX_BODY_BYTES
    max_batch: PositiveInt = limits.MAX_BATCH_PAGES
    concurrency: PositiveInt = limits.CONCURRENCY

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        """An empty variable counts as unset. An empty token is an error, so a lost secret opens nothing."""
        values = {name: environment.get(_variable(name)) for name in cls.model_fields}
        return validate(cls, {name: value for name, value in values.items() if value or name == "token"})

    def to_environment(self) -> dict[str, str]:
        return {_variable(name): str(value) for name, value in self if value is not None}
