"""Runs selectors in a helper process, which the kernel ends when they take too long.

A selector's cost cannot be read off its text, and neither lexbor nor libxml2 can be interrupted.
The limit is on CPU time, so a busy machine does not turn a cheap selector into an error.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from jsgate.errors import InputError, JsgateError, LimitError
from jsgate.features.html.selectors import SelectablePage, is_xpath

MAX_SECONDS = 1.0
MAX_COPY_SECONDS = 4.0
MAX_MEMORY = 2 * 2**30


class SelectorResult(NamedTuple):
    missing: str | None = None
    """The first selector that matched nothing with content."""
    error: JsgateError | None = None
    seconds: float = 0.0


_idle: list[subprocess.Popen[bytes]] = []


def run_selectors(
    selectors: Sequence[str], html: bytes | str | None, content_type: str | None = None
) -> SelectorResult:
    """Match the selectors against a page, or only check them when there is none."""
    if os.name != "posix":
        raise InputError("`require` does not run on Windows")
    helper = _take_helper()
    assert helper.stdin and helper.stdout
    try:
        pickle.dump((selectors, html, content_type), helper.stdin)
        helper.stdin.flush()
        result = SelectorResult(*pickle.load(helper.stdout))
    except (EOFError, BrokenPipeError):
        spent = f"{MAX_SECONDS:g} s" if _end(helper) == -signal.SIGPROF else "the memory that they may use"
        error = LimitError(f"the selectors took more than {spent} on this page; make them more specific")
        return SelectorResult(error=error, seconds=MAX_SECONDS)
    except BaseException:
        _end(helper)
        raise
    _idle.append(helper)
    return result


def _take_helper() -> subprocess.Popen[bytes]:
    """Each caller gets a helper to itself, so a costly selector holds up nobody else."""
    with suppress(IndexError):
        while (helper := _idle.pop()).poll() is not None:
            _end(helper)
        return helper
    # multiprocessing would run the caller's main module again, and cannot start a process from a pool's worker.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,  # Ctrl-C is for the caller. The helper ends when its input closes.
    )


def _end(helper: subprocess.Popen[bytes]) -> int:
    with suppress(BrokenPipeError), helper:
        helper.kill()
    return helper.wait()


@atexit.register
def _end_idle() -> None:
    while _idle:
        _end(_idle.pop())


if os.name == "posix":
    os.register_at_fork(after_in_child=_idle.clear)


def _match(selectors: Sequence[str], html: bytes | str | None, content_type: str | None) -> SelectorResult:
    page = SelectablePage(html or "", content_type)
    if any(map(is_xpath, selectors)):
        # XPath needs a second tree of the page. Making it has its own limit, since the selectors are not to blame.
        signal.setitimer(signal.ITIMER_PROF, MAX_COPY_SECONDS)
        page.xpath  # noqa: B018
    started = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, MAX_SECONDS)
    try:
        for selector in selectors:
            if html is None:
                page.check(selector)
            elif not page.has_content(selector):
                return SelectorResult(selector, seconds=time.process_time() - started)
        return SelectorResult(seconds=time.process_time() - started)
    except InputError as error:
        raise InputError(f"bad selector {selector!r}: {error}") from error
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _serve() -> None:
    import resource  # Windows lacks it, and every Gate imports this module.

    with suppress(ValueError):  # A lower limit is in force already.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # A server that is shutting down signals its children too, but needs their answers for its last requests.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(EOFError, pickle.UnpicklingError, MemoryError):
        while True:
            try:
                result = _match(*pickle.load(sys.stdin.buffer))
            except JsgateError as error:
                result = SelectorResult(error=error)
            pickle.dump(tuple(result), sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
