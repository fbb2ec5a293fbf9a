"""An undirected graph with named nodes, and the one rule that makes it from a list of edges.

The rule: direction is ignored (a reversed angle is negated), the records of one pair are averaged,
and self edges and edges of weight zero are dropped. So listing an edge once, twice or in both
directions gives the same graph.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sdpstudy.errors import InputError

MAX_NODES = 10_000_000


@dataclass(frozen=True, eq=False)
class Graph:
    """`matrix` is symmetric or Hermitian with an empty diagonal, and row i is node `names[i]`.

    Angles are held as the entries weight·exp(i(θ_row - θ_column)). `notes` say how the input was
    understood and what was merged or dropped. `attributes` maps a node attribute to its values.
    """

    matrix: sparse.csr_array
    names: list
    notes: list[str] = field(default_factory=list)
    attributes: dict[str, list] = field(default_factory=dict)

    @property
    def nodes(self) -> int:
        return len(self.names)

    @property
    def edges(self) -> int:
        return self.matrix.nnz // 2

    @cached_property
    def component(self) -> np.ndarray:
        """Each node's connected component, numbered from the largest."""
        return number_by_size(connected_components(abs(self.matrix), directed=False)[1])

    @property
    def isolated(self) -> np.ndarray:
        """Whether each node has no edge."""
        return np.diff(self.matrix.indptr) == 0

    def largest_component(self) -> "Graph":
        """The graph on the nodes of component 0."""
        inside = self.component == 0
        if inside.all():
            return self
        note = f"dropped {counted(int(np.sum(~inside)), 'node')} outside the largest component"
        return replace(self.subgraph(inside), notes=[*self.notes, note])

    def subgraph(self, keep: np.ndarray) -> "Graph":
        """The graph on the nodes where the mask `keep` is true."""
        rows = np.flatnonzero(keep)
        return Graph(
            self.matrix[rows][:, rows],
            [self.names[row] for row in rows],
            self.notes,
            {key: [values[row] for row in rows] for key, values in self.attributes.items()},
        )


def from_edges(
    names: Sequence[Hashable],
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    notes: Iterable[str] = (),
    attributes: dict[str, list] | None = None,
) -> Graph:
    """Apply the rule to edges whose ends are positions in `names`."""
    n = len(names)
    check_node_count(n)
    if not np.isfinite(weights).all():
        edge = np.argmin(np.isfinite(weights))
        raise InputError(
            f"The edge from {names[sources[edge]]!r} to {names[targets[edge]]!r} has the value "
            f"{weights[edge]}. Give it a finite number, or 0 if the pair was not observed."
        )
    loop = sources == targets
    keep = ~loop & (weights != 0)
    sources, targets, weights = sources[keep], targets[keep], weights[keep]
    weights = np.where(sources < targets, weights, weights.conj())
    pair = np.minimum(sources, targets).astype(np.int64) * n + np.maximum(sources, targets)
    order = np.argsort(pair)
    pair, weights = pair[order], weights[order]
    first = np.flatnonzero(np.diff(pair, prepend=-1))
    total, size = np.add.reduceat(weights, first), np.add.reduceat(abs(weights), first)
    mean = total / np.diff(first, append=len(pair))
    stands = abs(total) > 1e-12 * size
    if not stands.any():
        raise InputError(
            "The graph has no edge between two different nodes"
            + (": the records of every pair cancel each other." if len(first) else ".")
        )
    upper = sparse.csr_array((mean[stands], np.divmod(pair[first[stands]], n)), shape=(n, n))

    opposed = 0 if np.iscomplexobj(weights) else np.sum(abs(total) < (1 - 1e-12) * size)
    changes: list[tuple] = [
        (loop.sum(), "self edge", "dropped {}"),
        (np.sum(~keep & ~loop), "edge", "dropped {} of weight zero"),
        (len(pair) - len(first), "repeated or reversed edge", "merged {} by averaging"),
        (opposed, "pair", "the signs disagreed in {}"),
        (np.sum(~stands), "pair", "dropped {} whose average is zero"),
    ]
    notes = [*notes, *(text.format(counted(k, noun)) for k, noun, text in changes if k)]
    return Graph((upper + upper.conj().T).tocsr(), list(names), notes, attributes or {})


def check_node_count(n: int) -> None:
    if n > MAX_NODES:
        raise InputError(f"The graph has {n:,} nodes, and at most {MAX_NODES:,} can be read.")


def number_by_size(labels: np.ndarray) -> np.ndarray:
    """The same groups numbered from 0, largest first, and ties in order of appearance."""
    _, first, group, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes)))[group]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
