"""What a user may set for the visits of a reader, a crawl or an adapter."""

from collections.abc import Sequence
from dataclasses import dataclass

from jsgate.errors import InputError
from jsgate.options import MemoryOptions, TradeoffOptions
from jsgate.tradeoff import Tradeoff
from jsgate.visit import ENGINE_CHOICES
from jsgate.web.rendering import SETTLE_TIMEOUT


@dataclass(frozen=True, kw_only=True)
class GateSettings(MemoryOptions, TradeoffOptions):
    """The settings that the reader, the crawl and both adapters share. A bad one is refused at the start.

    `Reader` takes them as keywords, and Crawlee as the fields of `GateSettings`. In Scrapy, write `JSGATE_` and the
    name in capitals, as in `JSGATE_LOG_ONLY`.
    """

    model: str | None = None
    require: Sequence[str] = ()
    always_render: Sequence[str] = ()
    never_render: Sequence[str] = ()
    log_only: bool = False
    """Decide, log and count, but render nothing."""
    max_renders: int | None = None
    render_timeout: float = SETTLE_TIMEOUT
    engine: str = "chromium"
    """"chromium", "light", or "auto" for both. The reader and the crawl default to "auto"."""
    expand: bool = False
    """Press "load more" and open tabs, which only Chromium does."""
    service: str | None = None
    """The address of a `jsgate serve` to decide on. While it is down, pages stay static."""
    token: str | None = None
    """The bearer token of that service."""
    observe: bool = False
    """Report renders to the service's site memory."""

    def __post_init__(self) -> None:
        Tradeoff.of(self)  # Refuses a bad one now, and not on every page.
        if not self.render_timeout > 0:
            raise InputError(f"the render timeout must be above 0, not {self.render_timeout}")
        if self.max_renders is not None and self.max_renders < 0:
            raise InputError(f"max_renders must be 0 or more, not {self.max_renders}")
        if self.engine not in ENGINE_CHOICES:
            raise InputError(f"engine must be one of {', '.join(ENGINE_CHOICES)}, not {self.engine!r}")
        if self.expand and self.engine == "light":
            raise InputError("expand needs Chromium, so it does not go with the engine 'light'")
        if self.service and (self.model or self.memory_on):
            raise InputError(
                "with a service, give the model, the memory and save_rows to `jsgate serve` instead"
            )
        if self.observe and not (self.service or self.memory_on):
            raise InputError("observing needs site memory, or a service that has it")
        if self.save_audits and not self.learns:
            raise InputError("saving audits needs site memory")

    @property
    def learns(self) -> bool:
        """Whether renders are reported to a site memory."""
        return self.memory_on or self.observe
