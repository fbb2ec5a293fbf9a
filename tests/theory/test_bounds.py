import itertools
import math

import numpy as np
import pytest

from sdpstudy.model import Options
from sdpstudy.problems import BUILT_IN
from sdpstudy.streams import generator
from sdpstudy.theory import community, general, maxcut, signed, synchronization


def run(model, trials, fixed_point=False):
    options = Options(fixed_point=fixed_point)
    values = [model.trial(model.streams(0, trial), options).values for trial in range(trials)]
    return {name: np.array([each[name] for each in values], float) for name in values[0]}


def by_name(model, draws, failure_probability=0.1):
    return {bound.name: bound for bound in model.bounds(draws, failure_probability)}


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("signed", {"k": 3, "eta": 0.1, "eta_across": 0.3}),
        ("signed", {"k": 2, "eta": 0.02, "delta": 0.9}),
        ("signed", {"k": 3, "degrees": "skewed", "alpha": "estimated"}),
        ("community", {"a": 4}),
        ("sync", {"sigma": 0.7}),
        ("sync", {"sigma": 2, "p": 0.5}),
        ("sync_additive", {"sigma": 0.2}),
        ("sync_additive", {"sigma": 0}),
        ("sync_outlier", {"p": 0.6}),
        ("maxcut", {"eta": 0.8, "delta": 0.3}),
        ("maxcut_graph", {"eta": 0.8, "delta": 1}),
        ("maxcut_graph", {"eta": 0.1, "delta": 0.9}),
    ],
)
def test_derived_and_every_draw_bounds_hold(name, parameters):
    model = BUILT_IN[name](n=24, **parameters)
    draws = run(model, 4, fixed_point=True)
    tested = 0
    for bound in model.bounds(draws, 0.01):
        if bound.unmet or bound.has_free_constant:
            continue
        values = draws.get(f"{bound.quantity}_lower", draws[bound.quantity])
        values = values[:, 0] if bound.algorithm else values
        sign = 1 if bound.side == "upper" else -1
        if bound.standing == "derived" or bound.failure_probability == 0:
            assert (sign * (values - bound.value) <= bound.slack).all(), bound.name
            tested += 1
        if bound.extreme is not None and sign > 0:
            assert (values <= bound.extreme + 1e-3).all(), bound.name
    assert tested >= 2


@pytest.mark.parametrize("p", [0.02, 0.5])
def test_cut_norm_bound_covers_the_exact_norm(p):
    n, rng = 10, generator(0)
    signs = np.array(list(itertools.product([-1, 1], repeat=n)))
    halves = np.triu((rng.random((200, n, n)) < p) - p, 1)
    norms = [np.abs(signs @ (half + half.T)).sum(axis=1).max() for half in halves]
    bound = general.cut_norm_bound(n, n * (n - 1) * p * (1 - p), 1 - p, 0.1)
    assert bound / 10 < max(norms) < bound


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("signed", {"eta": 0.05, "eta_across": 0.3, "delta": 0.7}),
        ("community", {"a": 5, "proportions": [1, 3]}),
        ("maxcut_graph", {"delta": 0.3}),
        ("maxcut_graph", {"delta": 0.8}),
    ],
)
def test_the_global_bound_uses_the_noise_that_is_drawn(name, parameters):
    model = BUILT_IN[name](n=30, **parameters)
    samples = (model.sample(model.streams(0, trial)) for trial in range(300))
    noise = np.array([draw.cost - draw.expected for draw in samples])
    T = general.cut_norm_bound(30, (noise**2).sum() / 300, np.abs(noise).max(), 0.1)
    bounds = by_name(model, run(model, 1))
    assert bounds["global bound on E"].value == pytest.approx(2 * 1.783 * T, rel=0.01)
    assert bounds["global bound on r*"].value == pytest.approx(4 * 1.783 * T, rel=0.01)


def test_printed_formulas():
    blocks = np.array([[0.52, 0.48], [0.48, 0.52]])
    radius, _, l1 = community.printed_bounds(np.array([100, 100]), blocks, 0.52, 0.48, 0.05)
    assert (radius.value, l1.value) == pytest.approx((1332.5, 66626), rel=1e-4)
    assert maxcut.printed_radius(400, 0.55) == pytest.approx(25547, abs=1)
    # Δ is chosen so that ε = 1/16.
    risk, vector = synchronization.multiplicative_bounds(10, 1, 1, math.exp(-45 / 16))
    assert risk.value == pytest.approx(128 / 6 / 4 * 90)
    assert vector.value == pytest.approx(8 * 8**0.5 * (2 / 3) ** 0.5 / 2 * math.exp(0.25) * 10**0.5)
    rate = signed.exponential_rate(np.array([25, 75]), 0.9, 0.1, 0.5)
    assert (rate.signal, rate.prefactor) == pytest.approx((16, 2 * math.e * 1e4 / (2 * 0.4)))


