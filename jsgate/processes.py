"""Worker processes that end with their parent, and an ordered `map` over them."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from multiprocessing.connection import Connection, wait
from multiprocessing.context import ForkContext, SpawnContext
from typing import Any, TypeVar, cast

from jsgate.errors import JsgateError

T = TypeVar("T")
R = TypeVar("R")

SPAWN = multiprocessing.get_context("spawn")
FORK = multiprocessing.get_context("fork") if sys.platform == "linux" else SPAWN
"""A forked worker need not import anything or load the model. Forking is safe only on Linux, with no threads."""

# Starting a process costs about as much as this many pages.
_ITEMS_BEFORE_POOL = 20
_AHEAD_PER_WORKER = 8


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def worker(
    context: "ForkContext | SpawnContext", work: Callable[..., None], *arguments: Any
) -> Iterator[Connection]:
    """Runs `work(pipe, *arguments)` in a process until the block ends. Gives our end of the pipe."""
    ours, theirs = context.Pipe()
    process = context.Process(target=_run_worker, args=(work, theirs, *arguments))
    process.start()
    theirs.close()  # So that the worker's death shows as the end of the pipe.
    with ours:
        try:
            yield ours
        finally:
            process.kill()
            process.join()


def receive(pipe: Connection, advice: str) -> Any:
    """A worker's next message. Raises the worker's error or, if the worker died, an error that gives `advice`."""
    try:
        message = pipe.recv()
    except (EOFError, OSError) as error:
        raise JsgateError(f"a worker process died; {advice}") from error
    if isinstance(message, Exception):
        raise message
    return message


def map_in_processes(function: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """Like `map`, reading only a little ahead. The function, the items and the results must pickle."""
    items = iter(items)
    yield from map(function, islice(items, _ITEMS_BEFORE_POOL if workers > 1 else None))
    if not (first := list(islice(items, workers))):
        return
    numbered = enumerate(chain(first, items))
    with ExitStack() as stack:
        idle = [stack.enter_context(worker(SPAWN, _apply, function)) for _ in first]
        busy: dict[Connection, int] = {}
        finished: dict[int, R] = {}
        turn = 0
        while True:
            # Results wait for their turn, so no more work is handed out while many are waiting.
            has_room = len(finished) < workers * _AHEAD_PER_WORKER
            for number, item in islice(numbered, len(idle) if has_room else 0):
                busy[pipe := idle.pop()] = number
                pipe.send(item)
            if not busy:
                return
            for pipe in cast(list[Connection], wait(busy)):
                finished[busy.pop(pipe)] = receive(pipe, "if memory ran out, try fewer --workers")
                idle.append(pipe)
            while turn in finished:
                yield finished.pop(turn)
                turn += 1


def _apply(parent: Connection, function: Callable[[Any], Any]) -> None:
    while True:
        parent.send(function(parent.recv()))


def _run_worker(work: Callable[..., None], parent: Connection, *arguments: Any) -> None:
    """Runs in the worker. It leaves Ctrl-C to the parent, and ends when the parent does, even by `kill -9`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        work(parent, *arguments)
    except EOFError:
        pass
    except (JsgateError, OSError) as error:
        parent.send(JsgateError(str(error)))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
