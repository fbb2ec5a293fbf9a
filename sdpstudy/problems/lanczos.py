"""The ends of a Hermitian operator's spectrum, from products with vectors alone.

The start is fixed and there are no restarts, so unlike ARPACK's the result is repeatable when an
eigenvalue is repeated, as a disconnected graph's are. Single precision halves the memory traffic.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import DTypeLike

from sdpstudy.streams import generator

Operator = Callable[[np.ndarray], np.ndarray]

MAX_STEPS = 400
STEPS_BETWEEN_CHECKS = 8


def top_eigenvector(operator: Operator, n: int, dtype: DTypeLike, tol: float = 1e-5) -> np.ndarray:
    """A unit vector for the largest eigenvalue, with a residual of `tol` times the norm."""
    for basis, values, rotation, coupling in _tridiagonalise(operator, n, dtype):  # noqa: B007
        if coupling * abs(rotation[-1, -1]) <= tol * np.abs(values).max():
            break
    vector = rotation[:, -1].astype(dtype) @ basis
    return vector / np.linalg.norm(vector)


def operator_norm(operator: Operator, n: int, dtype: DTypeLike) -> float:
    """The largest absolute eigenvalue, from below, to about 1e-3 of itself."""
    norm = 0.0
    for _, values, rotation, coupling in _tridiagonalise(operator, n, dtype):
        previous, norm = norm, float(np.abs(values).max())
        residuals = coupling * np.abs(rotation[-1, [0, -1]])
        # An end that could still overtake the other must have settled too.
        unsettled = np.abs(values[[0, -1]]) + residuals > (1 + 1e-2) * norm
        if norm - previous <= 1e-4 * norm and not unsettled.any():
            break
    return norm


def _tridiagonalise(
    operator: Operator, n: int, dtype: DTypeLike
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, float]]:
    """Every few steps: the basis, the Ritz values and their vectors in it, and the last coupling.

    The basis loses orthogonality only once a Ritz pair has converged, which does the ends no harm.
    """
    from scipy.linalg import eigh_tridiagonal

    basis = np.empty((MAX_STEPS, n), dtype)  # rows that are never written take no memory
    diagonal, couplings = np.empty(MAX_STEPS), np.empty(MAX_STEPS)
    vector = generator(0).standard_normal(n).astype(dtype)
    coupling = float(np.linalg.norm(vector))
    for step in range(MAX_STEPS):
        current = np.multiply(vector, 1 / coupling, out=basis[step])
        vector = operator(current).astype(dtype, copy=False)
        if step:
            vector -= coupling * basis[step - 1]
        diagonal[step] = rayleigh = float(np.vdot(current, vector).real)
        vector -= rayleigh * current
        previous, coupling = coupling, float(np.linalg.norm(vector))
        couplings[step] = coupling
        exhausted = coupling <= 1e-6 * (abs(rayleigh) + (previous if step else 0))
        if exhausted or (step + 1) % STEPS_BETWEEN_CHECKS == 0:
            values, rotation = eigh_tridiagonal(diagonal[: step + 1], couplings[:step])
            yield basis[: step + 1], values, rotation, coupling
        if exhausted:
            return
