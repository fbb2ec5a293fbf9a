"""The measured fixed point against its definition, solved by Clarabel."""

import cvxpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sdpstudy
from sdpstudy import BoundedMass, InputError, NonnegativeUnitDiagonal, UnitDiagonal, fixed_point
from sdpstudy.problems import BUILT_IN

KINDS = ["signed", "community", "cut", "angles"]


def problem(kind, noise, seed=0, n=9):
    """The cost, its expectation, the oracle and the set."""
    rng = np.random.default_rng(seed)
    real, imaginary = noise * rng.standard_normal((2, n, n))
    if kind in ("signed", "community"):
        labels = np.arange(n) % 3
        oracle = (labels[:, None] == labels).astype(float)
        expected = 2 * oracle - 1 if kind == "signed" else 2 * oracle + 0.5
        constraint = NonnegativeUnitDiagonal() if kind == "signed" else BoundedMass(oracle.sum())
    else:
        phases = np.exp(2j * np.pi * rng.random(n)) if kind == "angles" else np.sign(real[0] + 1e-9)
        expected = oracle = np.outer(phases, phases.conj())
        constraint = UnitDiagonal()
    upper = np.triu(real + 1j * imaginary if kind == "angles" else real, 1)
    return expected + upper + upper.conj().T, expected, oracle, constraint


def supremum(cost, expected, oracle, constraint, distance=None):
    """φ by its definition: the largest noise gain within a radius."""
    is_complex = np.iscomplexobj(cost)
    Z = cvxpy.Variable(cost.shape, hermitian=is_complex, symmetric=not is_complex)
    real = cvxpy.real if is_complex else lambda value: value
    radius = cvxpy.Parameter()
    size = distance(Z - oracle) if distance else real(cvxpy.trace(expected @ (oracle - Z)))
    programme = cvxpy.Problem(
        cvxpy.Maximize(real(cvxpy.trace((cost - expected) @ (Z - oracle)))),
        [Z >> 0, size <= radius, *constraint.constraints(Z)],
    )

    def phi(value):
        radius.value = value
        return programme.solve(solver="CLARABEL", tol_gap_rel=1e-6, tol_gap_abs=1e-6, tol_feas=1e-6)

    return phi


def bisect(phi):
    low, high = 0.0, 400.0
    for _ in range(17):
        middle = (low + high) / 2
        low, high = (low, middle) if phi(middle) <= middle / 2 else (middle, high)
    return low, high


def assert_brackets(bracket, phi):
    low, high = bisect(phi)
    assert low > 0
    assert bracket.converged
    assert bracket.lower <= high
    assert low <= bracket.upper <= 1.01 * bracket.lower


@pytest.mark.parametrize("noise", [1.2, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_agrees_with_bisection_on_the_definition(kind, noise):
    arguments = problem(kind, noise)
    bracket, phi = fixed_point(*arguments), supremum(*arguments)
    assert_brackets(bracket, phi)
    assert phi(1e3) - 1e-3 <= bracket.global_complexity <= 1.01 * phi(1e3)


@pytest.mark.parametrize("solver", ["scs", "clarabel"])
def test_other_solvers_give_an_overlapping_bracket(solver):
    ours, theirs = (fixed_point(*problem("signed", 1), solver=name) for name in ("auto", solver))
    assert theirs.converged
    assert max(ours.lower, theirs.lower) <= min(ours.upper, theirs.upper)


@given(st.sampled_from(KINDS), st.floats(0, 3), st.integers(0, 999), st.integers(3, 24))
def test_the_chain_holds_on_every_draw(kind, noise, seed, n):
    cost, expected, oracle, constraint = arguments = problem(kind, noise, seed, n)
    bracket, solution = fixed_point(*arguments), sdpstudy.solve(cost, constraint)
    risk = np.vdot(oracle - solution.Z, expected).real
    gain = np.vdot(solution.Z - oracle, cost - expected).real
    slack = 2 * (solution.bound - solution.value) + bracket.floor
    assert bracket.converged
    assert 2 * risk <= 2 * gain + slack
    assert 2 * gain <= bracket.upper + slack
    assert bracket.lower <= bracket.upper <= 2 * bracket.global_complexity


@pytest.mark.parametrize("noise", [0, 1e-17, 0.05])
@pytest.mark.parametrize("kind", ["signed", "community", "cut"])
def test_is_zero_when_doubled_noise_still_recovers_the_oracle(kind, noise):
    bracket = fixed_point(*problem(kind, noise))
    assert bracket.converged
    assert bracket.lower == bracket.upper == 0


@pytest.mark.parametrize(("eta", "delta", "trial"), [(0, 0.6, 7), (0.05, 1, 12)])
def test_closes_where_the_curve_nearly_runs_along_the_line(eta, delta, trial):
    model = BUILT_IN["signed"](n=45, k=3, eta=eta, delta=delta)
    draw = model.sample(model.streams(0, trial))
    bracket = fixed_point(draw.cost, draw.expected, draw.oracle, draw.constraint)
    assert bracket.converged
    assert bracket.upper < 0.005 * bracket.global_complexity


def test_is_twice_the_global_complexity_without_signal():
    cost, expected, oracle, constraint = problem("signed", 1)
    bracket = fixed_point(cost - expected, 0 * expected, oracle, constraint)
    assert bracket.upper == 2 * bracket.global_complexity > 0


def test_the_curve_is_bracketed():
    arguments = problem("signed", 1)
    curve, phi = sdpstudy.localized_complexity(*arguments), supremum(*arguments)
    for at in (5, 30, 100, -1):
        assert curve.lower[at] - 1e-4 <= phi(curve.radius[at]) <= curve.upper[at] + 1e-4
    assert np.max(curve.upper - curve.lower) < 0.03 * curve.upper[-1]


def test_l1_curvature():
    arguments = problem("community", 1)
    bracket = sdpstudy.l1_fixed_point(*arguments, theta=1.0)
    assert_brackets(bracket, supremum(*arguments, lambda error: cvxpy.sum(cvxpy.abs(error))))
    assert fixed_point(*arguments).lower <= bracket.upper


@pytest.mark.parametrize("kind", ["cut", "angles"])
def test_frobenius_curvature(kind):
    arguments = problem(kind, 1, n=7)
    bracket = sdpstudy.frobenius_fixed_point(*arguments, mu=1.0)
    assert_brackets(bracket, supremum(*arguments, lambda error: cvxpy.sum_squares(error) / 2))
    assert fixed_point(*arguments).lower <= bracket.upper


def test_bad_arguments_are_refused():
    cost, expected, oracle, constraint = problem("cut", 1)
    with pytest.raises(InputError, match="one shape"):
        fixed_point(cost, expected, oracle[1:, 1:], constraint)
    with pytest.raises(InputError, match="rtol"):
        fixed_point(cost, expected, oracle, constraint, rtol=0)
    with pytest.raises(InputError, match="0/1 oracle"):
        sdpstudy.l1_fixed_point(cost, expected, oracle, constraint, 1.0)
    with pytest.raises(InputError, match="outside"):
        fixed_point(*problem("community", 1)[:2], np.ones((9, 9)), BoundedMass(27))
    with pytest.raises(InputError, match="maximise"):
        fixed_point(cost, expected, -oracle, constraint)
