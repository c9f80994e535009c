"""From a URL to its content in one call: fetch, decide, follow redirects, and render only if needed."""

import asyncio
import threading
import weakref
from collections import OrderedDict
from collections.abc import Collection, Coroutine, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack
from dataclasses import fields
from typing import Any, Self, TypeVar

from jsgate.errors import InputError
from jsgate.features.html.sites import site_of
from jsgate.features.html.urls import normalise_url, without_login
from jsgate.options import DEFAULT_AUDIT_SHARE
from jsgate.serving.read_page import ReadPage, read_page
from jsgate.serving.visiting import open_visitor, page_of
from jsgate.visit.engines import OwnEngines
from jsgate.visit.frames import read_frames
from jsgate.visit.outcome import Visit
from jsgate.visit.second_look import SecondLook
from jsgate.visit.settings import GateSettings
from jsgate.web.fetch.fetcher import Fetched, Fetcher, FetchError, FetchSettings
from jsgate.web.rendering import SKIPPED, RenderSettings

__all__ = ["AsyncReader", "ReadPage", "Reader"]

_T = TypeVar("_T")
_REMEMBERED_SITES = 10_000
_CLOSING_SECONDS = 30


class AsyncReader:
    """Fetches pages, and renders those that need it. Use it with `async with`, on one event loop.

    Any number of reads may run at once. `browser`, `workers` and `load` are as the flags of `jsgate read`. A URL on
    a private address is refused without `allow_private`, since it may have come from a stranger.

    The other `options` are the fields of `GateSettings` and `FetchSettings`. Site memory is on unless `learn` is
    False. Audits are off unless you set `audit_share`, or an option that needs them, such as `recall` or
    `save_rows`.
    """

    def __init__(
        self,
        *,
        browser: str | None = None,
        workers: int = 4,
        load: Collection[str] = (),
        allow_private: bool = False,
        **options: Any,
    ) -> None:
        if workers < 1:
            raise InputError(f"workers must be 1 or more, not {workers}")
        if not set(load) <= set(SKIPPED):
            raise InputError(f"load takes a list of some of {', '.join(SKIPPED)}, not {load!r}")
        fetching, settings = _read_options(options)
        self._allow_private = allow_private
        self._fetcher = Fetcher(fetching)
        rendering = RenderSettings(
            browser, settings.render_timeout, load=frozenset(load), expand=settings.expand, frames=True
        )
        self._engines = OwnEngines(settings.engine, self._fetcher, rendering, workers)
        self._resources = ExitStack()
        self._visitor = self._resources.enter_context(open_visitor(settings))
        self._second_look = SecondLook(self._visitor)
        self._first_urls: OrderedDict[str, str] = OrderedDict()
        self._reads: set[asyncio.Task[ReadPage]] = set()
        self._closed = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    async def read(self, url: str, *, render: bool | None = None) -> ReadPage:
        """The page at `url`. `render` chooses between static and render in the gate's place.

        Raises a `JsgateError` if there is no whole response, or the page is past a limit.
        """
        if self._closed:
            raise InputError("this reader is closed")
        if not isinstance(url, str):
            raise InputError(f"read takes one URL as text, not {type(url).__name__}")
        reading = asyncio.create_task(self._read(url, render))
        self._reads.add(reading)
        reading.add_done_callback(self._reads.discard)
        return await reading

    async def look_again(self) -> list[str]:
        """The pages that were read static and that site memory would render by now. Each is named once."""
        return await asyncio.to_thread(self._second_look.take_due, self._engines.at_hand)

    async def aclose(self) -> None:
        """Cancels the reads that are under way."""
        self._closed = True
        for reading in self._reads:
            reading.cancel()
        await asyncio.gather(*self._reads, return_exceptions=True)
        await self._engines.aclose()
        await self._fetcher.__aexit__()
        self._resources.close()

    async def _read(self, url: str, render: bool | None) -> ReadPage:
        named_url = normalise_url(url)
        fetched, visit = await self._follow(named_url, named_url, self._allow_private, render)
        self._second_look.note(fetched.final_url, visit.outcome, url)
        frames = await read_frames(
            visit, lambda frame: self._follow(frame, named_url, fetched.private, render)
        )
        settings = self._fetcher.settings
        return await asyncio.to_thread(read_page, without_login(url), fetched, visit, settings, frames)

    async def _follow(
        self, url: str, named_url: str, allow_private: bool, render: bool | None
    ) -> tuple[Fetched, Visit]:
        """The fetcher follows HTTP redirects, and this follows those of a refresh or a script."""
        most = self._fetcher.settings.max_redirects
        for _ in range(most + 1):
            try:
                fetched = await self._fetcher.fetch(url, named_url=named_url, allow_private=allow_private)
            except FetchError as error:
                if error.code == "private_address" and url == named_url and not error.redirected:
                    advice = (
                        "is a private address; to read such addresses, pass allow_private=True to the reader"
                    )
                    raise FetchError(error.code, f"{error.url} {advice}", url) from None
                raise
            if fetched.passing_failure == "truncated":
                raise FetchError("truncated", "the page was cut short in transfer", fetched.url)
            renderer, checks = self._engines.renderer(fetched, named_url), self._knows_site(fetched.final_url)
            visit = await self._visitor.visit(page_of(fetched), renderer, render=render, checks=checks)
            if not (target := visit.outcome.decision.redirect_to):
                return fetched, visit
            url, allow_private = target, fetched.private
        raise FetchError("too_many_redirects", f"more than {most} redirects", fetched.url)

    def _knows_site(self, url: str) -> bool:
        """Whether another page of the site has been read. A check pays off only on a site's later pages."""
        site = site_of(url)
        if self._first_urls.setdefault(site, url) != url:
            self._first_urls[site] = ""  # From now on the first page may be checked too.
        if len(self._first_urls) > _REMEMBERED_SITES:
            self._first_urls.popitem(last=False)
        return self._first_urls.get(site) != url


