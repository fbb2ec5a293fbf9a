"""Feeding batches of trials to Dask workers, and surviving their loss."""

import functools
import queue
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress

import numpy as np
from distributed import Future, KilledWorker, Worker, WorkerPlugin, get_worker

from sdpstudy.study.backlog import Backlog, Batch
from sdpstudy.study.clusters import Cluster
from sdpstudy.study.isolation import Child
from sdpstudy.study.layout import Status
from sdpstudy.study.stopping import RunStopped
from sdpstudy.study.trials import Job, Outcome, Results, run_batch

MAX_LOSSES = 4


class Trials(WorkerPlugin):
    """Carries the job to each worker once, also to those that join later."""

    def __init__(self, packed_job: bytes, width: int, timeout: float | None) -> None:
        self.packed_job, self.width, self.timeout = packed_job, width, timeout
        self.children: dict[int, Child] = {}

    @functools.cached_property
    def job(self) -> Job:
        return Job.unpack(self.packed_job)

    def run(self, batch: Batch, isolate: bool) -> Results:
        child = self.children.setdefault(
            threading.get_ident(), Child(self.packed_job, self.timeout)
        )
        run = child.run if isolate else self.job.run
        return run_batch(run, batch.trials, batch.budget, self.width)

    def teardown(self, worker: Worker) -> None:
        for child in list(self.children.values()):
            child.close()


def run_trials(plugin: str, batch: Batch, isolate: bool) -> Results:
    return get_worker().plugins[plugin].run(batch, isolate)  # type: ignore[attr-defined]


def dispatch(
    cluster: Cluster, packed_job: bytes, width: int, backlog: Backlog, timeout: float | None
) -> Iterator[Results | None]:
    """Yield each batch's results as they arrive, and None now and then while there are none."""
    client, name = cluster.client, f"sdpstudy-{uuid.uuid4().hex}"
    # Somebody else's workers may have many threads, or an older import of the model.
    isolate = timeout is not None or not cluster.is_ours
    running: dict[Future, Batch] = {}
    finished: queue.SimpleQueue[Future] = queue.SimpleQueue()
    try:
        client.register_plugin(Trials(packed_job, width, timeout), name=name)
        while backlog or running:
            cluster.tend()
            # One batch at work and one waiting, so that no worker waits for the driver.
            while backlog and len(running) < 2 * cluster.slots:
                batch = backlog.take(cluster.slots)
                future = client.submit(run_trials, name, batch, isolate, pure=False)
                future.add_done_callback(finished.put)
                running[future] = batch
            try:
                arrived = [finished.get(timeout=0.25 if running else 0.02)]
            except queue.Empty:
                yield None
                continue
            arrived += [finished.get() for _ in range(finished.qsize())]
            for future in arrived:
                batch = running.pop(future)
                try:
                    results: Results | None = future.result()
                    cluster.is_productive()
                except KilledWorker:
                    isolate = True  # if a trial did it, a child process will tell which
                    results = _after_loss(batch, backlog, width)
                finally:
                    future.release()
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
