"""The few operations that dense and sparse matrices spell differently."""

from typing import TypeAlias

import numpy as np
import scipy.sparse

Matrix: TypeAlias = np.ndarray | scipy.sparse.csr_array


def entries(matrix: Matrix) -> np.ndarray:
    """The stored entries."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def dense(matrix: Matrix) -> np.ndarray:
    return np.asarray(matrix) if isinstance(matrix, np.ndarray) else matrix.toarray()


def inner(first: np.ndarray, second: np.ndarray) -> float:
    """Re Σ first·conj(second)."""
    return float(np.vdot(second, first).real)


def frobenius_norm(matrix: Matrix) -> float:
    return inner(entries(matrix), entries(matrix)) ** 0.5


def row_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`inner` of each pair of rows."""
    return np.einsum("ij,ij->i", first, second.conj()).real


def objective(cost: Matrix, factor: np.ndarray) -> float:
    """<cost, F Fᴴ>, without forming F Fᴴ."""
    return inner(cost @ factor, factor)


def diagonal_minus(diagonal: np.ndarray, matrix: Matrix) -> Matrix:
    """Diag(diagonal) - matrix."""
    if not isinstance(matrix, np.ndarray):
        return (scipy.sparse.diags_array(diagonal) - matrix).tocsr()
    difference = -matrix
    difference.flat[:: len(diagonal) + 1] += diagonal
    return difference


def factorise(Z: np.ndarray) -> np.ndarray:
    """A factor of the positive semidefinite matrix nearest to `Z`."""
    eigenvalues, vectors = np.linalg.eigh(Z)
    kept = eigenvalues > 1e-14 * eigenvalues[-1]
    kept[-1] = True
    return vectors[:, kept] * np.sqrt(np.maximum(eigenvalues[kept], 0))
