import numpy as np
import pytest
from scipy import linalg, sparse

from sdpstudy.problems import signed_spectral
from sdpstudy.problems.scores import adjusted_rand_index
from sdpstudy.problems.signed import SignedBlockModel
from sdpstudy.problems.signed_spectral import ALGORITHMS, WITHOUT_NEGATIVES
from sdpstudy.streams import generator


def draw(**parameters):
    model = SignedBlockModel(**parameters)
    return model.sample(model.streams(0, 0))


def textbook(A, k, algorithm):
    plus, minus, identity = np.maximum(A, 0), np.maximum(-A, 0), np.eye(len(A))
    Dp, Dm = np.diag(plus.sum(1)), np.diag(minus.sum(1))
    D = Dp + Dm

    def normalised(matrix, degrees):
        root = np.sqrt(np.linalg.pinv(degrees).clip(0))
        return identity - root @ matrix @ root

    pencil = {
        "adjacency": (-A, identity),
        "laplacian": (D - A, identity),
        "laplacian_rw": (D - A, D),
        "laplacian_sym": (normalised(A, D), identity),
        "bnc": (Dp - A, D),
        "sponge": (Dp - plus + Dm, Dm - minus + Dp),
        "sponge_sym": (normalised(plus, Dp) + identity, normalised(minus, Dm) + identity),
    }[algorithm]
    return linalg.eigh(*pencil)[1][:, :k]


def assert_same_geometry(first, second, tolerance=2e-3):
    """k-means sees only the distances between rows, up to a common scale."""
    first, second = (x @ x.T / np.linalg.norm(x @ x.T) for x in (first, second))
    assert np.linalg.norm(first - second) < tolerance


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("form", [np.float32, sparse.csr_array])
def test_graph_embeddings_are_the_textbook_ones(algorithm, form):
    graph = draw(n=60, k=3, eta=0.15).data
    found = signed_spectral.graph_embeddings(form(graph), 3, [algorithm])[algorithm]
    assert_same_geometry(found, textbook(graph - np.eye(60), 3, algorithm))


def test_large_sparse_graphs_get_the_same_embeddings():
    graph = draw(n=520, k=3, delta=0.1).data
    dense = signed_spectral.graph_embeddings(graph, 3, ALGORITHMS)
    for name, found in signed_spectral.graph_embeddings(
        sparse.csr_array(graph), 3, ALGORITHMS
    ).items():
        assert_same_geometry(found, dense[name], 0.01)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_factor_embeddings_are_those_of_the_full_matrix(algorithm):
    factor = generator(0).random((40, 8)) ** 6
    found = signed_spectral.factor_embeddings(factor, 3, [algorithm])
    reference = textbook(factor @ factor.T, 3, algorithm)
    assert_same_geometry(found[WITHOUT_NEGATIVES.get(algorithm, algorithm)], reference)


@pytest.mark.parametrize("unit_rows", [True, False])
def test_the_shortcut_for_a_partition_changes_nothing(unit_rows):
    truth = draw(n=30, k=3, proportions=[1, 4, 10]).truth
    streams = SignedBlockModel().streams(0, 0)
    rotation = np.linalg.qr(generator(0).standard_normal((3, 3)))[0]
    for factor in (np.eye(3)[truth], np.eye(3)[truth] @ rotation):
        for labels in signed_spectral.cluster_estimate(factor, 3, ALGORITHMS, streams, unit_rows):
            assert adjusted_rand_index(truth, labels) == 1


def test_isolated_nodes_do_not_disturb_the_others():
    graph = draw(n=60, k=3).data
    alone = signed_spectral.graph_embeddings(graph, 3, ALGORITHMS)
    padded = signed_spectral.graph_embeddings(linalg.block_diag(np.eye(5), graph), 3, ALGORITHMS)
    for name in ALGORITHMS:
        assert not padded[name][:5].any()
        assert_same_geometry(padded[name][5:], alone[name])


@pytest.mark.parametrize(("eta", "eta_across"), [(0.1, 0.1), (0.05, 0.3), (0.3, 0.0)])
def test_estimated_alpha_is_near_the_true_one(eta, eta_across):
    graph = draw(n=200, k=3, eta=eta, eta_across=eta_across, delta=0.6).data
    for form in (np.array, sparse.csr_array):
        estimate = signed_spectral.estimate_alpha(form(graph), 3, generator(0))
        assert estimate == pytest.approx(0.6 * (eta_across - eta), abs=0.02)
