"""Published sizes, labels and optima, reached with default settings."""

import numpy as np
import pytest

from sdpstudy import (
    AngularSynchronization,
    CommunityDetection,
    MaxCut,
    SignedClustering,
    read_graph,
)
from sdpstudy.graphs.truth import read_truth, score_labels

slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("file", "nodes", "edges"),
    [
        ("gset/G1.txt", 800, 19176),
        ("gset/G11.txt", 800, 1600),
        ("gset/G11-crlf.txt", 800, 1600),
        ("gset/G14.txt", 800, 4694),
        ("gset/G22.txt", 2000, 19990),
        ("gset/G32.txt", 2000, 4000),
        ("gset/G53.txt", 1000, 5914),
        ("gset/G55.txt", 5000, 12498),
        ("gset/G81.txt", 20000, 40000),
        ("communities/karate.edges", 34, 78),
        ("communities/karate.mtx", 34, 78),
        ("communities/karate.graphml", 34, 78),
        ("communities/out.ucidata-zachary", 34, 78),
        ("communities/zachary.net", 34, 78),
        ("communities/dolphins.edges", 62, 159),
        ("communities/football.gml", 115, 613),
        ("communities/polblogs.gml", 1490, 16715),
        ("signed/highlandtribes.txt", 16, 58),
        ("sync/intel.g2o", 1728, 2512),
        ("sync/MIT.g2o", 808, 827),
    ],
)
def test_sizes(data, file, nodes, edges):
    graph = read_graph(data / file)
    assert (graph.nodes, graph.edges) == (nodes, edges)


def test_bitcoin_alpha_with_and_without_a_header(data):
    bare, titled = (
        read_graph(data / f"signed/soc-sign-bitcoinalpha{s}.csv") for s in ("", "-header")
    )
    assert bare.nodes == 3783
    assert "the signs disagreed in 248 pairs" in bare.notes
    assert bare.names == titled.names
    assert (bare.matrix != titled.matrix).nnz == 0


def test_stock_matrices(data):
    graph = read_graph(data / "signed/20201231_Corr.csv")
    assert (graph.nodes, graph.names[:2], graph.matrix[0, 1]) == (694, ["AA", "ABM"], 0.17)
    assert read_graph(data / "signed/adj_MR_yearly_2020.npz").nodes == 451


@pytest.mark.parametrize("clusters", [None, 3])
def test_highland_tribes(data, clusters):
    labels = SignedClustering(clusters).fit_predict(read_graph(data / "signed/highlandtribes.txt"))
    groups = [np.flatnonzero(labels == k).tolist() for k in range(3)]
    assert groups == [[2, 3, 5, 6, 7, 10, 11], [4, 8, 9, 12, 13], [0, 1, 14, 15]]


@pytest.mark.parametrize(
    ("file", "truth", "options", "most_errors"),
    [
        ("karate.edges", "karate.clusters", {}, 1),
        ("dolphins.edges", "dolphins.clusters", {}, 2),
        ("football.gml", None, {"n_clusters": 12}, 12),
        pytest.param("polblogs.gml", None, {}, 100, marks=slow),
        pytest.param("polblogs.gml", None, {"degree_correction": True}, 70, marks=slow),
    ],
)
def test_communities(data, file, truth, options, most_errors):
    graph = read_graph(data / "communities" / file)
    known = read_truth(str(data / "communities" / truth) if truth else "value", graph)
    fitted = CommunityDetection(**options).fit(graph)
    connected = graph.component == 0
    assert fitted.certified_
    assert score_labels(known[connected], fitted.labels_[connected])["errors"] <= most_errors


@pytest.mark.parametrize(
    ("name", "relaxation", "best_known", "shortfall"),
    [
        ("G1", 12083.198, 11624, 0.02),
        ("G11", 629.165, 564, 0.06),
        ("G14", 3191.567, 3064, 0.02),
        ("G22", 14135.946, 13359, 0.02),
        ("G53", None, 3850, 0.02),
        ("G32", 1567.640, 1410, 0.06),
        ("G55", 11039.460, 10299, 0.02),
        pytest.param("G81", None, 14060, 0.06, marks=slow),
    ],
)
def test_gset(data, name, relaxation, best_known, shortfall):
    fitted = MaxCut().fit(read_graph(data / f"gset/{name}.txt"))
    assert fitted.certified_
    assert (1 - shortfall) * best_known <= fitted.cut_ <= fitted.bound_
    if relaxation:
        assert fitted.value_ == pytest.approx(relaxation, rel=1e-5)


@pytest.mark.parametrize("name", ["intel", "MIT"])
def test_pose_graphs_are_certified_and_a_tighter_tolerance_moves_no_angle(data, name):
    graph = read_graph(data / f"sync/{name}.g2o")
    default, tight = (AngularSynchronization(tol=tol).fit(graph) for tol in (None, 1e-9))
    assert default.certified_
    assert tight.certified_
    assert abs(np.angle(np.exp(1j * (default.angles_ - tight.angles_)))).max() < 1e-4
