"""Spectral clustering of unsigned graphs, plain and regularised as by Le, Levina and Vershynin.

    adjacency               A
    adjacency_regularised   A, with edge ij scaled by min(1, 2d/deg i, 2d/deg j)
    laplacian               I - D^-½ A D^-½
    laplacian_regularised   the same for A + (τ/n)J, with τ the mean degree

Graphs have a zero diagonal, and d is the expected degree.
"""

from typing import Any

import numpy as np

from sdpstudy.problems.eigen import inverse_root, scale_both_sides, top_eigenvectors

ALGORITHMS = ("adjacency", "adjacency_regularised", "laplacian", "laplacian_regularised")


def embedding(graph: np.ndarray, k: int, algorithm: str, expected_degree: float) -> np.ndarray:
    """The k eigenvectors on which an algorithm runs k-means."""
    if algorithm == "adjacency_regularised":
        graph = trim_degrees(graph, expected_degree)
    if algorithm == "laplacian_regularised":
        graph = graph + graph.mean()
    if algorithm.startswith("laplacian"):
        graph = scale_both_sides(graph, inverse_root(graph.sum(axis=1)))
    return top_eigenvectors(graph, k)


def trim_degrees(graph: Any, expected_degree: float) -> Any:
    """Lighten the edges of a dense or CSR graph until no degree is above twice the expected one."""
    degrees, limit = graph.sum(axis=1), 2 * expected_degree
    scales = np.divide(limit, degrees, out=np.ones_like(degrees), where=degrees > limit)
    if isinstance(graph, np.ndarray):
        return graph * np.minimum(scales[:, None], scales)
    trimmed = graph.copy()
    trimmed.data *= np.minimum(np.repeat(scales, np.diff(graph.indptr)), scales[graph.indices])
    return trimmed


def degree_corrected(graph: Any) -> np.ndarray:
    """The cost A - ddᵀ/Σd, for `NonnegativeUnitDiagonal` on a graph with uneven degrees."""
    degrees = graph.sum(axis=1)
    return np.asarray(graph - np.outer(degrees, degrees / (degrees.sum() or 1)))
