"""Fetches and renders a list of URLs into a folder of captures, resuming where an earlier run stopped."""

import asyncio
import json
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from jsgate.errors import InputError, LimitError
from jsgate.features.copy import Copy
from jsgate.features.html.urls import normalise_url, without_login
from jsgate.files.warc_reader import read_records
from jsgate.files.warc_writer import CaptureWriter
from jsgate.visit.attempt import attempt_render
from jsgate.visit.engines import OwnEngines
from jsgate.web.fetch.fetched import is_passing
from jsgate.web.fetch.fetcher import Fetched, Fetcher, FetchError, FetchSettings
from jsgate.web.rendering import BrowserError, RenderError, RenderSettings

CAPTURES_FILE = "captures.warc.gz"
FAILURES_FILE = "failures.jsonl"


@dataclass(slots=True)
class CollectionCounts:
    """What a folder holds, over all the runs that wrote to it."""

    rendered: int = 0
    unsettled: int = 0
    """Of the rendered pages, those that had not settled."""
    failures: Counter[str] = field(default_factory=Counter)


async def check_browser(fetching: FetchSettings, rendering: RenderSettings) -> None:
    """Raise `BrowserError` unless the browser that would render the pages can be started or reached."""
    from jsgate.web.engines.chromium.engine import ChromiumEngine

    async with ChromiumEngine(fetching, rendering) as engine:
        await engine.start()


class Collection:
    """A folder of captures. What is already done is read from the WARC file itself, so nothing can get out of step."""

    def __init__(self, folder: Path, *, overwrite: bool = False) -> None:
        self.tally = CollectionCounts()
        self._writer = CaptureWriter(folder / CAPTURES_FILE, overwrite=overwrite)
        self._failures = (folder / FAILURES_FILE).open("w", encoding="utf-8", buffering=1)
        self._done: set[str] = set()
        self._to_retry: dict[str, dict[str, str]] = {}
        """The failures that may be temporary. A later capture of the same URL replaces one."""
        for record in read_records(self._writer.path):
            if record.type == "metadata":
                self._count(json.loads(record.block))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self._writer.close()
        self._failures.writelines(json.dumps(failure) + "\n" for failure in self._to_retry.values())
        self._failures.close()

    def missing(self, urls: Iterable[str]) -> list[str]:
        """The URLs that are not here yet or met a temporary failure, each once however it is spelled."""
        wanted: dict[str, str] = {}
        for url in urls:
            wanted.setdefault(_identity(url), url)
        return [url for identity, url in wanted.items() if identity not in self._done]

    async def collect(
        self,
        urls: Iterable[str],
        fetching: FetchSettings,
        rendering: RenderSettings,
        *,
        workers: int,
        advance: Callable[[int], None],
    ) -> None:
        """Add one capture for each URL, with `workers` browsers at work."""
        free = asyncio.Semaphore(workers)

        async def add(page: Fetched | FetchError, engines: OwnEngines) -> None:
            if isinstance(page, FetchError):
                self._store_failure(page.url, page.code, str(page))
            # Hosts with no rewrite rules serve working apps with 404.
            elif page.status >= 400 and not (page.status == 404 and page.is_html()):
                self._store_failure(page.url, f"status_{page.status}", f"the status is {page.status}")
            elif not (page.is_html() or page.passing_failure):
                self._store_failure(page.url, "not_html", f"the body ({page.content_type}) is not HTML")
            else:
                await self._capture(page, engines)
            advance(1)
            free.release()

        async with (
            Fetcher(fetching) as fetcher,
            # Chromium is the ground truth, so the light engine is never used.
            aclosing(OwnEngines("chromium", fetcher, rendering, workers)) as engines,
            aclosing(fetcher.fetch_each(urls)) as pages,
        ):
            try:
                async with asyncio.TaskGroup() as tasks:
                    async for _, page in pages:
                        await free.acquire()
                        tasks.create_task(add(page, engines))
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None

    async def _capture(self, page: Fetched, engines: OwnEngines) -> None:
        metadata: dict[str, Any] = {"url": page.url}
        attachments: dict[str, str | bytes] = {}
        static, rendered = Copy(page.body, page.final_url, page.content_type), None
        try:
            attachments |= _texts("static", static)
            if page.truncated:
                raise RenderError("truncated", "the response stops short of its end")
            renderer = engines.renderer(page, page.named_url)
            attempt = await attempt_render(static, page.status, renderer, "chromium")
            if not attempt.ran:
                raise BrowserError(attempt.message)
            metadata |= attempt.rendering.metadata() if attempt.rendering else {}
            # A partial render is of use to a reader, but a label needs the whole page.
            if attempt.failure:
                raise RenderError(attempt.failure, attempt.message)
            assert attempt.copy and attempt.rendering
            attachments |= {**_texts("rendered", attempt.copy), **attempt.rendering.screenshots}
            rendered = attempt.rendering.html
        except (RenderError, LimitError) as error:
            metadata |= {"failure": error.code, "message": str(error)}
        self._writer.write(
            page.final_url,
            page.body,
            status=page.status,
            headers=page.headers.multi_items(),
            truncated=page.truncated,
            rendered=rendered,
            attachments=attachments,
            metadata=metadata,
        )
        self._count(metadata)

    def _store_failure(self, url: str, cause: str, message: str) -> None:
        metadata = {"url": url, "failure": cause, "message": message}
        self._writer.write_metadata(url, metadata)
        self._count(metadata)

    def _count(self, metadata: dict[str, Any]) -> None:
        identity = _identity(metadata["url"])
        if replaced := self._to_retry.pop(identity, None):
            self.tally.failures -= Counter([replaced["failure"]])
        if "failure" not in metadata:
            self._done.add(identity)
            self.tally.rendered += 1
            self.tally.unsettled += metadata.get("settled") is False
            return
        failure = {name: metadata[name] for name in ("url", "failure", "message")}
        self.tally.failures[failure["failure"]] += 1
        if is_passing(failure["failure"]):
            self._to_retry[identity] = failure
        else:
            self._done.add(identity)
            print(json.dumps(failure), file=self._failures)


def _identity(url: str) -> str:
    with suppress(InputError):
        url = normalise_url(url)
    return without_login(url)


def _texts(side: str, copy: Copy) -> dict[str, str]:
    return {f"{side}-text": copy.content.text, f"{side}-main-text": copy.main_text}
