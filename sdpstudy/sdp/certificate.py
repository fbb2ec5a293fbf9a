"""The proof behind every solution, whichever solver proposed it.

The lower bound is the objective at a repaired, feasible point. The upper bound is weak duality: if
<cost, Z> ≤ offset - <slack, Z> throughout the set, and slack + εI ⪰ 0, then the optimum is at most
offset + ε·(largest trace). A Cholesky factorisation in float64 proves slack + εI ⪰ 0.
"""

import math
import warnings
from dataclasses import dataclass

import numpy as np
import scipy.linalg
import scipy.sparse.linalg

from sdpstudy.sdp.cholesky import TooMuchFill, cholesky
from sdpstudy.sdp.constraints import ConstraintSet
from sdpstudy.sdp.matrices import Matrix, diagonal_minus, frobenius_norm, objective, row_products

_EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Dual:
    """<cost, Z> ≤ offset - <slack, Z> throughout the set, for slack = Diag(diagonal) - gain."""

    diagonal: np.ndarray
    gain: Matrix
    offset: float

    def slack(self, shift: float = 0.0) -> Matrix:
        return diagonal_minus(self.diagonal + shift, self.gain)

    @property
    def slack_trace(self) -> float:
        return float(np.abs(self.diagonal - self.gain.diagonal()).sum())

    @property
    def rounding_margin(self) -> float:
        return cholesky_margin(len(self.diagonal), self.slack_trace)


def cholesky_margin(n: int, trace: float, precision: type[np.floating] = np.float64) -> float:
    """How negative an eigenvalue can be when floating-point Cholesky succeeds all the same.

    The computed factor is exact for a matrix within about (n + 1)·u·trace in operator norm, with u
    the unit roundoff. Machine epsilon is 2u, which leaves room for complex arithmetic and for the
    rounding in the matrix itself.
    """
    return (n + 4) * float(np.finfo(precision).eps) * trace


class Certificate:
    """The best feasible point and the best bound that a solver has offered so far."""

    def __init__(self, cost: Matrix, constraint: ConstraintSet, tol: float) -> None:
        self.cost, self.constraint, self.tol = cost, constraint, tol
        self.cost_norm = frobenius_norm(cost)
        self.factor = np.zeros((cost.shape[0], 1))
        self.value, self.bound = -math.inf, math.inf
        self.proven = constraint.trace_bound(cost.shape[0]) is not None
        self._factorisable = True

    @property
    def gap(self) -> float:
        return self.gap_to(self.bound)

    @property
    def closed(self) -> bool:
        return self.gap <= self.tol

    def gap_to(self, bound: float) -> float:
        """What the gap would be with this bound."""
        if math.isinf(bound - self.value):
            return math.inf
        return (bound - self.value) / (max(abs(bound), self.cost_norm) or 1.0)

    def offer_point(self, factor: np.ndarray) -> np.ndarray:
        """Repair F Fᴴ to feasibility, keep it if it is the best yet, and return each row's gain."""
        factor = self.constraint.repair(factor.astype(np.result_type(factor, float)))
        gains = row_products(self.cost @ factor, factor)
        if gains.sum() > self.value:
            self.factor, self.value = factor, float(gains.sum())
        return gains

    def allowance(self, offset: float) -> float:
        """How far above `offset` a bound may lie and still close the gap."""
        scale = max(abs(self.value) * (1 - self.tol), self.cost_norm)
        return self.value + 0.99 * self.tol * scale - offset

    def close_with(self, dual: Dual) -> bool:
        """Try to prove a gap of `tol`, which takes one factorisation and no eigenvalue."""
        shift = self.allowance(dual.offset) / self.trace - dual.rounding_margin
        return shift > 0 and self._prove(dual, shift)

    def prove_optimal(self, factor: np.ndarray, dual: Dual) -> bool:
        """Adopt a feasible point if `dual` proves it optimal to rounding error."""
        value = objective(self.cost, factor)
        shift = dual.rounding_margin + 1e-13 * self.cost_norm
        if dual.offset > value + shift * self.trace or not self._prove(dual, shift):
            return False
        self.factor, self.value = factor, value
        return True

    def offer_bound(self, dual: Dual) -> None:
        """Prove about the best bound that `dual` gives, however far that is from the value."""
        shift = max(0.0, -self._least_eigenvalue(dual.slack())) * 1.001
        shift += max(dual.rounding_margin, _EPSILON * self.cost_norm, 1e-300)
        while math.isfinite(shift) and not self._prove(dual, shift):
            shift *= 2

    @property
    def trace(self) -> float:
        """The largest trace in the set. Where none is stated, the point's trace stands in."""
        stated = self.constraint.trace_bound(len(self.factor))
        return stated or float(np.linalg.norm(self.factor)) ** 2 or 1.0

    def _prove(self, dual: Dual, shift: float) -> bool:
        if self._factorisable:
            try:
                holds = cholesky(dual.slack(shift)) is not None
            except TooMuchFill:
                self._factorisable = self.proven = False
        if not self._factorisable:
            holds = self._least_eigenvalue(dual.slack()) >= -shift
        if holds:
            excess = self.trace * (shift + dual.rounding_margin)
            self.bound = min(self.bound, dual.offset + excess)
        return holds

    def _least_eigenvalue(self, slack: Matrix) -> float:
        """Accurate if `slack` is dense, and otherwise an estimate from above."""
        if isinstance(slack, np.ndarray):
            return float(scipy.linalg.eigvalsh(slack, subset_by_index=[0, 0])[0])
        # Near the optimum the factor spans the bottom of the spectrum. Noise covers what it misses.
        basis, _ = np.linalg.qr(self.factor)
        _, ritz = np.linalg.eigh(basis.conj().T @ (slack @ basis))
        noise = np.random.default_rng(0).standard_normal(len(basis))
        start = np.column_stack([basis @ ritz[:, :3], noise])
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of slow convergence
            values, _ = scipy.sparse.linalg.lobpcg(slack, start, largest=False, maxiter=40)
        return float(values.min())
