"""Feeding batches of trials to Dask workers, and surviving their loss."""

import queue
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress

import numpy as np
from distributed import Future, KilledWorker

from sdpstudy.study.backlog import Backlog, Batch
from sdpstudy.study.clusters import Cluster
from sdpstudy.study.layout import Status
from sdpstudy.study.stopping import RunStopped
from sdpstudy.study.trials import Outcome, Results
from sdpstudy.study.worker import Trials, run_trials

MAX_LOSSES = 4


def dispatch(
    cluster: Cluster, packed_job: bytes, width: int, backlog: Backlog, timeout: float | None
) -> Iterator[Results | None]:
    """Yield each batch's results as they arrive, and None now and then while there are none."""
    client, name = cluster.client, f"sdpstudy-{uuid.uuid4().hex}"
    # Somebody else's workers may have many threads, or an older import of the model.
    isolate = timeout is not None or not cluster.is_ours
    running: dict[Future, Batch] = {}
    arrivals: queue.SimpleQueue[tuple[Future, Results | Exception]] = queue.SimpleQueue()

    # In the client's event loop, so that one worker that is slow to answer delays no other.
    async def fetch(future: Future) -> None:
        try:
            arrivals.put((future, await future))
        except Exception as error:
            arrivals.put((future, error))

    try:
        client.register_plugin(Trials(packed_job, width, timeout), name=name)
        while backlog or running:
            cluster.tend()
            # One batch at work and one waiting, so that no worker waits for the driver.
            while backlog and len(running) < 2 * cluster.slots:
                batch = backlog.take(cluster.slots)
                future = client.submit(run_trials, name, batch, isolate, pure=False)
                running[future] = batch
                client.loop.add_callback(fetch, future)  # type: ignore[union-attr]
            try:
                future, answer = arrivals.get(timeout=0.25 if running else 0.05)
            except queue.Empty:
                yield None
                continue
            batch = running.pop(future)
            future.release()
            results = None
            if isinstance(answer, KilledWorker):
                isolate = True  # if a trial did it, a child process will tell which
                results = _after_loss(batch, backlog, width)
            elif isinstance(answer, Exception):
                raise answer
            else:
                results = answer
                cluster.note_result()
            if results:
                backlog.finish(batch, results)
            yield results
    except (OSError, CancelledError) as error:
        raise RunStopped(f"The connection to the Dask scheduler was lost: {error}") from error
    finally:
        if not cluster.is_ours and client.status == "running":
            with suppress(OSError, ValueError):
                client.cancel(list(running))
                client.unregister_worker_plugin(name)


def _after_loss(batch: Batch, backlog: Backlog, width: int) -> Results | None:
    """Queue a lost batch again. One that keeps bringing down whole jobs is narrowed to a trial."""
    if len(batch.trials) == 1 and batch.losses >= MAX_LOSSES:
        cause = f"The trial's worker was lost {batch.losses + 1} times while running it"
        return Results.of(batch.trials, [Outcome(Status.FAILED, failure=cause)], [0.0], width)
    parts = min(len(batch.trials), 4 if batch.losses else 1)
    for trials in np.array_split(batch.trials, parts):
        backlog.returned.append(Batch(trials, batch.budget, batch.losses + 1))
    return None
