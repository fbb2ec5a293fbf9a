"""Our solvers against Clarabel and closed forms, crossed over the sets."""

from pathlib import Path

import cvxpy
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from sdpstudy import BoundedMass, InputError, NonnegativeUnitDiagonal, UnitDiagonal, solve

SETS = {
    "nonnegative": lambda n: NonnegativeUnitDiagonal(),
    "mass": lambda n: BoundedMass(0.3 * n * n),
    "unit": lambda n: UnitDiagonal(),
    "complex": lambda n: UnitDiagonal(),
}


def random_cost(n, seed=0, kind="unit"):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, n, n))
    cost = real + 1j * imaginary if kind == "complex" else real
    return cost + cost.conj().T


def signed_graph(sizes, eta, delta, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    membership = (labels[:, None] == labels).astype(float)
    flips, seen = rng.random((2, *membership.shape))
    upper = np.triu((2 * membership - 1) * np.where(flips < eta, -1, 1) * (seen < delta), 1)
    return upper + upper.T + np.eye(len(labels)), membership


def clarabel_optimum(cost, constraint):
    """Straight from CVXPY, past all our own code but the constraints."""
    is_complex = np.iscomplexobj(cost)
    Z = cvxpy.Variable(cost.shape, hermitian=is_complex, symmetric=not is_complex)
    gain = cvxpy.trace(cost @ Z)
    problem = cvxpy.Problem(
        cvxpy.Maximize(cvxpy.real(gain) if is_complex else gain),
        [Z >> 0, *constraint.constraints(Z)],
    )
    return problem.solve(solver="CLARABEL", tol_gap_rel=1e-7, tol_gap_abs=1e-7, tol_feas=1e-7)


def assert_encloses(solution, cost, constraint, optimum, slack=2e-6):
    scale = max(abs(optimum), np.linalg.norm(cost))
    assert constraint.violation(solution.Z) <= 1e-9
    assert np.vdot(solution.Z, cost).real == pytest.approx(solution.value, abs=1e-10 * scale)
    assert solution.value - slack * scale <= optimum <= solution.bound + slack * scale


def assert_solves(cost, constraint, optimum=None, **options):
    solution = solve(cost, constraint, **options)
    optimum = clarabel_optimum(cost, constraint) if optimum is None else optimum
    assert_encloses(solution, cost, constraint, optimum)
    assert solution.certified
    scale = max(abs(solution.bound), np.linalg.norm(cost))
    assert solution.bound - solution.value <= options.get("tol", constraint.default_tol) * scale
    return solution


@pytest.mark.parametrize("solver", ["auto", "scs", "clarabel"])
@pytest.mark.parametrize("kind", SETS)
def test_every_solver_encloses_the_optimum(kind, solver):
    assert_solves(random_cost(14, kind=kind), SETS[kind](14), solver=solver)


@given(st.sampled_from(list(SETS)), st.integers(2, 10), st.integers(0, 999), st.floats(-2, 2))
def test_random_problems_agree_with_clarabel(kind, n, seed, shift):
    mask = random_cost(n, seed + 1) > -0.5
    assert_solves(random_cost(n, seed, kind) * mask + shift, SETS[kind](n))


@given(st.sampled_from(list(SETS)), st.integers(0, 999), st.integers(1, 40))
def test_a_solve_cut_short_still_encloses_the_optimum(kind, seed, cap):
    cost, constraint = random_cost(9, seed, kind), SETS[kind](9)
    solution = solve(cost, constraint, max_iterations=cap)
    assert solution.iterations <= cap
    assert np.isfinite(solution.bound)
    assert solution.converged == (solution.gap <= constraint.default_tol)
    assert_encloses(solution, cost, constraint, clarabel_optimum(cost, constraint))


@pytest.mark.parametrize("solver", ["auto", "scs", "clarabel"])
@pytest.mark.parametrize("kind", SETS)
def test_not_converging_is_a_result(kind, solver):
    solution = solve(random_cost(20, kind=kind), SETS[kind](20), solver=solver, max_iterations=3)
    assert not solution.converged
    assert not solution.certified
    assert solution.value < solution.bound < np.inf


def awkward_graphs():
    unequal, _ = signed_graph([3, 6, 15], 0.2, 0.7)
    isolated = unequal.copy()
    isolated[:4] = isolated[:, :4] = 0
    return {
        "unequal clusters": unequal,
        "isolated nodes": isolated,
        "no edges": np.eye(12),
        "no entries": np.zeros((12, 12)),
        "no edges, shifted": np.eye(12) - 0.1,
        "no negative edges": np.maximum(unequal, 0),
        "no positive edges": np.minimum(unequal, 0),
        "one hub": unequal * np.outer(*[np.r_[100, np.ones(23)]] * 2),
    }


@pytest.mark.parametrize("kind", ["nonnegative", "mass", "unit"])
@pytest.mark.parametrize("name", awkward_graphs())
def test_awkward_graphs(name, kind):
    cost = awkward_graphs()[name]
    assert_solves(cost, SETS[kind](len(cost)))


@pytest.mark.parametrize("total", [0.5, 12, 60, 1e9])
def test_any_total_mass(total):
    assert_solves(np.maximum(signed_graph([4] * 6, 0.1, 1)[0], 0), BoundedMass(total))


@pytest.mark.parametrize("seed", range(4))
def test_tiny_communities_do_not_derail_the_iteration(seed):
    weights = np.random.default_rng(seed).standard_normal(60)
    assert solve(np.outer(weights, weights), BoundedMass(90)).certified


@pytest.mark.parametrize("solver", ["auto", "scs", "clarabel"])
@pytest.mark.parametrize(
    ("cost", "constraint", "optimum"),
    [
        ([[-3]], NonnegativeUnitDiagonal(), -3),
        ([[-3]], BoundedMass(1), 0),
        ([[3]], BoundedMass(0.5), 1.5),
        ([[2]], UnitDiagonal(), 2),
        ([[2 + 0j]], UnitDiagonal(), 2),
        ([[1, 2], [2, 1]], NonnegativeUnitDiagonal(), 6),
        ([[1, -2], [-2, 1]], NonnegativeUnitDiagonal(), 2),
        ([[1, -2], [-2, 1]], UnitDiagonal(), 6),
        ([[0, 3 + 4j], [3 - 4j, 0]], UnitDiagonal(), 10),
        ([[0, 1], [1, 0]], BoundedMass(2), 1),
    ],
)
def test_one_and_two_nodes(cost, constraint, optimum, solver):
    assert_solves(np.array(cost), constraint, optimum, solver=solver)


@pytest.mark.parametrize("scale", [1e-6, 1e6, 1e-40, 1e40])
@pytest.mark.parametrize("kind", SETS)
def test_the_scale_of_the_cost_does_not_matter(kind, scale):
    cost, constraint = random_cost(12, kind=kind), SETS[kind](12)
    assert_solves(scale * cost, constraint, scale * clarabel_optimum(cost, constraint))


@pytest.mark.parametrize("kind", SETS)
def test_tight_tolerance(kind):
    assert_solves(random_cost(16, kind=kind), SETS[kind](16), tol=1e-8)


@pytest.mark.parametrize("kind", SETS)
def test_sparse_and_dense_input_agree(kind):
    cost = random_cost(12, kind=kind) * (random_cost(12, 1) > 0)
    solution = solve(scipy.sparse.coo_matrix(cost), SETS[kind](12))
    assert solution.certified
    assert_encloses(solution, cost, SETS[kind](12), clarabel_optimum(cost, SETS[kind](12)))


@pytest.mark.parametrize("kind", SETS)
def test_warm_starts_save_iterations_and_cold_ones_repeat(kind):
    cost, constraint = random_cost(80, kind=kind), SETS[kind](80)
    first = solve(cost, constraint)
    nearby = cost + 1e-4 * random_cost(80, 1, kind)
    cold, warm = solve(nearby, constraint), solve(nearby, constraint, start=first)
    assert warm.certified
    assert warm.iterations < cold.iterations
    assert warm.value <= cold.bound
    assert cold.value <= warm.bound
    np.testing.assert_array_equal(solve(cost, constraint).factor, first.factor)


@pytest.mark.parametrize("first", SETS)
@pytest.mark.parametrize("second", SETS)
def test_a_start_from_another_problem_does_no_harm(first, second):
    start = solve(random_cost(10, 1, first), SETS[first](10))
    assert_solves(random_cost(10, 2, second), SETS[second](10), start=start)


def test_an_optimal_partition_is_returned_exactly():
    graph, membership = signed_graph([20, 30, 50], 0.05, 0.8)
    for cost, constraint in [
        (graph, NonnegativeUnitDiagonal()),
        (np.maximum(graph, 0), BoundedMass(membership.sum())),
    ]:
        solution = solve(cost, constraint)
        np.testing.assert_array_equal(solution.Z, membership)
        assert 0 <= solution.gap < 1e-10
        assert solution.rank == 3


def test_a_partition_is_returned_only_when_it_is_optimal():
    partitions = 0
    for seed in range(30):
        cost, _ = signed_graph([6, 6, 6], 0.1, 0.9, seed)
        solution = solve(cost, NonnegativeUnitDiagonal())
        if np.isin(solution.Z, (0, 1)).all():
            partitions += 1
            optimum = clarabel_optimum(cost, NonnegativeUnitDiagonal())
            assert solution.value == pytest.approx(optimum, rel=5e-7)
    assert 3 <= partitions <= 27


def test_top_eigenvectors_are_those_of_Z():
    solution = solve(random_cost(30, kind="complex"), UnitDiagonal())
    eigenvalues = np.linalg.eigvalsh(solution.Z)[::-1][:2]
    vectors = solution.top_eigenvectors(2)
    np.testing.assert_allclose(solution.Z @ vectors, vectors * eigenvalues, atol=1e-9)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=0), 1)


