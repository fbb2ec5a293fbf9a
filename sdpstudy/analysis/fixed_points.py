"""The measured error beside the measured fixed point r*(Δ) and the global bound."""

import xarray as xr

from sdpstudy.analysis import grid
from sdpstudy.analysis.intervals import quantile_interval, rate_interval, ratio_interval
from sdpstudy.errors import InputError
from sdpstudy.model import Model

# Localisation gains on a draw when r̂ is below this share of 2h(0), well clear of r̂'s 1% bracket.
GAIN = 0.95


def error_and_fixed_point(
    results: xr.Dataset, failure_probability: float = 0.1, model: type[Model] | None = None
) -> xr.Dataset:
    """Each cell's (1-Δ) quantiles of the excess risk, of r̂ and of 2h(0), with their ratios.

    The quantile of r̂ is r*(Δ). That of 2h(0), twice the global complexity, is the best bound on
    r*(Δ) that does not localise. Results without the fixed point give the excess risk alone.
    """
    grid.check_failure_probability(failure_probability)
    if "excess_risk" not in results:
        raise InputError("These results have no excess risk: their model solves no SDP.")
    level = 1 - failure_probability
    results = grid.mask_degenerate(results, model)
    table = xr.Dataset(attrs={"failure_probability": failure_probability})

    def add(name: str, long_name: str, interval: xr.DataArray) -> None:
        table[name] = interval.drop_attrs(deep=False).assign_attrs(long_name=long_name)

    error = _quantile(results.excess_risk, level)
    add("error_quantile", f"excess risk, {level:g} quantile", error)
    if not grid.has(results, "fixed_point"):
        return table

    r_star = _quantile(results.fixed_point, level)
    # Each end of the interval takes the safe end of the draws' brackets.
    r_star = r_star.where(r_star.statistic != "lower", _quantile(results.fixed_point_lower, level))
    global_bound = _quantile(2 * results.global_complexity, level)
    gains = results.fixed_point < GAIN * 2 * results.global_complexity
    add("r_star", f"r*({failure_probability:g})", r_star)
    add("global_bound", f"global bound 2h(0), {level:g} quantile", global_bound)
    add("r_star_over_error", "r* / excess risk", ratio_interval(r_star, error))
    add("global_over_r_star", "global bound / r*", ratio_interval(global_bound, r_star))
    add(
        "localisation_gains",
        "share of draws where localisation gains",
        rate_interval(gains.where(results.fixed_point.notnull())),
    )
    add("fixed_point_zero", "share of draws with r̂ = 0", rate_interval(is_zero(results)))
    return table


def is_zero(results: xr.Dataset) -> xr.DataArray:
    """1 in the trials where r̂ = 0, 0 where it is positive, and NaN where it was not measured."""
    return (results.fixed_point <= 0).where(results.fixed_point.notnull())


def _quantile(values: xr.DataArray, level: float) -> xr.DataArray:
    # These quantities are never negative, whatever rounding or too few trials suggest.
    return quantile_interval(values, level).clip(min=0)
