"""A verdict on each of the model's bounds in each cell."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy import special

from sdpstudy.analysis import grid
from sdpstudy.analysis.intervals import STATISTICS, quantile_interval, ratio_interval
from sdpstudy.errors import InputError
from sdpstudy.model import Model
from sdpstudy.theory.statements import Bound

# The chance that a true bound is called violated in any cell at all.
SIGNIFICANCE = 0.05

VIOLATED = "violated"
NOT_CONTRADICTED = "not contradicted"
VACUOUS = "vacuous"
UNMET = "hypotheses not met"
FREE_CONSTANT = "free constant"
FAILED_TRIALS = "failed or unconverged trials"
DEGENERATE = "degenerate"
NO_DRAWS = "no draws"
TESTED = (VIOLATED, NOT_CONTRADICTED, VACUOUS)
VERDICTS = (*TESTED, UNMET, FREE_CONSTANT, FAILED_TRIALS, DEGENERATE, NO_DRAWS)

_DESCRIPTION = ("quantity", "side", "source", "standing")


def verdicts(
    results: xr.Dataset, failure_probability: float = 0.1, model: type[Model] | None = None
) -> xr.Dataset:
    """Test each bound in each cell. The result has the grid's axes and the dimension `bound`.

    A bound is violated when too many draws pass it for its stated probability, by an exact
    binomial test with Holm's correction over its cells. A draw passes it only by more than solver
    error, and a bracketed quantity is judged by the end that favours the bound.

    `measured` is the (1-Δ) quantile of the quantity, and `bound_value` that of the bound if it
    varies by draw. `looseness` is the Δ quantile of bound / quantity: the factor by which the bound
    could shrink and still hold on 1-Δ of the draws. For a lower bound each is mirrored.
    """
    grid.check_failure_probability(failure_probability)
    dims = grid.axes(results)
    results = results.transpose(*dims, "trial", ...)
    status, finished = results.status.values, grid.finished(results).values
    outputs = {str(name): values.values for name, values in results.items() if name != "status"}
    # What a cell without a statement of the bound shows.
    blank = grid.per_cell(results, NO_DRAWS, object)
    why_blank = grid.per_cell(results, "", object)

    evidence: dict[str, _Evidence] = {}
    for index, cell in grid.Cells(results, model):
        if reason := cell.degeneracy():
            blank.values[index], why_blank.values[index] = DEGENERATE, reason
        elif finished[index].any():
            blank.values[index] = UNMET
            draws = {name: values[index][finished[index]] for name, values in outputs.items()}
            has_failures = bool(np.isin(status[index], (grid.FAILED, grid.NOT_CONVERGED)).any())
            for bound in cell.bounds(draws, failure_probability):
                if bound.quantity not in draws:
                    continue
                if bound.name not in evidence:
                    evidence[bound.name] = _Evidence(bound, results)
                evidence[bound.name].add(index, bound, draws, has_failures)

    tables = [item.judge(blank, why_blank, failure_probability) for item in evidence.values()]
    table = xr.concat(tables, "bound") if tables else xr.Dataset()
    described = {
        key: ("bound", np.array([getattr(item.first, key) for item in evidence.values()], object))
        for key in _DESCRIPTION
    }
    labels = [item.first.algorithm or "" for item in evidence.values()]
    described["bounded_label"] = ("bound", np.array(labels, object))
    table = table.assign_coords({"bound": np.array(list(evidence), object), **described})
    return table.assign_attrs(failure_probability=failure_probability)


def verdict_summary(table: xr.Dataset) -> pd.DataFrame:
    """One row for each bound of `verdicts`: its cells by verdict, and how loose it is."""
    rows = []
    for name in table.bound.values:
        cells = table.sel(bound=name)
        verdict = cells.verdict.values
        tested = np.isin(verdict, TESTED)
        looseness = cells.looseness.sel(statistic="estimate").values[tested]
        looseness = looseness[np.isfinite(looseness)]
        rows.append(
            {key: cells[key].item() for key in ("bound", "quantity", "source", "standing")}
            | {kind: int((verdict == kind).sum()) for kind in VERDICTS}
            | {
                "draws": int(cells.draws_tested.values[tested & (verdict != VACUOUS)].sum()),
                "least looseness": looseness.min() if looseness.size else np.nan,
                "median looseness": np.median(looseness) if looseness.size else np.nan,
            }
        )
    return pd.DataFrame(rows)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values, valid under any dependence."""
    order = np.argsort(p_values)
    adjusted = np.empty(p_values.shape)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(order.size, 0, -1))
    return np.minimum(adjusted, 1)


