"""Keeps two processes from writing to one file."""

import sys
from typing import IO


def lock_for_writing(file: IO[bytes]) -> bool:
    """Hold the file until it is closed or the process dies. False if another process holds it.

    Windows has no advisory locks, so nothing is held there.
    """
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True
