"""What the rest of a study will cost, measured on a short pilot that stores nothing."""

import math
import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass

import numpy as np

from sdpstudy.study.config import Study
from sdpstudy.study.isolation import Child
from sdpstudy.study.resources import WORKER_BYTES, local_workers, memory_per_task
from sdpstudy.study.runner import job_of

MIN_TIMED, MAX_TIMED = 4, 400
MAX_TASKS = 256
GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Plan:
    trials_left: int
    # One for each timed trial of the pilot.
    seconds: np.ndarray
    failures: list[str]
    peak_bytes: float

    @property
    def cpu_seconds(self) -> float:
        return self.trials_left * float(self.seconds.mean())

    @property
    def standard_error(self) -> float:
        timed = len(self.seconds)
        spread = self.seconds.std(ddof=1) if timed > 1 else self.seconds[0]
        return self.trials_left * float(spread) / math.sqrt(timed)

    def sbatch_flags(self) -> list[str]:
        """Enough tasks for about half an hour, and time and memory with room to spare."""
        work = self.cpu_seconds + 2 * self.standard_error
        tasks = min(math.ceil(work / 1800), self.trials_left, MAX_TASKS)
        minutes = 5 * math.ceil((1.25 * work / tasks + 2 * self.seconds.max()) / 300 + 1)
        memory = memory_per_task(max(self.peak_bytes - WORKER_BYTES, 0))
        return [
            f"--ntasks={tasks}",
            f"--mem-per-cpu={math.ceil(memory / 2**29) * 512}M",
            f"--time={minutes // 60}:{minutes % 60:02}:00",
        ]


def pilot(study: Study, pending: np.ndarray, seconds: float) -> Plan:
    """Time an even sample of the pending trials for about `seconds`, in fresh processes."""
    trials = np.flatnonzero(pending)
    # However early it is cut short, the golden-ratio sequence is spread evenly.
    spots = ((0.5 + GOLDEN * np.arange(MAX_TIMED)) % 1 * len(trials)).astype(int)
    sample = iter(dict.fromkeys(trials[spots].tolist()))
    cells = np.flatnonzero(pending.any(axis=1))[::-1].tolist()
    largest = max(cells, key=lambda cell: study.grid.cell(cell).memory_bytes())
    times: list[float] = []
    failures: list[str] = []

    def work(child: Child) -> None:
        # An untimed trial pays for imports and compilation, and shows the peak of memory.
        child.run(largest * study.config.trials)
        deadline = time.monotonic() + seconds
        for trial in sample:
            start = time.monotonic()
            outcome = child.run(trial)
            times.append(time.monotonic() - start)
            failures.extend([outcome.failure] if outcome.failure else [])
            if time.monotonic() > deadline and len(times) + len(children) > MIN_TIMED:
                return

    packed, timeout = job_of(study).pack(), study.config.trial_timeout
    workers = min(local_workers(study), len(trials), MIN_TIMED)  # this may be a login node
    with ThreadPoolExecutor(workers) as pool, ExitStack() as stack:
        children = [stack.enter_context(closing(Child(packed, timeout))) for _ in range(workers)]
        list(pool.map(work, children))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return Plan(
        len(trials), np.array(times), failures, peak * (1 if sys.platform == "darwin" else 1024)
    )
