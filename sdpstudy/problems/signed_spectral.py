"""Spectral clustering of signed graphs: k-means on k eigenvectors of one of seven operators.

With A± = max(±A, 0), their row sums D±, D̄ = D⁺ + D⁻ and L± = D± - A±:

    adjacency       A                                   largest eigenvalues
    laplacian       D̄ - A                               smallest, like all below
    laplacian_rw    I - D̄⁻¹A
    laplacian_sym   I - D̄^-½ A D̄^-½
    bnc             the pencil (D⁺ - A, D̄)              Chiang, Whang and Dhillon (2012)
    sponge          the pencil (L⁺ + D⁻, L⁻ + D⁺)       Cucuringu et al. (2019)
    sponge_sym      (L⁺ + I, L⁻ + I), with normalised Laplacians

An isolated node has no part in any of them, and sits at the origin. With `unit_rows`, every other
node's row is scaled to length 1 before k-means, which is what reproduces the paper's Figure 1.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from sdpstudy.problems.eigen import (
    diagonal_like,
    factor_eigenvectors,
    inverse_root,
    scale_both_sides,
    top_eigenvectors,
)
from sdpstudy.streams import Streams

ALGORITHMS = (
    "adjacency",
    "laplacian",
    "laplacian_rw",
    "laplacian_sym",
    "bnc",
    "sponge",
    "sponge_sym",
)
# What an algorithm reduces to on a matrix with no negative entry.
WITHOUT_NEGATIVES = {"bnc": "laplacian_rw", "sponge": "laplacian_rw", "sponge_sym": "laplacian_sym"}
# Relative to the degree. L⁻ + D⁺ is singular on a component with no positive edge.
RIDGE = 1e-4


def cluster_graph(
    graph: Any, k: int, algorithms: Sequence[str], streams: Streams, unit_rows: bool
) -> list[np.ndarray]:
    """Each algorithm's labels for a signed graph. All start from the same rounding stream."""
    return _cluster(partial(graph_embeddings, graph), k, algorithms, streams, unit_rows)


def cluster_estimate(
    factor: np.ndarray, k: int, algorithms: Sequence[str], streams: Streams, unit_rows: bool
) -> list[np.ndarray]:
    """Each algorithm's labels for Ẑ = factor·factorᵀ ≥ 0."""
    if factor.shape[1] == k and np.abs(factor - np.eye(k)[factor.argmax(axis=1)]).max() < 1e-9:
        # Ẑ is a partition into k clusters, so every embedding has just those k distinct rows.
        return [factor.argmax(axis=1)] * len(algorithms)
    reduced = [WITHOUT_NEGATIVES.get(name, name) for name in algorithms]
    return _cluster(partial(factor_embeddings, factor), k, reduced, streams, unit_rows)


def graph_embeddings(graph: Any, k: int, algorithms: Sequence[str]) -> dict[str, np.ndarray]:
    """Each algorithm's n×k eigenvectors for a signed graph: a dense or SciPy sparse array."""
    graph = graph - diagonal_like(graph, graph.diagonal())
    linked = np.flatnonzero(abs(graph).sum(axis=1))
    embeddings = {name: np.zeros((graph.shape[0], k), np.float32) for name in algorithms}
    if len(linked) < graph.shape[0]:
        graph = graph[np.ix_(linked, linked)]
    if len(linked):
        for name, vectors in _eigenvectors(graph, k, algorithms).items():
            embeddings[name][linked, : vectors.shape[1]] = vectors
    return embeddings


