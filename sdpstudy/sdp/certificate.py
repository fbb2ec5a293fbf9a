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
from sdpstudy.sdp.matrices import Matrix, entries, objective

_EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Dual:
    """<cost, Z> ≤ offset - <slack, Z> for every Z in the set."""

    slack: Matrix
    offset: float


class Certificate:
    """The best feasible point and the best bound that a solver has offered so far."""

    def __init__(self, cost: Matrix, constraint: ConstraintSet, tol: float) -> None:
        self.cost, self.constraint, self.tol = cost, constraint, tol
        self.cost_norm = float(np.linalg.norm(entries(cost)))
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

    def offer_point(self, factor: np.ndarray) -> None:
        """Repair F Fᴴ to feasibility, and keep it if it is the best yet."""
        factor = self.constraint.repair(factor.astype(np.result_type(factor, float)))
        value = objective(self.cost, factor)
        if value > self.value:
            self.factor, self.value = factor, value

    def close_with(self, dual: Dual, tol: float | None = None) -> bool:
        """Try to prove a gap of `tol`, which takes one factorisation and no eigenvalue."""
        tol = min(self.tol, tol or self.tol)
        target = self.value + 0.99 * tol * max(abs(self.value) * (1 - tol), self.cost_norm)
        shift = (target - dual.offset) / self.trace - _rounding_margin(dual.slack)
        return shift > 0 and self._prove(dual, shift)

    def offer_bound(self, dual: Dual) -> None:
        """Prove about the best bound that `dual` gives, however far that is from the value."""
        shift = max(0.0, -self._least_eigenvalue(dual.slack)) * 1.001
        shift += max(_rounding_margin(dual.slack), _EPSILON * self.cost_norm, 1e-300)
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
                holds = cholesky(dual.slack, shift) is not None
            except TooMuchFill:
                self._factorisable = self.proven = False
        if not self._factorisable:
            holds = self._least_eigenvalue(dual.slack) >= -shift
        if holds:
            excess = self.trace * (shift + _rounding_margin(dual.slack))
            self.bound = min(self.bound, dual.offset + excess)
        return holds

    def _least_eigenvalue(self, slack: Matrix) -> float:
        """Accurate if `slack` is dense, and otherwise an estimate from above."""
        if isinstance(slack, np.ndarray):
            return float(scipy.linalg.eigvalsh(slack, subset_by_index=[0, 0])[0])
        # Near the optimum the factor spans the bottom of the spectrum. Noise covers what it misses.
        noise = np.random.default_rng(0).standard_normal((len(self.factor), 2))
        start, _ = np.linalg.qr(np.column_stack([self.factor, noise]))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of slow convergence
            values, _ = scipy.sparse.linalg.lobpcg(slack, start, largest=False, maxiter=20)
        return float(values.min())


def _rounding_margin(slack: Matrix) -> float:
    """How negative an eigenvalue can be when floating-point Cholesky succeeds all the same.

    The computed factor is exact for a matrix within γ_{n+1}·trace in operator norm (Higham, Accuracy
    and Stability of Numerical Algorithms, chapter 10). Machine epsilon is twice the unit roundoff,
    which leaves room for complex arithmetic and for the rounding in `slack` itself.
    """
    return (slack.shape[0] + 4) * _EPSILON * float(np.abs(slack.diagonal()).sum())
