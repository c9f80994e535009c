"""The light engine: a few kept processes, which share connections and a cache of scripts."""

import asyncio
from collections.abc import Collection

from jsgate.errors import InputError
from jsgate.extras import needs_extra
from jsgate.web.engines.light.cache import ResponseCache
from jsgate.web.engines.light.network import PageNetwork
from jsgate.web.engines.light.program import accepts, find_program, user_agent_of
from jsgate.web.fetch.fetched import Fetched
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.fetch.transport import Transport
from jsgate.web.rendering import RenderError, Rendering

with needs_extra("light"):
    from jsgate.web.engines.light.process import LightProcess
    from jsgate.web.engines.light.tab import Tab


class LightEngine:
    """Renders up to `workers` pages at once, each within `timeout` seconds. Use it on one event loop.

    A process starts when a page first needs it. Of `load`, only "trackers" matters, since this engine has no
    use for images, fonts or media. Given the fetcher's `transport`, it loads a page's scripts over the connection
    that brought the page, which saves a TLS handshake. Closing the engine then closes that transport too.
    """

    def __init__(
        self,
        fetching: FetchSettings,
        *,
        timeout: float,
        workers: int,
        load: Collection[str] = (),
        transport: Transport | None = None,
    ) -> None:
        with needs_extra("light"):
            if not (program := find_program()):
                raise ModuleNotFoundError(name="lightpanda")
        if not accepts(user_agent_of(fetching)):
            raise InputError(
                "the light engine takes only a user agent in plain ASCII and without 'Mozilla'; "
                "choose another, or use the Chromium engine"
            )
        self._program = program
        self._fetching = fetching
        self._timeout = timeout
        self._load = load
        self._slots = asyncio.Semaphore(workers)
        self._processes: set[LightProcess] = set()
        self._idle: list[LightProcess] = []
        self._transport = transport or Transport(fetching)
        self._cache = ResponseCache()

    async def render(self, fetched: Fetched, named_url: str) -> Rendering:
        """Run the scripts of a fetched page. Raises `RenderError`, or `LimitError` for too large a DOM."""
        async with self._slots:
            while True:
                was_kept = bool(self._idle)
                process = self._idle.pop() if was_kept else await self._new_process()
                shared = self._fetching, self._load, self._transport, self._cache
                tab = Tab(process, PageNetwork(fetched, named_url, *shared))
                try:
                    return await tab.render(fetched.final_url, self._timeout)
                except RenderError:
                    if tab.was_opened or not was_kept:  # Otherwise the process had died while it was idle.
                        raise
                finally:
                    if tab.closed_cleanly and not process.is_worn():
                        self._idle.append(process)
                    else:
                        await self._end(process)

    async def aclose(self) -> None:
        self._idle.clear()
        await asyncio.gather(*map(self._end, list(self._processes)))
        await self._transport.aclose()

    async def _new_process(self) -> LightProcess:
        self._processes.add(process := LightProcess())
        try:
            await process.start(self._program, self._fetching)
        except BaseException:
            await self._end(process)
            raise
        return process

    async def _end(self, process: LightProcess) -> None:
        await process.aclose()
        self._processes.discard(process)
