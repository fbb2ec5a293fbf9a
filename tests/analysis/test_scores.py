import numpy as np
import pytest
from scipy import stats

from sdpstudy import analysis
from sdpstudy.errors import InputError


def test_counts_and_means_leave_out_what_did_not_finish(plant):
    results = plant({"x": [0, 1]}, np.array([[1, 2, 3, 0], [4] * 4]), error=[[1, 3, 9, 9]] * 2)
    counts = analysis.trial_counts(results).isel(x=0)
    assert {name: int(count) for name, count in counts.items()} == {
        "finished": 2, "not_converged": 1, "failed": 1, "not_run": 1, "skipped": 0
    }  # fmt: skip
    means = analysis.summarize(results).error.sel(statistic=["estimate", "count"])
    np.testing.assert_array_equal(means, [[2, 2], [np.nan, 0]])


def test_degenerate_cells_keep_scores_and_lose_the_comparison_with_the_oracle(plant, theory):
    ones = np.ones((2, 3))
    results = plant({"x": [0, 1]}, error=ones, excess_risk=ones, exact_recovery=ones)
    model = theory(degeneracy=lambda cell: "no signal" if cell.x else None)
    means = analysis.summarize(results, model).sel(statistic="estimate")
    np.testing.assert_array_equal(
        list(means.data_vars.values()), [[1, 1], [1, np.nan], [1, np.nan]]
    )
    assert np.isnan(analysis.error_and_fixed_point(results, 0.1, model).error_quantile[1, 0])


def test_stages_are_paired(plant, rng):
    errors = rng.normal(size=(20, 1)) + rng.normal([0, -0.1], 0.05, (20, 2))
    results = plant({}, labels={"stage": ["before", "after"]}, error=errors)
    expected = stats.ttest_rel(errors[:, 1], errors[:, 0]).confidence_interval()
    np.testing.assert_allclose(analysis.stage_differences(results).error[1:3], expected)


def test_stores_are_paired_on_the_cells_and_trials_that_both_have(plant, rng):
    first, second = rng.normal(size=(3, 10)), rng.normal(size=(2, 6))
    one, other = plant({"x": [1, 2, 3]}, error=first), plant({"x": [3, 4]}, error=second)
    expected = stats.ttest_rel(second[0], first[2, :6]).confidence_interval()
    for store in (other, other.sel(x=3)):
        difference = analysis.compare(one, store).error
        assert list(difference.x) == [3]
        np.testing.assert_allclose(difference[0, 1:3], expected)
    with pytest.raises(InputError, match="no value of x in common"):
        analysis.compare(one, other.sel(x=4))


def test_r_star_is_the_quantile_of_the_brackets(plant):
    r = np.arange(40.0)
    results = plant(
        {},
        excess_risk=r / 5,
        fixed_point=r,
        fixed_point_lower=0.99 * r,
        global_complexity=r * 0 + 20,
    )
    table = analysis.error_and_fixed_point(results, 0.1)
    interval = stats.quantile_test(r, p=0.9).confidence_interval()
    np.testing.assert_allclose(table.r_star[:3], [35, 0.99 * interval.low, interval.high])
    estimates = table.sel(statistic="estimate")
    assert estimates.r_star_over_error == pytest.approx(5)
    assert estimates.global_over_r_star == pytest.approx(40 / 35)
    assert (estimates.localisation_gains, estimates.fixed_point_zero) == (38 / 40, 1 / 40)
    assert analysis.error_and_fixed_point(results, 0.5).r_star[0] == 19


def test_trials_without_the_fixed_point_are_not_zeros(plant):
    r = np.array([np.nan, np.nan, 4, 4])
    results = plant(
        {}, excess_risk=[1] * 4, fixed_point=r, fixed_point_lower=r, global_complexity=r
    )
    table = analysis.error_and_fixed_point(results).sel(statistic=["estimate", "count"])
    np.testing.assert_array_equal(table.fixed_point_zero, [0, 2])
    np.testing.assert_array_equal(table.localisation_gains, [1, 2])


def test_intervals_stay_in_the_range_of_the_output(plant):
    results = plant({}, share=[0, 0.1, 1], signed=[-1, 0, 2], excess_risk=[0, 0.1, 1])
    ends = analysis.summarize(results).sel(statistic=["lower", "upper"])
    assert ends.share.values.tolist() == [0, 1]
    assert ends.signed[0] < -1
    assert ends.excess_risk[1] > 1


def test_only_trials_that_were_asked_for_are_missing(plant):
    status = np.array([[1, 1, 0, 0, 0], [1, 1, 1, 0, 0]])
    results = plant({"x": [0, 1]}, status, error=np.ones((2, 5)))
    results.attrs["requested"] = '{"grid": {"x": [1]}, "trials": 4}'
    assert analysis.trial_counts(results).not_run.values.tolist() == [0, 1]
    assert "have from 2 to 3 trials" in analysis.findings(results)[-1]
