"""Square matrices in delimited text, with names above the columns, beside the rows, or neither."""

import numpy as np

from sdpstudy.graphs.convert import from_matrix
from sdpstudy.graphs.graph import Graph
from sdpstudy.graphs.table import Table, filled_width, is_number

# Past this width, a table of bare numbers is taken for a matrix and must be square.
_WIDEST_EDGE_LIST = 6


def read_square_table(table: Table, *, angles: bool) -> Graph | None:
    """The graph of a matrix, or None if the table is not one."""
    return _with_row_names(table, angles) or _without_row_names(table, angles)


def _with_row_names(table: Table, angles: bool) -> Graph | None:
    for top, cells in enumerate(table.head[:-1]):
        below = table.head[top + 1 :]
        margin = min(next((k for k, cell in enumerate(row) if cell), 0) for row in below)
        header = cells[margin : filled_width(cells)]
        beside = [row[margin] for row in below if len(row) > margin]
        # R leaves out the corner cell.
        has_corner = max(map(filled_width, below)) - margin <= len(header)
        names = header[1:] if has_corner else header
        shared = len(set(beside) & set(names))
        # In an edge list, the top row would be an edge and the first column would repeat.
        headed = has_corner and not header[0] if header else False
        if (
            len(names) >= 2
            and 2 * shared > len(beside)
            and (headed or (shared > 2 and not all(map(is_number, header))))
        ):
            break
    else:
        return None

    body = table.body(top + 1, margin + 1 + len(names), [margin])
    distinct, positions = table.names(body[[margin]])
    column_of = {name: column for column, name in enumerate(names)}
    if len(column_of) < len(names):
        repeated = next(name for k, name in enumerate(names) if column_of[name] != k)
        table.refuse(top, f"two columns are named {repeated!r}. Give each node its own name.")
    row_names = [distinct[position] for position in positions[:, 0]]
    order = []
    for row, name in zip(body.index, row_names, strict=True):
        if str(name) not in column_of:
            table.refuse(row, f"the row {name!r} has no column of its own. Name both alike.")
        order.append(column_of.pop(str(name)))
    if column_of:
        table.refuse(top, f"the column {next(iter(column_of))!r} has no row. Is the file complete?")
    matrix = table.numbers(body.iloc[:, margin + 1 :], "entry", blank=0)[:, order]
    return from_matrix(matrix, row_names, ["read as a labelled square matrix"], angles=angles)


def _without_row_names(table: Table, angles: bool) -> Graph | None:
    n = filled_width(table.head[-1])
    start = next(
        (k for k, row in enumerate(table.head) if len(row) >= n and all(map(is_number, row[:n]))),
        None,
    )
    if start is None or n < 3:
        return None
    if table.rows - start == n + 1 and table.head[start][:n] in (
        [str(k + base) for k in range(n)] for base in (0, 1)
    ):
        start += 1
    names = table.head[start - 1][:n] if start else []
    named = len(set(names) - {""}) == n
    if table.rows - start != n:
        if n > _WIDEST_EDGE_LIST:
            table.refuse(
                start,
                f"{table.rows - start} rows of {n} numbers start here, which is not a square "
                "matrix. If they are edges, name their columns with --columns.",
            )
        return None
    matrix = table.numbers(table.body(start, n, []), "entry", blank=0)
    regular = np.allclose(matrix, matrix.T) and len(set(matrix.diagonal())) == 1
    if n <= _WIDEST_EDGE_LIST and not regular and not np.isin(matrix, (-1, 0, 1)).all():
        if n == 3 and (matrix[:, :2] % 1 == 0).all():
            return None
        table.refuse(
            start,
            f"these {n} rows of {n} numbers may be a matrix or edges. Label the matrix's rows and "
            "columns, or name the edges' columns with --columns.",
        )
    return from_matrix(matrix, names if named else None, ["read as a square matrix"], angles=angles)
