"""A few extreme eigenpairs of a Hermitian matrix, the same on every call."""

from typing import Any

import numpy as np

from sdpstudy.streams import generator

# Up to this order a sparse matrix goes to LAPACK, which is safe with repeated eigenvalues.
DENSE_ORDER = 500


def top_eigenvectors(matrix: Any, k: int, metric: Any = None) -> np.ndarray:
    """The k eigenvectors of largest eigenvalue, largest first, in single precision if dense.

    With a positive definite `metric`, those of the pencil (matrix, metric). Either may be sparse.
    """
    from scipy.linalg import eigh

    n = matrix.shape[0]
    k = min(k, n)
    if not isinstance(matrix, np.ndarray) and n > max(DENSE_ORDER, 5 * k):
        return _block_iteration(matrix, k, metric)
    matrix = _single(matrix)
    metric = None if metric is None else _single(metric)
    vectors = eigh(matrix, metric, subset_by_index=(n - k, n - 1), check_finite=False)[1]
    if vectors.shape[1] < k:  # Bisection can lose eigenvalues that are tied across the cut.
        vectors = eigh(matrix, metric, check_finite=False)[1][:, n - k :]
    return vectors[:, ::-1]


def factor_eigenvectors(factor: np.ndarray, k: int) -> np.ndarray:
    """The top eigenvectors of factor·factorᵀ: k of them, or as many as its rank."""
    values, vectors = np.linalg.eigh(factor.T @ factor)
    kept = np.flatnonzero(values > 1e-10 * values[-1])[::-1][:k]
    return factor @ (vectors[:, kept] / np.sqrt(values[kept]))


def diagonal_like(matrix: Any, diagonal: np.ndarray) -> Any:
    """Diag(diagonal), dense or sparse as `matrix` is."""
    if isinstance(matrix, np.ndarray):
        return np.diag(diagonal)
    from scipy.sparse import diags_array

    return diags_array(diagonal, format="csr")


def scale_both_sides(matrix: Any, scales: np.ndarray) -> Any:
    """Diag(scales)·matrix·Diag(scales)."""
    scaled = matrix * scales[:, None] * scales
    return scaled if isinstance(scaled, np.ndarray) else scaled.tocsr()


def inverse_root(degrees: np.ndarray) -> np.ndarray:
    """1/√degree, and 0 for an isolated node."""
    return 1 / np.sqrt(np.where(degrees > 0, degrees, np.inf))


def _single(matrix: Any) -> np.ndarray:
    dense = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    return dense.astype(np.complex64 if np.iscomplexobj(dense) else np.float32, copy=False)


def _block_iteration(matrix: Any, k: int, metric: Any) -> np.ndarray:
    import warnings

    from scipy.sparse.linalg import lobpcg

    start = generator(0).standard_normal((matrix.shape[0], k + 2)).astype(matrix.dtype)
    with warnings.catch_warnings():
        # Eigenvalues too close to tell apart in this many steps are too close to matter.
        warnings.simplefilter("ignore", UserWarning)
        values, vectors = lobpcg(matrix, start, metric, largest=True, maxiter=300)
    return vectors[:, np.argsort(-values)[:k]]
