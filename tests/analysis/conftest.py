import json
from dataclasses import dataclass

import numpy as np
import pytest
import xarray as xr

from sdpstudy.model import Model


@dataclass(frozen=True)
class Planted(Model):
    """A model for results that a test plants. Subclasses state the theory to be tested."""

    x: float = 0.0
    y: float = 0.0

    name = "planted"
    headline = "error"

    def outputs(self, options):
        return ()

    def trial(self, streams, options):
        raise AssertionError("The analysis runs no trial.")


def planted_results(axes, status=None, labels=None, **outputs):
    """A Dataset as `open_results` gives it. Outputs run over the axes, trials, then `labels`."""
    labels = labels or {}
    dims = [*axes, "trial"]
    shape = np.shape(next(iter(outputs.values())))[: len(dims)]
    status = np.ones(shape, "int8") if status is None else status
    variables = {"status": (dims, status)}
    for name, values in outputs.items():
        values = np.array(values, float)
        values[~np.isin(status, [1, 2])] = np.nan
        is_rate = name in ("exact_recovery", "success")
        attrs = {"long_name": name.replace("_", " "), "kind": "rate" if is_rate else "value"}
        attrs["better"] = "higher" if is_rate else "lower"
        variables[name] = ([*dims, *labels][: values.ndim], values, attrs)
    attrs = {
        "study": "planted",
        "model_name": "planted",
        "headline": next(iter(outputs)),
        "parameters": json.dumps(list(axes)),
        "model_parameters": "{}",
    }
    return xr.Dataset(variables, {**axes, **labels, "trial": np.arange(shape[-1])}, attrs)


@pytest.fixture(scope="session")
def plant():
    return planted_results


@pytest.fixture(scope="session")
def theory():
    """Make a model class from methods given as keywords, such as `bounds=lambda cell, ...`."""
    return lambda **methods: type("Theory", (Planted,), methods)


@pytest.fixture
def rng():
    return np.random.default_rng(7)
