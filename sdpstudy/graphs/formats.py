"""Formats with a fixed grammar: GML, GraphML, Pajek, g2o, Matrix Market, npy and npz."""

import io
import math
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from sdpstudy.errors import InputError
from sdpstudy.graphs.convert import from_matrix, from_networkx
from sdpstudy.graphs.graph import Graph, check_node_count, counted, from_edges


def read_gml(text: str, *, weight: str | None, angles: str | None) -> Graph:
    import networkx as nx

    # NetworkX refuses a repeated edge unless the file announces them, which few files do.
    text = re.sub(r"(?m)^(\s*graph\s*\[)", r"\1 multigraph 1 ", text, count=1)
    try:
        network = nx.parse_gml(text, label="id")
    except (nx.NetworkXError, AttributeError, TypeError, IndexError) as error:
        cause = re.sub(r"at \((\d+), \d+\)", r"on line \1", str(error))
        raise InputError(f"This is not valid GML: {cause}.") from None
    return from_networkx(network, _labels(network), weight=weight, angles=angles)


def read_graphml(content: bytes, *, weight: str | None, angles: str | None) -> Graph:
    import networkx as nx

    try:
        with warnings.catch_warnings(action="ignore"):  # About ports and untyped attributes.
            network = nx.read_graphml(io.BytesIO(content), force_multigraph=True)
    except (nx.NetworkXError, SyntaxError, ValueError, LookupError) as error:
        raise InputError(f"This is not valid GraphML: {error}.") from None
    return from_networkx(network, _labels(network), weight=weight, angles=angles)


def _labels(network: Any) -> list | None:
    """The nodes' labels, if they tell the nodes apart."""
    for key in ("label", "name"):
        labels = [label for _, label in network.nodes(data=key) if isinstance(label, str | int)]
        if len(set(labels)) == len(network):
            return labels
    return None


def read_pajek(text: str) -> Graph:
    # NetworkX's reader merges nodes that share a label, and takes a second section for edges.
    labels: list = []
    edges: list[tuple[int, int, float]] = []
    section, matrix_row = "", 0
    for number, line in _lines(text):
        cells = line.split()
        try:
            if line.startswith("*"):
                section, matrix_row = cells[0].lower(), 0
                if section == "*vertices":
                    check_node_count(int(cells[1]))
                    labels = list(range(1, int(cells[1]) + 1))
                continue
            source, found = (matrix_row := matrix_row + 1), []
            if section != "*matrix":
                source = int(cells[0])
            if section in ("*edges", "*arcs"):
                weighted = len(cells) > 2 and cells[2] not in _PAJEK_STYLES
                found = [(int(cells[1]), float(cells[2]) if weighted else 1.0)]
            elif section in ("*edgeslist", "*arcslist"):
                found = [(int(cell), 1.0) for cell in cells[1:]]
            elif section == "*matrix":
                found = [(k, float(cell)) for k, cell in enumerate(cells, 1) if float(cell)]
            elif section != "*vertices":
                raise ValueError("it is in no section of vertices, edges or arcs")
            if not all(1 <= end <= len(labels) for end in (source, *(end for end, _ in found))):
                raise ValueError(f"*Vertices allows only the nodes 1 to {len(labels)}")
        except (ValueError, IndexError) as error:
            raise InputError(f"Line {number}: {line[:60]!r} is not Pajek: {error}.") from None
        if section == "*vertices" and (label := re.match(r'\S+\s+(?:"([^"]*)"|(\S+))', line)):
            labels[source - 1] = label[1] or label[2] or source
        edges += [(source - 1, target - 1, weight) for target, weight in found]

    names, notes = labels, []
    if len(set(labels)) < len(labels):
        names, notes = list(range(1, len(labels) + 1)), ["labels repeat, so nodes go by number"]
    table = np.array(edges).reshape(-1, 3)
    sources, targets = table[:, :2].astype(int).T
    return from_edges(names, sources, targets, table[:, 2], notes, {"label": labels})


