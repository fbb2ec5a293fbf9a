"""ADMM for the entrywise sets."""

from collections.abc import Iterator

import numpy as np

from sdpstudy.sdp.certificate import Certificate, Dual
from sdpstudy.sdp.constraints import EntrywiseSet
from sdpstudy.sdp.matrices import diagonal_minus, factorise
from sdpstudy.sdp.progress import Progress
from sdpstudy.sdp.solution import Solution


def iterate(
    certificate: Certificate, start: Solution | None, max_iterations: int
) -> Iterator[Progress]:
    cost, constraint = certificate.cost, certificate.constraint
    assert isinstance(constraint, EntrywiseSet)
    n = cost.shape[0]
    penalty, price = 10 / np.sqrt(n), 0.0
    Y, U = np.eye(n, dtype=np.float32), np.zeros((n, n), np.float32)
    step = (cost / penalty).astype(np.float32)
    for iteration in range(1, max_iterations + 1):
        factor = factorise(Y - U + step)
        M = 1.6 * factor @ factor.T - 0.6 * Y + U
        for _ in range(1 if np.isinf(constraint.total) else 4):
            Y = np.maximum(M - price, 0)
            np.fill_diagonal(Y, np.clip(M.diagonal() - price, constraint.least_diagonal, 1))
            used = price
            price = max(
                0.0, price + float(Y.sum() - constraint.total) / np.count_nonzero(Y + np.eye(n))
            )
        U = M - Y
        if iteration % 10 and iteration < max_iterations:
            continue
        certificate.offer_point(factor)
        multipliers = penalty * (U.astype(float) - used)
        y = multipliers.diagonal().copy()
        if not constraint.least_diagonal:
            y = np.maximum(y, 0)
        np.fill_diagonal(multipliers, 0)
        slack = diagonal_minus(y, cost - penalty * used - np.minimum(multipliers, 0))
        dual = Dual(slack, y.sum() + (penalty * used * constraint.total if used else 0))
        certificate.offer_bound(dual)
        yield Progress(iteration, certificate.gap)
        if certificate.closed:
            return
