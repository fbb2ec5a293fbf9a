"""What every built-in model must do."""

import dataclasses
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from sdpstudy import ImpossibleCell, InputError, UnitDiagonal, solve
from sdpstudy.model import Options
from sdpstudy.problems import BUILT_IN

# A study that resumes after an upgrade relies on these. If one must change, rename the model.
PINNED = [
    ("community", {"a": 6}, 3.2115383),
    ("concentration", {}, -2.2470525),
    ("maxcut", {}, 14.2947547),
    ("maxcut_graph", {}, 18.4160960),
    ("signed", {}, -22.5458294),
    ("signed", {"degrees": "skewed", "eta_across": 0.3}, 16.3654795),
    ("sync", {}, 2.2646940),
    ("sync_additive", {}, 33.6268789),
    ("sync_outlier", {}, 24.0870324),
]


def fingerprint(model):
    draw = model.sample(model.streams(seed=1, trial=2))
    matrix = sparse.csr_array(draw[0] if model.name == "concentration" else draw.cost).toarray()
    weights = np.cos(np.arange(matrix.size)).reshape(matrix.shape)
    return float(np.sum(weights * (matrix.real + matrix.imag)))


def trial(name, number=0, **parameters):
    model = BUILT_IN[name](**parameters)
    return model.trial(model.streams(0, number), Options())


@pytest.mark.parametrize(("name", "parameters", "value"), PINNED)
def test_draws_are_pinned(name, parameters, value):
    assert fingerprint(BUILT_IN[name](n=30, **parameters)) == pytest.approx(value, abs=1e-6)


def test_every_model_is_pinned():
    assert {name for name, _, _ in PINNED} == set(BUILT_IN)


@pytest.mark.parametrize("name", ["signed", "community", "sync", "concentration"])
def test_an_algorithm_scores_the_same_alone(name):
    noisy = {"signed": {"eta": 0.3}, "community": {"a": 2}}.get(name, {})
    model = BUILT_IN[name](n=40, **noisy)
    together = trial(name, n=40, **noisy).values[model.headline]
    for algorithm, score in zip(model.algorithms, together, strict=True):
        alone = trial(name, n=40, algorithms=algorithm, **noisy).values[model.headline]
        assert list(alone) == [score]


