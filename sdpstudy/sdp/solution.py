"""What every solver returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

# An eigenvalue counts towards the rank from this share of the mean diagonal entry.
_RANK_THRESHOLD = 0.01


@dataclass(frozen=True, eq=False)
class Solution:
    """A feasible point and an upper bound, which between them enclose the optimum.

    `value` is the objective at `Z`, and `gap` is (bound - value) / max(|bound|, ‖cost‖_F).
    `converged` means gap ≤ tol. `certified` adds that feasibility and the bound are proven.
    """

    factor: np.ndarray = field(repr=False)
    value: float
    bound: float
    gap: float
    converged: bool
    certified: bool
    iterations: int
    seconds: float
    # The solver's own variables, from which `solve(..., start=solution)` carries on.
    state: Any = field(default=None, repr=False)

    @cached_property
    def Z(self) -> np.ndarray:
        """The n × n solution, `factor @ factor.conj().T`."""
        return self.factor @ self.factor.conj().T

    @property
    def rank(self) -> int:
        """The number of eigenvalues of `Z` above a hundredth of its mean diagonal entry."""
        eigenvalues, _ = self._spectrum
        return int(np.sum(eigenvalues > _RANK_THRESHOLD * eigenvalues.sum() / len(self.factor)))

    def top_eigenvectors(self, count: int) -> np.ndarray:
        """Unit eigenvectors of `Z` as columns, largest first. Those of eigenvalue 0 are zero."""
        eigenvalues, rotation = self._spectrum
        kept = min(count, int(np.sum(eigenvalues > 1e-12 * eigenvalues[0])))
        vectors = np.zeros((len(self.factor), count), self.factor.dtype)
        vectors[:, :kept] = self.factor @ rotation[:, :kept] / np.sqrt(eigenvalues[:kept])
        return vectors

    @cached_property
    def _spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        eigenvalues, rotation = np.linalg.eigh(self.factor.conj().T @ self.factor)
        return eigenvalues[::-1], rotation[:, ::-1]