class _Evidence:
    """One bound's statements and the draws that test them, gathered cell by cell."""

    def __init__(self, first: Bound, results: xr.Dataset) -> None:
        self.first, self.results = first, results
        shape = results.status.shape
        self.value, self.quantity = np.full(shape, np.nan), np.full(shape, np.nan)
        self.tightness = np.full(shape, np.nan)
        self.probability = np.zeros(shape[:-1])
        self.passes, self.draws = np.zeros(shape[:-1], int), np.zeros(shape[:-1], int)
        self.verdict, self.reason = np.full(shape[:-1], "", object), np.full(shape[:-1], "", object)
        self.own_dims = grid.label_dims(results, first.quantity)

    def add(self, index: tuple, bound: Bound, draws: dict, has_failures: bool) -> None:
        if self.verdict[index]:
            raise InputError(f"Two bounds are named {bound.name!r}. Give each its own name.")
        if bound.unmet:
            self.verdict[index], self.reason[index] = UNMET, bound.unmet
            return
        sign = 1 if bound.side == "upper" else -1
        quantity = favourable = self._select(bound, draws[bound.quantity])
        if (end := f"{bound.quantity}_{'lower' if sign > 0 else 'upper'}") in draws:
            favourable = self._select(bound, draws[end])
        known = ~np.isnan(favourable) & ~np.isnan(bound.value)
        count = len(quantity)
        self.quantity[index][:count] = np.where(known, quantity, np.nan)
        self.value[index][:count] = np.where(known, bound.value, np.nan)
        small, large = (quantity, bound.value)[::sign]
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = np.where(small <= bound.slack, 0, small / np.maximum(large, 0))
        self.tightness[index][:count] = np.where(known, ratio, np.nan)
        self.probability[index], self.draws[index] = bound.failure_probability, known.sum()
        self.passes[index] = (sign * favourable > sign * bound.value + bound.slack).sum()

        says_nothing = bound.failure_probability >= 1 or np.all(
            sign * bound.value >= (np.inf if bound.extreme is None else sign * bound.extreme)
        )
        if bound.has_free_constant:
            self.verdict[index] = FREE_CONSTANT
        elif has_failures:
            self.verdict[index] = FAILED_TRIALS
        elif not known.any():
            self.verdict[index] = NO_DRAWS
        else:
            self.verdict[index] = VACUOUS if says_nothing else NOT_CONTRADICTED

    def _select(self, bound: Bound, values: np.ndarray) -> np.ndarray:
        if not self.own_dims:
            return values
        labels = list(self.results[self.own_dims[0]].values)
        if len(self.own_dims) > 1 or bound.algorithm not in labels:
            raise InputError(
                f"The bound {bound.name!r} needs one number a draw, but {bound.quantity} varies "
                f"along {' and '.join(self.own_dims)}. Bound an output with at most one dimension, "
                f"and set algorithm= to one of its labels: {', '.join(map(str, labels))}."
            )
        return values[:, labels.index(bound.algorithm)]

    def judge(self, blank: xr.DataArray, why: xr.DataArray, delta: float) -> xr.Dataset:
        verdict = np.where(self.verdict == "", blank.values, self.verdict)
        tested = np.isin(verdict, TESTED)
        passes, draws = self.passes[tested], self.draws[tested]
        p_value = np.full(verdict.shape, np.nan)
        p_value[tested] = holm(
            special.bdtrc(passes - 1, draws, np.minimum(self.probability[tested], 1))
        )
        verdict[p_value <= SIGNIFICANCE] = VIOLATED

        sign = 1 if self.first.side == "upper" else -1
        measured, value = (self._tail(sign * x, delta) for x in (self.quantity, self.value))
        tightness = self._tail(self.tightness, delta)
        one = xr.ones_like(tightness).where(tightness.statistic != "count", tightness)
        if sign < 0:
            mirrored = -measured.values[..., [0, 2, 1]]
            measured.values[..., :3] = mirrored
        cell = blank.dims
        return xr.Dataset(
            {
                "verdict": (cell, verdict),
                "verdict_reason": (cell, np.where(self.verdict == "", why.values, self.reason)),
                "bound_value": sign * value.sel(statistic="estimate", drop=True),
                "measured": measured,
                "looseness": ratio_interval(one, tightness),
                "stated_probability": (cell, np.where(self.draws > 0, self.probability, np.nan)),
                "draws_tested": (cell, self.draws),
                "draws_past_bound": (cell, self.passes),
                "adjusted_p_value": (cell, p_value),
            },
            {**blank.coords, "statistic": STATISTICS},
        )

    def _tail(self, values: np.ndarray, delta: float) -> xr.DataArray:
        return quantile_interval(xr.DataArray(values, dims=self.results.status.dims), 1 - delta)
