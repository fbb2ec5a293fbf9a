"""The grid of a study's Dataset: its axes, its cells and the model behind each."""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from sdpstudy.errors import ImpossibleCell, InputError
from sdpstudy.model import Model

NOT_RUN, DONE, NOT_CONVERGED, FAILED, SKIPPED = range(5)

# These compare the estimator with the oracle, and so mean nothing in a degenerate cell.
ORACLE_OUTPUTS = (
    "excess_risk",
    "noise_gain",
    "l1_error",
    "frobenius_error",
    "exact_recovery",
    "fixed_point",
    "fixed_point_lower",
    "global_complexity",
)


def parameters(results: xr.Dataset) -> list[str]:
    """The coordinates that are parameters of the model, in the study's order."""
    return [name for name in json.loads(results.attrs["parameters"]) if name in results.coords]


def axes(results: xr.Dataset) -> list[str]:
    """The parameters that are dimensions."""
    return [name for name in parameters(results) if name in results.dims]


def label_dims(results: xr.Dataset, output: str) -> list[str]:
    """An output's own dimensions, such as `algorithm`."""
    return [str(dim) for dim in results[output].dims if dim not in results.status.dims]


def finished(results: xr.Dataset) -> xr.DataArray:
    return results.status.isin([DONE, NOT_CONVERGED])


def asked_for(results: xr.Dataset) -> xr.DataArray:
    """The trials that the last run asked for. A store that has grown also has slots for others."""
    last = json.loads(results.attrs.get("requested", "{}"))
    asked = results.trial < last.get("trials", np.inf)
    for name, values in last.get("grid", {}).items():
        if name in results.coords and all(isinstance(x, int | float | str) for x in values):
            asked = asked & results[name].isin(values)
    return asked


def has(results: xr.Dataset, output: str) -> bool:
    """Whether any trial has recorded this output."""
    return output in results.data_vars and bool(results[output].notnull().any())


def per_cell(results: xr.Dataset, fill: Any, dtype: Any = None) -> xr.DataArray:
    """A new array with one entry a cell, indexed as `cells` counts them."""
    dims = axes(results)
    return xr.DataArray(
        np.full([results.sizes[dim] for dim in dims], fill, dtype),
        {name: results[name] for name in parameters(results)},
        dims,
    )


def model_class(results: xr.Dataset, model: type[Model] | None) -> type[Model] | None:
    """The given class, else the built-in one that the store names. Nothing else is imported."""
    name = results.attrs["model_name"]
    if model is None:
        from sdpstudy.problems import BUILT_IN

        return BUILT_IN.get(name)
    if model.name != name:
        raise InputError(
            f"These results come from the model {name!r}, not {model.name!r}. "
            "Name the study that made them."
        )
    return model


class Cells:
    """The model at each cell of the grid, and between cells. Empty if the class is unknown."""

    def __init__(self, results: xr.Dataset, model: type[Model] | None = None) -> None:
        self.model = model_class(results, model)
        self.axes = {name: results[name].values.tolist() for name in axes(results)}
        self.fixed = json.loads(results.attrs["model_parameters"]) | {
            name: results[name].item() for name in parameters(results) if name not in self.axes
        }

    def at(self, point: Mapping[str, Any]) -> Model | None:
        """The model with these values along the axes, or None where there is none."""
        try:
            return self.model(**{**self.fixed, **point}) if self.model else None
        except ImpossibleCell:
            return None

    def point(self, index: tuple[int, ...]) -> dict[str, Any]:
        return {name: values[i] for (name, values), i in zip(self.axes.items(), index, strict=True)}

    def __iter__(self) -> Iterator[tuple[tuple[int, ...], Model]]:
        for index in np.ndindex(*map(len, self.axes.values())):
            if (cell := self.at(self.point(index))) is not None:
                yield index, cell

    def shared_axes(self) -> list[str]:
        """The axes along which cells share their draws. For an unknown model, any might."""
        if self.model is None:
            return list(self.axes)
        fields = getattr(self.model, "__dataclass_fields__", {})
        return [
            x for x in self.axes if x in fields and fields[x].metadata.get("role") == "estimator"
        ]

    def is_continuous(self, axis: str) -> bool:
        """Whether the model takes values between those of the grid."""
        field = getattr(self.model, "__dataclass_fields__", {}).get(axis)
        return field is not None and "float" in str(field.type)


def degeneracy(results: xr.Dataset, model: type[Model] | None = None) -> xr.DataArray:
    """Why the theory has no meaning in each cell, or the empty string."""
    reasons = per_cell(results, "", object)
    for index, cell in Cells(results, model):
        reasons.values[index] = cell.degeneracy() or ""
    return reasons


def mask_degenerate(results: xr.Dataset, model: type[Model] | None = None) -> xr.Dataset:
    """The results without the comparisons with the oracle in degenerate cells."""
    sound = degeneracy(results, model) == ""
    if sound.all():
        return results
    present = [name for name in ORACLE_OUTPUTS if name in results]
    return results.assign({name: results[name].where(sound) for name in present})


def check_failure_probability(failure_probability: float) -> None:
    if not 0 < failure_probability < 1:
        raise InputError(
            f"The failure probability must lie strictly between 0 and 1, such as 0.05; "
            f"got {failure_probability}."
        )


def points(values: xr.Dataset | xr.DataArray, dims: Sequence[str]) -> list[dict[str, Any]]:
    """Every combination of the labels along these dimensions, each ready for `sel`."""
    labels = [values[dim].values.tolist() for dim in dims]
    return [dict(zip(dims, point, strict=True)) for point in itertools.product(*labels)]


def middle(merit: xr.DataArray, dims: Sequence[str]) -> dict[str, Any]:
    """The most central of the points along these axes whose slices have the most `merit`."""
    if not dims:
        return {}
    total = merit.sum([dim for dim in merit.dims if dim not in dims]).transpose(*dims).values
    offsets = np.indices(total.shape).reshape(len(dims), -1).T - (np.array(total.shape) - 1) / 2
    return points(merit, dims)[np.lexsort(((offsets**2).sum(1), -total.ravel()))[0]]
