"""The report's tables, and the trials themselves, as tidy data frames."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from sdpstudy.analysis import grid
from sdpstudy.analysis.review import Review
from sdpstudy.analysis.wording import bracketed, crossing, listing, symbol

_ROWS_AT_ONCE = 200_000
_STATUS = np.array(["not run", "done", "not converged", "failed", "skipped"], object)


@dataclass(frozen=True, eq=False)
class Table:
    """An estimate X has the columns X, X_lower, X_upper, and maybe X_standard_error and X_count."""

    name: str
    caption: str
    frame: pd.DataFrame
    # The columns that fit a page, if not all do. The CSV file has every one.
    shown: list[str] | None = None
    # The columns that say which cell a row is of. They are never rounded.
    keys: Sequence[str] = ()
    # Words an estimate and the two ends of its interval.
    describe: Callable[[float, float, float], str] = bracketed


def tidy(results: xr.Dataset) -> pd.DataFrame:
    """One row for each trial that has run and each label, such as each algorithm and stage.

    Outputs are columns. Those of the trial as a whole repeat on each of its rows.
    """
    keys = [*grid.axes(results), "trial"]
    keys += [str(dim) for dim in results.dims if dim not in keys]
    frame = results.to_dataframe(keys).reset_index()
    frame = frame[~frame.status.isin([grid.NOT_RUN, grid.SKIPPED])]
    frame = frame.assign(status=_STATUS[frame.status.to_numpy(int)])
    columns = dict.fromkeys([*grid.parameters(results), *keys, "status", *results.data_vars])
    return frame[list(columns)].reset_index(drop=True)


def tidy_parts(results: xr.Dataset) -> Iterator[pd.DataFrame]:
    """The rows of `tidy` in order, a few at a time, so that memory does not grow with them."""
    long = [dim for dim in (*grid.axes(results), "trial") if results.sizes[dim] > 1]
    if not long or math.prod(results.sizes.values()) <= _ROWS_AT_ONCE:
        yield tidy(results)
        return
    half = results.sizes[long[0]] // 2
    for part in (slice(half), slice(half, None)):
        yield from tidy_parts(results.isel({long[0]: part}))


def flatten(table: xr.Dataset, first: list[str]) -> pd.DataFrame:
    """A row for each combination of labels, and a column for each variable and statistic."""
    dims = [dim for dim in dict.fromkeys([*first, *table.dims]) if dim in table.dims]
    dims = [dim for dim in dims if dim != "statistic"]
    sizes = {dim: table.sizes[dim] for dim in dims}
    columns = {}
    for name in [*dims, *table.data_vars]:
        variable = table.variables[name]
        if "statistic" not in variable.dims:
            columns[name] = variable.set_dims(sizes).values.ravel()
            continue
        for index, statistic in enumerate(table.statistic.values):
            values = variable.isel(statistic=index).set_dims(sizes).values.ravel()
            if statistic == "estimate":
                columns[name] = values
            elif statistic == "count":
                columns[f"{name}_count"] = np.nan_to_num(values).astype(int)
            elif statistic != "standard_error" or not np.isnan(values).all():
                columns[f"{name}_{statistic}"] = values
    return pd.DataFrame(columns)


def all_tables(review: Review) -> list[Table]:
    """The tables that apply to these results, summaries first."""
    delta, axes, tables = review.failure_probability, review.axes, []

    def add(name: str, caption: str, table: xr.Dataset, shown: list[str] | None = None) -> None:
        if table.data_vars:
            keys = list(dict.fromkeys([*axes, *map(str, table.dims)]))
            frame = flatten(table, keys)
            keys = [key for key in keys if key in frame]
            tables.append(Table(name, caption, frame, shown and [*keys, *shown], keys))

    if len(summary := review.verdict_summary):
        caption = (
            f"The number of cells with each verdict, at Δ = {delta:g}. Looseness is the factor by "
            "which a bound could be tightened and still hold on 1 − Δ of a cell's draws."
        )
        tables.append(Table("verdict_summary", caption, summary, _worth_showing(summary)))
    if "transition" in (table := review.transitions):
        columns = {
            event: table.transition.sel(event=event, drop=True) for event in table.event.values
        }
        for threshold in table.get("predicted", ()):
            name = f"threshold: {threshold.prediction.item()}"
            columns[name] = threshold.reset_coords(drop=True)
        caption = (
            f"The value of {symbol(table.along)} at which each event sets in, and at which each "
            "threshold lies. A dash marks one that the grid does not locate, as for an event that "
            "never or always occurs."
        )
        add("transitions", caption, xr.Dataset(columns))
        tables[-1] = replace(tables[-1], describe=crossing)
    if review.rates.law.size:
        fit = review.rates[["fitted_constant", "r_squared", "covering_constant"]]
        fit["censored_cells"] = review.rates.censored.sum(axes)
        caption = "Each exponential rate's constant: fitted, and the least that covers every draw."
        add("rates", caption, fit)
    caption = (
        f"Quantiles at level {1 - delta:g}: the excess risk, r*({delta:g}) and the global bound."
    )
    shown = ["error_quantile", "r_star", "global_bound", "r_star_over_error", "global_over_r_star"]
    add("fixed_point", caption, review.fixed_points, [x for x in shown if x in review.fixed_points])

    groups: dict[tuple, list[str]] = {}
    for output, values in review.summary.items():
        own = tuple(str(dim) for dim in values.dims if dim not in (*axes, "statistic"))
        groups.setdefault(own, []).append(str(output))
    for own, names in groups.items():
        shown = [name for name in names if _is_shown(review, name)] or names
        name = "means" + "_by_" * bool(own) + "_".join(own)
        add(name, f"Means by {listing(['cell', *own])}.", review.summary[names], shown)
    caption = "Each score after the SDP less the same before it, paired by draw."
    add("stage_differences", caption, review.stage_differences)
    shown = ["verdict", "measured", "bound_value", "looseness", "draws_past_bound", "draws_tested"]
    add("verdicts", "Each bound in each cell.", review.verdicts, shown)
    add(
        "trials",
        "Each cell's trials. Those that finished include those that did not converge.",
        review.counts,
    )
    return tables


def _is_shown(review: Review, name: str) -> bool:
    if name in grid.ORACLE_OUTPUTS:
        return name in ("excess_risk", "exact_recovery")
    return name == "solve_seconds" or "better" in review.summary[name].attrs


def _worth_showing(frame: pd.DataFrame) -> list[str]:
    names = [name for name in frame if name not in ("quantity", "draws")]
    return [name for name in names if name == "violated" or (frame[name] != 0).any()]
