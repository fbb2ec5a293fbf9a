import itertools
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from sdpstudy import (
    AngularSynchronization,
    CommunityDetection,
    InputError,
    MaxCut,
    SignedClustering,
)
from sdpstudy.graphs.convert import as_graph
from sdpstudy.graphs.local_search import polish_cut

ESTIMATORS = [SignedClustering, CommunityDetection, AngularSynchronization, MaxCut]
CLIQUES = nx.to_numpy_array(nx.barbell_graph(5, 0))


def symmetric(matrix):
    return np.triu(matrix, 1) + np.triu(matrix, 1).conj().T


def blocks(sizes, inside, across, seed=0):
    """Labels, and a graph of ones with these probabilities."""
    labels = np.repeat(range(len(sizes)), sizes)
    chance = np.where(labels[:, None] == labels, inside, across)
    return labels, symmetric(np.random.default_rng(seed).random(chance.shape) < chance) * 1.0


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_scikit_learn_conventions(estimator):
    original = estimator(tol=1e-3)
    copy = clone(original).set_params(max_iterations=5000)
    assert copy.get_params() == original.get_params() | {"max_iterations": 5000}
    data = CLIQUES.copy()
    assert copy.fit(data) is copy
    assert np.array_equal(data, CLIQUES)
    assert pickle.loads(pickle.dumps(copy)).value_ == copy.value_ <= copy.bound_
    assert np.array_equal(copy.fit_predict(data), clone(copy).fit_predict(data))


@pytest.mark.parametrize("estimator", [SignedClustering, CommunityDetection, MaxCut])
def test_every_kind_of_input_gives_one_result_and_keeps_its_names(estimator):
    names = list("abcdefghij")
    frame = pd.DataFrame(CLIQUES, names, names)
    expected = estimator().fit_predict(CLIQUES)
    for data in (sparse.csr_matrix(CLIQUES), np.triu(CLIQUES).astype(bool), CLIQUES.tolist()):
        assert np.array_equal(estimator().fit_predict(data), expected)
    for data in (frame, frame[::-1], nx.Graph(frame), nx.MultiDiGraph(nx.Graph(frame))):
        fitted = estimator().fit(data)
        assert fitted.nodes_ == names
        assert np.array_equal(fitted.labels_, expected)


@pytest.mark.parametrize("clusters", [None, 4])
def test_signed_clusters_and_alpha_are_recovered(clusters):
    labels, positive = blocks([30, 25, 20, 15], 0.95, 0.2)
    fitted = SignedClustering(clusters).fit(symmetric(2 * positive - 1))
    assert np.array_equal(fitted.labels_, labels)
    assert fitted.certified_
    if clusters:
        assert fitted.alpha_ == pytest.approx(0.95 + 0.2 - 1, abs=0.03)


def test_small_factions_beyond_the_clusters_asked_for_do_not_join_the_largest():
    labels, positive = blocks([40, 8, 7, 6, 5, 4], 1, 0)
    graph = symmetric(2 * positive - 1)
    found = SignedClustering(3).fit_predict(graph)
    assert np.array_equal(found == 0, labels == 0)


@pytest.mark.parametrize(
    "options", [{"sizes": [3, 2, 1]}, {"n_clusters": 3, "degree_correction": True}]
)
@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_communities_are_recovered_in_any_unit_of_weight(options, unit):
    labels, graph = blocks([30, 20, 10], 0.9, 0.05)
    fitted = CommunityDetection(**options).fit(unit * graph)
    assert np.array_equal(fitted.labels_, labels)
    groups = [np.flatnonzero(labels == k) for k in range(3)]
    assert fitted.modularity_ == pytest.approx(nx.community.modularity(nx.Graph(graph), groups))
    assert fitted.lambda_ == (pytest.approx(1400) if "sizes" in options else None)


@pytest.mark.parametrize("estimator", [SignedClustering, CommunityDetection])
def test_isolated_nodes_get_no_cluster(estimator):
    assert estimator(2).fit_predict(np.pad(CLIQUES, 1)).tolist() == [-1, *[0] * 5, *[1] * 5, -1]


