"""Spot cells at the paper's size, against means read off its heat maps."""

import csv

import numpy as np
import pytest

from sdpstudy.model import Options
from sdpstudy.problems import BUILT_IN

pytestmark = pytest.mark.slow


@pytest.fixture
def published(data):
    path = data.parent / "paper-figures.csv"
    if not path.exists():
        pytest.skip("paper-figures.csv is not beside SDPSTUDY_DATA")
    with path.open() as lines:
        return {
            (figure, method, stage, float(noise), float(density)): float(value)
            for figure, method, stage, noise, density, _, value in list(csv.reader(lines))[1:]
        }


def mean(model, output, trials):
    records = [model.trial(model.streams(0, trial), Options()) for trial in range(trials)]
    return np.mean([record.values[output] for record in records], axis=0)


@pytest.mark.parametrize(("eta", "delta"), [(0.3, 0.1), (0.2, 0.5), (0.45, 1.0)])
def test_signed_clustering(published, eta, delta):
    # Where it fails, the paper's `laplacian` gives other errors than ours: see docs/models.md.
    algorithms = ("adjacency", "laplacian_rw", "laplacian_sym", "bnc")
    model = BUILT_IN["signed"](n=1000, eta=eta, delta=delta, algorithms=algorithms)
    expected = [
        [published["ssbm", name, stage, eta, delta] for stage in ("before", "after")]
        for name in algorithms
    ]
    assert mean(model, "error_rate", 2) == pytest.approx(np.array(expected), abs=0.03)


@pytest.mark.parametrize(("eta", "delta"), [(0.5, 0.1), (0.6, 0.1), (0.8, 0.5), (0.9, 0.5)])
def test_maxcut(published, eta, delta):
    ari = mean(BUILT_IN["maxcut"](n=500, eta=eta, delta=delta), "ari", 10)
    assert ari == pytest.approx([published["maxcut", "sdp", "", eta, delta]], abs=0.11)


@pytest.mark.parametrize(
    ("name", "noise", "p"),
    [
        ("sync_additive", 1.0, 1.0),
        ("sync_additive", 4.0, 0.1),
        ("sync_additive", 8.0, 0.5),
        ("sync_outlier", 0.2, 0.5),
        ("sync_outlier", 0.7, 0.1),
        ("sync_outlier", 0.9, 1.0),
    ],
)
def test_synchronization(published, name, noise, p):
    model = BUILT_IN[name](n=500, p=p, **{"sigma" if name == "sync_additive" else "gamma": noise})
    expected = [published[name, method, "", noise, p] for method in model.algorithms]
    assert np.log(mean(model, "mse", 6)) == pytest.approx(expected, abs=0.21)


@pytest.mark.parametrize(("delta", "cut"), [(0.1, 3180), (0.5, 3480), (1.0, 3760)])
def test_g53(data, delta, cut):
    model = BUILT_IN["maxcut_graph"](path=str(data / "gset" / "G53.txt"), delta=delta)
    assert mean(model, "cut", 5) == pytest.approx([cut], rel=0.02)
