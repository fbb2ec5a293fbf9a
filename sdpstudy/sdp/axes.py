"""Keeping a low-rank factor on its principal axes, with the rank that the problem needs.

A gradient step on V, where Z = V Vᴴ, moves each column in proportion to its size. So a column that
has died away takes very long to return when the solution needs it after all. We keep a few faint
spare columns. The iteration turns them towards the slack's least eigenvectors at no extra cost, and
between rounds the faint columns take a projected gradient step on Z itself, which has no such lag.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Operator(Protocol):
    def __matmul__(self, factor: np.ndarray, /) -> np.ndarray: ...


@dataclass(frozen=True)
class Axes:
    """Z = basis · Diag(sizes) · basisᴴ, smallest first, and the slack as seen in that basis."""

    basis: np.ndarray
    sizes: np.ndarray
    # factor @ rotation = basis · √sizes
    rotation: np.ndarray
    slack: np.ndarray
    # The slack is Diag(diagonal) - gain.
    diagonal: np.ndarray

    @classmethod
    def of(cls, factor: np.ndarray, gain: Operator, diagonal: np.ndarray | None = None) -> "Axes":
        precise = factor.astype(np.result_type(factor, float))
        sizes, rotation = np.linalg.eigh(precise.conj().T @ precise)
        kept = sizes > 1e-13 * sizes[-1]
        sizes, rotation = sizes[kept], rotation[:, kept]
        basis = (precise @ (rotation / np.sqrt(sizes))).astype(factor.dtype)
        pull = gain @ basis
        if diagonal is None:  # the multipliers that unit rows imply
            diagonal = (pull * basis.conj()).real @ sizes
        slack = basis.conj().T @ (diagonal.astype(pull.real.dtype)[:, None] * basis - pull)
        return cls(basis, sizes, rotation, slack, diagonal)

    @property
    def least_ritz_value(self) -> float:
        """An estimate, from above, of the slack's least eigenvalue."""
        return float(np.linalg.eigvalsh(self.slack)[0])

    def refit(
        self, *, faint: float, step: float, floor: float, spare: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A new factor, its columns' sizes, and the rotation that takes the old columns to them.

        Columns smaller than `faint` step against the slack, but stay at least `floor`. About
        `spare` of them are left at the floor: any more are dropped, and if there are too few,
        random ones are added.
        """
        basis, sizes, rotation = self.basis.copy(), self.sizes.copy(), self.rotation.copy()
        count = int(np.sum(sizes < faint))
        if count:
            stepped = np.diag(sizes[:count]) - step * self.slack[:count, :count]
            sizes[:count], turn = np.linalg.eigh(stepped)
            basis[:, :count] = basis[:, :count] @ turn
            rotation[:, :count] = rotation[:, :count] @ turn
        n, rank = basis.shape
        idle = int(np.sum(sizes <= floor))
        dropped = max(0, min(idle - spare, rank - 1))
        is_full = idle == 0 and rank == len(rotation)  # nor has any column vanished altogether
        added = min(max(spare, rank // 4) if is_full else spare // 2 - idle, n - rank)
        basis, sizes, rotation = basis[:, dropped:], sizes[dropped:], rotation[:, dropped:]
        if added > 0:
            fresh = gaussian(rng, (n, added), basis.dtype)
            fresh -= basis @ (basis.conj().T @ fresh)
            basis = np.hstack([fresh / np.linalg.norm(fresh, axis=0), basis])
            sizes = np.concatenate(
                [np.full(added, min(sizes.min(), faint) / 4 if is_full else floor), sizes]
            )
            rotation = np.hstack([np.zeros((len(rotation), added)), rotation])
        sizes = np.maximum(sizes, floor)
        factor = np.ascontiguousarray(basis * np.sqrt(sizes), dtype=basis.dtype)
        return factor, sizes, rotation.astype(basis.dtype)


def gaussian(rng: np.random.Generator, shape: tuple[int, int], dtype: np.dtype) -> np.ndarray:
    if np.dtype(dtype).kind == "c":
        return rng.standard_normal((shape[0], 2 * shape[1])).view(complex).astype(dtype)
    return rng.standard_normal(shape).astype(dtype)
