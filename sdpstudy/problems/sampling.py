"""The random pieces that the models share: planted partitions and symmetric noise."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sdpstudy.errors import ImpossibleCell, InputError
from sdpstudy.problems.parameters import is_list, is_number


def cluster_sizes(n: int, k: int, proportions: Sequence[float] | None = None) -> np.ndarray:
    """Split n nodes in the given proportions, equal by default, by largest remainder."""
    if proportions is None:
        if k > n:
            raise ImpossibleCell(f"k={k} clusters need at least as many nodes, but n={n}.")
        return n // k + (np.arange(k) < n % k)
    if not (is_list(proportions) and all(is_number(x) and x > 0 for x in proportions)):
        raise InputError(f"proportions must be a list of positive numbers, not {proportions!r}.")
    if len(proportions) != k:
        raise ImpossibleCell(
            f"{len(proportions)} proportions are given, but k={k}. Set grid.k={len(proportions)}."
        )
    exact = n * np.array(proportions, dtype=float) / sum(proportions)
    sizes = exact.astype(int)
    sizes[np.argsort(sizes - exact, kind="stable")[: n - sizes.sum()]] += 1
    if sizes.min() == 0:
        raise ImpossibleCell(
            f"At n={n}, the proportions {list(proportions)} leave a cluster empty."
        )
    return sizes


def planted_labels(sizes: Sequence[int] | np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Labels in shuffled order, so that no algorithm can profit from how nodes are numbered."""
    return rng.permutation(np.repeat(np.arange(len(sizes)), sizes))


def same_cluster(labels: np.ndarray) -> np.ndarray:
    """The membership matrix of a partition, as booleans."""
    return labels[:, None] == labels


def pair_uniforms(n: int, rng: np.random.Generator) -> np.ndarray:
    """A symmetric matrix with an independent uniform on [0, 1) for each pair of nodes.

    The diagonal is 1, so `pair_uniforms(n, rng) < p` is a random graph without loops.
    """
    square = rng.random((n, n))
    uniforms = np.where(np.tri(n, dtype=bool), square, square.T)
    np.fill_diagonal(uniforms, 1.0)
    return uniforms


def mask_edges(graph: Any, kept: float, rng: np.random.Generator) -> Any:
    """Keep each edge of a dense or sparse graph with probability `kept`."""
    if isinstance(graph, np.ndarray):
        return graph * (pair_uniforms(len(graph), rng) < kept)
    from scipy.sparse import triu

    half = triu(graph, k=1, format="csr")
    half.data = half.data * (rng.random(half.nnz) < kept)
    return half + half.T


def sparse_two_blocks(labels: np.ndarray, p: float, q: float, rng: np.random.Generator) -> Any:
    """A block model on labels 0 and 1 as a float32 CSR array, in time linear in its edges."""
    from scipy.sparse import csr_array

    first, second = (np.flatnonzero(labels == label).astype(np.int32) for label in (0, 1))
    ends = []
    for rows, columns, chance in ((first, first, p), (second, second, p), (first, second, q)):
        i, j = np.divmod(_successes(len(rows) * len(columns), chance, rng), len(columns))
        once = i < j if rows is columns else slice(None)
        ends.append((rows[i[once]], columns[j[once]]))
    i, j = np.concatenate(ends, axis=1)
    half = csr_array((np.ones(len(i), np.float32), (i, j)), shape=(len(labels),) * 2)
    return half + half.T


def attachment_count(n: int, density: float) -> int:
    """How many edges each new node of a Barabási–Albert graph brings, to come nearest `density`."""
    return 1 + int(np.abs(attachment_density(n, np.arange(1, n)) - density).argmin())


def attachment_density(n: int, count: int | np.ndarray) -> float | np.ndarray:
    return count * (2 * n - count - 1) / (n * (n - 1))


def barabasi_albert(n: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """A shuffled preferential-attachment graph, grown from a clique on `count` + 1 nodes."""
    edges = np.tri(n, k=-1, dtype=bool)
    edges[count + 1 :] = False
    degrees = np.full(n, float(count))
    for node in range(count + 1, n):
        # The first finishers of a race of exponential clocks are a weighted draw without repeats.
        clocks = rng.standard_exponential(node) / degrees[:node]
        targets = clocks.argpartition(count)[:count]
        edges[node, targets] = True
        degrees[targets] += 1
    order = rng.permutation(n)
    return (edges | edges.T)[np.ix_(order, order)]


def _successes(trials: int, chance: float, rng: np.random.Generator) -> np.ndarray:
    """Which of many Bernoulli trials succeed, found by skipping from each success to the next."""
    found = [np.array([-1])]
    while chance > 0 and found[-1][-1] < trials:
        found.append(found[-1][-1] + rng.geometric(chance, int(trials * chance / 8) + 16).cumsum())
    positions = np.concatenate(found)[1:]
    return positions[positions < trials]
