"""Spot cells at the paper's size, against means read off its heat maps."""

import csv

import numpy as np
import pytest

from sdpstudy.model import Options
from sdpstudy.problems import BUILT_IN
from sdpstudy.problems.scores import angle_mse, error_rate
from sdpstudy.problems.signed_spectral import cluster_graph

pytestmark = pytest.mark.slow
IN_THE_PAPER = ("adjacency", "laplacian", "laplacian_rw", "laplacian_sym", "bnc")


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


@pytest.mark.parametrize(("eta", "delta"), [(0.25, 0.1), (0.5, 0.1), (0.4, 0.5), (0.45, 1.0)])
def test_signed_clustering_before_the_sdp(published, eta, delta):
    model, errors = BUILT_IN["signed"](n=1000, eta=eta, delta=delta), []
    for trial in range(10):
        streams = model.streams(0, trial)
        draw = model.sample(streams)
        found = cluster_graph(draw.data, 5, IN_THE_PAPER, streams, unit_rows=True)
        errors.append([error_rate(draw.truth, labels) for labels in found])
    expected = [published["ssbm", name, "before", eta, delta] for name in IN_THE_PAPER]
    assert np.mean(errors, axis=0) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(("eta", "delta"), [(0.3, 0.1), (0.2, 0.5)])
def test_signed_clustering_after_the_sdp(published, eta, delta):
    model = BUILT_IN["signed"](n=1000, eta=eta, delta=delta, algorithms=IN_THE_PAPER)
    expected = [published["ssbm", name, "after", eta, delta] for name in IN_THE_PAPER]
    assert mean(model, "error_rate", 2)[:, 1] == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(("eta", "delta"), [(0.5, 0.1), (0.6, 0.1), (0.8, 0.5), (0.9, 0.5)])
def test_maxcut(published, eta, delta):
    ari = mean(BUILT_IN["maxcut"](n=500, eta=eta, delta=delta), "ari", 10)
    assert ari == pytest.approx([published["maxcut", "sdp", "", eta, delta]], abs=0.11)


@pytest.mark.parametrize(
    ("name", "noise", "p"),
    [
        ("sync_additive", 1.0, 1.0),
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


@pytest.mark.parametrize("sigma", [4.0, 5.0])
def test_near_the_transition_our_sdp_error_is_below_the_published_one(published, sigma):
    """Rounding Ẑ by a random projection, not by its top eigenvector, comes nearer to it."""
    model, errors = BUILT_IN["sync_additive"](n=500, p=0.1, sigma=sigma), []
    for trial in range(10):
        streams = model.streams(0, trial)
        record = model.trial(streams, Options())
        factor, truth = record.details["solution"].factor, record.details["draw"].truth
        normals = streams("projection").standard_normal((100, 2 * factor.shape[1])).view(complex)
        projected = np.mean([angle_mse(truth, angles) for angles in np.angle(normals @ factor.T)])
        errors.append([*record.values["mse"], projected])
    eigenvector, spectral, projection = np.log(np.mean(errors, axis=0))
    paper = {name: published["sync_additive", name, "", sigma, 0.1] for name in model.algorithms}
    assert spectral == pytest.approx(paper["spectral"], abs=0.21)
    assert abs(projection - paper["sdp"]) < paper["sdp"] - eigenvector


@pytest.mark.parametrize(("delta", "cut"), [(0.1, 3180), (0.5, 3480), (1.0, 3760)])
def test_g53(data, delta, cut):
    model = BUILT_IN["maxcut_graph"](path=str(data / "gset" / "G53.txt"), delta=delta)
    assert mean(model, "cut", 5) == pytest.approx([cut], rel=0.02)
