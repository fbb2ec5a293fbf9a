"""Tables as text for a page, as LaTeX and as CSV. Whatever a user named stays text in each."""

import textwrap
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from sdpstudy.analysis import wording
from sdpstudy.analysis.tables import Table

_STATISTICS = ("_lower", "_upper", "_standard_error", "_count")
_MOST_LATEX_ROWS = 2000
_MATH = (
    "αalpha βbeta γgamma δdelta εvarepsilon ηeta θtheta κkappa λlambda μmu νnu πpi ρrho σsigma "
    "τtau φvarphi ΔDelta ΛLambda ΣSigma ℓell ∞infty ≤le ≥ge ≈approx ≠ne ‖Vert √surd ·cdot ×times "
    "±pm →to ⪰succeq ∈in"
)
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {word[0]: f"$\\{word[1:]}$" for word in _MATH.split()}
    | {character: f"$_{digit}$" for digit, character in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {character: f"$^{digit}$" for digit, character in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
    | {character: f"${character}$" for character in "<>|"}
    # After the \\ that ends a row, a bare [ or * would be read as its option.
    | {"[": "{[}", "*": "{*}", "\n": " ", "−": "$-$", "–": "--", "⁻": "$^-$", "ⁿ": "$^n$"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


def as_text(table: Table, most_rows: int) -> tuple[list[str], list[list[str]]]:
    """The heading and the first rows, with each estimate and its interval in one entry."""
    frame = table.frame.head(most_rows)
    estimates = [name for name in frame if f"{name}_upper" in frame and f"{name}_count" in frame]
    merged = {name + suffix for name in estimates for suffix in _STATISTICS}
    names = table.shown or [name for name in frame if name not in merged]
    columns = []
    for name in names:
        if name in estimates:
            ends = (frame[name + suffix].tolist() for suffix in ("", "_lower", "_upper"))
            columns.append(list(map(table.describe, *ends)))
        elif frame[name].dtype.kind == "f" and name not in table.keys:
            columns.append(list(map(wording.number, frame[name].tolist())))
        else:
            columns.append(list(map(wording.label, frame[name].tolist())))
    heading = [wording.symbol(name).replace("r_star", "r*").replace("_", " ") for name in names]
    return heading, [list(row) for row in zip(*columns, strict=True)]


def cut_short(table: Table, rows: int) -> str:
    """What a caption must add when only the first rows are shown."""
    note = f" The first {rows:,} of {len(table.frame):,} rows; the CSV file has them all."
    return note if rows < len(table.frame) else ""


def latex_text(text: str) -> str:
    return (
        text.replace("r̂", "\0")
        .translate(_LATEX)
        .replace("\0", r"$\hat r$")
        .replace("Ẑ", r"$\hat Z$")
    )


def as_latex(table: Table) -> str:
    """A `longtable` with `booktabs` rules."""
    heading, rows = as_text(table, _MOST_LATEX_ROWS)
    caption = table.caption + cut_short(table, len(rows))
    stacked = (
        r"\\".join(map(latex_text, textwrap.wrap(name, 10, break_long_words=False)))
        for name in heading
    )
    head = [
        r"\toprule",
        " & ".join(rf"\shortstack[l]{{{x}}}" for x in stacked) + r" \\",
        r"\midrule",
    ]
    columns = "".join(
        r">{\raggedright\arraybackslash}p{2.6cm}" if max(map(len, column)) > 30 else "l"
        for column in zip(*rows, strict=True)
    )
    return "\n".join(
        [
            r"% Needs \usepackage{array,booktabs,longtable}. Brackets hold 95% intervals.",
            r"{\scriptsize\setlength{\tabcolsep}{3pt}",
            rf"\begin{{longtable}}{{{columns}}}",
            rf"\caption{{{latex_text(caption)}}} \\",
            *[*head, r"\endfirsthead", *head, r"\endhead"],
            *(" & ".join(map(latex_text, row)) + r" \\" for row in rows),
            r"\bottomrule",
            "\\end{longtable}}\n",
        ]
    )


def write_csv(frames: Iterable[pd.DataFrame], path: Path) -> int:
    """Write the frames end to end with numbers in full, and return the number of rows.

    Text that a spreadsheet would run as a formula gets a leading '.
    """
    rows = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, frame in enumerate(frames):
            frame = frame.copy(deep=False)
            for name in frame.select_dtypes(exclude=["number", "bool"]):
                frame[name] = frame[name].map({text: _inert(text) for text in frame[name].unique()})
            frame = frame.rename(columns=_inert)
            frame.to_csv(file, index=False, header=number == 0, lineterminator="\n")
            rows += len(frame)
    return rows


def _inert(text: object) -> object:
    is_formula = isinstance(text, str) and text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if is_formula else text
