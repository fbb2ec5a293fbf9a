"""Estimates with 95% intervals, over the trials of each cell.

Each function replaces the dimension `trial` by `statistic`, whose labels are `STATISTICS`. A NaN
is a missing trial: it lowers `count` and is never read as zero.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
import xarray as xr
from scipy import special

from sdpstudy.analysis.grid import ORACLE_OUTPUTS

STATISTICS = ["estimate", "lower", "upper", "standard_error", "count"]
TAIL = 0.025  # the probability left outside each end of an interval
_Z = special.ndtri(1 - TAIL)

_Statistics = tuple[np.ndarray, ...]


def mean_interval(values: xr.DataArray) -> xr.DataArray:
    """The mean, its standard error and Student's interval."""

    def statistics(x: np.ndarray, count: np.ndarray) -> _Statistics:
        mean = np.nansum(x, -1) / count
        error = np.sqrt(np.nansum((x - mean[..., None]) ** 2, -1) / (count - 1) / count)
        return student(mean, error, count - 1)

    return _over_trials(values, statistics)


def rate_interval(values: xr.DataArray) -> xr.DataArray:
    """The share of trials with value 1, and Wilson's interval."""

    def statistics(x: np.ndarray, count: np.ndarray) -> _Statistics:
        rate = np.nansum(x, -1) / count
        variance, shrink = rate * (1 - rate) / count, _Z**2 / count
        centre = (rate + shrink / 2) / (1 + shrink)
        half = _Z * np.sqrt(variance + shrink / count / 4) / (1 + shrink)
        lower = np.where(rate == 0, 0, centre - half)
        return rate, lower, np.where(rate == 1, 1, centre + half), np.sqrt(variance)

    return _over_trials(values, statistics)


def rate_difference_interval(differences: xr.DataArray) -> xr.DataArray:
    """The mean of paired differences of 0/1 outcomes, with Bonett and Price's interval.

    Student's interval would have no width whenever all pairs agree.
    """

    def statistics(x: np.ndarray, count: np.ndarray) -> _Statistics:
        gains, losses = (((x == sign).sum(-1) + 1) / (count + 2) for sign in (1, -1))
        centre = np.where(count > 0, gains - losses, np.nan)
        error = np.sqrt((gains + losses - centre**2) / (count + 2))
        lower, upper = (np.clip(centre + sign * _Z * error, -1, 1) for sign in (-1, 1))
        return np.nansum(x, -1) / count, lower, upper, error

    return _over_trials(differences, statistics)


def quantile_interval(values: xr.DataArray, level: float) -> xr.DataArray:
    """Order statistic ⌈m·level⌉ of m trials, with the exact binomial interval.

    It covers the quantile of any distribution, atoms included. An end that m trials cannot fix
    is infinite; `trials_for_quantile` says how many it takes.
    """

    def statistics(x: np.ndarray, count: np.ndarray) -> _Statistics:
        ordered = np.sort(x, -1)
        sizes, size_index = np.unique(count, return_inverse=True)
        ranks = np.array([quantile_ranks(size, level) for size in sizes])[size_index]
        ranks, last = ranks.reshape(*count.shape, 3), count[..., None]
        picked = np.take_along_axis(ordered, np.clip(ranks - 1, 0, x.shape[-1] - 1), -1)
        picked = np.select([last == 0, ranks < 1, ranks > last], [np.nan, -np.inf, np.inf], picked)
        return *np.moveaxis(picked, -1, 0), np.full(count.shape, np.nan)

    return _over_trials(values, statistics)


def quantile_ranks(count: int, level: float) -> tuple[int, int, int]:
    """The ranks, from 1, of a quantile's estimate and of its interval's two ends."""
    at_most = special.bdtr(np.arange(count + 1), count, level)
    # Rounding keeps 100 × 0.55 = 55.00000000000001 from becoming rank 56.
    estimate = max(1, math.ceil(round(count * level, 9)))
    return estimate, int((at_most <= TAIL).sum()), int((at_most < 1 - TAIL).sum()) + 1


def trials_for_quantile(level: float) -> int:
    """The fewest trials that give the interval of this quantile a finite upper end."""
    return math.ceil(math.log(TAIL) / math.log(level))


