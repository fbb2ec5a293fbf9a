"""Delimited text as spreadsheets and people write it: its separator, cells and numbers."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import NoReturn

import numpy as np
import pandas as pd

from sdpstudy.errors import InputError

# Blank rows, rows of separators, Excel's "sep=;" and comments. #REF! and #N/A are broken cells.
_SKIPPED = re.compile(
    r"""\n(?:(?:[^\S\n]|[,;|"])*|"?sep=.*|[ \t]*(?:%|\#(?![A-Z/0]+[!?]|N/A)).*)(?=\n)"""
)
_NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_HEAD_LINES = 60


class Table:
    """The rows of `text`, without blank lines and comments. Rows are numbered from 0.

    `head` has the cells of the first rows, from which a reader works out the layout.
    """

    def __init__(self, text: str, separator: str | None = None) -> None:
        self._original = text
        self._text = _SKIPPED.sub("", f"\n{text}\n")[1:]
        self.rows = self._text.count("\n")
        if not self.rows:
            raise InputError("The file has no data.")
        lines = self._text.split("\n", _HEAD_LINES)[:-1]
        self.separator = separator or _find_separator(lines)
        if self.separator == " ":
            if "#" in self._text:
                self._text = re.sub(r'[ \t]#\s[^"\n]*(?=\n)', "", self._text)
            if lines[-1].endswith("}"):
                self._text = re.sub(r"\{.*\}", _weight_in_dictionary, self._text)
            lines = self._text.split("\n", _HEAD_LINES)[:-1]
        self.head = [_split(line, self.separator) for line in lines]

    @cached_property
    def has_tight_comments(self) -> bool:
        """Whether some comment has no space after its mark, and so may be a row such as #a,#b."""
        return bool(re.search(r"\n[#%]\w", f"\n{self._original}"))

    def line(self, row: int) -> int:
        """The line of the file that holds `row`."""
        lines = enumerate(self._original.split("\n"), start=1)
        kept = (number for number, line in lines if not _SKIPPED.match(f"\n{line}\n"))
        return next(islice(kept, min(row, self.rows - 1), None))

    def refuse(self, row: int, cause: str) -> NoReturn:
        raise InputError(f"Line {self.line(row)}: {cause}")

    def body(self, start: int, width: int, name_columns: Sequence[int]) -> pd.DataFrame:
        """The rows from `start` on, indexed by row. None may fill more than `width` cells.

        The name columns hold integers if that loses nothing, and otherwise the text as typed.
        """
        if start >= self.rows:
            self.refuse(start - 1, "there is no data below this header.")
        # Integers are parsed several times faster than text, but would turn 007 into 7.
        numbered = all(
            cells[column].isdecimal()
            for cells in self.head[start:]
            for column in name_columns
            if column < len(cells)
        ) and not re.search(rf'0\d(?<=[\s"{self.separator}]0\d)', f"\n{self._text}")
        if numbered:
            frame = self._parse(start, width, [])
            if all(frame[column].dtype.kind == "i" for column in name_columns):
                return frame
        return self._parse(start, width, name_columns)

    def _parse(self, start: int, width: int, as_typed: Sequence[int]) -> pd.DataFrame:
        text = self._text.split("\n", start)[-1]
        room = max([width, *map(len, self.head[start:])]) + 1
        too_wide = (
            f"this row has more than the table's {width} cells. Look for a decimal comma, or a "
            "name that holds the separator and needs quotes."
        )
        try:
            frame = pd.read_csv(
                # A first row of full width tells pandas how many columns to expect.
                io.BytesIO(f"{self.separator.join('0' * room)}\n{text}".encode()),
                sep=r"\s+" if self.separator == " " else self.separator,
                decimal="," if self.separator == ";" else ".",
                header=0,
                names=range(room),
                dtype=dict.fromkeys([*as_typed, *range(width, room)], object),
                na_filter=False,
                skipinitialspace=True,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            if found := re.search(r"fields in line (\d+)", str(error)):
                self.refuse(start + int(found[1]) - 2, too_wide)
            if found := re.search(r"string starting at row (\d+)", str(error)):
                self.refuse(start + int(found[1]) - 1, "a quotation mark is never closed.")
            raise InputError(f"This is not a table: {error}") from None
        frame.index += start
        for column in range(width, room):
            if filled := [cell for cell in frame[column].unique() if cell.strip()]:
                self.refuse(frame[column].isin(filled).idxmax(), too_wide)
        return frame.iloc[:, :width]

    def numbers(
        self, cells: pd.DataFrame, what: str, *, blank: float | None = None, hint: str = ""
    ) -> np.ndarray:
        """`cells` as finite floats. An empty cell is refused unless `blank` gives its value."""
        if all(dtype.kind in "biuf" for dtype in cells.dtypes):
            values = cells.to_numpy(float).ravel()
        else:
            codes, distinct = pd.factorize(cells.to_numpy(object).ravel())
            texts = [clean(str(cell)).replace("−", "-") for cell in distinct]
            if doubt := _doubtful_number(texts, self.separator):
                self.refuse(
                    cells.index[np.argmax(codes == texts.index(doubt)) // cells.shape[1]],
                    f"{doubt!r} may have a decimal mark or a thousands separator. Save the file "
                    "with commas between cells, decimal points and no thousands separators.",
                )
            spelled = {"": blank, "+": 1, "-": -1} if {"+", "-"} <= {*texts} else {"": blank}
            plain = [spelled.get(text, text.replace(",", ".")) for text in texts]
            values = pd.to_numeric(np.array(plain, object), errors="coerce").astype(float)[codes]
        if not np.isfinite(values).all():
            row, column = divmod(int(np.argmin(np.isfinite(values))), cells.shape[1])
            cell = clean(str(cells.iat[row, column]))
            found = f"is {cell[:40]!r}, not a finite number" if cell else "is missing"
            self.refuse(
                cells.index[row],
                f"the {what} in column {cells.columns[column] + 1} {found}. Write a number{hint}.",
            )
        return values.reshape(cells.shape)


def clean(cell: str) -> str:
    """One spelling for text that looks the same: composed accents and single plain spaces."""
    return " ".join(unicodedata.normalize("NFC", cell).split())


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def filled_width(cells: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return max((column + 1 for column, cell in enumerate(cells) if cell), default=0)


def commonest(values: Iterable[int]) -> int:
    """The most frequent value, and of those the largest."""
    return max(Counter(values).items(), key=lambda item: item[::-1])[0]


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # One enormous cell, so this is not the separator.
        return [line]
    return [clean(cell) for cell in cells]


def _find_separator(lines: list[str]) -> str:
    """The first separator that splits most of the later lines, which are past any title."""
    lines = lines[len(lines) // 2 :][-9:]
    for separator in "\t;,|":
        rows = [cells for line in lines if len(cells := _split(line, separator)) > 1]
        # These are split by spaces: "1 2<tab>3", "a b 0,5" and "a b {'weight': 1, 'year': 2}".
        spaced = [
            re.fullmatch(r"\d+ \d+|\S+ \S+ \{.*", cells[0])
            or (
                separator == "," and re.fullmatch(r"\S+( \S+)+ [-+]?\d+,\d+( .*)?", ",".join(cells))
            )
            for cells in rows
        ]
        if 2 * len(rows) > len(lines) and not all(spaced):
            return separator
    return " "


def _weight_in_dictionary(match: re.Match) -> str:
    """NetworkX ends each line of an edge list with the edge's attributes."""
    found = re.search(r"'weight': (?:np\.\w+\()?([^,})]+)", match[0])
    return found[1] if found else "1" if match[0] == "{}" else "attributes-without-weight"


def _doubtful_number(texts: list[str], separator: str) -> str | None:
    """A number such as 1,234 or 1.234, if nothing in the file settles what its mark means."""
    points, commas = ([text for text in texts if mark in text and is_number(text)] for mark in ".,")
    if points and commas:
        return min(points, commas, key=len)[0]
    # Spreadsheets separate with semicolons where the comma is the decimal mark.
    foreign = points if separator == ";" else commas
    if foreign and all(re.fullmatch(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+", text) for text in foreign):
        return foreign[0]
    return None
