"""Edge lists in delimited text, and Gset files, which are edge lists below a line of counts."""

import re
from collections.abc import Sequence

import numpy as np

from sdpstudy.errors import InputError
from sdpstudy.graphs.convert import (
    ANGLE_WORDS,
    NOT_WEIGHT_WORDS,
    WEIGHT_WORDS,
    find_word,
    in_radians,
    words,
)
from sdpstudy.graphs.graph import Graph, check_node_count, counted, from_edges
from sdpstudy.graphs.names import read_names
from sdpstudy.graphs.table import Table, commonest, filled_width, is_number

_END_WORDS = [
    ("source", "target"), ("from", "to"), ("src", "dst"), ("src", "dest"), ("src", "tgt"),
    ("source", "destination"), ("origin", "destination"), ("sender", "receiver"),
]  # fmt: skip
_UNIT = re.compile(r"|-|\(\D*\)|\[\D*\]|rad(ians)?|deg(rees)?|°")
_NOT_NODES = {*WEIGHT_WORDS, *ANGLE_WORDS, *NOT_WEIGHT_WORDS} - {"w"}
_END_LETTERS = [["i", "j"], ["u", "v"], ["row", "col"], ["row", "column"]]


def read_edge_list(
    table: Table,
    *,
    columns: Sequence[str] | None,
    weight: str | None,
    header: bool | None,
    angles: str | None,
    exact_names: bool,
) -> Graph:
    start, titles, width = _find_start(table, header, columns)
    if counts := None if named_ends(titles) else _gset_counts(table, start):
        start, titles = start + 1, []
    roles = _assign_columns(table, start, titles, width, columns, weight, angles)
    ends = [roles["source"], roles["target"]]
    body = table.body(start, width, ends)
    names, positions = read_names(table, body[ends], exact=exact_names)
    if header is None:
        _check_header(table, start, titles, ends, width, names, positions)

    def title(column: int) -> str:
        return f"column {titles[column]!r}" if titles and titles[column] else f"column {column + 1}"

    notes = [f"read as {'a Gset file' if counts else 'an edge list'}"]
    if above := start - bool(titles or counts):
        notes.append(f"skipped {counted(above, 'row')} above the data")
    if titles:
        notes.append(f"edges from {title(ends[0])} to {title(ends[1])}")
    weights = np.ones(len(body))
    if "weight" in roles:
        hint = ", or pass --weight COLUMN or --weight none"
        weights = table.numbers(body[[roles["weight"]]], "weight", hint=hint)[:, 0]
        notes.append(f"weights from {title(roles['weight'])}")
        if not (titles or weight) and weights.min() > 3e8 and not np.any(weights % 1):
            table.refuse(
                start,
                f"{title(roles['weight'])} looks like times, not weights. "
                f"Pass --weight none, or --weight {roles['weight'] + 1} to use it.",
            )
    if angles:
        if angles == "auto" and titles and find_word([titles[roles["angle"]]], ("deg", "degrees")):
            angles = "degrees"
        offsets = table.numbers(body[[roles["angle"]]], "angle")[:, 0]
        weights = weights * np.exp(1j * in_radians(offsets, angles))
        unit = "degrees" if angles == "degrees" else "radians"
        notes.append(f"angles from {title(roles['angle'])}, in {unit}, as source minus target")
    if ignored := [title(column) for column in range(width) if column not in roles.values()]:
        notes.append(f"ignored {', '.join(ignored)}")
    if counts:
        names, positions = _declared_nodes(table, start, counts, names, positions)
    return from_edges(names, positions[:, 0], positions[:, 1], weights, notes)


def named_ends(cells: list[str]) -> tuple[int, int] | None:
    """The source and target columns, if `cells` are titles that say which they are."""
    if any(map(is_number, cells)):
        return None
    for pair in _END_WORDS:
        source, target = (find_word(cells, [word]) for word in pair)
        if source and target and source != target:
            return cells.index(source), cells.index(target)
    return None


