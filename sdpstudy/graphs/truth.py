"""Known labels or angles: reading them, matching them to nodes, and scoring against them."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from sdpstudy.errors import InputError
from sdpstudy.graphs.convert import in_radians
from sdpstudy.graphs.formats import load_array
from sdpstudy.graphs.graph import Graph
from sdpstudy.graphs.read import decode, opened
from sdpstudy.graphs.table import Table, clean, commonest, filled_width, is_number
from sdpstudy.problems.scores import adjusted_rand_index, angle_mse, misclassified


def read_truth(
    source: str, graph: Graph, *, angles: str | None = None, encoding: str = "utf-8"
) -> np.ndarray:
    """Each node's angle in radians, or the number of its label, and NaN where it is unknown.

    `source` is a node attribute, a table of node and value, or one value per node in text or npy.
    """
    if source in graph.attributes:
        values = graph.attributes[source]
    elif not Path(source).exists():
        raise InputError(
            f"--truth {source} is neither a file nor a node attribute. The graph's attributes: "
            f"{', '.join(sorted(graph.attributes)) or 'none'}."
        )
    else:
        with opened(source) as (content, suffix):
            if suffix in (".npy", ".npz"):
                values = np.ravel(load_array(content)).tolist()
            else:
                values = _read_table(decode(content, encoding), graph, bool(angles))
            if len(values) != graph.nodes:
                raise InputError(
                    f"There are {len(values):,} values for {graph.nodes:,} nodes. "
                    "Give one per node, or two columns: node and value."
                )
    if not angles:
        texts = [None if pd.isna(value) else str(value).casefold() or None for value in values]
        codes = pd.factorize(np.array(texts, object))[0]
        return np.where(codes < 0, np.nan, codes)
    try:
        return in_radians(np.array(values, float), angles)
    except (TypeError, ValueError) as error:
        raise InputError(f"--truth {source}: {error}") from None


def score_labels(truth: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """Scores over the nodes that have both a true and an estimated label."""
    known = _known(truth, labels >= 0)
    truth, labels = truth[known].astype(int), labels[known]
    share = misclassified(truth, labels)
    return {
        "scored_nodes": len(truth),
        "errors": round(share * len(truth)),
        "misclassified": share,
        "ari": adjusted_rand_index(truth, labels),
    }


def score_angles(truth: np.ndarray, angles: np.ndarray, graph: Graph) -> dict[str, float]:
    """Scores over the nodes that have an edge, with each component turned to fit the truth."""
    known = _known(truth, ~graph.isolated)
    truth, angles, component = truth[known], angles[known], graph.component[known]
    turns = np.zeros(component.max() + 1, complex)
    np.add.at(turns, component, np.exp(1j * (truth - angles)))
    angles = angles + np.angle(turns)[component]
    errors = np.angle(np.exp(1j * (angles - truth)))
    return {
        "scored_nodes": len(truth),
        "mse": angle_mse(truth, angles),
        "rms_error": float(np.sqrt(np.mean(errors**2))),
    }


def _known(truth: np.ndarray, estimated: np.ndarray) -> np.ndarray:
    known = estimated & ~np.isnan(truth)
    if not known.any():
        raise InputError("--truth has no value for any node that has an edge.")
    return known


def _read_table(text: str, graph: Graph, numeric: bool) -> list:
    keys = [_key(name) for name in graph.names]
    nodes = set(keys)
    table = Table(text)
    if table.separator == " " and not any(
        is_number(cells[0]) or _key(cells[0]) in nodes for cells in table.head
    ):
        table = Table(text, "\t")  # One label per line, which may have spaces.
    width = commonest(map(filled_width, table.head[len(table.head) // 2 :]))
    if width == 1:
        # Rows beyond the number of nodes are a title or header, unless they look like the values.
        start = max(table.rows - graph.nodes, 0)
        above = {cells[0] for cells in table.head[:start]}
        if any(map(is_number, above)) or above & {cells[0] for cells in table.head[start:]}:
            start = 0
    else:
        start = next(
            (
                row
                for row, cells in enumerate(table.head)
                if len(cells) > 1 and (is_number(cells[0]) or _key(cells[0]) in nodes)
            ),
            0,
        )
    column = min(width, 2) - 1
    body = table.body(start, max(map(filled_width, table.head[start:])), range(column + 1))
    if numeric:
        values = table.numbers(body[[column]], "angle")[:, 0].tolist()
    else:
        values = [_key(cell) for cell in body[column]]
    if width == 1:
        return values

    value_of: dict = {}
    for row, key, value in zip(body.index, map(_key, body[0]), values, strict=True):
        if value_of.setdefault(key, value) != value:
            table.refuse(row, f"node {key!r} already has another value.")
    strangers, missing = value_of.keys() - nodes, nodes - value_of.keys()
    if strangers and missing:
        stranger = next(key for key in value_of if key in strangers)
        shifted = all(key.isdecimal() for key in [*keys, *value_of]) and any(
            {str(int(key) + shift) for key in value_of} == nodes for shift in (-1, 1)
        )
        table.refuse(
            body.index[list(map(_key, body[0])).index(stranger)],
            f"the graph has no node {stranger!r}, and its node {min(missing)!r} has no row here. "
            + ("One file counts from 0 and the other from 1. " if shifted else "")
            + "Name the nodes as the graph does.",
        )
    return [value_of.get(key) for key in keys]


def _key(name: object) -> str:
    """A name or label as text, without a spreadsheet's marks: 3.0 is 3, and '=x is =x."""
    return re.sub(r"^'(?=[-+=@])|^(-?\d+)[.,]0+$", r"\1", clean(str(name)))
