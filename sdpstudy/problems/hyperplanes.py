"""Cuts, and Goemans–Williamson rounding. Graphs are dense or SciPy sparse arrays."""

import math
from typing import Any

import numpy as np

# The most entries that one batch of cuts may have.
BATCH_ENTRIES = 2**22


def cut_weight(graph: Any, sides: np.ndarray) -> float:
    """The weight of the edges between sides -1 and 1: ¼ Σ A_ij (1 - x_i x_j)."""
    sides = sides.astype(float)
    return float(graph.sum() - sides @ (graph @ sides)) / 4


def best_hyperplane_cut(
    factor: np.ndarray, graph: Any, rng: np.random.Generator, count: int = 1000
) -> np.ndarray:
    """The sides, ±1, of the heaviest among `count` random hyperplane cuts of the factor's rows."""
    from scipy.linalg.blas import strmm

    n, rank = factor.shape
    rows, graph = factor.astype(np.float32), graph.astype(np.float32)
    best, least = np.ones(n, np.float32), math.inf
    normals = rng.standard_normal((count, rank), dtype=np.float32)
    for batch in np.array_split(normals, min(count, math.ceil(count * n / BATCH_ENTRIES))):
        cuts = (2 * _distinct(batch @ rows.T > 0).astype(np.int8) - 1).T.astype(np.float32)
        # Of a symmetric matrix, one triangle ranks the cuts as well as both, in half the time.
        pulls = strmm(1, graph.T, cuts) if isinstance(graph, np.ndarray) else graph @ cuts
        uncut = np.einsum("ij,ij->j", cuts, pulls)
        if uncut.min() < least:
            best, least = cuts[:, uncut.argmin()], uncut.min()
    return best.astype(int)


def expected_cut(graph: Any, Z: np.ndarray) -> float:
    """The mean weight of one random hyperplane's cut: (1/2π) Σ A_ij arccos Z_ij."""
    if isinstance(graph, np.ndarray):
        weights, cosines = graph, Z
    else:
        edges = graph.tocoo()
        weights, cosines = edges.data, Z[edges.row, edges.col]
    return float(np.vdot(weights, np.arccos(np.clip(cosines, -1, 1)))) / (2 * math.pi)


def _distinct(cuts: np.ndarray) -> np.ndarray:
    """One row for each different cut. A factor of rank near 1 has very few."""
    packed = np.packbits(cuts ^ cuts[:, :1], axis=1)
    _, first = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True)
    return cuts[np.sort(first)]