@pytest.mark.parametrize(
    ("name", "parameters", "perfect"),
    [
        ("signed", {"eta": 0, "delta": 1, "proportions": [1, 2, 3], "k": 3}, 0),
        ("community", {"scaling": "constant", "a": 1, "b": 0, "k": 3}, 0),
        ("sync", {"sigma": 0, "p": 0.5}, 0),
        ("sync_additive", {"sigma": 0}, 0),
        ("sync_outlier", {"gamma": 0}, 0),
        ("maxcut", {"eta": 0}, 1),
        ("maxcut_graph", {"eta": 0}, 15 * 15),
    ],
)
def test_without_noise_the_truth_is_found(name, parameters, perfect):
    values = trial(name, n=30, **parameters).values
    assert values["exact_recovery"]
    assert np.ravel(values[BUILT_IN[name].headline])[:2] == pytest.approx(perfect, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("signed", {"delta": 0}),
        ("signed", {"delta": 0.02, "alpha": "estimated"}),
        ("signed", {"eta": 1, "eta_across": 0}),
        ("signed", {"eta": 0, "eta_across": 1, "delta": 1}),
        ("signed", {"n": 2, "k": 2, "degrees": "skewed"}),
        ("signed", {"n": 5, "k": 5}),
        ("community", {"a": 0, "b": 0}),
        ("community", {"scaling": "constant", "a": 1, "b": 1}),
        ("community", {"n": 2, "a": 1}),
        ("concentration", {"degree": 1e-6}),
        ("concentration", {"degree": 3, "ratio": 0}),
        ("concentration", {"n": 4, "degree": 3, "ratio": 1}),
        ("sync", {"p": 0}),
        ("sync", {"n": 2, "sigma": 50}),
        ("sync_outlier", {"gamma": 1}),
        ("maxcut", {"n": 2, "delta": 0.01}),
        ("maxcut", {"n": 21, "eta": 1, "delta": 1}),
    ],
)
def test_extreme_cells_run(name, parameters):
    model = BUILT_IN[name](**{"n": 20} | parameters)
    values = model.trial(model.streams(0, 0), Options()).values
    assert not any(np.isnan(value).any() for value in values.values())
    assert all(-1 <= threshold.margin <= 1 for threshold in model.thresholds())
    if not model.degeneracy():
        assert model.bounds({key: np.array([value]) for key, value in values.items()}, 0.1)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("signed", {"eta": 0.5}),
        ("signed", {"eta": 0.3, "eta_across": 0.7}),
        ("signed", {"delta": 0}),
        ("community", {"a": 3, "b": 3}),
        ("community", {"probabilities": [[9, 3], [3, 2]]}),
        ("sync", {"p": 0}),
        ("sync_outlier", {"gamma": 1}),
        ("maxcut", {"eta": 1}),
    ],
)
def test_cells_without_signal_are_degenerate(name, parameters):
    assert BUILT_IN[name](**parameters).degeneracy()
    assert not BUILT_IN[name]().degeneracy()


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("value", [-1, float("nan"), "many", True, [[1, "a"]]])
def test_a_bad_value_is_refused_by_name(name, value):
    for field in dataclasses.fields(BUILT_IN[name]):
        if field.name != "path":
            with pytest.raises(InputError, match=f"^{field.name} must") as caught:
                BUILT_IN[name](**{field.name: value})
            assert not isinstance(caught.value, ImpossibleCell)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("signed", {"n": 4}),
        ("signed", {"proportions": [1, 2]}),
        ("signed", {"k": 2, "proportions": [1, 1000]}),
        ("community", {"n": 20}),
        ("community", {"k": 3, "probabilities": [[9, 1], [1, 9]]}),
        ("concentration", {"n": 10}),
        ("maxcut", {"delta": 0}),
    ],
)
def test_impossible_corners_can_be_skipped(name, parameters):
    with pytest.raises(ImpossibleCell):
        BUILT_IN[name](**parameters)


@pytest.mark.parametrize("eta", [0.3, 0.7, 0.95])
def test_the_maxcut_oracle_is_the_sdp_solution(eta):
    draw = trial("maxcut", n=40, eta=eta).details["draw"]
    reference = solve(draw.expected, UnitDiagonal(), solver="scs")
    assert np.vdot(draw.expected, draw.oracle) == pytest.approx(reference.value, rel=1e-5)


def test_only_the_fixed_graph_is_the_same_in_every_trial():
    for name, is_fixed in (("maxcut", False), ("maxcut_graph", True)):
        first = trial(name, 0, n=20, delta=0.5).details["draw"]
        second = trial(name, 1, n=20, delta=0.7).details["draw"]
        assert np.array_equal(first.expected, second.expected) == is_fixed


def test_maxcut_reads_a_gset_file(tmp_path):
    path = tmp_path / "pentagon.txt"
    path.write_text("5 5\n1 2 1\n2 3 1\n3 4 1\n4 5 1\n1 5 1\n")
    model = BUILT_IN["maxcut_graph"](path=str(path), delta=1)
    values = model.trial(model.streams(0, 0), Options()).values
    assert values["cut"] == [4]
    assert values["sdp_value"] == pytest.approx((25 + 5 * 5**0.5) / 8, rel=1e-5)
    assert set(values) == {output.name for output in model.outputs(Options())}
    assert not model.degeneracy()
    assert (model.n, model.eta) == (None, None)
    with pytest.raises(InputError, match="generated graph"):
        dataclasses.replace(model, n=200)


def test_a_disconnected_graph_is_degenerate(tmp_path):
    path = tmp_path / "two.txt"
    path.write_text("4 2\n1 2 1\n3 4 1\n")
    assert "disconnected" in BUILT_IN["maxcut_graph"](path=str(path)).degeneracy()


def test_making_a_model_needs_only_numpy():
    code = (
        "import sys; from sdpstudy.problems import BUILT_IN;"
        "[model().thresholds() for model in BUILT_IN.values()];"
        "print(*sorted({'scipy', 'numba', 'sklearn', 'cvxpy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
