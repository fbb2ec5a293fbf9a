"""Polishing a cut by moving one node at a time.

Plain descent stops several percent short on grids with mixed signs, so a short annealing comes
first. Its temperatures follow the graph's own weights, and its work is linear in the edges.
"""

import numpy as np
from scipy import sparse

from sdpstudy.compiled import kernel

_SWEEPS = 500
# As shares of a typical node's gain from a move in a random cut. Hotter forgets the rounded cut.
_HOTTEST, _COLDEST = 0.5, 0.05


def polish_cut(graph: sparse.csr_array, sides: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sides ±1 whose cut is at least that of `sides`, and which no single move improves."""
    graph = graph / abs(graph.data).max()
    row_norms = np.sqrt((graph * graph).sum(axis=1))
    cooling = np.median(row_norms[row_norms > 0]) * np.geomspace(_HOTTEST, _COLDEST, _SWEEPS)
    candidates = []
    for temperatures in (np.empty(0), cooling):
        candidate = sides.astype(float)
        arrays = (graph.indptr, graph.indices, graph.data)
        _search(*arrays, candidate, graph @ candidate, temperatures, rng)
        candidates.append(candidate)
    return min(candidates, key=lambda candidate: candidate @ (graph @ candidate))


@kernel
def _search(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    sides: np.ndarray,
    field: np.ndarray,
    temperatures: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """One Metropolis sweep per temperature, then descent. `field` is graph @ sides throughout."""
    sweep, moved = 0, True
    while moved or sweep <= len(temperatures):
        temperature = temperatures[sweep] if sweep < len(temperatures) else 0.0
        sweep, moved = sweep + 1, False
        for node in range(len(sides)):
            gain = sides[node] * field[node]
            # A loss of 15 temperatures is taken once in three million tries: skip the draw.
            if gain > 1e-10 or (
                temperature > 0
                and gain > -15 * temperature
                and gain > -temperature * rng.standard_exponential()
            ):
                moved, sides[node] = True, -sides[node]
                for entry in range(indptr[node], indptr[node + 1]):
                    field[indices[entry]] += 2 * sides[node] * weights[entry]
