"""The engines that jsgate starts itself, each when a page first needs it."""

import logging
import time
from functools import partial
from importlib.util import find_spec
from typing import Protocol
from urllib.parse import urlsplit

from jsgate.decision import EngineName
from jsgate.errors import InputError, MissingExtraError
from jsgate.extras import needs_extra
from jsgate.visit.attempt import Renderer
from jsgate.web.engines.light.program import can_run, find_program
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.fetch.fetcher import Fetcher, FetchSettings
from jsgate.web.fetch.transport import Transport
from jsgate.web.rendering import BrowserError, Rendering, RenderSettings

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LAUNCHES = 60
"""A launch that failed costs as much as a render, and the next would most likely fail too."""


class _Engine(Protocol):
    async def render(self, fetched: Fetched, named_url: str) -> Rendering: ...
    async def aclose(self) -> None: ...


def choose_engines(
    choice: str, fetching: FetchSettings, *, expand: bool, has_chromium: bool
) -> tuple[EngineName, ...]:
    """The engines that `choice` allows and that can be had, cheapest first. Only Chromium can expand a page."""
    chromium: tuple[EngineName, ...] = ("chromium",) if has_chromium else ()
    if choice == "chromium" or expand:
        return chromium
    if can_run(fetching):
        return ("light",) if choice == "light" else ("light", *chromium)
    if choice == "light":
        _light_engine(fetching, RenderSettings(), 1)  # This raises the error that says why it cannot run.
    return chromium


def _light_engine(
    fetching: FetchSettings, settings: RenderSettings, workers: int, transport: Transport | None = None
) -> _Engine:
    from jsgate.web.engines.light.engine import LightEngine

    return LightEngine(
        fetching, timeout=settings.timeout, workers=workers, load=settings.load, transport=transport
    )


def _chromium_engine(fetching: FetchSettings, settings: RenderSettings, workers: int) -> _Engine:
    with needs_extra("browser"):
        from jsgate.web.engines.chromium.engine import ChromiumEngine

    return ChromiumEngine(fetching, settings, workers)


class OwnEngines:
    """`choice` is one of `ENGINE_CHOICES`, and `workers` is the most pages that each engine renders at once."""

    def __init__(self, choice: str, fetcher: Fetcher, settings: RenderSettings, workers: int) -> None:
        self._fetcher, self._settings, self._workers = fetcher, settings, workers
        self._names = choose_engines(
            choice, fetcher.settings, expand=settings.expand, has_chromium=bool(find_spec("playwright"))
        )
        self._could_use_light = choice != "chromium" and not settings.expand
        self._started: dict[EngineName, _Engine] = {}
        self._why_no_browser = ""
        self._next_launch = 0.0

    @property
    def at_hand(self) -> tuple[EngineName, ...]:
        """Cheapest first. Chromium is left out for a while after it has failed to start."""
        return tuple(name for name in self._names if name == "light" or time.monotonic() >= self._next_launch)

    def renderer(self, fetched: Fetched, named_url: str) -> Renderer:
        """`named_url` is the URL with which the user's credentials were given."""
        return Renderer(self.at_hand, partial(self._render, fetched, named_url))

    async def aclose(self) -> None:
        while self._started:
            await self._started.popitem()[1].aclose()

    async def _render(self, fetched: Fetched, named_url: str, name: EngineName) -> Rendering:
        if self._could_use_light and not (self._names or find_program()):
            self._note_no_browser('no engine is installed. In a jsgate checkout, run: pip install ".[light]"')
        if name == "chromium" and time.monotonic() < self._next_launch:
            raise BrowserError(self._why_no_browser)
        try:
            engine = self._engine(name)
            async with self._fetcher.turn(fetched.final_url):
                rendering = await engine.render(fetched, named_url)
        except (BrowserError, InputError, MissingExtraError) as error:
            if name == "light":
                raise
            self._note_no_browser(str(error))
            raise BrowserError(str(error)) from error
        failing_hosts = {urlsplit(url).netloc for _, url in rendering.refused}
        if rendering.passing_failure and urlsplit(fetched.final_url).netloc in failing_hosts:
            self._fetcher.back_off(fetched.final_url)
        return rendering

    def _note_no_browser(self, why: str) -> None:
        if why != self._why_no_browser:
            logger.warning("A page needs a browser: %s", why)
        self._why_no_browser, self._next_launch = why, time.monotonic() + _SECONDS_BETWEEN_LAUNCHES

    def _engine(self, name: EngineName) -> _Engine:
        if name not in self._started:
            options = self._fetcher.settings, self._settings, self._workers
            self._started[name] = (
                _light_engine(*options, self._fetcher.transport)
                if name == "light"
                else _chromium_engine(*options)
            )
        return self._started[name]