class Reader:
    """`AsyncReader` for plain code, with the same keywords. Threads may share one.

    It works in a thread of its own, so it may be called where an event loop is running, as in a notebook.
    One that is not closed closes when it is dropped or the program ends.
    """

    def __init__(self, **options: Any) -> None:
        self._reader = AsyncReader(**options)
        self._thread = _LoopThread()
        self._close = weakref.finalize(self, self._thread.stop, self._reader)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def read(self, url: str, *, render: bool | None = None) -> ReadPage:
        """As `AsyncReader.read`."""
        return self._thread.run(self._reader.read(url, render=render))

    def look_again(self) -> list[str]:
        """As `AsyncReader.look_again`."""
        return self._thread.run(self._reader.look_again())

    def close(self) -> None:
        self._close()


class _LoopThread:
    """An event loop in a thread that starts at its first use, so that a process may fork before that."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: tuple[asyncio.AbstractEventLoop, threading.Thread] | None = None
        self._stopped = False

    def run(self, work: Coroutine[Any, Any, _T]) -> _T:
        with self._lock:
            if self._stopped:
                work.close()
                raise InputError("this reader is closed")
            if self._running is None:
                loop = asyncio.new_event_loop()
                self._running = (
                    loop,
                    threading.Thread(target=_serve, args=(loop,), name="jsgate", daemon=True),
                )
                self._running[1].start()
            future = asyncio.run_coroutine_threadsafe(work, self._running[0])
        try:
            return future.result()
        except CancelledError:
            raise InputError("this reader was closed during the read") from None
        finally:
            future.cancel()  # After Ctrl-C.

    def stop(self, reader: AsyncReader) -> None:
        with self._lock:
            self._stopped = True
        if self._running is None:
            reader._resources.close()  # Nothing else has been opened.
            return
        loop, thread = self._running
        closing = asyncio.run_coroutine_threadsafe(reader.aclose(), loop)
        closing.add_done_callback(lambda _: loop.call_soon_threadsafe(loop.stop))
        if thread is not threading.current_thread():  # The garbage collector calls from any thread.
            thread.join(_CLOSING_SECONDS)


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    try:
        loop.run_forever()
    finally:
        loop.close()


def _read_options(options: dict[str, Any]) -> tuple[FetchSettings, GateSettings]:
    fetching = {each.name: options.pop(each.name) for each in fields(FetchSettings) if each.name in options}
    if unknown := options.keys() - {each.name for each in fields(GateSettings)}:
        raise InputError(f"a reader has no option {min(unknown)!r}")
    for name in fetching.keys() & {"headers", "cookies"}:
        given = fetching[name] or ()
        fetching[name] = tuple(given.items() if isinstance(given, Mapping) else given)
    if isinstance(options.get("memory"), bool):  # As `Gate` takes it.
        options["learn"] = options.pop("memory")
    options.setdefault("engine", "auto")
    options.setdefault("learn", not options.get("service"))
    # Audits render pages that do not need it, so they are for the options that rest on them.
    needs_audits = any(options.get(name) for name in ("skip_repeats", "recall", "save_audits", "save_rows"))
    options.setdefault("audit_share", DEFAULT_AUDIT_SHARE if needs_audits else 0)
    return FetchSettings(**fetching), GateSettings(**options)
