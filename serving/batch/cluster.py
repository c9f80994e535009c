"""Runs tasks on a Dask cluster. The workers read, fetch and score the pages, and send back only rows."""

# mypy: allow-untyped-calls

from __future__ import annotations

import asyncio
import pickle
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice

from jsgate.errors import InputError, JsgateError
from jsgate.extras import needs_extra
from jsgate.serving.batch.loading import Loaded
from jsgate.serving.batch.scorer import Scorer
from jsgate.serving.batch.tasks import Batch, Record, Runner, Task

with needs_extra("dask"):
    from distributed import Client, Future, Queue, Security, get_worker
    from distributed.comm.core import connect

_POLL_SECONDS = 0.05
_CONNECT_SECONDS = 30


@contextmanager
def cluster_runner(scorer: Scorer, address: str) -> Iterator[Runner]:
    try:
        asyncio.run(asyncio.wait_for(_try_connection(address), _CONNECT_SECONDS))
        client = Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"no Dask scheduler at {address}: {str(error) or 'no answer'}") from error
    with client, closing(Queue(client=client)) as rows:
        # The scorer is sent as a task, because Dask would not restore scattered data after a worker dies.
        yield partial(_run, client, rows, client.submit(pickle.loads, pickle.dumps(scorer), pure=False))


async def _try_connection(address: str) -> None:
    """Check the address first, since Dask's `Client` handles a wrong one badly.

    It blocks the program's exit for a minute if nothing listens there, and waits for ever if another service
    does.
    """
    connection = await connect(address, **Security().get_connection_args("client"))
    await connection.close()


def _run(client: Client, rows: Queue, scorer: Future[Scorer], tasks: Iterator[Task], record: Record) -> None:
    running: set[Future[None]] = set()
    while True:
        # Holding tasks back bounds the rows that can pile up on the scheduler.
        room = 2 * sum(client.nthreads().values()) + 1 - len(running)
        running |= {
            client.submit(_work, task, scorer, rows.name, pure=False) for task in islice(tasks, max(room, 0))
        }
        if not running:
            return
        # Finished tasks are noted before the queue is emptied, so that none is dropped with rows still in it.
        done = {future for future in running if future.done()}
        for batch in rows.get(batch=True):
            record(pickle.loads(batch))
        for future in done:
            _raise_failure(future)
        running -= done
        time.sleep(_POLL_SECONDS)


def _raise_failure(future: Future[None]) -> None:
    if future.status == "error" or future.cancelled():
        try:
            future.result()
        except Exception as error:
            raise JsgateError(f"a task failed on the cluster: {error}") from error


def _work(task: Task, scorer: Scorer, queue_name: str) -> None:
    """Run one task on a worker. If the worker dies, Dask runs it again and the journal drops repeated rows."""
    worker = get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    with closing(Queue(queue_name)) as rows:

        def emit(batch: Batch[Loaded]) -> None:
            # Dask lets a running task go on after its client has died.
            if state.state == "cancelled":
                raise JsgateError("the job was stopped")
            if batch.entries or batch.end:
                rows.put(pickle.dumps(scorer.score_batch(batch)))

        task.load(emit)
