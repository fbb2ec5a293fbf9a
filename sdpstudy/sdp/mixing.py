"""Over-relaxed coordinate ascent on a low-rank factor, for the unit-diagonal set.

It is the default for `UnitDiagonal`, real or complex, and keeps a sparse cost sparse. With
Z = V Vᴴ, the best unit row i given the others is row i of cost·V, normalised. Sweeping the rows is
the Mixing method of Wang, Chang and Kolter.

Near the optimum a sweep is Gauss–Seidel on the Hessian, so overshooting each row speeds it up as
it does for linear systems, and Young's relation gives the best overshoot from the observed rate.
The rank starts low and grows as the slack's spectrum asks.
"""

import math
from collections.abc import Iterator

import numpy as np

from sdpstudy.sdp import newton
from sdpstudy.sdp.axes import Axes, gaussian
from sdpstudy.sdp.certificate import Certificate, Dual
from sdpstudy.sdp.lanes import WIDTH
from sdpstudy.sdp.matrices import Matrix, row_products
from sdpstudy.sdp.progress import Progress
from sdpstudy.sdp.rank_one import prove_rank_one
from sdpstudy.sdp.solution import Solution
from sdpstudy.sdp.sweeps import Sweeper


def iterate(
    certificate: Certificate, start: Solution | None, max_iterations: int
) -> Iterator[Progress]:
    cost, tol = certificate.cost, certificate.tol
    n, is_complex = cost.shape[0], cost.dtype.kind == "c"
    if is_complex and not isinstance(cost, np.ndarray):
        phases = newton.rank_one_maximiser(cost)
        if phases is not None and certify(certificate, phases):
            yield Progress(0, certificate.gap)
            return

    single = np.dtype(np.complex64 if is_complex else np.float32)
    dtype = single if tol >= 1e-6 else cost.dtype
    row_norm = certificate.cost_norm / math.sqrt(n) or 1.0
    trace = cost.diagonal().real.sum() / row_norm
    sweeper = Sweeper(cost, 1 / row_norm, dtype)
    rng = np.random.default_rng(0)
    # Columns come free up to the width of a vector.
    width = WIDTH * (1 if n < 8000 else 2)
    factor = gaussian(rng, (n, min(n, width // (1 + is_complex))), dtype)
    if start is not None:
        known = start.factor if is_complex else start.factor.real
        factor = np.hstack([known, 1e-3 * factor[:, max(0, known.shape[1] - 2) :]]).astype(dtype)

    done, count, overshoot = 0, 6, 0.1
    while True:
        count = min(count, max_iterations - done)
        factor, moves = sweeper.sweep(factor, overshoot, count)
        if done > max(n, 1000):
            factor = _quasi_newton(cost, factor, count, row_norm)
        done += count
        axes = Axes.of(factor, sweeper)
        scale = max(abs(axes.diagonal.sum() + trace), math.sqrt(n))
        gap = n * max(0.0, -axes.least_ritz_value) / scale
        is_last = done == max_iterations
        if not _closes_at_rank_one(certificate, axes, row_norm) and (gap < 0.8 * tol or is_last):
            certify(certificate, factor, is_last)
        if certificate.closed or is_last:
            yield Progress(done, certificate.gap)
            return
        yield Progress(done, max(gap, tol))
        overshoot = _better_overshoot(overshoot, moves, done)
        # A round must outlast the transient that a new overshoot or column sets off.
        count = int(max(10, done / 6, 3 / (1 - overshoot)))
        factor, _, _ = axes.refit(
            faint=0.01 * n, step=0.2 * n, floor=0.01 * tol * n, spare=2, rng=rng
        )
        if factor.dtype == single and moves[len(moves) // 2] * 0.9 <= moves[-1] < 1e-8 * n:
            # Rounding has stalled the sweeps, as when large entries cancel.
            factor, sweeper = factor.astype(cost.dtype), Sweeper(cost, 1 / row_norm, cost.dtype)


def certify(certificate: Certificate, factor: np.ndarray, is_last: bool = False) -> bool:
    """Offer a factor and the multipliers that it implies. The last offer must yield some bound."""
    diagonal = certificate.offer_point(factor)
    dual = Dual(diagonal, certificate.cost, diagonal.sum())
    if not certificate.close_with(dual) and is_last:
        certificate.offer_bound(dual)
    return certificate.closed


def _closes_at_rank_one(certificate: Certificate, axes: Axes, row_norm: float) -> bool:
    n, rank = axes.basis.shape
    if not isinstance(certificate.cost, np.ndarray) or rank == 1 or axes.sizes[-1] < 0.99 * n:
        return False
    # The faint columns have turned towards the slack's next eigenvectors, though not all the way.
    separation = 0.5 * row_norm * float(np.linalg.eigvalsh(axes.slack[:-1, :-1])[0])
    return prove_rank_one(certificate, axes.basis[:, -1], separation)


def _quasi_newton(cost: Matrix, factor: np.ndarray, count: int, row_norm: float) -> np.ndarray:
    """L-BFGS steps, for a long run. Overshooting gains little on a nearly flat, dense problem."""
    from scipy.optimize import minimize

    def rows(flat: np.ndarray) -> np.ndarray:
        return flat.view(cost.dtype).reshape(factor.shape)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        norms = np.linalg.norm(rows(flat), axis=1, keepdims=True)
        units = rows(flat) / norms
        pull = cost @ units / row_norm
        gains = row_products(pull, units)
        return -gains.sum(), (2 * (gains[:, None] * units - pull) / norms).view(float).ravel()

    first = factor.astype(cost.dtype, order="C").view(float).ravel()
    options = {"maxiter": count, "ftol": 0, "gtol": 0}
    found = rows(minimize(loss, first, jac=True, method="L-BFGS-B", options=options).x)
    return (found / np.linalg.norm(found, axis=1, keepdims=True)).astype(factor.dtype)


def _better_overshoot(overshoot: float, moves: np.ndarray, done: int) -> float:
    third = len(moves) // 3
    earlier, later = moves[-2 * third : -third].sum(), moves[-third:].sum()
    if later >= earlier:  # leaving a saddle point, or cycling
        return overshoot**1.5
    rate = (later / earlier) ** (0.5 / third)
    # At or past the best overshoot, the rate is the overshoot itself and says nothing more.
    if rate <= overshoot**0.6:
        return overshoot**1.1
    jacobi_squared = min((rate + overshoot) ** 2 / ((1 + overshoot) ** 2 * rate), 1.0)
    best = 2 / (1 + math.sqrt(1 - jacobi_squared)) - 1
    # A plateau far from the optimum also looks like a slow rate, so approach 1 with care.
    return min(best, (1 + overshoot) / 2, 1 - 7 / (14 + done))
