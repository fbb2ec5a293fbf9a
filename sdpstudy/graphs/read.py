"""Reading a graph from a file, in the format that its name or first line gives."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

from sdpstudy.errors import InputError
from sdpstudy.graphs import formats
from sdpstudy.graphs.convert import from_matrix
from sdpstudy.graphs.edge_list import read_edge_list
from sdpstudy.graphs.graph import Graph
from sdpstudy.graphs.square_table import read_square_table
from sdpstudy.graphs.table import Table

MAX_BYTES = 1 << 30

_OPENINGS = {
    ".mtx": r"\s*%%?MatrixMarket",
    ".net": r"(?:\s*%.*\n)*\s*\*(?:vertices|network)\s",
    ".g2o": r"(?:\s*#.*\n)*\s*(?:VERTEX|EDGE)_SE[23]",
    ".gml": r"(?:\s*(?:#|Creator|Version).*\n)*\s*graph\s*\[",
    ".graphml": r"\s*<(?:\?xml|graphml)",
}
_PICKLES = (".pkl", ".pickle", ".gpickle")
_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".json", ".gexf", ".dot", ".mat", ".zip", ".parquet")


def read_graph(
    path: str | PathLike,
    *,
    angles: str | None = None,
    columns: Sequence[str] | None = None,
    weight: str | None = None,
    header: bool | None = None,
    exact_names: bool = False,
    encoding: str = "utf-8",
) -> Graph:
    """Read an edge list, Gset, matrix, Matrix Market, npy, npz, GML, GraphML, Pajek or g2o file.

    `angles` ("radians", "degrees" or "auto") says that edges carry angles. `columns` are the titles
    or 1-based numbers of an edge list's source, target and angle. `weight` is the column or edge
    attribute of the weights, or "none". `header` settles whether an edge list has column titles.
    `exact_names` accepts names that look like slips, such as "Ann" beside "ann".
    """
    if angles not in (None, "auto", "radians", "degrees"):
        raise InputError(f"angles must be 'radians', 'degrees' or 'auto', not {angles!r}.")
    with opened(path) as (content, suffix):
        text = ""
        if suffix not in (".npy", ".npz", ".graphml"):
            text = decode(content, encoding)
            begins = (key for key, start in _OPENINGS.items() if re.match(start, text[:9999], re.I))
            # Edge lists too are found under the names .net and .mtx.
            suffix = next(begins, suffix if suffix in (".gml", ".g2o") else "")
        match suffix:
            case ".gml":
                return formats.read_gml(text, weight=weight, angles=angles)
            case ".graphml":
                return formats.read_graphml(content, weight=weight, angles=angles)
            case ".npy" | ".npz":
                graph = from_matrix(formats.load_array(content), angles=bool(angles))
            case ".mtx":
                graph = formats.read_matrix_market(text, angles=bool(angles))
            case ".g2o":
                graph = formats.read_g2o(text)
            case ".net" if angles:
                raise InputError("Pajek files hold no angles. Give an edge list or a g2o file.")
            case ".net":
                graph = formats.read_pajek(text)
            case _:
                table = Table(text)
                square = None if columns else read_square_table(table, angles=bool(angles))
                if square is None:
                    return read_edge_list(
                        table,
                        columns=columns,
                        weight=weight,
                        header=header,
                        angles=angles,
                        exact_names=exact_names,
                    )
                graph = square
        if columns or weight not in (None, "none"):
            raise InputError("This format has no columns for --columns or --weight to choose from.")
        return replace(graph, matrix=graph.matrix.sign()) if weight else graph


@contextmanager
def opened(path: str | PathLike) -> Iterator[tuple[bytes, str]]:
    """A file's content and lower-case suffix, both without gzip. Errors inside get its name."""
    zipped = str(path).lower().endswith(".gz")
    suffix = Path(str(path).lower().removesuffix(".gz")).suffix
    try:
        if suffix in _PICKLES:
            raise InputError("Pickles are never loaded, because they can run code. Save as CSV.")
        if suffix in _OTHER_FORMATS:
            raise InputError(f"{suffix} files are not read. Save as CSV, GraphML or Matrix Market.")
        try:
            with (gzip.open if zipped else open)(path, "rb") as file:
                content = file.read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{getattr(error, 'strerror', None) or error}.") from None
        if len(content) > MAX_BYTES:
            raise InputError("Files of at most 1 GiB are read. Keep only the columns needed.")
        yield content, suffix
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def decode(content: bytes, encoding: str) -> str:
    remedy = "Save as UTF-8, or pass --encoding (Windows uses cp1252, or utf-16 for Unicode text)."
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"Line {line}: this is not {error.encoding} text. {remedy}") from None
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{error}. {remedy}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"Line {line}: a zero byte, so this is not {encoding} text. {remedy}")
    return text.removeprefix("\ufeff")
