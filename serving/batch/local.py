"""Runs tasks on this machine's cores, with a loader process and a scorer process for each core.

While every core has a task, each loader scores its own pages, since handing them over costs a tenth more CPU.
When the tasks run out, the loaders that are still at work hand their pages to the scorers, so that one large
archive keeps every core busy too. The parent process receives only rows.
"""

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import c_bool
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.queues import SimpleQueue
from typing import cast

from jsgate.processes import FORK, receive, worker
from jsgate.serving.batch.loading import Loaded
from jsgate.serving.batch.scorer import Scorer
from jsgate.serving.batch.tasks import Batch, Record, Runner, Task


@contextmanager
def local_runner(scorer: Scorer, workers: int) -> Iterator[Runner]:
    """Enter it before starting any thread, since it may fork."""
    if workers == 1:
        yield partial(_run_here, scorer)
        return
    pages: SimpleQueue[Batch[Loaded]] = FORK.SimpleQueue()
    sharing = FORK.RawValue(c_bool)  # It has no lock, because a killed worker might leave one held.
    with ExitStack() as stack:
        gc.freeze()  # Garbage collection writes to every object, which would copy the memory that forks share.
        stack.callback(gc.unfreeze)
        loaders = [stack.enter_context(worker(FORK, _load, pages, scorer, sharing)) for _ in range(workers)]
        scorers = [stack.enter_context(worker(FORK, _score, pages, scorer)) for _ in range(workers)]
        yield partial(_run, loaders, scorers, sharing)


def _run_here(scorer: Scorer, tasks: Iterator[Task], record: Record) -> None:
    for task in tasks:
        task.load(lambda batch: record(scorer.score_batch(batch)))


def _run(
    loaders: list[Connection],
    scorers: list[Connection],
    sharing: c_bool,
    tasks: Iterator[Task],
    record: Record,
) -> None:
    loading, unscored = len(loaders), 0
    while loading or unscored:
        for child in cast(list[Connection], wait(loaders + scorers)):
            match receive(child, "run the same command again to resume"):
                case Batch() as batch:
                    record(batch)
                    unscored -= 1
                case int(batches):
                    unscored += batches
                    if task := next(tasks, None):
                        child.send(task)
                    else:
                        loading -= 1
                        sharing.value = True


def _load(parent: Connection, pages: "SimpleQueue[Batch[Loaded]]", scorer: Scorer, sharing: c_bool) -> None:
    """A loader's loop. It asks for the next task by reporting how many batches the last one gave."""
    batches = 0

    def emit(batch: Batch[Loaded]) -> None:
        nonlocal batches
        if sharing.value:
            pages.put(batch)
        else:
            parent.send(scorer.score_batch(batch))
        batches += 1

    while True:
        parent.send(batches)
        batches = 0
        parent.recv().load(emit)


def _score(parent: Connection, pages: "SimpleQueue[Batch[Loaded]]", scorer: Scorer) -> None:
    while True:
        parent.send(scorer.score_batch(pages.get()))
