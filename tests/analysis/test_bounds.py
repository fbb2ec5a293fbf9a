import numpy as np
import pytest
from scipy import stats

from sdpstudy import analysis
from sdpstudy.analysis.bounds import holm
from sdpstudy.errors import InputError
from sdpstudy.theory.statements import Bound


@pytest.fixture
def judge(plant, theory):
    """The verdicts on one bound over cells of errors. A callable field is given the cell."""

    def run(errors, status=None, degeneracy=None, labels=None, more=None, **fields):
        def bounds(cell, draws, delta):
            stated = {"value": 1.0, "failure_probability": delta} | fields
            stated = {k: v(cell, draws) if callable(v) else v for k, v in stated.items()}
            return [Bound("b", "error", source="here", standing="derived", **stated)]

        results = plant({"x": np.arange(len(errors))}, status, labels, error=errors, **more or {})
        model = theory(bounds=bounds, degeneracy=degeneracy or (lambda cell: None))
        return analysis.verdicts(results, 0.1, model).sel(bound="b")

    return run


def passing(*counts):
    """Cells of 40 draws, of which so many are 2 and the others 1/2."""
    return np.where(np.arange(40) < np.array(counts)[:, None], 2, 0.5)


def test_p_values_are_exact_and_corrected_over_cells(judge):
    table = judge(passing(0, 4, 9, 20))
    assert list(table.verdict) == ["not contradicted"] * 2 + ["violated"] * 2
    exact = [stats.binomtest(k, 40, 0.1, alternative="greater").pvalue for k in (20, 9)]
    np.testing.assert_allclose(table.adjusted_p_value[[3, 2]], np.multiply(exact, [4, 3]))
    assert judge(passing(9, *[0] * 9)).verdict[0] == "not contradicted"


def test_holm_by_hand():
    adjusted = holm(np.array([0.01, 0.04, 0.03, 0.005, 0.6]))
    np.testing.assert_allclose(adjusted, [0.04, 0.09, 0.09, 0.025, 0.6])


def test_a_bound_that_is_exactly_tight_is_rarely_called_violated(judge, rng):
    false_alarms = [
        (judge(rng.random((12, 40)), value=0.9).verdict == "violated").any() for _ in range(100)
    ]
    assert sum(false_alarms) <= 9


def test_one_draw_refutes_a_bound_on_every_draw_but_solver_error_does_not(judge):
    assert list(judge(passing(0, 1), failure_probability=0).verdict) == [
        "not contradicted",
        "violated",
    ]
    assert judge(passing(40), failure_probability=0, slack=1.0).verdict == "not contradicted"


def test_a_bracketed_quantity_is_judged_by_its_lower_end(judge):
    table = judge(passing(40, 40), more={"error_lower": passing(0, 40)})
    assert list(table.verdict) == ["not contradicted", "violated"]


def test_lower_bounds_mirror(judge):
    errors = np.arange(1.0, 41)[None] + [[0], [100]]
    table = judge(errors, side="lower", value=50.0)
    assert list(table.verdict) == ["violated", "not contradicted"]
    estimate, lower, upper = table.measured[1, :3]
    assert lower < estimate == 105 < upper
    assert table.looseness[1, 0] == pytest.approx(105 / 50)
    assert judge(errors, side="lower", value=-1.0, extreme=0.0).verdict[0] == "vacuous"


def test_looseness_of_a_bound_that_varies_by_draw(judge, rng):
    table = judge(rng.random((1, 40)), value=lambda cell, draws: 3 * draws["error"])
    np.testing.assert_allclose(table.looseness[0, :3], 3)


def test_an_unconverged_solve_cannot_refute_a_bound(judge):
    status = np.ones((2, 40), "int8")
    status[0] = 2
    assert list(judge(passing(40, 40), status).verdict) == [
        "failed or unconverged trials",
        "violated",
    ]


def test_cells_that_get_no_verdict(judge):
    status = np.ones((7, 40), "int8")
    status[3, 0], status[5], status[6, 20:] = 3, 0, 0
    table = judge(
        passing(*[40] * 7),
        status,
        degeneracy=lambda cell: "no signal" if cell.x == 4 else None,
        unmet=lambda cell, draws: "x > 0" if cell.x == 0 else None,
        has_free_constant=lambda cell, draws: cell.x == 1,
        value=lambda cell, draws: 5.0 if cell.x == 2 else 1.0,
        extreme=2.0,
    )
    assert list(table.verdict) == [
        *("hypotheses not met", "free constant", "vacuous", "failed or unconverged trials"),
        *("degenerate", "no draws", "violated"),
    ]
    assert list(table.verdict_reason[[0, 4]]) == ["x > 0", "no signal"]
    assert table.draws_tested[6] == 20
    (row,) = analysis.verdict_summary(table.expand_dims("bound")).to_dict("records")
    assert (row["violated"], row["vacuous"], row["draws"]) == (
        1,
        1,
        20,
    )  # vacuous cells add no draws


def test_a_bound_on_one_algorithm(judge):
    errors, labels = np.stack([passing(0), passing(40)], -1), {"algorithm": ["a", "b"]}
    assert judge(errors, labels=labels, algorithm="a").verdict == "not contradicted"
    assert judge(errors, labels=labels, algorithm="b").verdict == "violated"
    with pytest.raises(InputError, match="one of its labels: a, b"):
        judge(errors, labels=labels)


@pytest.mark.parametrize("delta", [0, 1, 5, float("nan")])
def test_impossible_failure_probability(plant, delta):
    with pytest.raises(InputError, match="between 0 and 1"):
        analysis.verdicts(plant({}, error=[1, 2]), delta)


def test_another_studys_model_is_refused(plant, theory):
    with pytest.raises(InputError, match="not 'other'"):
        analysis.verdicts(plant({}, error=[1, 2]), 0.1, theory(name="other"))
