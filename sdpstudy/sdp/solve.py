"""`solve`: check the input, choose a solver, and return its certificate as a `Solution`."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse

from sdpstudy.compiled import kernel, stopwatch
from sdpstudy.errors import InputError
from sdpstudy.sdp import lagrangian, mixing
from sdpstudy.sdp.certificate import Certificate
from sdpstudy.sdp.constraints import (
    BoundedMass,
    ConstraintSet,
    NonnegativeUnitDiagonal,
    UnitDiagonal,
)
from sdpstudy.sdp.matrices import Matrix, dense
from sdpstudy.sdp.progress import Progress
from sdpstudy.sdp.solution import Solution
from sdpstudy.sdp.threads import numpy_on_one_thread

SOLVERS = ("auto", "scs", "clarabel")
_MAX_ITERATIONS = 100_000
# Tighter than this, the rounding margin of the proof itself can exceed the gap.
LEAST_TOL = 1e-10


def solve(
    cost: Any,
    constraint: ConstraintSet,
    *,
    tol: float | None = None,
    solver: str = "auto",
    start: Solution | None = None,
    max_iterations: int | None = None,
    progress: Callable[[int, float], None] | None = None,
) -> Solution:
    """Maximise <cost, Z> over the positive semidefinite matrices in `constraint`.

    `cost` is symmetric or Hermitian, dense or SciPy sparse. `tol` is the gap to prove, by default
    the set's `default_tol`. `solver="auto"` is our own solver for the built-in sets and SCS for any
    other. Our solvers carry on from `start`, the solution for a similar cost. Reaching
    `max_iterations` is no error: the solution is then feasible and bounded, but not `converged`.
    `progress` is called now and then with the iterations so far and an estimate of the gap.
    """
    tol = _checked_options(constraint, tol, solver, max_iterations)
    with numpy_on_one_thread(), stopwatch() as seconds:
        cost = checked_cost(cost, constraint, solver)
        if start is not None and len(start.factor) != cost.shape[0]:
            raise InputError(
                f"start is a solution for n={len(start.factor)}, but the cost has "
                f"n={cost.shape[0]}. Start from a problem of the same size, or leave start out."
            )
        certificate = Certificate(cost, constraint, tol)
        last = Progress(0, math.inf)
        for last in _iterate(certificate, solver, start, max_iterations or _MAX_ITERATIONS):
            if progress:
                progress(last.iterations, float(last.gap))
    return Solution(
        factor=certificate.factor,
        value=float(certificate.value),
        bound=float(certificate.bound),
        gap=float(certificate.gap),
        converged=bool(certificate.closed),
        certified=bool(certificate.closed and certificate.proven),
        iterations=last.iterations,
        seconds=sum(seconds),
        state=last.state,
    )


def peak_memory(
    n: int, constraint: ConstraintSet, solver: str = "auto", sparse: bool = False
) -> float:
    """Roughly the bytes that `solve` allocates."""
    if solver == "clarabel":
        return 14.0 * n**4
    if solver == "scs" or not _is_built_in(constraint):
        return 1500.0 * n**2
    if isinstance(constraint, UnitDiagonal):
        return 4000.0 * n if sparse else 64.0 * n**2
    return 120.0 * n**2


def check_size(
    n: int, constraint: ConstraintSet, solver: str = "auto", sparse: bool = False
) -> None:
    """Refuse a problem that memory cannot hold, and say what would fit."""
    needed = peak_memory(n, constraint, solver, sparse)
    if needed < 200e6:  # too little to be worth importing Dask
        return
    from distributed.system import MEMORY_LIMIT as limit

    if needed <= limit:
        return
    fits = n
    while peak_memory(fits, constraint, solver, sparse) > limit:
        fits = int(fits * 0.99)
    remedy = "use a machine with more memory"
    if solver != "auto":
        remedy = "use solver=auto"
    elif isinstance(constraint, UnitDiagonal) and not sparse:
        remedy = "pass a SciPy sparse matrix"
    raise InputError(
        f"n={n:,} needs about {needed / 1e9:,.0f} GB with solver={solver}, and there is "
        f"{limit / 1e9:.1f} GB. Keep n at most {fits:,}, or {remedy}."
    )


def _is_built_in(constraint: ConstraintSet) -> bool:
    """A subclass is not: it may add constraints that our solvers would never see."""
    return type(constraint) in (UnitDiagonal, NonnegativeUnitDiagonal, BoundedMass)


def _iterate(
    certificate: Certificate, solver: str, start: Solution | None, max_iterations: int
) -> Iterator[Progress]:
    is_built_in = _is_built_in(certificate.constraint)
    if is_built_in and not certificate.cost_norm:  # every point is optimal
        certificate.offer_point(np.ones((len(certificate.factor), 1)))
        certificate.bound = 0.0
        return iter(())
    if is_built_in and solver == "auto":
        method = mixing if isinstance(certificate.constraint, UnitDiagonal) else lagrangian
        return method.iterate(certificate, start, max_iterations)
    from sdpstudy.sdp import conic

    return conic.iterate(certificate, "scs" if solver == "auto" else solver, max_iterations)


def _checked_options(
    constraint: ConstraintSet, tol: float | None, solver: str, max_iterations: int | None
) -> float:
    if not isinstance(constraint, ConstraintSet):
        raise InputError(
            f"The constraint must be a set such as sdpstudy.UnitDiagonal(), not {constraint!r}."
        )
    if solver not in SOLVERS:
        raise InputError(f"There is no solver {solver!r}. Choose from {', '.join(SOLVERS)}.")
    if max_iterations is not None and max_iterations < 1:
        raise InputError(f"max_iterations must be at least 1, not {max_iterations}.")
    if tol is not None and not LEAST_TOL <= tol < 1:
        raise InputError(f"tol must be at least {LEAST_TOL:g} and below 1, not {tol}.")
    return tol or constraint.default_tol


def checked_cost(cost: Any, constraint: ConstraintSet, solver: str) -> Matrix:
    """The cost in double precision, exactly Hermitian, and dense where the solver needs it."""
    is_sparse = scipy.sparse.issparse(cost)
    cost = scipy.sparse.csr_array(cost) if is_sparse else np.asarray(cost)
    if cost.ndim != 2 or cost.shape[0] != cost.shape[1] or cost.shape[0] == 0:
        raise InputError(f"The cost must be a square matrix, but its shape is {cost.shape}.")
    if cost.dtype.kind not in "biufc":
        raise InputError(f"The cost must hold numbers, not {cost.dtype}.")
    if cost.dtype.kind == "c" and not constraint.allows_complex:
        raise InputError(f"{constraint} holds real matrices. Pass a real cost, such as cost.real.")
    n = cost.shape[0]
    check_size(n, constraint, solver, is_sparse)
    if not isinstance(constraint, UnitDiagonal):
        cost = dense(cost)
    cost = cost.astype(complex if cost.dtype.kind == "c" else float, copy=False)
    if isinstance(cost, np.ndarray):
        cost = np.ascontiguousarray(cost)
        size, asymmetry = _size_and_asymmetry(cost)
    else:
        cost = cost + scipy.sparse.csr_array(cost.shape)  # a copy, with repeated entries summed
        size, asymmetry = np.abs(cost.data).sum(), np.abs((cost - cost.conj().T).data).sum()
    if not math.isfinite(size):
        raise InputError("The cost has NaN or infinite entries. Use 0 for an unobserved pair.")
    if size and not 1e-100 < size < 1e100:
        raise InputError(f"The cost's entries add up to {size:.0e} in size. Rescale it towards 1.")
    if asymmetry > 1e-7 * size:
        raise InputError(
            "The cost is not symmetric (Hermitian, if complex). "
            "Pass (cost + cost.conj().T) / 2, which has the same objective."
        )
    return (cost + cost.conj().T) / 2 if asymmetry else cost


@kernel
def _size_and_asymmetry(cost: np.ndarray) -> tuple[float, float]:
    """The ℓ₁ norms of the cost and of its skew part. In NumPy this takes as long as a solve."""
    size = asymmetry = 0.0
    for i in range(len(cost)):
        for j in range(i + 1):
            entry, skew = cost[i, j], cost[i, j] - np.conj(cost[j, i])
            size += abs(entry.real) + abs(entry.imag)
            asymmetry += abs(skew.real) + abs(skew.imag)
    return size + asymmetry, asymmetry
