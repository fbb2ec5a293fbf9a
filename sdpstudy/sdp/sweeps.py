"""Sweeps of over-relaxed coordinate ascent, the inner loop of the unit-diagonal solver."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import scipy.sparse
from threadpoolctl import threadpool_info

from sdpstudy.compiled import kernel
from sdpstudy.sdp.lanes import WIDTH, load, spread, store, times_i, total
from sdpstudy.sdp.matrices import Matrix

# The fewest rows that are worth handing to another thread.
_ROWS_PER_THREAD = 4000

# Where each row starts, the columns, and the entries.
Rows = tuple[np.ndarray, np.ndarray, np.ndarray]


class Sweeper:
    """The off-diagonal non-zeros of `scale`·`cost`, in the precision `dtype`."""

    def __init__(self, cost: Matrix, scale: float, dtype: np.dtype) -> None:
        n = cost.shape[0]
        self.real = np.finfo(dtype).dtype
        if isinstance(cost, np.ndarray):
            weights = np.empty(n * n, dtype)
            self.rows = *_compress(cost, scale, weights), weights
            self.colours = [np.arange(n)]
        else:
            cost = (cost - scipy.sparse.diags_array(cost.diagonal())).tocsr()
            starts, neighbours = cost.indptr.astype(np.uint64), cost.indices.astype(np.uint32)
            self.rows = starts, neighbours, (cost.data * scale).astype(dtype)
            # Rows of one colour do not read each other. So the processor can overlap them, and
            # threads can share them without changing the result.
            colour = _colour(starts, neighbours)
            order = np.argsort(colour, kind="stable")
            self.colours = np.split(order, np.cumsum(np.bincount(colour))[:-1])
        self.threads = 1
        if len(self.colours) > 1 and len(self.colours[0]) >= 2 * _ROWS_PER_THREAD:
            # BLAS's setting is how users, and our own workers, say how many cores to take.
            pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
            self.threads = max((pool["num_threads"] for pool in pools), default=1)

    def __matmul__(self, factor: np.ndarray) -> np.ndarray:
        padded = self._padded(factor)
        return self._unpadded(_product(self.rows, padded), factor)

    def sweep(
        self, factor: np.ndarray, overshoot: float, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The factor after `count` sweeps, and the squared length of each sweep's move."""
        padded = self._padded(factor / np.linalg.norm(factor, axis=1, keepdims=True).clip(1e-30))

        def run(order: np.ndarray, count: int = 1) -> np.ndarray:
            return _sweeps(self.rows, padded, order, self.real.type(overshoot), count)

        if self.threads == 1:
            moves = run(np.concatenate(self.colours), count)
            return self._unpadded(padded, factor), moves
        shares = [
            np.array_split(colour, min(self.threads, max(1, len(colour) // _ROWS_PER_THREAD)))
            for colour in self.colours
        ]
        moves = np.zeros(count)
        with ThreadPoolExecutor(self.threads) as pool:
            for sweep in range(count):
                for mine, *others in shares:
                    pending = [pool.submit(run, share) for share in others]
                    moves[sweep] += run(mine)[0] + sum(each.result()[0] for each in pending)
        return self._unpadded(padded, factor), moves

    def _padded(self, factor: np.ndarray) -> np.ndarray:
        """Real rows that fill whole vectors and, since that halves the loads, cache lines."""
        rows = np.ascontiguousarray(factor).view(self.real)
        size = len(rows) * WIDTH * -(-rows.shape[1] // WIDTH)
        buffer = np.zeros(size + WIDTH, self.real)
        first = -buffer.ctypes.data % 64 // self.real.itemsize
        padded = buffer[first : first + size]
        padded.reshape(len(rows), -1)[:, : rows.shape[1]] = rows
        return padded

    def _unpadded(self, padded: np.ndarray, like: np.ndarray) -> np.ndarray:
        return padded.view(like.dtype).reshape(len(like), -1)[:, : like.shape[1]]


@kernel
def _compress(cost: np.ndarray, scale: float, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    n = len(cost)
    starts, neighbours, at = np.zeros(n + 1, np.uint64), np.empty(n * n, np.uint32), np.uint64(0)
    for i in range(n):
        for j in range(n):
            entry = cost[i, j]
            neighbours[at], weights[at] = j, entry * scale
            at += np.uint64((entry != 0) & (i != j))
        starts[i + 1] = at
    return starts, neighbours


@kernel
def _colour(starts: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    n = len(starts) - 1
    colour, taken_for = np.full(n, n), np.full(n + 1, -1)
    for i in range(n):
        for j in neighbours[starts[i] : starts[i + 1]]:
            taken_for[colour[j]] = i
        colour[i] = 0
        while taken_for[colour[i]] == i:
            colour[i] += 1
    return colour


@kernel
def _pull(rows: Rows, factor: np.ndarray, width: int, i: int, lane: int) -> Any:
    """One vector of row i of the product. Several running sums hide the additions' latency."""
    starts, neighbours, weights = rows
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    at, end = starts[np.uint64(i)], starts[np.uint64(i + 1)]
    a = b = c = d = spread(factor.dtype.type(0))
    if np.iscomplexobj(weights):
        while at + two <= end:
            near = load(factor, neighbours[at] * width + lane)
            far = load(factor, neighbours[at + one] * width + lane)
            a, b = a + spread(weights[at].real) * near, b + spread(weights[at].imag) * near
            c = c + spread(weights[at + one].real) * far
            d = d + spread(weights[at + one].imag) * far
            at += two
        if at < end:
            near = load(factor, neighbours[at] * width + lane)
            a, b = a + spread(weights[at].real) * near, b + spread(weights[at].imag) * near
        return a + c + times_i(b + d)
    while at + four <= end:
        second, third, fourth = at + one, at + two, at + three
        a = a + spread(weights[at].real) * load(factor, neighbours[at] * width + lane)
        b = b + spread(weights[second].real) * load(factor, neighbours[second] * width + lane)
        c = c + spread(weights[third].real) * load(factor, neighbours[third] * width + lane)
        d = d + spread(weights[fourth].real) * load(factor, neighbours[fourth] * width + lane)
        at += four
    while at < end:
        a = a + spread(weights[at].real) * load(factor, neighbours[at] * width + lane)
        at += one
    return (a + b) + (c + d)


@kernel
def _product(rows: Rows, factor: np.ndarray) -> np.ndarray:
    n = len(rows[0]) - 1
    width, product = len(factor) // n, np.empty_like(factor)
    for i in range(n):
        for lane in range(0, width, WIDTH):
            store(product, i * width + lane, _pull(rows, factor, width, i, lane))
    return product


@kernel
def _sweeps(
    rows: Rows, factor: np.ndarray, order: np.ndarray, overshoot: float, count: int
) -> np.ndarray:
    """Move each row past the direction of its row of the product, and normalise it."""
    real = factor.dtype.type
    width = len(factor) // (len(rows[0]) - 1)
    zero, moves, new = spread(real(0)), np.zeros(count), np.empty(width, factor.dtype)
    for sweep in range(count):
        steps = zero
        for i in order:
            squares = zero
            for lane in range(0, width, WIDTH):
                pull = _pull(rows, factor, width, i, lane)
                store(new, lane, pull)
                squares = squares + pull * pull
            length = np.sqrt(total(squares))
            if length < 1e-15:
                continue
            back, squares = spread(length * overshoot / (real(1) + overshoot)), zero
            for lane in range(0, width, WIDTH):
                moved = load(new, lane) - back * load(factor, i * width + lane)
                store(new, lane, moved)
                squares = squares + moved * moved
            shrink = spread(real(1) / np.sqrt(total(squares)))
            for lane in range(0, width, WIDTH):
                moved = shrink * load(new, lane)
                step = moved - load(factor, i * width + lane)
                store(factor, i * width + lane, moved)
                steps = steps + step * step
        moves[sweep] = total(steps)
    return moves
