"""Measured phase transitions, and the thresholds that predict them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from scipy import special

from sdpstudy.analysis import grid
from sdpstudy.analysis.fixed_points import is_zero
from sdpstudy.analysis.intervals import STATISTICS, TAIL
from sdpstudy.errors import InputError
from sdpstudy.model import Model
from sdpstudy.streams import generator
from sdpstudy.theory.statements import Threshold

ZERO_FIXED_POINT = "zero_fixed_point"
_RESAMPLES = 1000
_BISECTIONS = 20


def transitions(
    results: xr.Dataset,
    failure_probability: float = 0.1,
    model: type[Model] | None = None,
    along: str | None = None,
) -> xr.Dataset:
    """Where each event sets in along one axis, for each value of the other axes.

    `transition` has the dimension `event`: each 0/1 output, whose rate crosses one half, and
    `zero_fixed_point`, where the rate of r̂ = 0 crosses 1-Δ, so that r*(Δ) becomes 0.
    `predicted` has the dimension `prediction`, the model's thresholds. Either is NaN where it
    lies outside the grid. By default `along` is the axis on which the most transitions are seen.
    """
    grid.check_failure_probability(failure_probability)
    candidates = numeric_axes(results)
    if not candidates or along not in (None, *candidates):
        raise InputError(
            "A transition needs a numeric axis with at least two values. "
            f"These results have: {', '.join(candidates) or 'none'}."
        )
    events = all_events(grid.mask_degenerate(results, model), failure_probability)
    along = along or max(
        candidates, key=lambda axis: (_crossed_share(events, axis), results.sizes[axis])
    )
    table = xr.Dataset(attrs={"along": along, "failure_probability": failure_probability})
    if events:
        measured = [crossing(outcomes, along, level) for outcomes, level in events.values()]
        table["transition"] = xr.concat(measured, "event")
        table.coords["event"] = np.array(list(events), object)
        table.coords["crossed_level"] = "event", [level for _, level in events.values()]
    return table.assign(predictions(results, grid.Cells(results, model), along))


def numeric_axes(results: xr.Dataset) -> list[str]:
    return [
        axis
        for axis in grid.axes(results)
        if results[axis].dtype.kind in "iuf" and results.sizes[axis] > 1
    ]


def crossing(outcomes: xr.DataArray, along: str, level: float = 0.5) -> xr.DataArray:
    """Where the rate of a 0/1 outcome, monotone along an axis, crosses `level`.

    The crossing of the isotonic fit is placed between its two cells on the logit scale. The
    interval is a Bayesian bootstrap, with one more success in each cell for one end and one more
    failure for the other. The plain bootstrap would claim to know the crossing exactly when one
    cell always succeeds and the next never does; this one spans the gap between them.
    """
    outcomes = outcomes.sortby(along)
    random = generator(0)

    def on_line(successes: np.ndarray, count: np.ndarray) -> np.ndarray:
        seen = count > 0
        if seen.sum() < 2:
            return np.array([np.nan] * 4 + [count.sum()])
        x, successes, count = (
            outcomes[along].values[seen].astype(float),
            successes[seen],
            count[seen],
        )
        trend = (successes - count * successes.sum() / count.sum()) @ np.arange(len(x))
        trend = trend if abs(trend) > 1e-9 else overall_trend
        if abs(trend) <= 1e-9:  # nothing says on which side a crossing would lie
            return np.array([np.nan] * 4 + [count.sum()])
        if trend < 0:
            x, successes, count = x[::-1], successes[::-1], count[::-1]
        estimate = _cross(x, (successes / count)[None], count, level, 0.25 / count).item()
        wins, losses, extra = (
            random.standard_gamma(shape, (_RESAMPLES, len(x)))
            for shape in (successes, count - successes, 1)
        )
        early, late = (
            np.sort(_cross(x, (wins + bonus) / (wins + losses + extra), count, level, 1e-300))
            for bonus in (extra, 0)
        )
        low, high = (early, late) if x[0] < x[-1] else (late, early)
        cut = int(TAIL * _RESAMPLES)
        lower = min(low[cut], estimate, x.max())
        upper = max(high[-cut - 1], estimate, x.min())
        estimate = estimate if np.isfinite(estimate) else np.nan
        return np.array([estimate, lower, upper, np.nan, count.sum()])

    successes, count = outcomes.sum("trial"), outcomes.count("trial")
    rates = successes / count.where(count > 0)
    overall_trend = float(rates.diff(along).sum())
    result = xr.apply_ufunc(
        on_line,
        successes,
        count,
        input_core_dims=[[along], [along]],
        output_core_dims=[["statistic"]],
        vectorize=True,
        keep_attrs=False,
    )
    return result.assign_coords(statistic=STATISTICS)


def thresholds(cells: grid.Cells, point: Mapping[str, Any]) -> dict[str, Threshold]:
    """The model's thresholds at any point, by name."""
    cell = cells.at(point)
    return {} if cell is None else {item.name: item for item in cell.thresholds()}