def _find_start(
    table: Table, header: bool | None, columns: Sequence[str] | None
) -> tuple[int, list[str], int]:
    """The row of the first edge, the column titles (if any), and the number of columns."""
    head = table.head
    later = head[len(head) // 2 :]
    width = commonest(map(filled_width, later))
    numeric = _numeric_columns(later, width)

    def is_edge(cells: list[str]) -> bool:
        if numeric:
            return sum(map(bool, cells)) > 1 and any(
                is_number(cells[column]) for column in numeric if column < len(cells)
            )
        return filled_width(cells) >= width

    if width < 2:
        table.refuse(len(head) - 1, "an edge needs two nodes, separated by commas, tabs or spaces.")
    if header is not False:
        asked = {name.casefold() for name in columns or () if not name.isdigit()}
        for row, cells in enumerate(head):
            named = named_ends(cells) or (asked and asked <= {*map(str.casefold, cells)})
            extra = filled_width(cells) - width
            # Split at spaces, a title such as "Flights from May to June" has these words too.
            if named and (extra == 0 or (extra > 0 and table.separator != " ")):
                units = row + 1 < len(head) and all(map(_UNIT.fullmatch, head[row + 1]))
                return row + 1 + units, cells[: width + extra], width + extra
    start = next((row for row, cells in enumerate(head) if is_edge(cells)), 0)
    if not numeric:
        start += header or (header is None and _are_paired_titles(head[start]))
    elif header and (start == 0 or filled_width(head[start - 1]) < width):
        start += 1
    above = head[start - 1] if start else []
    if header is not False and filled_width(above) == width:
        return start, above[:width], width
    return start, [], width


def _numeric_columns(rows: list[list[str]], width: int) -> list[int]:
    return [
        column
        for column in range(width)
        if 2 * sum(is_number(cells[column]) for cells in rows if column < len(cells)) > len(rows)
    ]


def _are_paired_titles(cells: list[str]) -> bool:
    """Such as "node1, node2". `_check_header` catches nodes that are really called so."""
    first, second = words(cells[0]), words(cells[1])
    return first + second in _END_LETTERS or (
        len(first) > 1
        and first[:-1] == second[:-1]
        and (first[-1], second[-1]) in [("1", "2"), ("a", "b")]
        and first[0] in ("node", "vertex", "id")
    )


def _assign_columns(
    table: Table,
    start: int,
    titles: list[str],
    width: int,
    columns: Sequence[str] | None,
    weight: str | None,
    angles: str | None,
) -> dict[str, int]:
    """The column of the source, the target and, where there is one, the angle and the weight."""

    def locate(name: str) -> int:
        folded = [title.casefold() for title in titles]
        if name.casefold() in folded:
            return folded.index(name.casefold())
        if name.isdecimal() and 1 <= int(name) <= width:
            return int(name) - 1
        raise InputError(
            f"There is no column {name!r}. Give a number from 1 to {width}"
            + (f", or one of: {', '.join(titles)}." if titles else ".")
        )

    rows, top = table.head[start:], start - bool(titles)
    # An untitled column beside titled ones holds row numbers.
    free = [
        column
        for column in range(width)
        if (titles[column] if titles else any(any(cells[column : column + 1]) for cells in rows))
    ]
    roles = {}
    if weight not in (None, "none"):
        roles["weight"] = locate(str(weight))
    if columns:
        if not 2 <= len(columns) <= 2 + bool(angles):
            raise InputError("--columns takes SOURCE,TARGET, and for sync SOURCE,TARGET,ANGLE.")
        roles |= dict(zip(("source", "target", "angle"), map(locate, columns), strict=False))
    elif ends := named_ends(titles):
        roles["source"], roles["target"] = ends
    if len(set(roles.values())) < len(roles):
        raise InputError("One column is given two roles. Check --columns and --weight.")

    def unused() -> list[int]:
        return [column for column in free if column not in roles.values()]

    wanted: dict[str, Sequence[str]] = {"angle": ANGLE_WORDS} if angles else {}
    if weight is None:
        wanted["weight"] = WEIGHT_WORDS
    for role, vocabulary in wanted.items():
        spare = unused()[0 if "source" in roles else 2 :]
        if titles and (found := find_word([titles[column] for column in spare], vocabulary)):
            roles.setdefault(role, titles.index(found))
    if "source" not in roles:
        if len(unused()) < 2:
            table.refuse(start, "an edge needs two nodes.")
        roles["source"], roles["target"] = leading = unused()[:2]
        mistitled = titles and any(titles[column].casefold() in _NOT_NODES for column in leading)
        # Only numbers beside only words are more likely a value or a row number than a node.
        kinds = [{is_number(cells[k]) for cells in rows if len(cells) > k} for k in leading]
        if (mistitled and unused()) or kinds in ([{True}, {False}], [{False}, {True}]):
            table.refuse(top, "which columns hold the nodes? Pass --columns SOURCE,TARGET.")

    role = "angle" if angles else "weight"
    if role in wanted and role not in roles:
        candidates = unused()[:1]
        if titles:
            numeric = _numeric_columns(rows, width)
            candidates = [
                column
                for column in unused()
                if column in numeric and not find_word([titles[column]], NOT_WEIGHT_WORDS)
            ]
        option = "--columns SOURCE,TARGET,ANGLE" if angles else "--weight COLUMN or --weight none"
        if len(candidates) > 1 or (angles and not candidates):
            table.refuse(top, f"which column holds the {role}? Pass {option}.")
        if candidates:
            roles[role] = candidates[0]
    return roles


def _check_header(
    table: Table,
    start: int,
    titles: list[str],
    ends: list[int],
    width: int,
    names: list,
    positions: np.ndarray,
) -> None:
    """Refuse if the row above the edges may be an edge, or the first edge may be a header."""
    doubt = "is this a header or an edge? Correct the row, or pass --header or --no-header."
    if start and not named_ends(titles) and isinstance(names[0], str):
        nodes = set(names)
        for row, cells in enumerate(table.head[:start]):
            if len(cells) > max(ends) and {cells[end] for end in ends} & nodes:
                table.refuse(row, doubt)
    could_be_titles = not titles and not _numeric_columns(table.head[start : start + 1], width)
    # Titles occur once, and so do both nodes of very few edges.
    if could_be_titles and len(positions) > 1 and not np.isin(positions[1:], positions[0]).any():
        table.refuse(start, doubt)


def _gset_counts(table: Table, start: int) -> tuple[int, int] | None:
    """The numbers of nodes and edges, if the first row declares them."""
    if start + 1 >= len(table.head):
        return None
    first = table.head[start][: filled_width(table.head[start])]
    if len(first) != 2 or not all(re.fullmatch(r"\d{1,18}", cell, re.ASCII) for cell in first):
        return None
    nodes, edges = map(int, first)
    weighted = filled_width(table.head[start + 1]) == 3
    return (nodes, edges) if weighted or nodes < edges == table.rows - start - 1 else None


def _declared_nodes(
    table: Table, start: int, counts: tuple[int, int], names: list, positions: np.ndarray
) -> tuple[list, np.ndarray]:
    """All the nodes that a Gset file declares, isolated ones too."""
    nodes, edges = counts
    check_node_count(nodes)
    if edges != len(positions):
        table.refuse(
            start - 1,
            f"as a Gset header this promises {counted(edges, 'edge')}, but {len(positions):,} "
            "follow. Is the file complete? If the line is an edge, give it a weight.",
        )
    base = 0 if names[0] == 0 and nodes not in names else 1
    declared = range(base, base + nodes)
    outside = np.array([not isinstance(name, int) or name not in declared for name in names])
    if outside.any():
        table.refuse(
            start + int(np.argmax(outside[positions].any(axis=1))),
            f"the Gset header allows only the nodes 1 to {nodes}.",
        )
    return list(declared), np.array(names)[positions] - base
