"""The proof must hold whatever a solver offers."""

import cvxpy
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from sdpstudy import (
    BoundedMass,
    ConstraintSet,
    InputError,
    NonnegativeUnitDiagonal,
    UnitDiagonal,
    solve,
)
from sdpstudy.sdp import lagrangian
from sdpstudy.sdp.certificate import Certificate, Dual
from sdpstudy.sdp.cholesky import cholesky
from sdpstudy.sdp.partition import prove_partition


@given(
    st.sampled_from([UnitDiagonal(), NonnegativeUnitDiagonal(), BoundedMass(7.0)]),
    st.integers(0, 999),
    st.sampled_from([0, 1e-3, 1, 50]),
)
def test_repair_makes_anything_feasible(constraint, seed, size):
    rng = np.random.default_rng(seed)
    factor = size * rng.standard_normal((6, 3)) * (rng.random((6, 1)) < 0.8)
    repaired = constraint.repair(factor)
    assert constraint.violation(repaired @ repaired.T) < 1e-12


@pytest.mark.parametrize("is_complex", [False, True])
def test_sparse_cholesky_finds_the_edge_of_definiteness(is_complex):
    rng, n = np.random.default_rng(0), 700
    matrix = scipy.sparse.random_array((n, n), density=0.002, rng=rng).tocsr()
    if is_complex:
        matrix = matrix * np.exp(0.7j)
    matrix = matrix + matrix.conj().T
    edge = -np.linalg.eigvalsh(matrix.toarray())[0]
    below, above = (matrix + (edge + step) * scipy.sparse.eye_array(n) for step in (-1e-7, 1e-7))
    assert cholesky(below.tocsr()) is None
    factors = cholesky(above.tocsr())
    assert factors.rounds
    right = rng.standard_normal((n, 2)).astype(matrix.dtype)
    np.testing.assert_allclose(above @ factors.solve(right), right, atol=1e-6)


def test_a_suboptimal_point_is_not_certified():
    cost = np.array([[0.0, -1], [-1, 0]])
    certificate = Certificate(cost, UnitDiagonal(), 1e-6)
    diagonal = certificate.offer_point(np.ones((2, 1)))  # stationary, and the minimum
    assert not certificate.close_with(Dual(diagonal, cost, diagonal.sum()))
    certificate.offer_bound(Dual(diagonal, cost, diagonal.sum()))
    assert certificate.bound == pytest.approx(2, rel=1e-2)
    assert certificate.bound >= 2


@given(st.integers(0, 999), st.booleans())
def test_no_guess_proves_a_wrong_partition(seed, has_mass):
    rng = np.random.default_rng(seed)
    factor = np.eye(3)[rng.permutation(np.arange(9) % 3)]
    noise = rng.standard_normal((9, 9))
    cost = 2 * factor @ factor.T - 1 + 0.45 * (noise + noise.T)
    constraint = BoundedMass(27) if has_mass else NonnegativeUnitDiagonal()
    certificate = Certificate(cost, constraint, 1e-4)
    if prove_partition(certificate, factor, rng.random((9, 9)) ** 4, rng.random()):
        reference = solve(cost, constraint, solver="clarabel", tol=1e-7)
        assert reference.value <= certificate.bound
        assert certificate.bound == pytest.approx(certificate.value, rel=1e-10)
    else:
        assert certificate.bound == np.inf


class Spectraplex(ConstraintSet):
    """trace Z = 1, over which the optimum is the largest eigenvalue."""

    def constraints(self, Z):
        return [cvxpy.trace(Z) == 1]


class ProvableSpectraplex(Spectraplex):
    def trace_bound(self, n):
        return 1

    def repair(self, factor):
        return factor / np.linalg.norm(factor)


class FalselyRepaired(ProvableSpectraplex):
    def repair(self, factor):
        return 1.01 * factor


class Ball(ConstraintSet):
    def constraints(self, Z):
        return [cvxpy.SOC(cvxpy.Constant(1), cvxpy.vec(Z, order="F"))]


@pytest.fixture
def cost():
    matrix = np.random.default_rng(0).standard_normal((8, 8))
    return matrix + matrix.T


@pytest.mark.parametrize("solver", ["auto", "clarabel"])
def test_a_users_set_is_certified_only_with_a_proof(cost, solver):
    top = np.linalg.eigvalsh(cost)[-1]
    proven = solve(cost, ProvableSpectraplex(), solver=solver)
    assert proven.certified
    assert proven.value - 1e-12 <= top <= proven.bound
    unproven = solve(cost, Spectraplex(), solver=solver)
    assert unproven.converged
    assert not unproven.certified
    assert unproven.value == pytest.approx(top, rel=2e-4)
    assert not solve(cost, FalselyRepaired(), solver=solver, max_iterations=500).converged