# Drawing options, which may follow an edge in place of its weight.
_PAJEK_STYLES = {"c", "p", "w", "l", "s", "a", "ap", "lp", "lr", "lc", "la", "fos", "font"}


def read_g2o(text: str) -> Graph:
    """The rotations of a 2D pose graph, each weighted by its precision."""
    nodes, ends, measurements, others = [], [], [], []
    for number, line in _lines(text):
        tag, *cells = line.split()
        tag = tag.upper()
        try:
            if tag == "VERTEX_SE2":
                nodes.append(np.int64(cells[0]))
            elif tag == "EDGE_SE2":
                if len(cells) != 11:
                    raise ValueError(f"it has {len(cells)} values in place of 11")
                ends.append((np.int64(cells[0]), np.int64(cells[1])))
                measurements.append((float(cells[4]), float(cells[10])))
                if measurements[-1][1] < 0 or not math.isfinite(sum(measurements[-1])):
                    raise ValueError("it needs a finite angle and a positive precision")
            elif "SE3" in tag or not re.match("VERTEX|EDGE|FIX|PARAMS", tag):
                raise ValueError("only VERTEX_SE2 and EDGE_SE2 are read")
            else:
                others.append(tag)
        except (ValueError, IndexError, OverflowError) as error:
            raise InputError(f"Line {number}: {line[:40]!r} is not 2D g2o: {error}.") from None
    pairs = np.array(ends, dtype=np.int64).reshape(-1, 2)
    names = np.union1d(np.array(nodes, dtype=np.int64), pairs)
    sources, targets = np.searchsorted(names, pairs).T
    turn, precision = np.array(measurements).reshape(-1, 2).T
    notes = ["angles from dtheta, as target minus source, weighted by the precision I33"]
    if others:
        notes.append(f"ignored {counted(len(others), 'line')}: {', '.join(sorted(set(others)))}")
    return from_edges(names.tolist(), sources, targets, precision * np.exp(-1j * turn), notes)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither blank nor comments."""
    for number, line in enumerate(text.split("\n"), start=1):
        if (line := line.strip()) and line[0] not in "#%":
            yield number, line


def read_matrix_market(text: str, *, angles: bool) -> Graph:
    from scipy.io import mmread

    text = re.sub(r"(?i)^\s*%+MatrixMarket", "%%MatrixMarket", text)
    # SciPy stops at the first character that it does not expect: 0,5 is 0, as is an integer 0.5.
    text = re.sub(r"(?i)\A(.*)\binteger\b", r"\1real", text, count=1)
    data = re.sub(r"%.*", "", text)
    if stray := data.translate(dict.fromkeys(b"0123456789.eE+- \t\n")):
        line = data.count("\n", 0, data.index(stray[0])) + 1
        raise InputError(f"Line {line}: {stray[0]!r} cannot be part of a Matrix Market number.")
    try:
        matrix = mmread(io.BytesIO(f"{text}\n".encode()), spmatrix=False)
    except (ValueError, OverflowError, MemoryError) as error:
        raise InputError(f"This is not valid Matrix Market: {error}") from None
    check_node_count(matrix.shape[0])
    return from_matrix(matrix, range(1, matrix.shape[0] + 1), angles=angles)


def load_array(content: bytes) -> Any:
    """The one dense or sparse array of an npy or npz file."""
    try:
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded
        if "format" in loaded:
            matrix = sparse.load_npz(io.BytesIO(content))
            if hasattr(matrix, "check_format"):
                matrix.check_format()
            return matrix
        arrays = [loaded[key] for key in loaded.files[:1]]
    except (ValueError, KeyError, EOFError, MemoryError, zipfile.BadZipFile):
        raise InputError(
            "This is damaged, or holds pickled objects, which are never loaded because they can "
            "run code. Save numbers with numpy.save or scipy.sparse.save_npz."
        ) from None
    if len(loaded.files) != 1:
        raise InputError(f"This holds the arrays {loaded.files}. Save the one to read alone.")
    return arrays[0]
