import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from sdpstudy.analysis import intervals


def trials(values):
    values = np.asarray(values, float)
    return xr.DataArray(values, dims=["run", "cell", "trial"][-values.ndim :])


def coverage(interval, truth):
    lower, upper = (interval.sel(statistic=end) for end in ("lower", "upper"))
    return float(((lower <= truth) & (truth <= upper)).mean())


def test_mean_matches_scipy(rng):
    x = rng.normal(3, 2, 17)
    expected = [x.mean(), *stats.ttest_1samp(x, 0).confidence_interval(), stats.sem(x), 17]
    np.testing.assert_allclose(intervals.mean_interval(trials(x)), expected)


@pytest.mark.parametrize("count", [1, 7, 40])
def test_rate_matches_scipy(count):
    outcomes = np.tri(count + 1, count, -1)
    expected = [stats.binomtest(k, count).proportion_ci(method="wilson") for k in range(count + 1)]
    np.testing.assert_allclose(intervals.rate_interval(trials(outcomes))[:, 1:3], expected)


@pytest.mark.parametrize("level", [0.1, 0.5, 0.55, 0.9, 0.95])
@pytest.mark.parametrize("count", [1, 5, 35, 36, 40, 72, 100, 1001])
def test_quantile_matches_scipy(rng, level, count):
    x = rng.normal(size=count)
    estimate, *ends = intervals.quantile_interval(trials(x), level).values[:3]
    expected = stats.quantile_test(x, p=level).confidence_interval()
    assert ends == [
        -np.inf if np.isnan(expected.low) else expected.low,
        np.inf if np.isnan(expected.high) else expected.high,
    ]
    assert estimate == np.sort(x)[-(-count * round(100 * level) // 100) - 1]


@pytest.mark.parametrize(("level", "needed"), [(0.9, 36), (0.95, 72)])
def test_upper_end_needs_enough_trials(level, needed):
    assert intervals.trials_for_quantile(level) == needed
    assert intervals.quantile_interval(trials(range(needed - 1)), level)[2] == np.inf
    assert intervals.quantile_interval(trials(range(needed)), level)[2] == needed - 1


@pytest.mark.parametrize("law", [stats.lognorm(2), stats.poisson(0.3), stats.uniform()])
def test_quantile_covers_any_distribution(rng, law):
    interval = intervals.quantile_interval(trials(law.rvs((4000, 40), random_state=rng)), 0.9)
    assert coverage(interval, law.ppf(0.9)) >= 0.945


def test_mean_covers(rng):
    assert 0.94 < coverage(intervals.mean_interval(trials(rng.normal(size=(9000, 4)))), 0) < 0.96


@pytest.mark.parametrize("shares", [(0.02, 0.98, 0), (0.1, 0.7, 0.2), (0.3, 0.1, 0.6)])
def test_paired_rates_cover_even_when_pairs_nearly_always_agree(rng, shares):
    differences = rng.choice([-1, 0, 1], (4000, 40), p=shares)
    interval = intervals.rate_difference_interval(trials(differences))
    assert coverage(interval, shares[2] - shares[0]) >= 0.935


@pytest.mark.parametrize("shared", [0, 3])
@pytest.mark.parametrize("missing", [0, 0.4])
def test_grid_average_covers_with_shared_draws_and_missing_trials(rng, shared, missing):
    truth, spread = np.arange(6.0)[:, None] ** 2, np.linspace(0.2, 2, 6)[:, None]
    x = truth + spread * rng.normal(size=(3000, 6, 20)) + shared * rng.normal(size=(3000, 1, 20))
    x[:, :3, 20 - int(20 * missing) :] = np.nan
    assert 0.935 < coverage(intervals.grid_average(trials(x), ["cell"]), truth.mean()) < 0.965


def test_grid_average_of_a_full_grid_is_students_interval(rng):
    x = trials(rng.normal(size=(5, 12)))
    np.testing.assert_allclose(
        intervals.grid_average(x, ["cell"])[:4], intervals.mean_interval(x.mean("cell"))[:4]
    )


@pytest.mark.parametrize("dependence", [-1, 0, 1])
def test_ratio_of_quantiles_covers(rng, dependence):
    z, other = rng.normal(size=(2, 3000, 80))
    top, bottom = 3 * np.exp(z), np.exp(dependence * z if dependence else other)
    quantiles = (intervals.quantile_interval(trials(x), 0.9) for x in (top, bottom))
    assert coverage(intervals.ratio_interval(*quantiles), 3) >= 0.95


ESTIMATORS = [
    intervals.mean_interval,
    intervals.rate_interval,
    intervals.rate_difference_interval,
    lambda values: intervals.quantile_interval(values, 0.8),
    lambda values: intervals.grid_average(values, []),
]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 1, np.nan]), min_size=1, max_size=30))
def test_missing_trials_are_never_read_as_zero(estimator, outcomes):
    result, seen = estimator(trials(outcomes)), [x for x in outcomes if not np.isnan(x)]
    if seen:
        np.testing.assert_allclose(result, estimator(trials(seen)), atol=1e-12)
    else:
        np.testing.assert_array_equal(result, [np.nan] * 4 + [0])


def test_one_trial_has_no_interval():
    np.testing.assert_array_equal(intervals.mean_interval(trials([2])), [2, *[np.nan] * 3, 1])
    assert np.isnan(intervals.grid_average(trials([[1], [2]]), ["cell"])[1:4]).all()


@pytest.mark.parametrize(("trials_each", "most"), [(2, 0.985), (4, 0.965)])  # wide at 2
def test_independent_cells_add_their_degrees_of_freedom(rng, trials_each, most):
    spread = np.linspace(0.2, 2, 15)[:, None, None]
    draws = rng.normal(size=(4000, 15, 1, trials_each))  # shared by the three options
    x = spread * (draws + 0.3 * rng.normal(size=(4000, 15, 3, trials_each)))
    x = xr.DataArray(x, dims=["run", "cell", "option", "trial"])
    welch, pooled = (intervals.grid_average(x, ["option", "cell"], s) for s in (["option"], None))
    assert 0.94 < coverage(welch, 0) < most
    assert (welch[:, 2] - welch[:, 1]).mean() < 0.8 * (pooled[:, 2] - pooled[:, 1]).mean()