def _cross(
    x: np.ndarray, rates: np.ndarray, count: np.ndarray, level: float, floor: float | np.ndarray
) -> np.ndarray:
    """The crossing of each row of rising `rates`; infinite if it lies past an end of `x`."""
    # The isotonic fit passes `level` just where this running sum is least.
    running = np.cumsum(count * (rates - level), -1)
    below = np.argmin(np.pad(running, ((0, 0), (1, 0))), -1)
    right = np.clip(below, 1, len(x) - 1)
    floor = np.minimum(floor, min(level, 1 - level) / 2) * np.ones(len(x))
    before, after = (
        np.log(np.maximum(rate, floor[i]) / np.maximum(1 - rate, floor[i])) - special.logit(level)
        for i in (right - 1, right)
        for rate in [rates[np.arange(len(rates)), i]]
    )
    share = np.divide(-before, after - before, np.full(len(rates), 0.5), where=after > before)
    inside = x[right - 1] + np.clip(share, 0, 1) * (x[right] - x[right - 1])
    outward = np.inf * np.sign(x[-1] - x[0])
    return np.select([below == 0, below == len(x)], [-outward, outward], inside)


def all_events(results: xr.Dataset, delta: float) -> dict[str, tuple[xr.DataArray, float]]:
    events = {}
    for name, values in results.items():
        if values.attrs.get("kind") == "rate":
            for point in grid.points(values, grid.label_dims(results, str(name))):
                events[" ".join(map(str, [name, *point.values()]))] = (
                    values.sel(point, drop=True),
                    0.5,
                )
    if grid.has(results, "fixed_point"):
        events[ZERO_FIXED_POINT] = is_zero(results), 1 - delta
    return events


def _crossed_share(events: dict[str, tuple[xr.DataArray, float]], axis: str) -> float:
    """Summed over events, the share of lines along this axis with rates on both sides."""
    share = 0.0
    for outcomes, level in events.values():
        rates = outcomes.mean("trial")
        share += float(((rates > level).any(axis) & (rates < level).any(axis)).mean())
    return share


def predictions(results: xr.Dataset, cells: grid.Cells, along: str) -> dict[str, xr.DataArray]:
    """`predicted`: where each threshold meets each line along this axis. Empty if there is none."""
    on_grid: dict[str, xr.DataArray] = {}
    described = {}
    for index, cell in cells:
        for threshold in cell.thresholds():
            if threshold.name not in on_grid:
                on_grid[threshold.name] = grid.per_cell(results, np.nan)
                described[threshold.name] = threshold
            on_grid[threshold.name].values[index] = threshold.margin
    if not on_grid:
        return {}

    roots = []
    for name, margin in on_grid.items():
        lines = margin.transpose(..., along)
        root = xr.full_like(lines.isel({along: 0}, drop=True), np.nan)
        points = grid.points(root, [str(dim) for dim in root.dims])
        for index, point in zip(np.ndindex(root.shape), points, strict=True):
            root.values[index] = _root(cells, name, point, along, lines.values[index])
        roots.append(root)
    predicted = xr.concat(roots, "prediction").assign_coords(
        prediction=np.array(list(described), object),
        predicts=("prediction", np.array([item.event for item in described.values()], object)),
        source=("prediction", np.array([item.source for item in described.values()], object)),
    )
    return {"predicted": predicted}


def _root(cells: grid.Cells, name: str, point: dict, along: str, margin: np.ndarray) -> float:
    """The first zero of a threshold's margin on one line of the grid."""
    x, margin = np.array(cells.axes[along])[~np.isnan(margin)], margin[~np.isnan(margin)]
    changes = np.flatnonzero(np.diff(np.sign(margin)))
    if not changes.size:
        return np.nan
    (left, right), (start, end) = (z[changes[0] :][:2].tolist() for z in (x, margin))
    for _ in range(_BISECTIONS if cells.is_continuous(along) else 0):
        middle = (left + right) / 2
        threshold = thresholds(cells, point | {along: middle}).get(name)
        if threshold is None:
            break
        value = threshold.margin
        if value * start > 0:
            left, start = middle, value
        else:
            right, end = middle, value
    if not np.isfinite(start - end):
        return (left + right) / 2
    return left + (right - left) * start / (start - end)
