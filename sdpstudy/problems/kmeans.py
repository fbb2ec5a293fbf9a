"""Lloyd's k-means from greedy k-means++ starts.

The method is scikit-learn's, whose overhead on a few hundred points exceeds the cost of the SDP.
"""

import numpy as np

from sdpstudy.compiled import kernel

MAX_SWEEPS = 100


def kmeans(points: np.ndarray, k: int, rng: np.random.Generator, restarts: int = 10) -> np.ndarray:
    """Label the rows of `points` 0 to k - 1. With under k distinct rows, some labels are unused."""
    # One coordinate per row, so that the inner loops run along the points and vectorise.
    coordinates = np.ascontiguousarray(points.T, dtype=np.float32)
    candidates = 2 + int(np.log(k))
    return _best_run(coordinates, rng.random((restarts, k, candidates))).astype(np.intp)


@kernel
def _best_run(coordinates: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    n = coordinates.shape[1]
    best, least = np.zeros(n, np.int32), np.inf
    for restart in range(len(uniforms)):
        labels, inertia = _lloyd(coordinates, _spread_centres(coordinates, uniforms[restart]))
        if inertia < least:
            best, least = labels, inertia
    return best


@kernel
def _spread_centres(coordinates: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Each next centre is the best of a few points drawn in proportion to squared distance."""
    dimension, n = coordinates.shape
    k, candidates = uniforms.shape
    centres = np.empty((k, dimension), np.float32)
    nearest = np.empty(n, np.float32)
    distances = np.empty((candidates + 1, n), np.float32)
    cumulative = np.empty(n)
    for centre in range(k):
        total = 0.0
        for i in range(n):
            total += nearest[i] if centre else 1.0
            cumulative[i] = total
        chosen, chosen_point, least = 0, 0, np.inf
        for candidate in range(candidates if centre else 1):
            point = min(np.searchsorted(cumulative, uniforms[centre, candidate] * total), n - 1)
            for axis in range(dimension):
                centres[centre, axis] = coordinates[axis, point]
            row = distances[candidate]
            _squared_distances(coordinates, centres[centre], row)
            potential = 0.0
            for i in range(n if centre else 0):
                row[i] = min(row[i], nearest[i])
                potential += row[i]
            if potential < least:
                chosen, chosen_point, least = candidate, point, potential
        for axis in range(dimension):
            centres[centre, axis] = coordinates[axis, chosen_point]
        for i in range(n):
            nearest[i] = distances[chosen, i]
    return centres


@kernel
def _lloyd(coordinates: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, float]:
    dimension, n = coordinates.shape
    k = len(centres)
    labels, previous = np.zeros(n, np.int32), np.full(n, -1, np.int32)
    nearest, distances = np.empty(n, np.float32), np.empty(n, np.float32)
    sums, counts = np.zeros((k, dimension)), np.zeros(k)
    for _ in range(MAX_SWEEPS):
        _squared_distances(coordinates, centres[0], nearest)
        labels[:] = 0
        for centre in range(1, k):
            _squared_distances(coordinates, centres[centre], distances)
            for i in range(n):
                labels[i] = np.int32(centre) if distances[i] < nearest[i] else labels[i]
                nearest[i] = min(distances[i], nearest[i])
        settled = True
        for i in range(n):
            old, new = previous[i], labels[i]
            if old == new:
                continue
            settled, previous[i] = False, new
            counts[new] += 1
            for axis in range(dimension):
                sums[new, axis] += coordinates[axis, i]
            if old >= 0:
                counts[old] -= 1
                for axis in range(dimension):
                    sums[old, axis] -= coordinates[axis, i]
        if settled:
            break
        for centre in range(k):
            for axis in range(dimension if counts[centre] else 0):
                centres[centre, axis] = sums[centre, axis] / counts[centre]
    return labels, float(nearest.sum())


@kernel
def _squared_distances(coordinates: np.ndarray, centre: np.ndarray, out: np.ndarray) -> None:
    out[:] = 0
    for axis in range(len(centre)):
        row, origin = coordinates[axis], centre[axis]
        for i in range(len(out)):
            out[i] += (row[i] - origin) * (row[i] - origin)
