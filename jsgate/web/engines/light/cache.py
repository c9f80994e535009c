"""Keeps scripts and data in memory for a site's next page, by HTTP's rules for caching."""

import time
from base64 import b64encode
from collections import OrderedDict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Self
from urllib.request import parse_http_list

from httpx import Headers

from jsgate.web.fetch.fetched import Fetched

_MOST_BYTES = 64 * 2**20
_BYTES_PER_ENTRY = 4096
_CACHEABLE_STATUSES = frozenset({200, 301, 302, 307, 308, 404, 410})
_KEPT_BACK = (b"set-cookie", b"location")
_GUESSED_SECONDS = 300
"""How long a script is kept if its server does not say."""
_VALIDATORS = {"etag": "if-none-match", "last-modified": "if-modified-since"}


@dataclass(frozen=True, slots=True)
class Answer:
    """A response, in the form in which the engine takes it."""

    status: int
    headers: Headers
    base64_body: bytes = b""
    location: str | None = None
    """Where a redirect leads."""

    @classmethod
    def of(cls, response: Fetched) -> Self:
        """Leaves out Set-Cookie, since we keep the cookies, and Location, so that the engine follows no redirect."""
        headers = Headers([pair for pair in response.headers.raw if pair[0].lower() not in _KEPT_BACK])
        return cls(response.status, headers, b64encode(response.body), response.location)


@dataclass(frozen=True, slots=True)
class Entry:
    answer: Answer
    fresh_until: float
    varies: dict[str, str | None]
    """The request headers that the answer depends on, with the values that they had."""

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() < self.fresh_until

    @property
    def conditions(self) -> dict[str, str]:
        """The headers that ask the server whether the answer still holds."""
        headers = self.answer.headers
        return {question: headers[name] for name, question in _VALIDATORS.items() if name in headers}


class ResponseCache:
    """Drops what was used longest ago. Nothing is written to disk."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, Entry] = OrderedDict()
        self._bytes = 0

    def get(self, key: Hashable, sent: Mapping[str, str]) -> Entry | None:
        entry = self._entries.get(key)
        if not entry or any(sent.get(name) != value for name, value in entry.varies.items()):
            return None
        self._entries.move_to_end(key)
        return entry

    def put(self, key: Hashable, sent: Mapping[str, str], answer: Answer, *, is_script_file: bool) -> None:
        self._drop(key)
        control = dict(part.lower().partition("=")[::2] for part in _listed(answer, "cache-control"))
        varies = [name.lower() for name in _listed(answer, "vary")]
        if answer.status not in _CACHEABLE_STATUSES or "no-store" in control or "*" in varies:
            return
        seconds = 0
        if (max_age := control.get("max-age", "")).isdecimal():
            seconds = 0 if "no-cache" in control else int(max_age[:9])
        elif is_script_file and answer.status == 200 and "no-cache" not in control:
            seconds = _GUESSED_SECONDS
        if "private" in control or not control:  # It may have been made for this visitor.
            varies.append("cookie")
        entry = Entry(answer, time.monotonic() + seconds, {name: sent.get(name) for name in varies})
        if seconds or entry.conditions:
            self._entries[key] = entry
            self._bytes += _size(entry)
        while self._bytes > _MOST_BYTES:
            self._drop(next(iter(self._entries)))

    def _drop(self, key: Hashable) -> None:
        if entry := self._entries.pop(key, None):
            self._bytes -= _size(entry)


def _listed(answer: Answer, name: str) -> list[str]:
    return parse_http_list(answer.headers.get(name, ""))


def _size(entry: Entry) -> int:
    return len(entry.answer.base64_body) + _BYTES_PER_ENTRY