def test_each_component_has_its_own_origin():
    truth = dict(zip("abcdefgh", [0, 1, -2, 3, 0, -1.5, 0.5, 0], strict=True))
    network = nx.DiGraph()
    network.add_nodes_from(truth)
    for u, v in ["ab", "cb", "cd", "da", "ef", "gf"]:
        network.add_edge(u, v, angle=truth[u] - truth[v])
    fitted = AngularSynchronization().fit(network)
    assert fitted.components_.tolist() == [0, 0, 0, 0, 1, 1, 1, 2]
    assert fitted.angles_ == pytest.approx(list(truth.values()), abs=1e-3)


def test_a_loop_shares_its_error_equally():
    n, error = 40, 0.8
    network = nx.cycle_graph(n, nx.DiGraph)
    nx.set_edge_attributes(network, 0.0, "angle")
    network.edges[n - 1, 0]["angle"] = error
    fitted = AngularSynchronization().fit(network)
    assert fitted.angles_ == pytest.approx(error * np.arange(n) / n, abs=1e-3)
    assert fitted.value_ == pytest.approx(2 * n * np.cos(error / n), rel=1e-6)


def test_the_five_cycle_has_its_known_relaxation():
    fitted = MaxCut().fit(nx.cycle_graph(5))
    assert fitted.cut_ == 4
    assert fitted.value_ <= (25 + 5 * np.sqrt(5)) / 8 <= fitted.bound_ <= fitted.value_ + 1e-5


@given(st.integers(0, 2**32))
def test_small_cuts_are_the_best_and_below_the_bound(seed):
    graph = symmetric(np.random.default_rng(seed).normal(0.3, 1, (9, 9)))
    sides = np.array(list(itertools.product([0, 1], repeat=9)))
    best = np.max(np.sum((sides @ graph) * (1 - sides), axis=1))
    fitted = MaxCut().fit(graph)
    assert fitted.labels_ @ graph @ (1 - fitted.labels_) == pytest.approx(fitted.cut_)
    assert fitted.cut_ == pytest.approx(best)
    assert best <= fitted.bound_


@given(st.integers(0, 2**32))
def test_polishing_loses_nothing_and_leaves_no_move_that_gains(seed):
    rng = np.random.default_rng(seed)
    graph = symmetric(rng.standard_cauchy((40, 40)) * (rng.random((40, 40)) < 0.2))
    before = rng.choice([-1, 1], 40)
    after = polish_cut(sparse.csr_array(graph), before, rng)
    assert after @ graph @ after <= before @ graph @ before
    assert np.max(after * (graph @ after)) < 1e-9 * abs(graph).max()


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning):
        fitted = CommunityDetection(max_iterations=1).fit(nx.karate_club_graph())
    assert not fitted.certified_


@pytest.mark.parametrize(
    ("estimator", "data", "message"),
    [
        (MaxCut(), np.ones((3, 2)), "must be square"),
        (MaxCut(), "graph.csv", "read_graph"),
        (MaxCut(), np.eye(3), "no edge"),
        (MaxCut(), nx.Graph(), "no edge"),
        (MaxCut(), [[0, np.nan], [1, 0]], "from 0 to 1 has the value nan"),
        (MaxCut(), [[0, np.inf], [np.inf, 0]], "has the value inf"),
        (MaxCut(), [[0, 1j], [-1j, 0]], "only synchronization"),
        (MaxCut(), nx.Graph([(1, 2, {"weight": "heavy"})]), "not a number"),
        (SignedClustering(11), CLIQUES, "from 1 to 10"),
        (SignedClustering(0), CLIQUES, "from 1 to 10"),
        (SignedClustering(alpha=np.nan), CLIQUES, "finite"),
        (SignedClustering(), sparse.eye_array(10**6, k=1), "at most"),
        (CommunityDetection(), -CLIQUES, "signed clustering"),
        (CommunityDetection(3, sizes=[5, 5]), CLIQUES, "2 sizes for 3"),
        (CommunityDetection(sizes=[5, 0]), CLIQUES, "positive"),
        (AngularSynchronization(), [[0, 0.3], [-0.3, 0]], r"exp\(1j"),
        (AngularSynchronization(), nx.Graph([(1, 2, {"angle": 1})]), "directed"),
        (AngularSynchronization(), as_graph(CLIQUES), "angles='radians'"),
        (AngularSynchronization(), nx.DiGraph([(1, 2)]), "'angle' attribute"),
    ],
)
def test_bad_input(estimator, data, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(data)
