import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from sdpstudy.problems import sampling
from sdpstudy.streams import generator


@pytest.mark.parametrize(
    ("n", "k", "proportions", "sizes"),
    [(11, 3, None, [4, 4, 3]), (10, 2, [1, 4], [2, 8]), (10, 3, [0.14, 0.28, 0.58], [1, 3, 6])],
)
def test_cluster_sizes(n, k, proportions, sizes):
    assert sampling.cluster_sizes(n, k, proportions).tolist() == sizes


@pytest.mark.parametrize("density", [0, 0.1, 0.6, 1])
def test_attachment_graph_has_its_stated_density(density):
    count = sampling.attachment_count(50, density)
    graph = sampling.barabasi_albert(50, count, generator(0))
    assert (graph == graph.T).all()
    assert not graph.diagonal().any()
    assert graph.sum() / (50 * 49) == pytest.approx(sampling.attachment_density(50, count))
    assert graph.sum() / (50 * 49) == pytest.approx(density, abs=0.041)


def test_attachment_degrees_are_as_skewed_as_networkx_makes_them():
    ours = [sampling.barabasi_albert(200, 3, generator(seed)).sum(1).std() for seed in range(30)]
    graphs = (nx.barabasi_albert_graph(200, 3, seed, nx.complete_graph(4)) for seed in range(30))
    theirs = [np.std([degree for _, degree in graph.degree]) for graph in graphs]
    assert np.mean(ours) == pytest.approx(np.mean(theirs), rel=0.05)


@pytest.mark.parametrize(("p", "q"), [(0.3, 0.05), (1, 0), (0.02, 1)])
def test_each_pair_of_the_sparse_block_model_has_its_probability(p, q):
    labels, rng = np.array([0, 1, 1, 0, 0, 1]), generator(0)
    mean = sum(sampling.sparse_two_blocks(labels, p, q, rng).toarray() for _ in range(1000)) / 1000
    expected = np.where(labels[:, None] == labels, p, q) * (1 - np.eye(6))
    assert (np.abs(mean - expected) <= 4 * np.sqrt(expected * (1 - expected) / 1000)).all()


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_mask_keeps_its_share_of_edges_with_their_weights(form):
    graph = form(2.5 * (1 - np.eye(100)))
    seen = sparse.csr_array(sampling.mask_edges(graph, 0.3, generator(0)))
    assert (seen != seen.T).nnz == 0
    assert set(seen.data) == {2.5}
    assert seen.nnz / 9900 == pytest.approx(0.3, abs=0.02)
    assert graph.sum() == 2.5 * 9900
