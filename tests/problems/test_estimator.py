"""The step from a draw to the estimator's outputs, which all SDP models share."""

import numpy as np
import pytest

from sdpstudy import InputError, solve
from sdpstudy.model import Options
from sdpstudy.problems import BUILT_IN
from sdpstudy.problems.estimator import estimate
from sdpstudy.study.config import load_study


def draw(trial, **parameters):
    model = BUILT_IN["signed"](**parameters)
    return model.sample(model.streams(0, trial))


def test_outputs_follow_their_definitions():
    sample = draw(0, n=20, k=2, eta=0.3, eta_across=0.1)
    solution, values = estimate(sample, Options())
    error = solution.Z - sample.oracle
    assert values["excess_risk"] == pytest.approx(-np.trace(sample.expected @ error))
    assert values["noise_gain"] == pytest.approx(np.trace((sample.cost - sample.expected) @ error))
    assert values["l1_error"] == pytest.approx(sum(abs(entry) for entry in error.flat))
    assert values["frobenius_error"] ** 2 == pytest.approx(np.trace(error @ error))


def test_exact_recovery_agrees_with_clarabel_at_the_transition():
    """The first draw is exact, but a solve at the default tolerance leaves an entry 0.03 off."""
    ours, reference = [], []
    for trial in range(20):
        sample = draw(trial, n=18, k=3, eta=0.1, delta=1)
        ours.append(estimate(sample, Options())[1]["exact_recovery"])
        optimum = solve(sample.cost, sample.constraint, solver="clarabel", tol=1e-7).Z
        reference.append(np.abs(optimum - sample.oracle).max() <= 0.01)
    assert ours == reference
    assert 0 < sum(ours) < 20


def test_a_study_too_large_for_its_solver_is_refused_before_any_work():
    with pytest.raises(InputError, match="solver=auto"):
        load_study(["+study=ssbm", "solver=clarabel", "grid.n=20,2000"])


@pytest.mark.parametrize(("eta", "is_degenerate"), [(0.7, False), (0.95, True)])
def test_an_unmasked_graph_misses_its_oracle_only_in_a_degenerate_cell(eta, is_degenerate):
    model = BUILT_IN["maxcut"](n=100, eta=eta, delta=1)
    exact = [model.trial(model.streams(0, t), Options()).values["exact_recovery"] for t in range(5)]
    assert bool(model.degeneracy()) == is_degenerate == (not all(exact))