def factor_embeddings(factor: np.ndarray, k: int, algorithms: Sequence[str]) -> dict:
    """The same for Ẑ = factor·factorᵀ ≥ 0, keyed by the algorithms that differ on it."""
    wanted = {WITHOUT_NEGATIVES.get(name, name) for name in algorithms}
    degrees = factor @ factor.sum(axis=0)
    found = {}
    if "adjacency" in wanted:
        found["adjacency"] = factor_eigenvectors(factor, k)
    if "laplacian" in wanted:
        single = factor.astype(np.float32)
        found["laplacian"] = top_eigenvectors(single @ single.T - np.diag(np.float32(degrees)), k)
    if wanted & {"laplacian_rw", "laplacian_sym"}:
        scales = inverse_root(degrees)[:, None]
        found["laplacian_sym"] = factor_eigenvectors(scales * factor, k)
        found["laplacian_rw"] = scales * found["laplacian_sym"]
    return {name: found[name] for name in sorted(wanted)}


def estimate_alpha(graph: Any, k: int, rng: np.random.Generator) -> float:
    """The midpoint of the mean entries inside and across the clusters of a spectral clustering.

    The means run over all pairs of distinct nodes, unobserved ones included.
    """
    from sdpstudy.problems.kmeans import kmeans

    n = graph.shape[0]
    labels = kmeans(graph_embeddings(graph, k, ["laplacian_sym"])["laplacian_sym"], k, rng)
    members = np.eye(k)[labels]
    loops, sizes = graph.diagonal().sum(), members.sum(axis=0)
    inside, pairs_inside = np.vdot(members, graph @ members) - loops, sizes @ sizes - n
    across, pairs_across = graph.sum() - loops - inside, n * n - sizes @ sizes
    return float(inside / max(pairs_inside, 1) + across / max(pairs_across, 1)) / 2


def _cluster(
    embed: Callable[[int, Sequence[str]], dict[str, np.ndarray]],
    k: int,
    algorithms: Sequence[str],
    streams: Streams,
    unit_rows: bool,
) -> list[np.ndarray]:
    from sdpstudy.problems.kmeans import kmeans

    if unit_rows:  # these two embeddings differ only in the lengths of their rows
        algorithms = ["laplacian_sym" if name == "laplacian_rw" else name for name in algorithms]
    labels = {}
    for name, points in embed(k, algorithms).items():
        if unit_rows:
            lengths = np.linalg.norm(points, axis=1, keepdims=True)
            points = points / np.where(lengths > 1e-6 * lengths.max(), lengths, np.inf)
        labels[name] = kmeans(points, k, streams("rounding"))
    return [labels[name] for name in algorithms]


def _eigenvectors(graph: Any, k: int, algorithms: Sequence[str]) -> dict[str, np.ndarray]:
    """Operators are negated, so that the wanted end of every spectrum is the top."""
    positive, negative = (abs(graph) + graph) / 2, (abs(graph) - graph) / 2
    friends, enemies = positive.sum(axis=1), negative.sum(axis=1)
    degrees = friends + enemies
    scales = inverse_root(degrees)

    def diagonal(values: np.ndarray) -> Any:
        return diagonal_like(graph, values)

    found = {}
    if "adjacency" in algorithms:
        found["adjacency"] = top_eigenvectors(graph, k)
    if "laplacian" in algorithms:
        found["laplacian"] = top_eigenvectors(graph - diagonal(degrees), k)
    if "laplacian_rw" in algorithms or "laplacian_sym" in algorithms:
        found["laplacian_sym"] = top_eigenvectors(scale_both_sides(graph, scales), k)
        found["laplacian_rw"] = scales[:, None] * found["laplacian_sym"]
    if "bnc" in algorithms:
        balance = scale_both_sides(graph - diagonal(friends), scales)
        found["bnc"] = scales[:, None] * top_eigenvectors(balance, k)
    if "sponge" in algorithms:
        found["sponge"] = top_eigenvectors(
            positive - diagonal(degrees), k, diagonal((1 + RIDGE) * degrees) - negative
        )
    if "sponge_sym" in algorithms:
        two = diagonal(np.full_like(degrees, 2))
        found["sponge_sym"] = top_eigenvectors(
            scale_both_sides(positive, inverse_root(friends)) - two,
            k,
            two - scale_both_sides(negative, inverse_root(enemies)),
        )
    return {name: found[name] for name in algorithms}