def test_the_cost_is_left_as_it_was():
    cost = random_cost(10)
    cost.flags.writeable = False
    for make in SETS.values():
        assert solve(cost, make(10)).certified


@pytest.mark.parametrize("wrap", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    ("cost", "message"),
    [
        ([[1, np.nan], [np.nan, 1]], "NaN"),
        ([[1, np.inf], [0, 1]], "infinite"),
        ([[1, 2, 3], [2, 1, 3]], "square"),
        ([[1, 2], [3, 1]], "not symmetric"),
        ([[1, 1j], [1j, 1]], "Hermitian"),
        ([[1e200]], "Rescale"),
    ],
)
def test_bad_costs_are_refused(cost, message, wrap):
    with pytest.raises(InputError, match=message):
        solve(wrap(np.array(cost)), UnitDiagonal())


@pytest.mark.parametrize(
    ("cost", "constraint", "options", "message"),
    [
        (np.eye(2) + 0j, NonnegativeUnitDiagonal(), {}, "real cost"),
        ([["a"]], UnitDiagonal(), {}, "numbers"),
        (np.eye(2), UnitDiagonal, {}, "such as"),
        (np.eye(2), UnitDiagonal(), {"solver": "mosek"}, "auto, scs, clarabel"),
        (np.eye(2), UnitDiagonal(), {"tol": 0}, "tol must"),
        (np.eye(2), UnitDiagonal(), {"max_iterations": 0}, "at least 1"),
        (np.eye(2000), UnitDiagonal(), {"solver": "clarabel"}, "solver=auto"),
        (scipy.sparse.eye_array(10**6), NonnegativeUnitDiagonal(), {}, "Keep n at most"),
        (np.broadcast_to(0.0, (10**6, 10**6)), UnitDiagonal(), {}, "sparse matrix"),
    ],
)
def test_bad_options_and_sizes_are_refused(cost, constraint, options, message):
    with pytest.raises(InputError, match=message):
        solve(cost, constraint, **options)


def test_a_start_of_another_size_is_refused():
    with pytest.raises(InputError, match="same size"):
        solve(np.eye(3), UnitDiagonal(), start=solve(np.eye(2), UnitDiagonal()))


def test_only_numpys_own_blas_is_held_back_and_only_during_a_solve():
    def threads():
        return {
            Path(pool["filepath"]).parent.name: pool["num_threads"] for pool in threadpool_info()
        }

    with threadpool_limits(2):
        before, during = threads(), []
        if "numpy.libs" not in before:
            pytest.skip("NumPy has no OpenBLAS of its own here")
        solve(-np.ones((5, 5)), UnitDiagonal(), progress=lambda *_: during.append(threads()))
        assert during[0] == before | {"numpy.libs": 1} != before
        assert threads() == before
