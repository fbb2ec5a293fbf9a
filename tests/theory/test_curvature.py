"""Each curvature inequality, at arbitrary points of its set."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdpstudy.problems import BUILT_IN
from sdpstudy.streams import generator

quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)
seeds, sizes, shares = st.integers(0, 2**32), st.integers(6, 14), st.floats(0.01, 1)


def risk_and_curvature(model, seed, share):
    """E(Z) and the model's lower bound on it, `share` of the way from Z* to a random member."""
    draw, rng = model.sample(model.streams(seed, 0)), generator(seed)
    factor = rng.standard_normal((model.n, rng.integers(1, 5))) + rng.uniform(0, 2)
    if np.iscomplexobj(draw.cost):
        factor = factor + 1j * rng.standard_normal(factor.shape)
    factor = draw.constraint.repair(factor)
    error = share * (factor @ factor.conj().T - draw.oracle)
    draws = dict.fromkeys(["objective", "objective_bound", "noise_norm"], np.ones(1))
    draws["l1_error"] = np.array([np.abs(error).sum()])
    draws["frobenius_error"] = np.array([np.linalg.norm(error)])
    bounds = model.bounds(draws, 0.1)
    risk = -np.vdot(draw.expected, error).real
    assert all(risk <= b.extreme for b in bounds if b.quantity == "excess_risk" and b.extreme)
    return risk, next(bound.value[0] for bound in bounds if bound.name == "curvature")


@quick
@given(seeds, sizes, shares, st.floats(0, 0.49), st.floats(0, 0.49), shares, st.booleans())
def test_signed_curvature_is_an_identity(seed, n, share, eta, across, delta, skewed):
    model = BUILT_IN["signed"](n, 3, eta, delta, across, [1, 2, 3], ("uniform", "skewed")[skewed])
    risk, curvature = risk_and_curvature(model, seed, share)
    assert risk == pytest.approx(curvature)


@quick
@given(seeds, sizes, shares, st.tuples(*[st.floats(0.51, 1)] * 2), st.floats(0, 0.5))
def test_community_curvature(seed, n, share, inside, across):
    matrix = [[inside[0], across], [across, inside[1]]]
    model = BUILT_IN["community"](n, scaling="constant", probabilities=matrix, proportions=[1, 2])
    risk, curvature = risk_and_curvature(model, seed, share)
    assert risk >= curvature > 0


@pytest.mark.parametrize("name", ["sync", "sync_additive", "sync_outlier"])
@quick
@given(seeds, sizes, shares, shares, st.floats(0, 0.9))
def test_synchronization_curvature(name, seed, n, share, p, noise):
    model = BUILT_IN[name](n, p, **{"gamma" if name == "sync_outlier" else "sigma": noise})
    risk, curvature = risk_and_curvature(model, seed, share)
    assert risk >= curvature * (1 - 1e-9) > 0
