"""The four SDP estimators on a `Graph`, with defaults for what real data does not reveal.

`options` are those of `solve`. The command calls these functions directly, and so does not wait
for scikit-learn to load.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from sdpstudy.errors import InputError
from sdpstudy.graphs.graph import Graph, number_by_size
from sdpstudy.graphs.local_search import polish_cut
from sdpstudy.problems.community_spectral import degree_corrected
from sdpstudy.problems.hyperplanes import best_hyperplane_cut, cut_weight
from sdpstudy.problems.kmeans import kmeans
from sdpstudy.problems.signed_spectral import estimate_alpha
from sdpstudy.sdp.constraints import (
    BoundedMass,
    ConstraintSet,
    NonnegativeUnitDiagonal,
    UnitDiagonal,
)
from sdpstudy.sdp.solution import Solution
from sdpstudy.sdp.solve import check_size, solve

UNASSIGNED = -1
_MOST_CLUSTERS_TRIED = 20
# Restarts cost little beside one large solve, and make the labels all but independent of the seed.
_RESTARTS = 50


@dataclass(frozen=True, eq=False)
class Fit:
    """`estimate` has each node's label, angle or side. `solved` marks the nodes in `solution`."""

    estimate: np.ndarray
    solution: Solution
    solved: np.ndarray
    facts: dict[str, Any]


def cluster_signed(
    graph: Graph,
    rng: np.random.Generator,
    clusters: int | None = None,
    alpha: float | None = None,
    **options: Any,
) -> Fit:
    """Maximise <A - αJ, Z> over `NonnegativeUnitDiagonal`, and round by k-means.

    Without `clusters`, the rounding with the largest objective decides their number.
    """
    if alpha is not None and not np.isfinite(alpha):
        raise InputError(f"alpha must be a finite number, not {alpha}.")
    constraint = NonnegativeUnitDiagonal()
    matrix = _linked_matrix(graph, 2 if clusters is None else clusters, constraint, options)
    if alpha is None:
        alpha = estimate_alpha(matrix, clusters or 2, rng)
    solution = solve(matrix.toarray() - alpha, constraint, **options)
    edges = sparse.triu(matrix, format="coo")

    def objective(labels: np.ndarray) -> float:
        inside = edges.data @ (labels[edges.row] == labels[edges.col])
        return float(2 * inside - alpha * np.sum(np.bincount(labels) ** 2))

    tried = range(1, min(solution.rank, _MOST_CLUSTERS_TRIED) + 1)
    labels = max(_roundings(solution, [clusters] if clusters else tried, rng), key=objective)
    violated = np.sum((labels[edges.row] == labels[edges.col]) != (edges.data > 0))
    facts = {"alpha": alpha, "rounded_value": objective(labels), "violated_edges": int(violated)}
    return _clustering(graph, labels, solution, facts)


def detect_communities(
    graph: Graph,
    rng: np.random.Generator,
    clusters: int | None = None,
    sizes: Sequence[float] | None = None,
    degree_correction: bool = False,
    **options: Any,
) -> Fit:
    """Maximise <A, Z> over `BoundedMass`, or the modularity over `NonnegativeUnitDiagonal`.

    `sizes` count only by their proportions. By default there are two communities of equal size.
    """
    if sizes is not None:
        if degree_correction:
            raise InputError("Degree correction does not use sizes. Give the number of clusters.")
        if np.ndim(sizes) != 1 or not all(0 < size < np.inf for size in sizes):
            raise InputError(f"sizes must be positive numbers, one per community, not {sizes}.")
        if clusters not in (None, len(sizes)):
            raise InputError(f"There are {len(sizes)} sizes for {clusters} clusters. Drop one.")
        clusters = len(sizes)
    clusters = 2 if clusters is None else clusters
    matrix = _linked_matrix(graph, clusters, NonnegativeUnitDiagonal(), options)
    if matrix.data.min() < 0:
        raise InputError(
            "Community detection needs positive weights. Use signed clustering for a graph with "
            "negative ones."
        )
    n, facts = matrix.shape[0], {}
    if degree_correction:
        solution = solve(degree_corrected(matrix), NonnegativeUnitDiagonal(), **options)
    else:
        shares = np.ones(clusters) if sizes is None else np.asarray(sizes, float)
        facts["lambda"] = float(np.sum((n * shares / shares.sum()) ** 2))
        # The model's A_ii = 1, in the unit of the weights.
        cost = matrix + matrix.data.mean() * sparse.eye_array(n)
        solution = solve(cost, BoundedMass(facts["lambda"]), **options)

    def modularity(labels: np.ndarray) -> float:
        members = np.eye(clusters)[labels]
        between = members.T @ (matrix @ members) / matrix.sum()
        return float(between.trace() - np.sum(between.sum(axis=0) ** 2))

    labels = max(_roundings(solution, [clusters], rng), key=modularity)
    return _clustering(graph, labels, solution, facts | {"modularity": modularity(labels)})


