"""Coordinate ascent on a factor, for the unit-diagonal set."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse

from sdpstudy.compiled import kernel
from sdpstudy.sdp.certificate import Certificate, Dual
from sdpstudy.sdp.matrices import diagonal_minus
from sdpstudy.sdp.progress import Progress
from sdpstudy.sdp.solution import Solution


@kernel
def _sweeps(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, V: np.ndarray, count: int
) -> None:
    g = np.zeros_like(V[0])
    for _ in range(count):
        for i in range(len(V)):
            g[:] = 0
            for at in range(indptr[i], indptr[i + 1]):
                if indices[at] != i:
                    for c in range(len(g)):
                        g[c] += data[at] * V[indices[at], c]
            norm = np.linalg.norm(g)
            if norm > 0:
                g = 1.7 * g / norm - 0.7 * V[i]
                V[i] = g / np.linalg.norm(g)


def iterate(
    certificate: Certificate, start: Solution | None, max_iterations: int
) -> Iterator[Progress]:
    cost = certificate.cost
    n = cost.shape[0]
    rng = np.random.default_rng(0)
    V = rng.standard_normal((n, min(24, int(np.sqrt(2 * n)) + 1))).astype(cost.dtype)
    V /= np.linalg.norm(V, axis=1, keepdims=True)
    rows = scipy.sparse.csr_array(cost)
    iterations = 0
    while iterations < max_iterations and not certificate.closed:
        count = min(max(20, iterations // 3), max_iterations - iterations)
        _sweeps(rows.indptr, rows.indices, rows.data, V, count)
        iterations += count
        certificate.offer_point(V)
        y = np.sum((cost @ V) * V.conj(), axis=1).real
        dual = Dual(diagonal_minus(y, cost), y.sum())
        if not certificate.close_with(dual) and iterations == max_iterations:
            certificate.offer_bound(dual)
        yield Progress(iterations, certificate.gap)
