"""Turns a page from a file, an archive or the web into a `Loaded`, which the scorer takes."""

from dataclasses import dataclass

from jsgate.decision import Failure, Page
from jsgate.errors import InputError
from jsgate.features.html.limits import MAX_BYTES
from jsgate.files.streams import has_suffix, open_bytes
from jsgate.files.warc_reader import StoredResponse
from jsgate.serving.batch.inputs import ARCHIVE_START
from jsgate.web.fetch.fetched import Fetched, FetchError


@dataclass(frozen=True, slots=True)
class Loaded:
    """A page, or the failure to get it, with the facts about its origin that go into its row."""

    url: str | None
    page: Page | Failure
    source: str | None = None
    status: int | None = None
    truncated: bool = False


def load_file(name: str, location: str) -> Loaded:
    try:
        with open_bytes(location) as stream:
            html = stream.read(MAX_BYTES + 1)  # The extra byte lets the gate refuse a larger file.
            if ARCHIVE_START.match(html):
                raise InputError("this is an archive, not a page; `jsgate score` reads archives")
    except InputError as error:
        return Loaded(name, Failure.of(error), name)
    kind = "application/xhtml+xml" if has_suffix(name, ".xhtml") else None
    return Loaded(name, Page(html, content_type=kind), name)


def load_fetched(result: Fetched | FetchError, source: str | None = None) -> Loaded:
    if isinstance(result, FetchError):
        return Loaded(result.url, Failure.of(result), source)
    page = Page(result.body, result.final_url, result.content_type, result.status, headers=result.headers)
    return Loaded(result.url, page, source, result.status, result.truncated)


def load_stored(response: StoredResponse, source: str) -> Loaded:
    page = (
        Failure(response.error, "no_body")
        if response.error
        else Page(
            response.body,
            response.url,
            response.content_type,
            response.status,
            response.location,
            response.headers,
        )
    )
    return Loaded(response.url, page, source, response.status, response.truncated)
