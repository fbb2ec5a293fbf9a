"""Node names as they stand in a table, where a slip of the hand would silently add a node."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np
import pandas as pd

from sdpstudy.graphs.table import Table, clean, is_number

# 1.000 may be a thousand. R writes 1e+05, and numpy.savetxt 1.000000000000000000e+00.
_WHOLE = re.compile(r"(-?\d{1,18})(?:[.,](?:0|00|0{4,}))?|-?\d(?:[.,]\d+)?[eE]\+(?:0\d|10)")
_AS_TYPED = "or pass --exact-names to take names as typed."


def read_names(table: Table, cells: pd.DataFrame, *, exact: bool) -> tuple[list, np.ndarray]:
    """The distinct names in these columns, and each cell's position among them.

    Whole numbers become integers in rising order; other names keep their order of appearance.
    Unless `exact`, a name that looks like a slip is refused.
    """
    values = cells.to_numpy().ravel()
    codes, distinct = pd.factorize(values, sort=values.dtype.kind == "i")
    codes, typed = codes.reshape(cells.shape), distinct.tolist()
    if values.dtype.kind == "i":
        return typed, codes
    texts = list(map(clean, typed))
    numbers: list = list(map(_whole_number, texts))
    for index, cause in _faults(table, typed, texts, numbers, exact):
        table.refuse(cells.index[np.argmax((codes == index).any(axis=1))], cause)
    if None in numbers or re.search(r"\n0\d", "\n" + "\n".join(texts)):
        merged, distinct = pd.factorize(np.array(texts, object))
    else:
        distinct, merged = np.unique(numbers, return_inverse=True)
    return distinct.tolist(), merged[codes]


def _whole_number(text: str) -> int | None:
    if not (found := _WHOLE.fullmatch(text)):
        return None
    if found[1]:
        return int(found[1])
    value = float(text.replace(",", "."))
    return int(value) if value.is_integer() else None


def _faults(
    table: Table, typed: list[str], texts: list[str], numbers: list, exact: bool
) -> Iterator[tuple[int, str]]:
    """The positions of names that cannot be right, or probably are not, each with its cause."""
    others = [index for index, number in enumerate(numbers) if number is None]
    for index in others:
        text = texts[index]
        if not text:
            yield index, "a node name is missing. Fill it in, or delete the row."
        if "\n" in typed[index]:
            yield index, "a node name runs over several lines. Look for a stray quotation mark."
        if text[0] in "#%":
            if re.fullmatch(r"#[A-Z/0]+[!?]|#N/A", text):
                yield index, f"{text} is a spreadsheet error, not a node name."
            if table.has_tight_comments:
                yield index, f"{text!r} would start a comment in column 1. Put names in quotes."
    if exact or not others:
        return
    few = len(others) <= 2 and len(texts) > 5 * len(others)
    if few or all(is_number(texts[index].replace(" ", "")) for index in others):
        cause = f"{texts[others[0]][:40]!r} is no whole number, as a numbered node must be."
        yield others[0], f"{cause} Correct it, check the columns, {_AS_TYPED}"
    spellings: dict[str, str] = {}
    for index in others:
        text = texts[index]
        key = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
        if (first := spellings.setdefault(key, text)) != text:
            yield index, f"are {text!r} and {first!r} one node? Spell them alike, {_AS_TYPED}"
