"""Each cell's trial counts and mean scores, and paired differences between stages or stores."""

import xarray as xr

from sdpstudy.analysis import grid
from sdpstudy.analysis.intervals import (
    mean_interval,
    rate_difference_interval,
    rate_interval,
    within_range,
)
from sdpstudy.errors import InputError
from sdpstudy.model import Model


def trial_counts(results: xr.Dataset) -> xr.Dataset:
    """How many trials of each cell are in each state.

    `finished` includes `not_converged`, and `not_run` counts only what the last run asked for.
    """
    states = {
        "not_converged": grid.NOT_CONVERGED,
        "failed": grid.FAILED,
        "not_run": grid.NOT_RUN,
        "skipped": grid.SKIPPED,
    }
    flags = {name: results.status == code for name, code in states.items()}
    flags["not_run"] = flags["not_run"] & grid.asked_for(results)
    return xr.Dataset({"finished": grid.finished(results), **flags}).sum("trial", keep_attrs=False)


def summarize(results: xr.Dataset, model: type[Model] | None = None) -> xr.Dataset:
    """Each output's mean in each cell: Student's interval, or Wilson's for a rate.

    The ℓ₁ error is also given per matrix entry, since the excess risk shrinks with the signal.
    """
    outputs = grid.mask_degenerate(results, model).drop_vars("status")
    summary = xr.Dataset(
        {
            name: (rate_interval if _is_rate(values) else _mean)(values)
            for name, values in outputs.items()
        },
        attrs=results.attrs,
    )
    size = outputs.get("nodes", outputs.get("n"))  # a graph from a file has no parameter n
    if "l1_error" in outputs and size is not None:
        summary["l1_error_per_entry"] = _mean((outputs.l1_error / size**2).rename("l1_error"))
        summary.l1_error_per_entry.attrs = outputs.l1_error.attrs | {"long_name": "ℓ₁ error / n²"}
    return summary


def has_stages(values: xr.DataArray | xr.Dataset) -> bool:
    return "stage" in values.dims and set(values.stage.values) == {"before", "after"}


def stage_change(values: xr.DataArray) -> xr.DataArray:
    """After the SDP less before it, in each trial."""
    change = values.sel(stage="after", drop=True) - values.sel(stage="before", drop=True)
    return change.assign_attrs(values.attrs)


def stage_differences(results: xr.Dataset) -> xr.Dataset:
    """Each score after the SDP less the same before it, paired by draw."""
    staged = {name: stage_change(values) for name, values in results.items() if has_stages(values)}
    return _paired(staged)


def compare(first: xr.Dataset, second: xr.Dataset, model: type[Model] | None = None) -> xr.Dataset:
    """`second` less `first` for each output, paired by trial, in the cells that both have.

    Stores with one seed hold the same draws, which makes the intervals narrow. They are valid
    for different seeds too. A parameter with one value in each store need not agree.
    """
    first, second = (grid.mask_degenerate(results, model) for results in (first, second))
    first, second = xr.align(_expand(first, second), _expand(second, first), join="inner")
    for dim in first.status.dims:
        if first.sizes[dim] == 0:
            raise InputError(f"The two stores have no value of {dim} in common.")
    differences = {
        name: (second[name] - values).assign_attrs(values.attrs)
        for name, values in first.drop_vars("status").items()
        if name in second and values.size
    }
    return _paired(differences)


def _expand(results: xr.Dataset, other: xr.Dataset) -> xr.Dataset:
    """Make a dimension of each single value along which the other store has an axis."""
    scalars = set(grid.parameters(results)) - set(results.dims)
    return results.expand_dims([name for name in grid.axes(other) if name in scalars])


def _paired(differences: dict) -> xr.Dataset:
    return xr.Dataset(
        {
            name: (rate_difference_interval if _is_rate(values) else mean_interval)(values)
            for name, values in differences.items()
        }
    )


def _mean(values: xr.DataArray) -> xr.DataArray:
    return within_range(mean_interval(values), values)


def _is_rate(values: xr.DataArray) -> bool:
    return values.attrs.get("kind") == "rate"
