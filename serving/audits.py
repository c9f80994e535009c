"""Saves audited pages as WARC, for `jsgate label` and the next `jsgate train`."""

import os
import threading
import time
from pathlib import Path
from typing import Self
from uuid import uuid4

from jsgate.features.html.document import decode
from jsgate.files.warc_writer import CaptureWriter


class AuditArchive:
    """Threads may share one archive. Each archive writes its own file, so processes may share the folder."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        self._writer: CaptureWriter | None = None

    def save(
        self, url: str, static: bytes | str, rendered: bytes | str, content_type: str | None = None
    ) -> None:
        """Save a page and its render. The arguments are those of `Gate.observe`."""
        if isinstance(static, str):
            static, content_type = static.encode("utf-8", "replace"), "text/html; charset=utf-8"
        headers = [("Content-Type", content_type or "text/html")]
        with self._lock:
            if self._writer is None:
                name = f"audits-{time.strftime('%Y%m%d-%H%M%S')}-{uuid4().hex[:8]}.warc.gz"
                self._writer = CaptureWriter(self._folder / name)
            self._writer.write(
                url, static, headers=headers, rendered=decode(rendered, "text/html; charset=utf-8")
            )

    def close(self) -> None:
        with self._lock:
            if self._writer:
                self._writer.close()
            self._writer = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()
