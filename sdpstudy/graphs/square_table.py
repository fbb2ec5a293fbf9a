"""Square matrices in delimited text, with names above the columns, beside the rows, or neither."""

import numpy as np

from sdpstudy.graphs.convert import from_matrix
from sdpstudy.graphs.edge_list import named_ends
from sdpstudy.graphs.graph import Graph
from sdpstudy.graphs.names import read_names
from sdpstudy.graphs.table import Table, clean, filled_width, is_number

# Past this width, a table of bare numbers is taken for a matrix and must be square.
_WIDEST_EDGE_LIST = 6


def read_square_table(table: Table, *, angles: bool) -> Graph | None:
    """The graph of a matrix, or None if the table is not one."""
    if found := _find_names(table):
        return _with_both_names(table, *found, angles)
    return _with_one_side_named(table, angles)


def _find_names(table: Table) -> tuple[int, int, list[str]] | None:
    """The row of column names, the column of row names, and the former, if the two agree."""
    for top, cells in enumerate(table.head[:-1]):
        below = table.head[top + 1 :]
        margin = min(next((k for k, cell in enumerate(row) if cell), 0) for row in below)
        header = cells[margin : filled_width(cells)]
        beside = [row[margin].casefold() for row in below if len(row) > margin]
        # R leaves out the corner cell.
        has_corner = max(map(filled_width, below)) - margin <= len(header)
        names = header[1:] if has_corner else header
        shared = len(set(beside) & {name.casefold() for name in names})
        if len(names) < 2 or 2 * shared <= len(beside):
            continue
        # A top row of numbers alone could be an edge.
        if not header[0] or (shared > 2 and not all(map(is_number, header))):
            return top, margin, names
    return None


def _with_both_names(table: Table, top: int, margin: int, names: list[str], angles: bool) -> Graph:
    body = table.body(top + 1, margin + 1 + len(names), [margin])
    distinct, positions = read_names(table, body[[margin]], exact=True)
    row_names = [distinct[position] for position in positions[:, 0]]
    fold = str.casefold if len({name.casefold() for name in names}) == len(names) else str
    column_of: dict[str, int] = {}
    for column, name in enumerate(names):
        if column_of.setdefault(fold(name), column) != column:
            table.refuse(top, f"two columns are named {name!r}. Give each node its own name.")
    order = []
    for row, name in zip(body.index, map(str, row_names), strict=True):
        if fold(name) not in column_of:
            table.refuse(row, f"the row {name!r} has no column of its own. Name both alike.")
        order.append(column_of.pop(fold(name)))
    for column in column_of.values():
        table.refuse(top, f"the column {names[column]!r} has no row. Add it, or delete the column.")
    matrix = table.numbers(body.iloc[:, margin + 1 :], "entry", blank=0)[:, order]
    return from_matrix(matrix, row_names, ["read as a labelled square matrix"], angles=angles)


def _with_one_side_named(table: Table, angles: bool) -> Graph | None:
    """A block of numbers with names above it, beside it, or nowhere."""
    last = table.head[-1]
    margin = int(not is_number(last[0]))
    width = filled_width(last)
    n = width - margin

    def is_row(cells: list[str]) -> bool:
        return len(cells) >= width and all(map(is_number, cells[margin:width]))

    start = next((row for row, cells in enumerate(table.head) if is_row(cells)), None)
    if start is None or n < 3 or any(map(named_ends, table.head[:start])):
        return None
    counting = ([str(k + base) for k in range(n)] for base in (0, 1))
    if table.rows - start == n + 1 and table.head[start][margin:width] in counting:
        start += 1
    if table.rows - start != n:
        if n > _WIDEST_EDGE_LIST:
            table.refuse(
                start,
                f"{table.rows - start} rows of {n} numbers start here, which is not a square "
                "matrix. If they are edges, name their columns with --columns.",
            )
        return None
    body = table.body(start, width, range(margin))
    matrix = table.numbers(body.iloc[:, margin:], "entry", blank=0)
    regular = np.allclose(matrix, matrix.T) and len(set(matrix.diagonal())) == 1
    if n <= _WIDEST_EDGE_LIST and not regular and not np.isin(matrix, (-1, 0, 1)).all():
        if width == 3 and not np.any(matrix[:, :2] % 1):
            return None
        table.refuse(
            start,
            f"these {n} rows of {n} numbers may be a matrix or edges. Label the matrix's rows and "
            "columns, or name the edges' columns with --columns.",
        )
    above = table.head[start - 1][margin:] if start else []
    names = (
        [clean(str(name)) for name in body[0]]
        if margin and last[0]
        else above[: filled_width(above)]
    )
    named = len(names) == len(set(names) - {""}) == n
    return from_matrix(matrix, names if named else None, ["read as a square matrix"], angles=angles)
