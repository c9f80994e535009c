"""Reads single pages, as they were downloaded, from a crawl's WARC file.

A row does not keep the text that script replaced, so only the download can show whether a query would have matched
without rendering. The crawl appends one response record for each row, in the same order.
"""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed

from jsgate.errors import LimitError
from jsgate.features.content.article import title_of
from jsgate.features.copy import Copy
from jsgate.features.html.urls import without_login

# Search works without the file. It then cannot tell which pages only rendering made findable.
_UNREADABLE = (OSError, EOFError, zlib.error, ArchiveLoadFailed)


def response_spans(warc: Path, start: int) -> Iterator[tuple[int, int]]:
    """Where each response record begins and ends in the file, from the byte `start` on."""
    with suppress(*_UNREADABLE), warc.open("rb") as file:
        file.seek(start)
        records = WARCIterator(file, no_record_parse=True)
        for record in records:
            if record.rec_type == "response":
                yield records.get_record_offset(), records.get_record_offset() + records.get_record_length()


def downloaded_text(warc: Path, offset: int, row: Mapping[str, Any]) -> str | None:
    """The title and text of the row's page before any script ran, or None if it is not at that offset."""
    with suppress(*_UNREADABLE, LimitError), warc.open("rb") as file:
        file.seek(offset)
        record = next(WARCIterator(file), None)
        if record and without_login(record.rec_headers["WARC-Target-URI"] or "") == row["url"]:
            content = Copy(record.raw_stream.read(), row["url"], row.get("content_type")).content
            return f"{title_of(content) or ''}\n{content.text}"
    return None
