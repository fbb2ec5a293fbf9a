"""How many workers fit on this machine, and how much memory each needs."""

from sdpstudy.errors import InputError
from sdpstudy.study.config import Study

# A worker's interpreter and libraries, before any trial.
WORKER_BYTES = 400e6


def local_workers(study: Study) -> int:
    """One for each core that this process may use, or fewer if their trials would not fit."""
    from dask.system import CPU_COUNT
    from distributed.system import MEMORY_LIMIT

    if study.memory_bytes > MEMORY_LIMIT:
        raise InputError(
            f"The largest trial needs about {study.memory_bytes / 1e9:.3g} GB, and this machine "
            f"has {MEMORY_LIMIT / 1e9:.3g} GB. Use a smaller grid, or a cluster with more memory."
        )
    return max(1, min(CPU_COUNT, int(0.8 * MEMORY_LIMIT / (WORKER_BYTES + study.memory_bytes))))


def memory_per_task(trial_bytes: float) -> float:
    """What to ask Slurm for: a worker, its nanny and a trial, with room to spare."""
    return 2.5 * WORKER_BYTES + 1.5 * trial_bytes
