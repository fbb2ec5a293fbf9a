"""Everything the analysis computes for one set of results, each part once and on demand."""

import json
from functools import cached_property
from typing import Any

import pandas as pd
import xarray as xr

from sdpstudy.analysis import bounds, fixed_points, grid, intervals, phases, rates, scores
from sdpstudy.model import Model


class Review:
    """What the findings, the figures and the tables are made from.

    `results` may be a selection of a store, such as `results.sel(n=200)`.
    """

    def __init__(
        self,
        results: xr.Dataset,
        failure_probability: float = 0.1,
        model: type[Model] | None = None,
    ) -> None:
        grid.check_failure_probability(failure_probability)
        single = [axis for axis in grid.axes(results) if results.sizes[axis] == 1]
        results = results.squeeze(single)
        self.axes = grid.axes(results)
        self.cells = grid.Cells(results, model)
        self.model = self.cells.model
        self.failure_probability = failure_probability
        self.results = grid.mask_degenerate(results, model).transpose(*self.axes, "trial", ...)
        self.headline: str = results.attrs["headline"]

    def long_name(self, output: str) -> str:
        source = self.results if output in self.results else self.summary
        return source[output].attrs.get("long_name", output)

    def attribute(self, name: str) -> dict[str, Any]:
        """One of the store's structured attributes, such as `config`."""
        return json.loads(self.results.attrs.get(name, "{}"))

    @cached_property
    def scores(self) -> list[str]:
        """The headline, then the model's other outputs that have a better direction."""
        own = [
            str(name)
            for name, values in self.results.items()
            if values.attrs.get("better") and name not in grid.ORACLE_OUTPUTS
        ]
        return [name for name in dict.fromkeys([self.headline, *own]) if self.has(name)]

    def average(self, values: xr.DataArray, axes: list[str] | None = None) -> xr.DataArray:
        """The average over these axes, by default the whole grid."""
        axes = self.axes if axes is None else axes
        return intervals.grid_average(values, axes, self.cells.shared_axes())

    def has(self, output: str) -> bool:
        return grid.has(self.results, output)

    @cached_property
    def counts(self) -> xr.Dataset:
        return scores.trial_counts(self.results)

    @cached_property
    def degeneracy(self) -> xr.DataArray:
        return grid.degeneracy(self.results, self.model)

    @cached_property
    def summary(self) -> xr.Dataset:
        return scores.summarize(self.results, self.model)

    @cached_property
    def stage_differences(self) -> xr.Dataset:
        return scores.stage_differences(self.results)

    @cached_property
    def fixed_points(self) -> xr.Dataset:
        if not self.has("excess_risk"):
            return xr.Dataset()
        return fixed_points.error_and_fixed_point(
            self.results, self.failure_probability, self.model
        )

    @cached_property
    def verdicts(self) -> xr.Dataset:
        return bounds.verdicts(self.results, self.failure_probability, self.model)

    @cached_property
    def verdict_summary(self) -> pd.DataFrame:
        return bounds.verdict_summary(self.verdicts)

    @cached_property
    def rates(self) -> xr.Dataset:
        return rates.fit_rates(self.results, self.model)

    @cached_property
    def transitions(self) -> xr.Dataset:
        if not phases.numeric_axes(self.results):
            return xr.Dataset()
        return phases.transitions(self.results, self.failure_probability, self.model)

    def transitions_along(self, axis: str) -> xr.Dataset:
        if self.transitions.along == axis:
            return self.transitions
        return phases.transitions(self.results, self.failure_probability, self.model, axis)
