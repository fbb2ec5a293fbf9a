"""Cholesky factorisation, dense or sparse. Its success proves a matrix positive definite."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
import scipy.sparse

from sdpstudy.sdp.matrices import Matrix

# A sparse matrix is given up on when elimination leaves more nodes than this, 512 MB in float64.
_LARGEST_CORE = 8000


class TooMuchFill(Exception):
    """The factor of a sparse matrix would be too large."""


@dataclass(frozen=True)
class _Round:
    """The elimination of mutually unconnected nodes, whose block is therefore diagonal."""

    chosen: np.ndarray
    pivots: np.ndarray
    coupling: scipy.sparse.csr_array  # from the remaining nodes to the chosen ones


@dataclass(frozen=True)
class Cholesky:
    rounds: list[_Round]
    core: np.ndarray

    def solve(self, right: np.ndarray) -> np.ndarray:
        """The matrix's inverse times the columns of `right`."""
        eliminated = []
        for step in self.rounds:
            eliminated.append(right[step.chosen] / step.pivots)
            right = right[~step.chosen] - step.coupling @ eliminated[-1]
        # The core is the factor of the transpose.
        known = scipy.linalg.cho_solve((self.core, True), right.conj(), check_finite=False).conj()
        for step, partial in zip(reversed(self.rounds), reversed(eliminated), strict=True):
            whole = np.empty((len(step.chosen), known.shape[1]), known.dtype)
            whole[~step.chosen] = known
            whole[step.chosen] = partial - (step.coupling.T @ known.conj()).conj() / step.pivots
            known = whole
        return known


def cholesky(matrix: Matrix, largest_core: int = _LARGEST_CORE) -> Cholesky | None:
    """Factorise `matrix`, in place if it is dense, or return None if it is not positive definite.

    A sparse matrix loses its low-degree nodes in rounds, and LAPACK takes the dense core that is
    left. Unlike SuperLU, this sees the fill grow and can stop in time.
    """
    rounds = []
    if isinstance(matrix, np.ndarray):
        core = matrix
    else:
        while _worth_eliminating(matrix, largest_core):
            diagonal = matrix.diagonal().real
            if diagonal.min() <= 0:
                return None
            chosen = _independent_low_degree_nodes(matrix)
            remaining = matrix[~chosen]
            step = _Round(chosen, diagonal[chosen, None], remaining[:, chosen])
            rounds.append(step)
            scaled = step.coupling @ scipy.sparse.diags_array(1 / diagonal[chosen])
            matrix = (remaining[:, ~chosen] - scaled @ step.coupling.conj().T).tocsr()
        if matrix.shape[0] > largest_core:
            raise TooMuchFill
        core = matrix.toarray()
    (potrf,) = scipy.linalg.get_lapack_funcs(["potrf"], [core])
    core, failed = potrf(core.T, lower=True, overwrite_a=True, clean=False)
    # OpenBLAS lets a NaN pivot pass.
    return None if failed or np.isnan(core.diagonal()).any() else Cholesky(rounds, core)


def _worth_eliminating(matrix: scipy.sparse.csr_array, largest_core: int) -> bool:
    n = matrix.shape[0]
    return n > 400 and matrix.nnz < min(0.03 * n * n, 0.05 * largest_core**2 + 10 * n)


def _independent_low_degree_nodes(matrix: scipy.sparse.csr_array) -> np.ndarray:
    """The nodes of at most median degree that rank below all their neighbours."""
    degree = np.diff(matrix.indptr)
    rank = degree + np.random.default_rng(0).random(len(degree))
    chosen = rank <= np.minimum.reduceat(rank[matrix.indices], matrix.indptr[:-1])
    chosen &= degree <= np.median(degree)
    chosen[rank.argmax()] = False  # the core is never empty
    return chosen
