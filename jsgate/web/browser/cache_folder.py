"""Where to keep what makes the browser's next start cheaper. All of it can be deleted at any time."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory


def cache_folder() -> Path:
    """`jsgate` in the user's cache, or else a folder that lasts as long as this process."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "jsgate").absolute()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The browser trusts what it finds there, so nobody else may have written it.
        is_ours = not hasattr(os, "geteuid") or folder.stat().st_uid == os.geteuid()
        if is_ours and os.access(folder, os.W_OK):
            return folder
    return Path(_temporary_folder().name)


@cache
def _temporary_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="jsgate-", ignore_cleanup_errors=True)
