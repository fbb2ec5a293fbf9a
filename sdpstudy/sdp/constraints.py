"""The convex sets that `solve` maximises over. Each lies within the cone Z ⪰ 0."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from sdpstudy.errors import InputError

if TYPE_CHECKING:
    import cvxpy


class ConstraintSet(ABC):
    """A set of positive semidefinite matrices, stated in CVXPY.

    `constraints` alone is enough to solve over it. With `trace_bound` and `repair` as well, the
    solutions are certified.
    """

    default_tol: ClassVar[float] = 1e-4
    allows_complex: ClassVar[bool] = False

    @abstractmethod
    def constraints(self, Z: cvxpy.Expression) -> list[cvxpy.Constraint]:
        """The constraints besides Z ⪰ 0."""

    def trace_bound(self, n: int) -> float | None:
        """An upper bound on the trace of the set's n × n members."""
        return None

    def repair(self, factor: np.ndarray) -> np.ndarray:
        """Given F with F Fᴴ nearly in the set, the factor of a nearby member."""
        return factor

    def violation(self, Z: np.ndarray) -> float:
        """The most by which `Z` breaks a constraint, Z ⪰ 0 included."""
        import cvxpy

        residuals = [np.max(each.violation()) for each in self.constraints(cvxpy.Constant(Z))]
        return float(max(0.0, -np.linalg.eigvalsh(Z)[0], *residuals))


@dataclass(frozen=True)
class UnitDiagonal(ConstraintSet):
    """diag Z = 1, real or Hermitian: the set of MAX-CUT and of angular synchronization."""

    default_tol = 1e-6
    allows_complex = True

    def constraints(self, Z: cvxpy.Expression) -> list[cvxpy.Constraint]:
        import cvxpy

        return [cvxpy.diag(cvxpy.real(Z) if Z.is_complex() else Z) == 1]

    def trace_bound(self, n: int) -> float:
        return n

    def repair(self, factor: np.ndarray) -> np.ndarray:
        return _unit_rows(factor)


class EntrywiseSet(ConstraintSet):
    """Z ≥ 0, `least_diagonal` ≤ diag Z ≤ 1 and sum Z ≤ `total`: the form that one solver takes."""

    least_diagonal: ClassVar[float]
    total: float

    def trace_bound(self, n: int) -> float:
        return n


@dataclass(frozen=True)
class NonnegativeUnitDiagonal(EntrywiseSet):
    """diag Z = 1 and Z ≥ 0: the set of signed clustering."""

    least_diagonal = 1.0
    total = math.inf

    def constraints(self, Z: cvxpy.Expression) -> list[cvxpy.Constraint]:
        import cvxpy

        return [cvxpy.diag(Z) == 1, _upper(Z) >= 0]

    def repair(self, factor: np.ndarray) -> np.ndarray:
        return _unit_rows(_lift_negative_entries(factor))


@dataclass(frozen=True)
class BoundedMass(EntrywiseSet):
    """diag Z ≤ 1, Z ≥ 0 and sum Z ≤ `total`: the set of community detection.

    For communities of known sizes, `total` is the sum of their squares.
    """

    total: float
    least_diagonal = 0.0

    def __post_init__(self) -> None:
        if not 0 < self.total < math.inf:
            raise InputError(
                f"BoundedMass needs a positive, finite total, not {self.total}. "
                "Give the sum of the squared community sizes."
            )

    def constraints(self, Z: cvxpy.Expression) -> list[cvxpy.Constraint]:
        import cvxpy

        return [cvxpy.diag(Z) <= 1, _upper(Z) >= 0, cvxpy.sum(Z) <= self.total]

    def repair(self, factor: np.ndarray) -> np.ndarray:
        factor = _lift_negative_entries(factor)
        factor /= np.maximum(1, np.linalg.norm(factor, axis=1, keepdims=True))
        mass = np.sum(factor.sum(axis=0) ** 2)
        return factor * math.sqrt(self.total / max(mass, self.total))


def _upper(Z: cvxpy.Expression) -> cvxpy.Expression:
    return Z[np.triu_indices(Z.shape[0])]


def _lift_negative_entries(factor: np.ndarray) -> np.ndarray:
    """Add ssᵀ, with s_i² the size of row i's most negative entry. It costs less than adding εJ."""
    deficit = -np.minimum((factor @ factor.T).min(axis=1), 0)
    return np.column_stack([factor, np.sqrt(deficit)])


def _unit_rows(factor: np.ndarray) -> np.ndarray:
    norms = np.linalg.norm(factor, axis=1, keepdims=True)
    if not norms.all():
        # A new axis for the empty rows leaves their products with the other rows at 0.
        return _unit_rows(np.column_stack([factor, norms == 0]))
    return factor / norms
