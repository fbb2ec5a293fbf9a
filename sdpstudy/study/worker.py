"""The part of a study that lives in a Dask worker. It imports little, to start quickly."""

import functools
import sys
import threading

from distributed import Worker, WorkerPlugin, get_worker

from sdpstudy.study.backlog import Batch
from sdpstudy.study.isolation import Child
from sdpstudy.study.trials import Job, Results, run_batch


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
        results = run_batch(run, batch.trials, batch.budget, self.width)
        sys.stdout.flush()  # workers end by being killed, with what a model has printed
        return results

    def teardown(self, worker: Worker) -> None:
        for child in list(self.children.values()):
            child.close()


def run_trials(plugin: str, batch: Batch, isolate: bool) -> Results:
    return get_worker().plugins[plugin].run(batch, isolate)  # type: ignore[attr-defined]
