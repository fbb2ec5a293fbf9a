"""The trials still to be handed out, in batches sized from the times observed so far."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from sdpstudy.study.layout import is_done
from sdpstudy.study.trials import Results

MAX_BATCH = 20_000


@dataclass(frozen=True)
class Batch:
    trials: np.ndarray
    # A worker that has spent this many seconds hands back the rest.
    budget: float = 2.0
    # How often it has gone down with a worker.
    losses: int = 0


class Backlog:
    """`pending` marks the trials to run, with a row for each cell.

    They go out in rounds: trial 0 of every cell, then 1 to 3, then 4 to 15. So a partial store
    covers the grid, the time left is known early, and a batch still stays within few cells.
    """

    def __init__(self, pending: np.ndarray) -> None:
        cells, self.trials = pending.shape
        rounds, start, stop = [], 0, 1
        while start < self.trials:
            cell, trial = np.nonzero(pending[:, start:stop])
            rounds.append(cell * self.trials + trial + start)
            start, stop = stop, 4 * stop
        # Shuffled, the very first trials are a fair sample of the grid.
        np.random.default_rng(0).shuffle(rounds[0])
        self.order = np.concatenate(rounds)
        self.returned: deque[Batch] = deque()
        self.left = pending.sum(axis=1)
        self.seconds, self.timed = np.zeros(cells), np.zeros(cells, np.int64)
        self.latest = np.zeros(cells)
        self.typical: float | None = None

    def __bool__(self) -> bool:
        return bool(self.returned or len(self.order))

    def take(self, workers: int) -> Batch:
        if self.returned:
            return self.returned.popleft()
        # Long enough to hide Dask's cost, and to keep the driver under 100 batches a second.
        seconds = min(max(0.5, workers / 100), 2.0)
        size = 1
        if self.typical is not None:
            # Batches shrink towards the end, so that the workers finish together.
            share = min(len(self.order) // (2 * workers), MAX_BATCH)
            ahead = self.order[: min(share, int(10 * seconds / self.typical))]
            cost = self.latest[ahead // self.trials]
            size = max(
                1, int(np.searchsorted(np.where(cost, cost, self.typical).cumsum(), seconds))
            )
        trials, self.order = self.order[:size], self.order[size:]
        return Batch(trials, 2 * seconds)

    def finish(self, batch: Batch, results: Results) -> None:
        rest = batch.trials[len(results.trials) :]
        for part in np.array_split(rest, min(len(rest), 4)) if len(rest) else ():
            self.returned.append(Batch(part, batch.budget))
        cells, inverse, counts = np.unique(
            results.trials // self.trials, return_inverse=True, return_counts=True
        )
        seconds = np.bincount(inverse, results.seconds)
        self.left[cells] -= counts
        # A cell's first time may include a worker's imports, so its second replaces it.
        first = cells[self.latest[cells] == 0]
        self.latest[cells] = seconds / counts
        self.seconds[cells] += seconds
        self.timed[cells] += counts
        self.seconds[first], self.timed[first] = 0, 0
        if is_done(results.status).any():
            self.typical = max(float(results.seconds.mean()), 1e-7)

    def work_left(self) -> float | None:
        """Seconds for one worker, from each cell's own trials where it has had any."""
        if not self.latest.any():
            return None
        mean = np.divide(self.seconds, self.timed, out=self.latest.copy(), where=self.timed > 0)
        return float(self.left @ np.where(mean > 0, mean, np.median(mean[mean > 0])))
