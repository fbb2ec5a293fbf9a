import numpy as np
import pytest
from scipy import special, stats

from sdpstudy import analysis
from sdpstudy.errors import InputError
from sdpstudy.theory.statements import Threshold

X = np.linspace(0, 1, 9)


def outcomes(rates, trials=40):
    return np.arange(trials) < np.round(np.multiply(rates, trials))[..., None]


@pytest.mark.parametrize("width", [0.002, 0.03, 0.1, -0.1, 0.3])
@pytest.mark.parametrize("shape", [special.expit, stats.norm.cdf, stats.gumbel_r(-0.3665).cdf])
def test_interval_covers_sharp_and_gentle_transitions(plant, rng, shape, width):
    truth = rng.uniform(0.35, 0.65, 150)
    rates = shape(np.clip((X[:, None] - truth) / width, -30, 30))
    results = plant({"x": X, "y": range(150)}, success=rng.random((9, 150, 40)) < rates[..., None])
    estimate, lower, upper = analysis.transitions(results, along="x").transition[0].values.T[:3]
    assert np.mean((lower <= truth) & (truth <= upper)) >= 0.92
    assert abs(np.mean(estimate - truth)) < 0.015
    assert np.median(upper - lower) < max(0.13, abs(width))


def test_a_jump_is_known_only_to_lie_between_two_cells(plant):
    table = analysis.transitions(plant({"x": X}, success=outcomes(X < 0.3)))
    np.testing.assert_allclose(table.transition[0, :3], [0.3125, 0.25, 0.375], atol=2e-3)


@pytest.mark.parametrize(("edge", "ends"), [(2, [1, np.inf]), (-1, [-np.inf, 0])])
def test_a_transition_beyond_the_grid_has_no_estimate(plant, edge, ends):
    rates = np.stack([edge > X, X < 0.5], 1)
    table = analysis.transitions(plant({"x": X, "y": [0, 1]}, success=outcomes(rates)), along="x")
    np.testing.assert_array_equal(table.transition[0, 0, :3], [np.nan, *ends])


def test_cells_without_trials_are_passed_over(plant):
    status = np.ones((9, 40), "int8")
    status[[1, 4]] = 0
    table = analysis.transitions(plant({"x": X}, status, success=outcomes(X < 0.45)))
    np.testing.assert_allclose(table.transition[0, :3], [0.5, 0.375, 0.625], atol=4e-3)


def test_r_star_vanishes_where_the_rate_reaches_one_less_delta(plant):
    zero = outcomes(special.expit(10 * (X - 0.4)), 4000)
    table = analysis.transitions(plant({"x": X}, fixed_point=1 - zero), failure_probability=0.2)
    measured = table.transition.sel(event="zero_fixed_point")
    assert measured[0] == pytest.approx(0.4 + special.logit(0.8) / 10, abs=1e-3)


def test_thresholds_are_located_between_cells_on_the_axis_that_crosses(plant, theory):
    model = theory(thresholds=lambda cell: [Threshold("t", "other", cell.x**3 - cell.y, "here")])
    y = np.array([0.1, 0.2, 2])
    results = plant({"y": y, "x": X}, success=outcomes(y[:, None] < X**3))
    table = analysis.transitions(results, model=model)
    assert table.along == "x"
    np.testing.assert_allclose(table.predicted[0], [0.1 ** (1 / 3), 0.2 ** (1 / 3), np.nan])


def test_an_unknown_axis_lists_the_valid_ones(plant):
    with pytest.raises(InputError, match="These results have: x"):
        analysis.transitions(plant({"x": X}, success=outcomes(X)), along="z")


@pytest.mark.parametrize(("rate", "words"), [(0, "none of 360"), (1, "all 360")])
def test_an_event_that_never_changes_has_no_side(plant, rate, words):
    results = plant({"x": X}, success=np.full((9, 40), rate))
    assert np.isnan(analysis.transitions(results).transition[0, :3]).all()
    assert f"Success occurs in {words} trials" in " ".join(analysis.findings(results))
