import dataclasses

import numpy as np
import pytest

from sdpstudy import Bound, Draw, Output, SdpModel, UnitDiagonal, check_model
from sdpstudy.problems import BUILT_IN

VARIANTS = [
    ("signed", {"eta": 0.05, "eta_across": 0.3, "k": 3, "proportions": [1, 2, 3]}),
    ("signed", {"degrees": "skewed", "delta": 0.2, "alpha": "estimated", "eta_across": 0.3}),
    ("community", {"k": 3, "probabilities": [[8, 1, 2], [1, 6, 0], [2, 0, 7]]}),
    ("community", {"scaling": "sparse", "proportions": [1, 3]}),
    ("sync", {"p": 0.4}),
    ("sync_additive", {"p": 0.4, "sigma": 3}),
    ("sync_outlier", {"p": 0.4}),
    ("maxcut", {"eta": 0.9}),
]


@pytest.mark.parametrize(("name", "parameters"), [(name, {}) for name in BUILT_IN] + VARIANTS)
def test_built_in_models_keep_the_contract(name, parameters):
    checks = check_model(BUILT_IN[name](n=32, **parameters), draws=300)
    assert [check for check in checks if check.failure] == []
    assert len(checks) == (3 if name == "concentration" else 8)


class LowTrace(UnitDiagonal):
    def trace_bound(self, n):
        return n / 2


class IdleRepair(UnitDiagonal):
    def repair(self, factor):
        return 0.99 * factor


@dataclasses.dataclass(frozen=True)
class Spiked(SdpModel):
    fault: str = ""

    name = "spiked"

    def sample(self, streams):
        seeds = {"unseeded": None, "one seed": 0}
        rng = np.random.default_rng(seeds.get(self.fault, streams("graph")))
        signs, noise = rng.choice([-1.0, 1.0], 12), rng.standard_normal((12, 12))
        spike = np.outer(signs, signs)
        draw = Draw(None, spike + noise + noise.T, spike, spike, UnitDiagonal())
        changes = {
            "asymmetric": {"cost": spike + noise},
            "weak signal": {"expected": 0.8 * spike},
            "diagonal": {"expected": spike + np.eye(12)},
            "pattern": {"cost": draw.cost + np.diag([1, -1] * 6)},
            "scaled oracle": {"oracle": spike / 12},
            "poor oracle": {"oracle": np.eye(12)},
            "trace": {"constraint": LowTrace()},
            "repair": {"constraint": IdleRepair()},
        }
        return dataclasses.replace(draw, **changes.get(self.fault, {}))

    def scores(self):
        return [Output("one", "one")]

    def score(self, draw, solution, streams):
        if self.fault == "raises":
            raise KeyError("oops")
        faults = {"missing": {}, "shape": {"one": [1, 1]}, "nan": {"one": np.nan}}
        return faults.get(self.fault, {"one": 1})

    def bounds(self, draws, failure_probability):
        return [Bound("two", "tow" if self.fault == "typo" else "one", 2, 0, "", "derived")]


@pytest.mark.parametrize(
    ("fault", "explanation"),
    [
        ("unseeded", "Take all randomness"),
        ("one seed", "draw anew"),
        ("asymmetric", "conjugate transpose"),
        ("weak signal", "not centred"),
        ("diagonal", "not centred on the diagonal"),
        ("pattern", "not centred in the same entries"),
        ("scaled oracle", "breaks a constraint"),
        ("poor oracle", "at another point"),
        ("trace", "trace_bound is 6"),
        ("repair", "After repair"),
        ("raises", "test_contract.py, line"),
        ("missing", "no value for one"),
        ("shape", "has shape (2,)"),
        ("nan", "not NaN"),
        ("typo", "'tow'"),
    ],
)
def test_each_fault_is_explained(fault, explanation):
    failures = [check.failure for check in check_model(Spiked(fault)) if check.failure]
    assert any(explanation in failure for failure in failures), failures


def test_a_sound_model_passes_on_any_seed():
    assert not any(check.failure for seed in range(20) for check in check_model(Spiked(), seed))
