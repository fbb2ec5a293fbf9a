"""Numbers, cells and lists as a reader expects to see them."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import xarray as xr

_GREEK = dict(
    zip(
        "alpha beta gamma delta epsilon eta theta kappa lambda mu nu rho sigma tau".split(),  # noqa: SIM905
        "αβγδεηθκλμνρστ",
        strict=True,
    )
)


def symbol(name: Any) -> str:
    """η for `eta`, and any other name as it is."""
    return _GREEK.get(name, str(name))


def number(value: float, digits: int = 3) -> str:
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        text = "∞"
    elif 10**digits - 0.5 <= abs(value) < 1e7:
        text = f"{abs(value):{',' if abs(value) >= 9999.5 else ''}.0f}"
    else:
        text = f"{abs(value):.{digits}g}".replace("e-0", "e-").replace("e+0", "e")
    return "−" + text if value < 0 else text


def interval_parts(estimate: float, lower: float, upper: float) -> list[str]:
    """The three numbers, with as many digits as it takes to tell the ends apart."""
    width = upper - lower
    digits = 3
    if 0 < width < abs(estimate) < math.inf:
        digits = min(max(3, math.ceil(math.log10(abs(estimate) / width)) + 1), 6)
    return [number(value, digits) for value in (estimate, lower, upper)]


def with_interval(interval: xr.DataArray) -> str:
    """An estimate and its interval, such as `0.12 [0.1, 0.14]`."""
    return bracketed(*interval.values[:3].tolist())


def bracketed(estimate: float, lower: float, upper: float) -> str:
    text, low, high = interval_parts(estimate, lower, upper)
    return text if math.isnan(lower) and math.isnan(upper) else f"{text} [{low}, {high}]"


def crossing(estimate: float, lower: float, upper: float) -> str:
    """Where a rate crosses a level. An infinite end lies somewhere past the grid."""
    text, low, high = interval_parts(estimate, lower, upper)
    if math.isnan(estimate):
        if math.isfinite(lower) == math.isfinite(upper):
            return f"between {low} and {high}" if math.isfinite(lower) else text
        return f"above {low}" if math.isfinite(lower) else f"below {high}"
    low = "below the grid" if math.isinf(lower) else low
    return f"{text} [{low}, {'above the grid' if math.isinf(upper) else high}]"


def label(value: Any, digits: int = 6) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(label, value))})"
    return f"{float(f'{value:.{digits}g}'):.12g}" if isinstance(value, float) else str(value)


def cell(point: Mapping[Any, Any]) -> str:
    return ", ".join(f"{symbol(name)} = {label(value)}" for name, value in point.items())


def count(amount: Any, noun: str) -> str:
    return f"{int(amount):,} {noun}{'' if amount == 1 else 's'}"


def mean_of(name: str) -> str:
    return name if name.startswith("mean") else f"mean {name}"


def every(amount: Any, noun: str) -> str:
    return {1: f"the one {noun}", 2: f"both {noun}s"}.get(int(amount), f"all {count(amount, noun)}")


def listing(items: Iterable[Any]) -> str:
    *most, last = map(str, items)
    return f"{', '.join(most)} and {last}" if most else last


def sentence(text: str) -> str:
    """With a full stop, and a capital unless it opens with a symbol such as r* or ℓ₁."""
    first = text.split(" ", 1)[0]
    opening = text[0].upper() if first.isascii() and first.isalpha() and len(first) > 1 else text[0]
    return f"{opening}{text[1:].rstrip('.')}."
