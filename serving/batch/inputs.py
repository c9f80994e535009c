"""Works out what each input is, and lists the URLs, pages and archives that it holds."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from mimetypes import MimeTypes
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from fsspec import AbstractFileSystem
from fsspec.core import has_magic
from fsspec.implementations.local import LocalFileSystem

from jsgate.errors import InputError
from jsgate.features.html.urls import without_login
from jsgate.files.streams import has_suffix, open_bytes, open_filesystem
from jsgate.files.url_lists import TABLE_SUFFIXES
from jsgate.files.warc_reader import is_archive
from jsgate.web.fetch.addresses import is_web_address
from jsgate.web.fetch.remote_lists import read_list
from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.fetch.web_file import WebFile

Kind = Literal["url", "page", "archive"]
Warn = Callable[[str], None]

RESUME_SUFFIX = ".resume"
ARCHIVE_START = re.compile(rb"\s*(?:WARC/\d|filedesc://)")

_PAGE_START = re.compile(rb"(?is)(?:\xef\xbb\xbf)?\s*(?=<).*?<(?:!doctype html|html|head|body)\b")
_MEDIA_TYPES = MimeTypes()  # Python's own table, which is the same on every machine.
_MOST_NAMED = 5
_PAGE_SUFFIXES = (".html", ".htm", ".xhtml")
_LIST_SUFFIXES = (*TABLE_SUFFIXES, ".xml")


class Item(NamedTuple):
    """A URL or an HTML file, which gives one row, or an archive, which gives many."""

    kind: Kind
    name: str
    """The name as the user wrote it."""
    source: str | None
    """The item's own file, or the list that a URL came from."""
    location: str = ""
    """Where a process on any machine finds the file."""
    size: int = 0
    stamp: str = ""
    """The file's modification time or ETag, by which a resumed job notices that it has changed."""


def is_file_name(text: str) -> bool:
    """Whether the text ends in a suffix of the files that jsgate reads. No domain ends in one of those."""
    return has_suffix(text, *_PAGE_SUFFIXES, *_LIST_SUFFIXES) or is_archive(text)


def expand_patterns(inputs: Iterable[str]) -> Iterator[str]:
    """Replace each glob pattern by its matches. As in a shell, one with no match stays as it is."""
    for given in inputs:
        matches = []
        if has_magic(given) and not is_web_address(given):
            filesystem, path = open_filesystem(given)
            if not filesystem.exists(path):
                matches = [_location(filesystem, match) for match in sorted(filesystem.glob(path))]
        yield from matches or [given]


def list_items(
    inputs: Iterable[str], column: str | None, fetching: FetchSettings, warn: Warn
) -> Iterator[Item]:
    """Yield everything to be scored, in the order of the result's rows. `warn` is told what gives no row."""
    listed = partial(_listed_urls, column=column, fetching=fetching, warn=warn)
    for given in inputs:
        if given == "-" or (is_web_address(given) and has_suffix(urlsplit(given).path, *_LIST_SUFFIXES)):
            yield from listed(given)
        elif not is_web_address(given):
            yield from _stored_items(given, listed, warn)
        elif is_archive(urlsplit(given).path):
            with WebFile(given, fetching) as file:
                item = _file_item("archive", given, given, {"size": file.size, "ETag": file.etag})
            yield item
        else:
            yield Item("url", given, None)


@dataclass(slots=True)
class _LeftOut:
    """The files of a folder that are neither pages nor archives."""

    count: int = 0
    names: list[str] = field(default_factory=list)

    def add(self, name: str) -> None:
        self.count += 1
        if self.count <= _MOST_NAMED:
            self.names.append(name)

    def __str__(self) -> str:
        more = f" and {self.count - _MOST_NAMED:,} more" if self.count > _MOST_NAMED else ""
        return f"left out as neither HTML nor an archive: {', '.join(self.names)}{more}"


def _stored_items(given: str, listed: Callable[[str], Iterator[Item]], warn: Warn) -> Iterator[Item]:
    filesystem, path = open_filesystem(given)
    if not filesystem.exists(path):
        raise InputError(f"{given}: no such file or folder")
    info = filesystem.info(path)
    if info["type"] == "directory":
        item, left_out = None, _LeftOut()
        for item in _folder_items(filesystem, path, given.rstrip("/"), left_out):
            yield item
        if item is None:
            raise InputError(f"{given} holds no WARC, ARC or HTML file")
        if left_out.count:
            warn(str(left_out))
    # A pipe can be read only once, so we cannot look at its start, and take it for a list.
    elif info["type"] == "file" and (kind := _kind_by_name(path) or _kind_by_content(given)):
        yield _file_item(kind, given, path if isinstance(filesystem, LocalFileSystem) else given, info)
    else:
        yield from listed(given)


def _folder_items(
    filesystem: AbstractFileSystem, folder: str, folder_name: str, left_out: _LeftOut
) -> Iterator[Item]:
    # `filesystem.find` would be shorter, but holds the details of every file in memory at once.
    for path in sorted(filesystem.ls(folder, detail=False)):
        base = PurePosixPath(path).name
        if base.startswith(".") or base.endswith(RESUME_SUFFIX) or path.rstrip("/") == folder.rstrip("/"):
            continue
        if not filesystem.exists(path):  # It is a broken symbolic link.
            continue
        info, name, location = filesystem.info(path), f"{folder_name}/{base}", _location(filesystem, path)
        if info["type"] == "directory" and not info.get("islink"):
            yield from _folder_items(filesystem, path, name, left_out)
        elif info["type"] == "file":
            # Mirrors keep pages under names such as `about` and `index.php?page=2`.
            unnamed = _MEDIA_TYPES.guess_type(base)[0] is None
            if kind := _kind_by_name(base) or (_kind_by_content(location) if unnamed else None):
                yield _file_item(kind, name, location, info)
            else:
                left_out.add(name)


def _listed_urls(location: str, column: str | None, fetching: FetchSettings, warn: Warn) -> Iterator[Item]:
    url = None
    for url in read_list(location, column, fetching):
        yield Item("url", url, location)
    if url is None:
        warn(f"{'standard input' if location == '-' else without_login(location)} lists no URL")


def _file_item(kind: Kind, name: str, location: str, info: dict[str, Any]) -> Item:
    stamp = str([info.get(key) for key in ("mtime", "ETag", "etag")])
    return Item(kind, name, name, location, info["size"] or 0, stamp)


def _location(filesystem: AbstractFileSystem, path: str) -> str:
    return path if isinstance(filesystem, LocalFileSystem) else filesystem.unstrip_protocol(path)


def _kind_by_name(name: str) -> Kind | None:
    if is_archive(name):
        return "archive"
    return "page" if has_suffix(name, *_PAGE_SUFFIXES) else None


def _kind_by_content(location: str) -> Kind | None:
    with open_bytes(location) as stream:
        start = stream.peek(1)
    if ARCHIVE_START.match(start):
        return "archive"
    return "page" if _PAGE_START.match(start) else None