def grid_average(
    values: xr.DataArray, axes: Sequence[str], shared: Sequence[str] | None = None
) -> xr.DataArray:
    """The average of the cell means, each cell weighing the same; `count` is of cells.

    Cells that differ only along the `shared` axes may share their draws, so their residuals are
    summed by trial number before they are squared. Such groups are independent, and combine by
    Welch and Satterthwaite's rule. By default every axis is shared, which is always valid but has
    few degrees of freedom. Once any cell has two trials, cells with one are left out, since they
    say nothing of their own variance.
    """
    pooled = [axis for axis in axes if shared is None or axis in shared]
    apart = [axis for axis in axes if axis not in pooled]
    shape = [math.prod(values.sizes[axis] for axis in part) for part in (apart, pooled)]

    def statistics(x: np.ndarray) -> np.ndarray:
        x = x.reshape(*x.shape[: x.ndim - len(axes) - 1], *shape, x.shape[-1])
        count = (~np.isnan(x)).sum(-1)
        used = count >= np.clip(count.max((-2, -1), keepdims=True), 1, 2)
        count, cells = np.where(used, count, np.nan), used.sum((-2, -1))
        means = np.nansum(x, -1) / count
        residuals = (x - means[..., None]) / np.sqrt(count * (count - 1))[..., None]
        variances = (np.nansum(residuals, -2) ** 2).sum(-1)
        freedoms = used.sum(-1) / np.nansum(1 / count, -1) - 1
        total = variances.sum(-1)
        welch = 1 / np.nansum((variances / total[..., None]) ** 2 / freedoms, -1)
        freedom = np.where(total > 0, welch, np.nansum(freedoms, -1))
        average = np.nansum(means, (-2, -1)) / cells
        return np.stack([*student(average, np.sqrt(total) / cells, freedom), cells], -1)

    return _apply(statistics, values, [*apart, *pooled, "trial"])


def within_range(interval: xr.DataArray, values: xr.DataArray) -> xr.DataArray:
    """A mean's interval, cut at 0 if no value is negative, and at 1 for a score never above it."""
    is_score = values.attrs.get("better") and values.name not in ORACLE_OUTPUTS
    low = -np.inf if (values < 0).any() else 0
    high = 1 if is_score and not (values > 1).any() else np.inf
    cut = interval.copy()
    cut.loc[{"statistic": ["lower", "upper"]}] = cut.sel(statistic=["lower", "upper"]).clip(
        low, high
    )
    return cut


def ratio_interval(numerator: xr.DataArray, denominator: xr.DataArray) -> xr.DataArray:
    """The ratio of two non-negative estimates, from their intervals.

    It covers with probability at least 90%, however the two depend on each other.
    """
    top, bottom = (
        x.transpose(..., "statistic").clip(min=0) for x in xr.broadcast(numerator, denominator)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = top.values / bottom.values[..., [0, 2, 1, 3, 4]]
    ratio[..., 3], ratio[..., 4] = np.nan, np.minimum(top.values[..., 4], bottom.values[..., 4])
    ratio[np.isnan(ratio[..., 0]), 1:3] = np.nan
    return top.copy(data=ratio)


def student(estimate: np.ndarray, error: np.ndarray, freedom: np.ndarray) -> _Statistics:
    error = np.where(freedom > 1e-9, error, np.nan)
    half = special.stdtrit(freedom, 1 - TAIL) * error
    return estimate, estimate - half, estimate + half, error


def estimate_of(interval: xr.DataArray) -> xr.DataArray:
    return interval.sel(statistic="estimate", drop=True)


def _over_trials(
    values: xr.DataArray, statistics: Callable[[np.ndarray, np.ndarray], _Statistics]
) -> xr.DataArray:
    def stacked(x: np.ndarray) -> np.ndarray:
        count = np.asarray((~np.isnan(x)).sum(-1))
        return np.stack([*statistics(x, count), count], -1)

    return _apply(stacked, values, ["trial"])


def _apply(
    statistics: Callable[[np.ndarray], np.ndarray], values: xr.DataArray, dims: list[str]
) -> xr.DataArray:
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        result = xr.apply_ufunc(
            statistics,
            values.astype(float, copy=False),
            input_core_dims=[dims],
            output_core_dims=[["statistic"]],
        )
    return result.assign_coords(statistic=STATISTICS).assign_attrs(values.attrs)
