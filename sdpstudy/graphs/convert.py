"""Graphs from objects in memory: arrays, sparse matrices, data frames and NetworkX graphs."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from sdpstudy.errors import InputError
from sdpstudy.graphs.graph import Graph, check_node_count, counted, from_edges

# What columns and edge attributes are called, most telling first.
WEIGHT_WORDS = (
    "weight", "weights", "w", "sign", "rating", "precision", "strength", "correlation",
    "similarity", "score", "value", "count",
)  # fmt: skip
ANGLE_WORDS = ("angle", "offset", "dtheta", "theta", "phase")
NOT_WEIGHT_WORDS = ("time", "timestamp", "timeset", "date", "year", "id", "key", "index", "label")


def as_graph(data: Any, *, angles: bool = False) -> Graph:
    """The Graph of a square array, sparse matrix, labelled DataFrame or NetworkX graph."""
    if isinstance(data, Graph):
        if angles and data.matrix.dtype.kind != "c":
            raise InputError("This graph has no angles. Use read_graph(path, angles='radians').")
        return data
    if hasattr(data, "is_multigraph"):
        return from_networkx(data, angles="radians" if angles else None)
    if hasattr(data, "columns") and data.shape[0] == data.shape[1]:
        names = list(data.columns)
        if set(names) == set(data.index) and len(set(names)) == len(names):
            data = data.loc[names]
        return from_matrix(data.to_numpy(), names, angles=angles)
    return from_matrix(data, angles=angles)


def from_matrix(
    matrix: Any, names: Sequence | None = None, notes: Iterable[str] = (), *, angles: bool = False
) -> Graph:
    """Each non-zero entry is an edge. Nodes are named 0, 1, ... unless `names` are given."""
    if not sparse.issparse(matrix):
        matrix = np.asarray(matrix)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "biufc":
        raise InputError(
            f"A graph's matrix must be square and numeric, but this has shape {matrix.shape} and "
            f"type {matrix.dtype}. Give an adjacency matrix or a NetworkX graph; for a file, call "
            "sdpstudy.read_graph(path)."
        )
    check_node_count(matrix.shape[0])
    real = matrix.dtype.kind != "c"
    entries = sparse.coo_array(matrix.astype(float if real and not angles else complex))
    entries.eliminate_zeros()
    summed = entries.tocsr()
    if abs(summed - summed.conj().T).sum() <= 1e-12 * abs(summed.data).sum():
        entries = sparse.triu(entries)  # The mirror image is no repeated edge.
        if angles and real:
            notes = [*notes, "the matrix is real, so its signs stand for the angles 0 and pi"]
    elif angles and real:
        raise InputError(
            "A real matrix cannot tell an angle of 0 from a pair that was not measured. Give the "
            "complex matrix with exp(1j * angle) where measured and 0 elsewhere, or an edge list."
        )
    names = range(matrix.shape[0]) if names is None else names
    return from_edges(names, entries.row, entries.col, entries.data, notes)


def from_networkx(
    network: Any,
    names: Sequence | None = None,
    *,
    weight: str | None = None,
    angles: str | None = None,
) -> Graph:
    """`weight` names an edge attribute, or is "none". `angles` is their unit, if there are any."""
    edges = list(network.edges(data=True))
    defaults = network.graph.get("edge_default", {})
    keys = list(dict.fromkeys([*defaults, *(key for *_, data in edges for key in data)]))

    def values_of(key: str, missing: float) -> np.ndarray:
        values = []
        for source, target, data in edges:
            value = data.get(key, defaults.get(key, missing))
            try:
                values.append(complex(value))
            except (TypeError, ValueError):
                raise InputError(
                    f"The {key} of the edge from {source!r} to {target!r} is {value!r}, which is "
                    "not a number."
                ) from None
        array = np.array(values)
        return array if array.imag.any() else array.real

    weights, notes = np.ones(len(edges)), []
    if weight is None:
        weight = find_word(keys, WEIGHT_WORDS)
    elif weight == "none":
        weight = None
    elif weight not in keys:
        raise InputError(f"No edge has the attribute {weight!r}. They have: {keys}.")
    if weight is not None:
        weights = values_of(weight, missing=1)
        notes.append(f"weights from the edge attribute {weight!r}")
        if weight not in defaults and (bare := sum(weight not in data for *_, data in edges)):
            notes.append(f"weight 1 for {counted(bare, 'edge')} without it")
    angle = None
    if angles and not np.iscomplexobj(weights):
        angle = find_word(keys, ANGLE_WORDS)
        if angle is None:
            raise InputError("Synchronization needs an 'angle' attribute on every edge.")
        weights = weights * np.exp(1j * in_radians(values_of(angle, missing=np.nan), angles))
        notes.append(f"angles from the edge attribute {angle!r}, as source minus target")
    if np.iscomplexobj(weights) and not network.is_directed():
        raise InputError(
            "An undirected graph forgets which way each angle was measured. Use a directed one."
        )
    if ignored := [str(key) for key in keys if key not in (weight, angle)]:
        notes.append(f"ignored the edge attributes {', '.join(ignored)}")

    position = {node: row for row, node in enumerate(network)}
    ends = np.array([(position[u], position[v]) for u, v, _ in edges], dtype=int).reshape(-1, 2)
    records = [data for _, data in network.nodes(data=True)]
    attributes = {key: [data.get(key) for data in records] for key in set().union(*records)}
    return from_edges(names or list(network), ends[:, 0], ends[:, 1], weights, notes, attributes)


def in_radians(angles: np.ndarray, unit: str) -> np.ndarray:
    """`unit` is radians, degrees, or "auto": radians if that is plausible."""
    # The difference of two angles stays within one turn, and noise hardly adds another.
    if unit == "auto" and (largest := np.nanmax(abs(angles), initial=0)) > 4 * np.pi:
        raise InputError(
            f"The angles reach {largest:g}, which is large for radians. "
            "Say which they are, with --angles degrees or --angles radians."
        )
    return np.radians(angles) if unit == "degrees" else angles


def words(title: Any) -> list[str]:
    """The words of a title: FromNodeId, from_node_id and "From node ID" give the same."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", str(title))]


def find_word(titles: Sequence[str], wanted: Sequence[str]) -> str | None:
    """The title that is one of the `wanted` words or, failing that, contains one."""
    exact = (title for word in wanted for title in titles if words(title) == [word])
    partial = (title for word in wanted for title in titles if word in words(title))
    return next(exact, None) or next(partial, None)
