"""Turns the arguments of the client's methods into the request bodies that the routes take."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

from jsgate.decision import Decision, EngineName, Engines, Failure, Page, check_engines
from jsgate.errors import InputError, JsgateError
from jsgate.features.copy import Copy
from jsgate.features.html.document import decode
from jsgate.features.html.urls import without_login
from jsgate.serving.service.limits import MAX_BATCH_PAGES, MAX_BODY_BYTES

AnyPage = Page | bytes | str | Mapping[str, Any] | tuple[Any, ...]
Html = bytes | str | Copy


class ObserveOptions(TypedDict, total=False):
    """The keywords of `Gate.observe`."""

    refused: Iterable[Sequence[str]]
    missing: Iterable[Sequence[str]]
    asked_for_data: bool
    engine: EngineName | None
    partial: str | None
    engines: Engines


def given_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the fields that have their default, so that an older service accepts most requests."""
    given = {name: value for name, value in fields.items() if value is not None}
    if given.get("checks"):
        del given["checks"]
    if not given.get("asked_for_data"):
        given.pop("asked_for_data", None)
    if engines := check_engines(given.pop("engines", None)):
        given["engines"] = list(engines)
    if "require" in given:
        require = given["require"]
        given["require"] = [require] if isinstance(require, str) else list(require)
    return given


def json_body(fields: Mapping[str, Any], **last: object) -> bytes:
    """Encode a body. The fields in `last` come at the end, and are sent even if they are None."""
    return json.dumps(given_fields(fields) | last, ensure_ascii=False).encode("utf-8", "replace")


def page_fields(page: Page) -> dict[str, Any]:
    return {
        "url": page.url and without_login(page.url),
        "content_type": page.content_type,
        "status": page.status,
        "location": page.location,
        "headers": {
            name: value
            for name, value in (page.headers or {}).items()
            if name not in ("content-type", "location")
        }
        or None,
    }


def _batch_item(page: AnyPage) -> bytes | Failure:
    try:
        page = Page.of(page)
        return json_body({"html": decode(page.html, page.content_type), **page_fields(page)})
    except JsgateError as error:
        return Failure.of(error)


@dataclass
class Batch:
    """The encoded pages of one request, with a `Failure` in place of each page that cannot be sent."""

    items: list[bytes | Failure]

    def body(self, options: Mapping[str, Any]) -> bytes:
        pages = b",".join(item for item in self.items if isinstance(item, bytes))
        return json_body(options, pages=[]).removesuffix(b"]}") + pages + b"]}"

    def results(self, rows: Iterable[Mapping[str, Any]]) -> list[Decision | Failure]:
        """Read the service's answer to this batch."""
        return self.merge(
            Failure(row["error"], row["reason"]) if row["error"] else Decision.from_dict(row) for row in rows
        )

    def merge(self, results: Iterable[Decision | Failure]) -> list[Decision | Failure]:
        """Put the service's results in the places of the pages that were sent."""
        answers = list(results)
        return [answers.pop(0) if isinstance(item, bytes) else item for item in self.items]


def batches(pages: Iterable[AnyPage]) -> Iterator[Batch]:
    if isinstance(pages, bytes | str | Mapping):
        raise InputError("decide_many takes a list of pages; use decide for one")
    items: list[bytes | Failure] = []
    size = 0
    for item in map(_batch_item, pages):
        length = len(item) if isinstance(item, bytes) else 0
        if items and (len(items) == MAX_BATCH_PAGES or size + length > MAX_BODY_BYTES // 2):
            yield Batch(items)
            items, size = [], 0
        items.append(item)
        size += length
    if items:
        yield Batch(items)


def page_of(html: Html, *fields: Any) -> Page:
    """Make a `Page`, with `fields` as its further arguments. As in the gate, a `Copy` keeps its content type."""
    if not isinstance(html, Copy):
        return Page(html, *fields)
    page = Page(html.html, *fields)
    return replace(page, url=page.url or html.url, content_type=html.content_type)


def report_body(static: Page, rendered: Html | None, options: Mapping[str, Any]) -> bytes:
    """The body for /observe."""
    url = static.url and without_login(static.url)
    fields = {
        "url": url,
        "static": decode(static.html, static.content_type),
        "content_type": static.content_type,
    }
    failed = {name: list(options.get(name, ())) or None for name in ("refused", "missing")}
    if isinstance(rendered, Copy) and rendered.url and rendered.url != static.url:
        fields["rendered_url"] = without_login(rendered.url)
    dom = None if rendered is None else decode(page_of(rendered).html, "text/html; charset=utf-8")
    return json_body({**fields, **options, **failed}, rendered=dom)