def test_a_conic_constraint_converges_without_proof(cost):
    solution = solve(cost, Ball())
    assert solution.converged
    assert not solution.certified
    positive_part = np.maximum(np.linalg.eigvalsh(cost), 0)
    assert solution.value == pytest.approx(np.linalg.norm(positive_part), rel=2e-4)


def test_upper_tri_does_not_corrupt_the_bound(cost):
    class Restated(ConstraintSet):
        trace_bound, repair = (
            NonnegativeUnitDiagonal().trace_bound,
            NonnegativeUnitDiagonal().repair,
        )

        def constraints(self, Z):
            return [cvxpy.diag(Z) == 1, cvxpy.upper_tri(Z) >= 0]

    ours, restated = solve(cost, NonnegativeUnitDiagonal()), solve(cost, Restated())
    assert restated.certified
    assert ours.value <= restated.bound <= ours.bound * 1.001


def test_an_empty_set_is_bad_input(cost):
    class Empty(ConstraintSet):
        def constraints(self, Z):
            return [cvxpy.trace(Z) == -1]

    with pytest.raises(InputError, match="non-empty"):
        solve(cost, Empty())


def test_a_subclass_keeps_the_constraints_that_it_adds(cost):
    class Capped(UnitDiagonal):
        def constraints(self, Z):
            return [*super().constraints(Z), Z >= -0.1]

    solution = solve(cost, Capped())
    assert solution.converged
    assert solution.Z.min() > -0.1001
    assert solution.bound < solve(cost, UnitDiagonal()).value - 1


def test_a_users_complex_set_does_not_borrow_the_unit_diagonals_proof(cost):
    class Doubled(ConstraintSet):
        allows_complex = True

        def constraints(self, Z):
            return [cvxpy.real(cvxpy.diag(Z)) == 2]

        def trace_bound(self, n):
            return 2 * n

        def repair(self, factor):
            return np.sqrt(2) * UnitDiagonal().repair(factor)

    twisted = cost + 1j * (np.triu(cost) - np.tril(cost))
    solution = solve(twisted, Doubled())
    assert solution.converged
    assert solution.bound == pytest.approx(2 * solve(twisted, UnitDiagonal()).value, rel=3e-4)


@pytest.mark.parametrize("seed", range(12))
def test_an_infeasible_point_from_an_earlier_pass_is_not_certified(seed):
    class Unrepaired(ConstraintSet):
        def constraints(self, Z):
            return [cvxpy.trace(Z) <= 8]

        def trace_bound(self, n):
            return 8

    matrix = np.random.default_rng(seed).standard_normal((8, 8))
    solution = solve(matrix + matrix.T, Unrepaired())
    assert solution.converged
    assert solution.value <= solution.bound
    assert not solution.certified or np.trace(solution.Z) <= 8 + 1e-10


def test_a_nonsmooth_constraint_converges(cost):
    class Sparse(ConstraintSet):
        def constraints(self, Z):
            return [cvxpy.sum(cvxpy.abs(Z)) <= 1]

    solution = solve(cost + 10 * np.diag(np.arange(8)), Sparse())
    assert solution.converged
    assert solution.value == pytest.approx(70 + cost[7, 7], rel=1e-3)


def test_a_variable_besides_Z_is_refused(cost):
    class Lifted(ConstraintSet):
        def constraints(self, Z):
            return [cvxpy.trace(Z) + cvxpy.Variable(nonneg=True) == 1]

    with pytest.raises(InputError, match="in Z alone"):
        solve(cost, Lifted())


@pytest.mark.parametrize("constraint", [NonnegativeUnitDiagonal(), BoundedMass(1500)])
def test_a_thorough_dual_leaves_no_negative_part_outside_the_factors_span(constraint):
    cost = np.random.default_rng(0).standard_normal((80, 80))
    iteration = lagrangian._Iteration(Certificate(cost + cost.T, constraint, 1e-4), None)
    iteration.advance(5)
    usual, thorough = (
        np.linalg.eigvalsh(iteration.dual(iteration.multipliers(), each).slack())[0]
        for each in (False, True)
    )
    assert usual < -0.1
    assert thorough > -1e-4
