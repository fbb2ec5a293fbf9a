import numpy as np
import pytest

from sdpstudy import analysis
from sdpstudy.theory.statements import ExponentialRate

SIGNALS = np.arange(1.0, 25, 2)


@pytest.fixture
def fit(plant, theory):
    def run(errors, prefactor=lambda x: 1.0, quantity="error", **more):
        model = theory(
            rates=lambda cell: [ExponentialRate("law", quantity, cell.x, prefactor(cell.x), "here")]
        )
        results = plant({"x": SIGNALS}, **{quantity: errors}, **more)
        return analysis.fit_rates(results, model).sel(law="law")

    return run


def test_exact_law_with_a_prefactor_that_varies(fit):
    errors = (SIGNALS**2 * 0.5 * np.exp(-SIGNALS / 3))[:, None] * [0.5, 1.5]
    law = fit(errors, prefactor=np.square)
    assert law.fitted_constant[0] == pytest.approx(3)
    assert law.fitted_intercept == pytest.approx(np.log(0.5))
    assert law.r_squared == pytest.approx(1)
    room = np.log(SIGNALS**2) - SIGNALS / law.covering_constant.item() - np.log(errors.max(1))
    assert room.min() == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("kind", ["continuous", "rare"])
def test_interval_covers_the_planted_constant(fit, rng, kind):
    mean = 100 * np.exp(-SIGNALS[:, None] / 2) * np.ones(40)
    fits = [fit(rng.poisson(mean) if kind == "rare" else rng.exponential(mean)) for _ in range(100)]
    estimate, lower, upper = np.transpose([law.fitted_constant[:3] for law in fits])
    assert np.mean((lower < 2) & (upper > 2)) >= 0.89
    assert abs(estimate.mean() - 2) < estimate.std()
    assert np.mean(upper - lower) < 5 * estimate.std()
    assert all(law.censored[-1] == (law.relative_error[-1, 0] == 0) for law in fits)


def test_solver_error_after_exact_recovery_is_censored(fit):
    exact = (SIGNALS > 12)[:, None] * np.ones(3)
    errors = np.where(exact, 1e-9, np.exp(-SIGNALS / 4)[:, None])
    law = fit(errors, quantity="l1_error", exact_recovery=exact)
    assert list(law.censored) == list(SIGNALS > 12)
    assert law.fitted_constant[0] == pytest.approx(4)


def test_errors_that_do_not_fall_or_never_occur(fit):
    rising = fit(SIGNALS[:, None] * [1, 2])
    assert rising.fitted_constant[0] == rising.covering_constant == np.inf
    never = fit(np.zeros((len(SIGNALS), 2)))
    assert never.censored.all()
    assert np.isnan(never.fitted_constant[0])
