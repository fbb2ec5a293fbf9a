"""Running a study: hand out what its store lacks, and save the results as they come."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sdpstudy.study.backlog import Backlog
from sdpstudy.study.config import Study
from sdpstudy.study.files import locked
from sdpstudy.study.isolation import Child
from sdpstudy.study.layout import Status, shape_of
from sdpstudy.study.ledger import Ledger
from sdpstudy.study.stopping import RunStopped, interruptible
from sdpstudy.study.trials import Job, Results, run_batch, single_threaded


@dataclass
class Progress:
    """How a run is going. The counts cover this run alone."""

    total: int = 0
    finished: int = 0
    failed: int = 0
    last_failure: str = ""
    workers: int = 0
    dashboard: str | None = None
    batches: int = 0
    seconds_in_trials: float = 0.0
    seconds_left: float | None = None
    started: float = field(default_factory=time.monotonic)


def run_study(
    study: Study, observe: Callable[[Progress], None] | None = None, client: Any = None
) -> Progress:
    """Compute what the store lacks. Whatever ends the run, finished trials are saved first.

    `observe` is called a few times a second. `client` is a Dask client to use, and leave open.
    """
    with interruptible(), locked(study.store):
        ledger = Ledger(study)
        pending = ledger.pending()
        progress = Progress(total=int(pending.sum()))
        if progress.total:
            backlog = Backlog(pending)
            with closing(_execute(study, backlog, progress, client)) as stream:
                try:
                    _collect(stream, ledger, backlog, progress, observe or (lambda _: None))
                finally:
                    ledger.flush()
    return progress


def job_of(study: Study) -> Job:
    shapes = {output.name: shape_of(output, study.labels) for output in study.outputs}
    return Job(study.grid, study.config.trials, study.config.seed, study.options, shapes)


def _collect(
    stream: Iterator[Results | None],
    ledger: Ledger,
    backlog: Backlog,
    progress: Progress,
    observe: Callable[[Progress], None],
) -> None:
    # Enough failures to have tried every cell of a grid of ordinary size.
    hopeless = np.clip(np.count_nonzero(backlog.left), 20, 200)
    new_failures, next_report = 0, 0.0
    observe(progress)
    for results in stream:
        if results is not None:
            ledger.add(results)
            progress.batches += 1
            progress.finished += len(results.trials)
            progress.failed += len(results.failures)
            progress.seconds_in_trials += results.seconds.sum()
            for trial, progress.last_failure in results.failures.items():
                new_failures += ledger.status[trial] != Status.FAILED
            if new_failures >= hopeless and progress.failed == progress.finished < progress.total:
                raise RunStopped(
                    f"Stopped early, because the first {progress.failed} trials all failed. "
                    "Once that is mended, add retry_failed=true. The last failure:\n"
                    + progress.last_failure
                )
        ledger.flush_if_due()
        if time.monotonic() > next_report:
            work = backlog.work_left()
            progress.seconds_left = work and work / max(progress.workers, 1)
            observe(progress)
            next_report = time.monotonic() + 0.25
    progress.seconds_left = 0.0
    observe(progress)


def _execute(study: Study, backlog: Backlog, progress: Progress, client: Any) -> Any:
    """Yield each batch's results, and None now and then while there are none."""
    job, timeout = job_of(study), study.config.trial_timeout
    if study.config.cluster.kind != "serial" or client is not None:
        from sdpstudy.study.clusters import connect
        from sdpstudy.study.dispatch import dispatch

        packed = job.pack()
        with connect(study, progress.total, client) as cluster:
            progress.dashboard = cluster.dashboard
            for results in dispatch(cluster, packed, job.width, backlog, timeout):
                progress.workers = cluster.slots
                yield results
        return

    progress.workers = 1
    with single_threaded(), closing(Child(job.pack() if timeout else b"", timeout)) as child:
        while backlog:
            batch = backlog.take(1)
            run = child.run if timeout else job.run
            results = run_batch(run, batch.trials, batch.budget, job.width)
            backlog.finish(batch, results)
            yield results
