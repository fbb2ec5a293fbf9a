"""What only the unit-diagonal set has: sparse costs, angles, and published values."""

import numpy as np
import pytest
import scipy.sparse
from threadpoolctl import threadpool_limits

from sdpstudy import UnitDiagonal, read_graph, solve
from sdpstudy.sdp import cholesky
from sdpstudy.sdp.sweeps import Sweeper


def ring(n, weights):
    nodes = np.arange(n)
    edges = scipy.sparse.csr_array((weights, (nodes, (nodes + 1) % n)), shape=(n, n))
    return edges + edges.conj().T


@pytest.mark.parametrize("n", [5, 51, 601])
def test_odd_cycles_reach_the_closed_form(n):
    solution = solve(-ring(n, np.ones(n)), UnitDiagonal())
    assert solution.certified
    assert solution.value - 1e-9 <= 2 * n * np.cos(np.pi / n) <= solution.bound


@pytest.mark.parametrize("wrap", [np.asarray, scipy.sparse.csr_array])
def test_noiseless_synchronization_returns_the_angles_and_not_their_negatives(wrap):
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(40))
    solution = solve(wrap(np.outer(phases, phases.conj())), UnitDiagonal())
    found = solution.top_eigenvectors(1)[:, 0]
    np.testing.assert_allclose(found / found[0], phases / phases[0], atol=1e-4)


def test_a_long_loop_spreads_its_misfit_evenly():
    n = 3000
    offsets = np.random.default_rng(0).uniform(-np.pi, np.pi, n)
    found = solve(ring(n, np.exp(1j * offsets)), UnitDiagonal()).top_eigenvectors(1)[:, 0]
    misfit = np.angle(np.exp(1j * offsets.sum()))
    expected = -np.r_[0, np.cumsum(offsets - misfit / n)[:-1]]
    np.testing.assert_allclose(found / found[0], np.exp(1j * expected), atol=1e-6)


@pytest.mark.parametrize("n", [21, 300, 301])
def test_complete_graphs_do_not_stall_on_rounding(n):
    solution = solve(np.eye(n) - 1, UnitDiagonal(), max_iterations=1000)
    assert solution.certified
    assert solution.value - 1e-9 <= n <= solution.bound


def test_tiny_problems_converge():
    rng = np.random.default_rng(0)
    for n in rng.integers(2, 9, 500):
        cost = -rng.random((n, n))
        assert solve(cost + cost.T, UnitDiagonal(), max_iterations=5000).certified


def test_the_rank_grows_as_needed():
    # The slack I - P, for P a projection of rank 24 with constant diagonal, leaves only its range.
    n, rank = 400, 24
    rows = np.random.default_rng(0).standard_normal((n, rank))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    basis, _ = np.linalg.qr(rows)
    solution = solve(basis @ basis.T, UnitDiagonal())
    assert solution.certified
    assert solution.value <= n <= solution.bound
    assert solution.rank == rank


def test_a_bound_that_rests_on_an_estimate_is_not_certified(monkeypatch):
    cost = scipy.sparse.random_array((900, 900), density=0.01, rng=0)
    cost = -(cost + cost.T)
    proven = solve(cost, UnitDiagonal())
    monkeypatch.setattr(cholesky.cholesky, "__defaults__", (10,))
    estimated = solve(cost, UnitDiagonal())
    assert proven.certified
    assert estimated.converged
    assert not estimated.certified
    assert estimated.bound == pytest.approx(proven.bound, rel=1e-6)


def test_threads_do_not_change_the_sweeps():
    rng = np.random.default_rng(0)
    cost, factor = ring(20_000, rng.standard_normal(20_000)), rng.standard_normal((20_000, 5))
    alone = Sweeper(cost, 1.0, np.dtype(float)).sweep(factor, 0.5, 3)
    with threadpool_limits(2):
        shared = Sweeper(cost, 1.0, np.dtype(float))
    assert shared.threads == 2
    np.testing.assert_array_equal(shared.sweep(factor, 0.5, 3)[0], alone[0])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("G1", 12083.198),
        ("G11", 629.165),
        ("G14", 3191.567),
        ("G22", 14135.946),
        ("G32", 1567.640),
        ("G55", 11039.460),
    ],
)
def test_published_gset_values(data, name, value):
    graph = read_graph(data / "gset" / f"{name}.txt").matrix
    solution = solve((scipy.sparse.diags_array(graph.sum(axis=1)) - graph) / 4, UnitDiagonal())
    assert solution.certified
    assert solution.value == pytest.approx(value, rel=1e-5)
    assert solution.bound == pytest.approx(value, rel=1e-5)
