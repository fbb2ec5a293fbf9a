"""Fit the constant of each exponential-rate bound, quantity ≤ prefactor·exp(-signal/C)."""

import numpy as np
import xarray as xr

from sdpstudy.analysis import grid
from sdpstudy.analysis.intervals import STATISTICS, mean_interval, student
from sdpstudy.model import Model
from sdpstudy.streams import generator
from sdpstudy.theory.statements import ExponentialRate

_RESAMPLES = 1000
_FEWEST_SIGNALS = 3


def fit_rates(results: xr.Dataset, model: type[Model] | None = None) -> xr.Dataset:
    """Regress log(mean error / prefactor) on the signal, for each of the model's `rates`.

    The result has the dimension `law`. `fitted_constant` is -1/slope, with a bootstrap interval,
    and infinite if the error does not fall. `covering_constant` is the smallest C for which the
    bound holds on every draw. A cell with no error at all is `censored`: it has no logarithm.

    Each cell weighs as many as its trials with any error. Equal weights would flatten the line,
    because near the censored cells only those with unusually large errors remain.
    """
    results = grid.mask_degenerate(results, model).transpose(*grid.axes(results), "trial", ...)
    laws: dict[str, tuple[ExponentialRate, xr.DataArray, xr.DataArray]] = {}
    for index, cell in grid.Cells(results, model):
        for rate in () if cell.degeneracy() else cell.rates():
            if rate.name not in laws:
                blank = grid.per_cell(results, np.nan)
                laws[rate.name] = rate, blank, blank.copy()
            _, signal, prefactor = laws[rate.name]
            signal.values[index], prefactor.values[index] = rate.signal, rate.prefactor

    fits = [_fit(_errors(results, law.quantity) / size, x) for law, x, size in laws.values()]
    table = xr.concat(fits, "law") if fits else xr.Dataset()
    described = {
        key: ("law", np.array([getattr(law, key) for law, _, _ in laws.values()], object))
        for key in ("quantity", "source")
    }
    return table.assign_coords({"law": np.array(list(laws), object), **described})


def _errors(results: xr.Dataset, quantity: str) -> xr.DataArray:
    if quantity in grid.ORACLE_OUTPUTS and "exact_recovery" in results:
        # What exact recovery leaves is solver error, whose logarithm would dominate the fit.
        return results[quantity].where(results.exact_recovery != 1, 0)
    return results[quantity]


def _fit(errors: xr.DataArray, signal: xr.DataArray) -> xr.Dataset:
    errors = errors.where(np.isfinite(signal))
    means = mean_interval(errors)
    draws = errors.values.reshape(-1, errors.sizes["trial"])
    erring = (draws > 0).any(-1)
    draws, x = draws[erring], signal.values.ravel()[erring]

    intercept = explained = covering = np.nan
    constant = np.array([np.nan] * 4 + [len(x)])
    if len(x):
        with np.errstate(divide="ignore"):
            room = -np.log(np.nanmax(draws, -1))
            covering = np.where(room > 0, x / room, np.inf).max()
    if len(np.unique(x)) >= _FEWEST_SIGNALS:
        draws = draws[:, ~np.isnan(draws).all(0)]
        slope, intercept, explained = (y.item() for y in _lines(draws, x, np.ones(draws.shape[1])))
        constant[:3] = _constant(slope, draws, x)
    return xr.Dataset(
        {
            "rate_signal": signal,
            "relative_error": means.drop_attrs(deep=False),
            "censored": means.sel(statistic="estimate", drop=True) == 0,
            "fitted_constant": ("statistic", constant),
            "fitted_intercept": intercept,
            "r_squared": explained,
            "covering_constant": covering,
        },
        {"statistic": STATISTICS},
    )


def _lines(draws: np.ndarray, x: np.ndarray, copies: np.ndarray) -> tuple[np.ndarray, ...]:
    """Slope, intercept and R², for each row of `copies`: how often each trial is counted."""
    weight = copies @ (draws > 0).T.astype(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = (copies @ np.nan_to_num(draws).T) / (copies @ (~np.isnan(draws)).T.astype(float))
        y = np.where(weight > 0, np.log(means), 0)
        weight /= weight.sum(-1, keepdims=True)
        x_mean, y_mean = ((weight * z).sum(-1, keepdims=True) for z in (x, y))
        dx, dy = x - x_mean, y - y_mean
        sxx, sxy, syy = ((weight * z).sum(-1) for z in (dx * dx, dx * dy, dy * dy))
        slope = np.where(sxx > 1e-12 * np.var(x), sxy / sxx, np.nan)
        return slope, y_mean[..., 0] - slope * x_mean[..., 0], slope * sxy / syy


def _constant(slope: float, draws: np.ndarray, x: np.ndarray) -> np.ndarray:
    """-1/slope and its interval, from Student's t on the bootstrap standard error.

    Whole trial numbers are resampled, which stays valid when cells share their draws.
    """
    trials, random = draws.shape[1], generator(0)
    batch = int(np.clip(5e6 // max(draws.shape), 1, _RESAMPLES))
    slopes = np.concatenate(
        [
            _lines(draws, x, random.multinomial(trials, np.full(trials, 1 / trials), batch))[0]
            for _ in range(_RESAMPLES // batch)
        ]
    )
    freedom = np.median((~np.isnan(draws)).sum(-1)) - 1
    error = np.nanstd(slopes) * np.sqrt(1 + 1 / max(freedom, 1))
    ends = np.array(student(np.array(slope), error, freedom)[:3])
    with np.errstate(divide="ignore"):
        return np.where(ends >= 0, np.inf, -1 / ends)