@pytest.mark.parametrize(
    ("name", "parameters", "bound", "hypothesis"),
    [
        ("signed", {"degrees": "skewed"}, "global bound on E", "independently"),
        ("signed", {"alpha": "estimated"}, "global bound on r*", "α known"),
        ("sync", {"p": 0.5}, "printed bound on E", "p = 1"),
        ("sync", {"sigma": 0.1}, "printed bound on E", "ε < 1"),
        ("sync", {"sigma": 3}, "printed bound on the vector error", "log(εn⁴)"),
        ("sync_additive", {"p": 0.5}, "printed bound on r*", "p = 1"),
        ("maxcut", {"delta": 0.5}, "printed bound on r*", "1/2 < δ"),
    ],
)
def test_unmet_hypotheses_are_named(name, parameters, bound, hypothesis):
    model = BUILT_IN[name](n=20, **parameters)
    assert hypothesis in by_name(model, run(model, 1))[bound].unmet


def test_the_two_readings_of_condition_14_differ_near_no_signal():
    cell = 400, 2, 0.55, 0.45, 0.99
    assert signed.exact_recovery(*cell, "max", c0=9).unmet is None
    assert "(13)" in signed.exact_recovery(*cell, "max", c0=10).unmet
    assert "(14)" in signed.exact_recovery(*cell, "min").unmet
    assert signed.exact_recovery(400, 2, 0.7, 0.3, 0.99, "min").unmet is None


def test_thresholds_vanish_on_their_curves():
    n, unit = 1000, math.log(1000) / 1000
    assert community.detection_threshold(n, 5 / n, 1 / n).margin == pytest.approx(2 / 14)
    assert community.detection_threshold(n, 6 / n, 2 / n).margin == pytest.approx(0)
    assert community.recovery_threshold(n, 4, 9 * unit, unit).margin == pytest.approx(0)
    assert signed.recovery_threshold(n, 2, 0, 1 - 1000**-0.001).margin == pytest.approx(0, abs=1e-9)
    assert community.best_error(100, 0.9, 0.1) == pytest.approx(0.6**100)


def overlap(model):
    """The squared cosine between the oracle's and the cost's leading eigenvectors, centred."""
    squares = []
    for trial in range(3):
        draw = model.sample(model.streams(0, trial))
        cost, oracle = (
            x if np.iscomplexobj(x) else x - x.mean(0) - x.mean(1)[:, None] + x.mean()
            for x in (draw.cost, draw.oracle if model.name != "maxcut" else draw.expected)
        )
        first, second = (np.linalg.eigh(x).eigenvectors[:, -1] for x in (cost, oracle))
        squares.append(abs(np.vdot(first, second)) ** 2)
    return np.mean(squares)


@pytest.mark.parametrize(
    ("name", "parameter", "hard", "easy", "others"),
    [
        ("signed", "eta", 0.49, 0.435, {"k": 2}),
        ("maxcut", "eta", 0.94, 0.72, {"delta": 0.5}),
        ("sync", "sigma", 2.6, 2.0, {"p": 0.6}),
        ("sync_additive", "sigma", 30, 8, {"p": 0.6}),
        ("sync_outlier", "gamma", 0.97, 0.87, {"p": 0.6}),
    ],
)
def test_derived_detection_thresholds_predict_the_overlap(name, parameter, hard, easy, others):
    """With a signal-to-noise ratio ρ, the overlap of a spiked matrix tends to max(0, 1 - 1/ρ)."""
    for value in (hard, easy):
        model = BUILT_IN[name](n=300, **{parameter: value}, **others)
        margin = model.thresholds()[0].margin
        assert (margin > 0) == (value == easy)
        assert overlap(model) == pytest.approx(max(0, 2 * margin / (1 + margin)), abs=0.08)


@pytest.mark.parametrize("k", [2, 4])
def test_exact_labels_begin_near_the_signed_threshold(k):
    """A node that knows all other labels errs on one side of the threshold, not on the other."""
    for delta, is_easy in ((0.045 * k, False), (0.17 * k, True)):
        model = BUILT_IN["signed"](n=400, k=k, eta=0.3, delta=delta * 1.4)
        assert (model.thresholds()[1].margin > 0) == is_easy
        draws = [model.sample(model.streams(0, trial)) for trial in range(10)]
        votes = [(draw.data - np.eye(400)) @ np.eye(k)[draw.truth] for draw in draws]
        exact = np.mean([(v.argmax(1) == d.truth).all() for v, d in zip(votes, draws, strict=True)])
        assert (exact > 0.5) == is_easy


@pytest.mark.parametrize(
    ("name", "parameters", "formula"),
    [
        ("sync", {"sigma": 0.6}, 2 * math.sinh(0.36)),
        ("sync_additive", {"sigma": 0.8}, 0.64),
        ("sync_outlier", {"gamma": 0.3}, 0.3 / 0.49),
    ],
)
def test_small_noise_mse(name, parameters, formula):
    model = BUILT_IN[name](n=120, p=0.7, **parameters)
    assert model.predicted_mse() == pytest.approx(formula / (120 * 0.7))
    assert run(model, 12)["mse"].mean(axis=0) == pytest.approx(model.predicted_mse(), rel=0.12)