def synchronize(graph: Graph, **options: Any) -> Fit:
    """Maximise <A, Z> over Hermitian `UnitDiagonal`. Each component's first node has angle 0."""
    solution = solve(graph.matrix.astype(complex), UnitDiagonal(), **options)
    angles = np.zeros(graph.nodes)
    ends = np.cumsum(np.bincount(graph.component))
    for rows in np.split(np.argsort(graph.component, kind="stable"), ends[:-1]):
        if len(rows) > 1:
            leading = np.linalg.svd(solution.factor[rows], full_matrices=False)[0][:, 0]
            angles[rows[1:]] = np.angle(leading[1:] * leading[0].conj())
    errors, weights = residuals(graph, angles)
    facts = {
        "rounded_value": float(2 * weights @ np.cos(errors)),
        "rms_residual": float(np.sqrt(np.average(errors**2, weights=weights))),
        "largest_residual": float(abs(errors).max()),
    }
    return Fit(angles, solution, np.ones(graph.nodes, bool), facts)


def residuals(graph: Graph, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's measured angle less the one that `angles` imply, and its weight."""
    edges = sparse.triu(graph.matrix, format="coo")
    errors = np.angle(edges.data * np.exp(1j * (angles[edges.col] - angles[edges.row])))
    return errors, abs(edges.data)


def cut(graph: Graph, rng: np.random.Generator, polish: bool = True, **options: Any) -> Fit:
    """The Goemans-Williamson relaxation, in cut units. The first node is on side 0."""
    matrix = _real_matrix(graph)
    laplacian = sparse.diags_array(matrix.sum(axis=1)) - matrix
    solution = solve(laplacian / 4, UnitDiagonal(), **options)
    rounded = best_hyperplane_cut(solution.factor, matrix, rng)
    sides = polish_cut(matrix, rounded, rng) if polish else rounded
    facts = {
        "cut": float(cut_weight(matrix, sides)),
        "rounded_cut": float(cut_weight(matrix, rounded)),
    }
    return Fit((sides != sides[0]).astype(int), solution, np.ones(graph.nodes, bool), facts)


def _real_matrix(graph: Graph) -> sparse.csr_array:
    if graph.matrix.data.imag.any():
        raise InputError("The edges of this graph carry angles, so only synchronization applies.")
    return graph.matrix.real


def _linked_matrix(
    graph: Graph, clusters: int, constraint: ConstraintSet, options: dict[str, Any]
) -> sparse.csr_array:
    """The matrix without isolated nodes, about whose cluster the data says nothing."""
    linked = np.flatnonzero(~graph.isolated)
    if not isinstance(clusters, Integral) or not 1 <= clusters <= len(linked):
        raise InputError(
            f"The number of clusters must be a whole number from 1 to {len(linked):,}, the number "
            f"of nodes that have an edge, not {clusters!r}."
        )
    check_size(len(linked), constraint, options.get("solver", "auto"))
    return _real_matrix(graph)[linked][:, linked]


def _roundings(
    solution: Solution, counts: Iterable[int], rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """For each count k, k-means on the top k eigenvectors, as they are and with unit rows.

    Real graphs have more than k groups. The rows of all the others lie near the origin, where
    plain k-means lumps them with the largest cluster.
    """
    for k in counts:
        vectors = solution.top_eigenvectors(k)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        for points in (vectors, vectors / np.maximum(lengths, 1e-12)):
            yield kmeans(points, k, rng, _RESTARTS)


def _clustering(graph: Graph, labels: np.ndarray, solution: Solution, facts: dict) -> Fit:
    estimate = np.full(graph.nodes, UNASSIGNED)
    estimate[~graph.isolated] = labels = number_by_size(labels)
    sizes = np.bincount(labels).tolist()
    return Fit(
        estimate, solution, ~graph.isolated, {"clusters": len(sizes), "sizes": sizes} | facts
    )
