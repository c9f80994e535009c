"""Spreads a stream of work over processes without reading far ahead of them."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import TypeVar

from jsgate.errors import JsgateError

T = TypeVar("T")
R = TypeVar("R")

# Starting a process costs about as much as this many pages.
_ITEMS_BEFORE_POOL = 20
_QUEUED_PER_WORKER = 8


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def map_in_processes(function: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """Like `map`. The function, the items and the results must pickle."""
    items = iter(items)
    yield from map(function, islice(items, _ITEMS_BEFORE_POOL if workers > 1 else None))
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), follow_parent)
    queued: deque[Future[R]] = deque()
    try:
        for item in items:
            queued.append(pool.submit(function, item))
            if len(queued) > workers * _QUEUED_PER_WORKER:
                yield queued.popleft().result()
        yield from (future.result() for future in queued)
    except BrokenProcessPool as error:
        raise JsgateError("a worker process died; if memory ran out, try fewer --workers") from error
    finally:
        pool.shutdown(cancel_futures=True)


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, even by `kill -9`."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
