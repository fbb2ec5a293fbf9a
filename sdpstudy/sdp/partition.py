"""Proving that a partition's membership matrix is exactly optimal over an entrywise set.

Past the threshold of exact recovery the optimum is a partition, which an iteration approaches only
slowly but reveals within a few steps. Optimality then fixes the diagonal multipliers and, for each
node, the sum of its other multipliers towards each cluster. Any guess at the multipliers can be
rescaled to those sums, and one Cholesky factorisation tests it. Failure proves nothing.
"""

import numpy as np

from sdpstudy.compiled import kernel
from sdpstudy.sdp.certificate import Certificate, Dual
from sdpstudy.sdp.constraints import EntrywiseSet
from sdpstudy.sdp.matrices import dense


def prove_partition(
    certificate: Certificate, factor: np.ndarray, multipliers: np.ndarray, price: float
) -> bool:
    """Round `factor` to a partition, and close the certificate with it if it is proved optimal.

    `multipliers` and `price` are guesses for Z ≥ 0, in any unit, and for the mass constraint.
    """
    cost, constraint = dense(certificate.cost), certificate.constraint
    assert isinstance(constraint, EntrywiseSet)
    _, labels, sizes = np.unique(_round(factor), return_inverse=True, return_counts=True)
    mass = float(sizes @ sizes)
    if mass > constraint.total:
        return False
    means = _cluster_sums(cost, labels, len(sizes)) / sizes
    own = np.arange(len(labels)), labels
    inside = means[own]
    means[own] = -np.inf
    price = max(price, means.max()) if mass == constraint.total else 0.0
    diagonal = (inside - price) * sizes[labels]
    # No node may prefer another cluster, or to be alone, or to drop out.
    least = np.maximum(cost.diagonal() - price, -np.inf if constraint.least_diagonal else 0)
    rounding = 1e-13 * certificate.cost_norm
    if means.max() > price + rounding or np.any(diagonal < least - rounding):
        return False
    means[own] = price
    diagonal = np.maximum(diagonal, least)
    gain = _meet_demands(multipliers, labels, np.maximum(price - means, 0) * sizes)
    gain += cost
    gain -= price
    dual = Dual(diagonal, gain, diagonal.sum() + price * mass)
    return certificate.prove_optimal(np.eye(len(sizes))[labels], dual)


def _meet_demands(guess: np.ndarray, labels: np.ndarray, demands: np.ndarray) -> np.ndarray:
    """A symmetric, non-negative matrix like `guess` whose `_cluster_sums` are `demands`."""
    clusters = demands.shape[1]
    multipliers = np.add(guess, guess.T, dtype=float)
    multipliers += 1e-6
    # Sinkhorn's scaling. The last sweep only shrinks, so that no demand is exceeded.
    for is_last in (False, False, False, True):
        ratios = demands / (_cluster_sums(multipliers, labels, clusters) + 1e-200)
        multipliers *= _block_products(np.minimum(ratios, 1) if is_last else ratios**0.5, labels)
    # What is left of the demands is spread as a rank-one block for each pair of clusters.
    unmet = np.maximum(demands - _cluster_sums(multipliers, labels, clusters), 0)
    totals = _cluster_sums(np.ascontiguousarray(unmet), labels, clusters)
    multipliers += _block_products(
        unmet / np.sqrt((totals + totals.T) / 2 + 1e-300)[labels], labels
    )
    return multipliers


@kernel
def _round(factor: np.ndarray) -> np.ndarray:
    """Give each row to the cluster it is most aligned with, or to a new one. Then settle them."""
    n, rank = factor.shape
    labels = np.full(n, -1)
    sums, counts, clusters = np.zeros((n, rank), factor.dtype), np.zeros(n), 0
    for _ in range(3):
        for i in range(n):
            row = factor[i]
            if labels[i] >= 0:
                counts[labels[i]] -= 1
                for c in range(rank):
                    sums[labels[i], c] -= row[c]
            best, best_gain = clusters, 0.0
            for cluster in range(clusters):
                gain = -0.5 * counts[cluster]
                for c in range(rank):
                    gain += sums[cluster, c] * row[c]
                if counts[cluster] and gain > best_gain:
                    best, best_gain = cluster, gain
            if best == clusters:
                best = int(np.argmin(counts))
                clusters = max(clusters, best + 1)
            labels[i] = best
            counts[best] += 1
            for c in range(rank):
                sums[best, c] += row[c]
    return labels


@kernel
def _cluster_sums(matrix: np.ndarray, labels: np.ndarray, clusters: int) -> np.ndarray:
    """Each column's sum over each cluster's rows."""
    sums = np.zeros((clusters, matrix.shape[1]))
    for i in range(len(matrix)):
        total, row = sums[labels[i]], matrix[i]
        for j in range(len(row)):
            total[j] += row[j]
    return sums.T


@kernel
def _block_products(weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Entry ij is i's weight towards j's cluster times j's weight towards i's."""
    n = len(labels)
    products = np.empty((n, n))
    for i in range(n):
        for j in range(n):
            products[i, j] = weights[i, labels[j]] * weights[j, labels[i]]
    return products
