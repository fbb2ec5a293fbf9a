"""Running trials, in whichever process they are sent to."""

import math
import os
import pickle
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sdpstudy.model import Model, Options, Record
from sdpstudy.study.grid import Grid
from sdpstudy.study.layout import Status
from sdpstudy.study.source import package_digest, pickle_with_code
from sdpstudy.study.stopping import RunStopped

ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA", "RAYON")
} | {"VECLIB_MAXIMUM_THREADS": "1"}
# Left alone, glibc hands each trial's arrays back to the kernel and faults them in again.
WORKER_VARIABLES = ONE_THREAD | {
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20),
}


class Outcome(NamedTuple):
    """One trial. `values` holds its outputs end to end, and is empty if it failed."""

    status: int
    values: Sequence[float] = ()
    failure: str = ""


@dataclass(frozen=True)
class Results:
    """A batch of trials, one to a row."""

    trials: np.ndarray
    status: np.ndarray
    values: np.ndarray
    seconds: np.ndarray
    failures: dict[int, str]

    @classmethod
    def of(
        cls, trials: np.ndarray, outcomes: Sequence[Outcome], seconds: Sequence[float], width: int
    ) -> "Results":
        blank = [math.nan] * width
        values = np.array([outcome.values or blank for outcome in outcomes], float)
        status = np.array([outcome.status for outcome in outcomes], np.int8)
        failed = np.flatnonzero(status == Status.FAILED).tolist()
        failures = {int(trials[row]): outcomes[row].failure for row in failed}
        return cls(trials[: len(outcomes)], status, values, np.array(seconds), failures)

    @classmethod
    def join(cls, batches: Sequence["Results"]) -> "Results":
        trials, status, values, seconds = (
            np.concatenate([getattr(batch, name) for batch in batches])
            for name in ("trials", "status", "values", "seconds")
        )
        failures = {trial: why for batch in batches for trial, why in batch.failures.items()}
        return cls(trials, status, values, seconds, failures)


@dataclass
class Job:
    """All that a worker needs to run the trial numbered `cell * trials + trial`."""

    grid: Grid
    trials: int
    seed: int
    options: Options
    shapes: dict[str, tuple[int, ...]]
    _latest: tuple[int, Model] | None = None

    @property
    def width(self) -> int:
        return sum(map(math.prod, self.shapes.values()))

    def run(self, number: int) -> Outcome:
        cell, trial = divmod(number, self.trials)
        try:
            if self._latest is None or self._latest[0] != cell:
                self._latest = cell, self.grid.cell(cell)
            model = self._latest[1]
            record = model.trial(model.streams(self.seed, trial), self.options)
            status = Status.DONE if record.converged else Status.NOT_CONVERGED
            return Outcome(status, self._flatten(record))
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # also `sys.exit`, and the panics of Rust solvers
            frames = error.__traceback__ and error.__traceback__.tb_next
            cause = "".join(traceback.format_exception(type(error), error, frames))
            return Outcome(Status.FAILED, failure=cause.rstrip())

    def _flatten(self, record: Record) -> list[float]:
        flat: list[float] = []
        for name, shape in self.shapes.items():
            if name not in record.values:
                raise ValueError(f"the model declares the output '{name}', but its record lacks it")
            value = np.asarray(record.values[name])
            if value.shape != shape or value.dtype.kind not in "biuf":
                raise ValueError(
                    f"the output '{name}' should be real with shape {shape}, "
                    f"but is {value.dtype} with shape {value.shape}"
                )
            flat += value.ravel().tolist()
        return flat

    def pack(self) -> bytes:
        """The job as bytes, with the folders that the user's code may import from."""
        try:
            job = pickle_with_code(self, self.grid.model)
        except (pickle.PicklingError, TypeError) as error:
            raise RunStopped(
                f"The model cannot be sent to workers: {error}. "
                "Define it in a module of its own, or use cluster=serial."
            ) from error
        return pickle.dumps((package_digest(), list(map(os.path.abspath, sys.path)), job))

    @staticmethod
    def unpack(packed: bytes) -> "Job":
        digest, folders, job = pickle.loads(packed)
        if digest != package_digest():
            raise RunStopped(
                "A worker has another version of sdpstudy than the one that began this run, and "
                "could give other results. Install the same version everywhere."
            )
        # Only the user's own folders: another installation's libraries would not work here.
        sys.path[:0] = [f for f in folders if f not in sys.path and "/lib/python" not in f]
        try:
            return pickle.loads(job)
        except Exception as error:
            raise RunStopped(
                f"A worker cannot load the model: {error!r}. Workers need the same packages as "
                "this process, and the model's file at the same path."
            ) from None


def run_batch(
    run: Callable[[int], Outcome], trials: np.ndarray, budget: float, width: int
) -> Results:
    """Run trials until `budget` seconds are spent, so that little is ever at risk in a worker."""
    outcomes, times = [], [time.perf_counter()]
    for trial in trials.tolist():
        outcomes.append(run(trial))
        times.append(time.perf_counter())
        if times[-1] - times[0] > budget:
            break
    return Results.of(trials, outcomes, np.diff(times).tolist(), width)


@contextmanager
def environment(variables: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def single_threaded() -> Iterator[None]:
    """Compute here as a worker would, since sums depend on the number of threads."""
    # Loaded under the variables below, SciPy's BLAS would keep one thread for good.
    import scipy.linalg  # noqa: F401
    from threadpoolctl import threadpool_limits

    # numba refuses a change to its variable once its threads have started.
    variables = {name: value for name, value in ONE_THREAD.items() if "NUMBA" not in name}
    with environment(variables), threadpool_limits(1):
        yield
