import networkx as nx
import numpy as np
import pytest
import scipy.io
from scipy import sparse

from sdpstudy import InputError, read_graph

KARATE = nx.karate_club_graph()
MATRIX = nx.to_numpy_array(KARATE)
WRITERS = {
    "gml": lambda path: nx.write_gml(KARATE, path),
    "graphml": lambda path: nx.write_graphml(KARATE, path),
    "net": lambda path: nx.write_pajek(KARATE, path),
    "mtx": lambda path: scipy.io.mmwrite(path, sparse.coo_array(MATRIX)),
    "dense.mtx": lambda path: scipy.io.mmwrite(path, MATRIX),
    "npy": lambda path: np.save(path, MATRIX),
    "npz": lambda path: sparse.save_npz(path, sparse.csr_array(MATRIX)),
    "dense.npz": lambda path: np.savez(path, adjacency=MATRIX),
}
G2O = "VERTEX_SE2 0 0 0 0\nFIX 0\nEDGE_SE2 0 1 1 0 0.5 1 0 0 1 0 40\n"
MTX = "%%MatrixMarket matrix coordinate real general\n% note\n3 3 2\n1 2 0.5\n2 3 4\n"


def read_text(tmp_path, name, text, **options):
    (tmp_path / name).write_bytes(text.encode())
    return read_graph(tmp_path / name, **options)


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format_holds_the_same_graph(tmp_path, suffix):
    path = tmp_path / f"graph.{suffix}"
    WRITERS[suffix](path)
    assert np.array_equal(read_graph(path).matrix.toarray(), MATRIX)
    assert np.array_equal(read_graph(path, weight="none").matrix.toarray(), MATRIX > 0)
    if "np" not in suffix:
        windows = "\ufeff" + path.read_text().replace("\n", "\r\n")
        assert np.array_equal(read_text(tmp_path, "saved.txt", windows).matrix.toarray(), MATRIX)


def test_gml_with_unannounced_repeats_and_accents(tmp_path):
    graph = read_text(
        tmp_path,
        "graph.gml",
        'graph [ directed 1 node [ id 4 label "Zoë" camp 1 ] node [ id 7 label "Al" camp 0 ]\n'
        "edge [ source 4 target 7 value 1 ] edge [ source 4 target 7 value 4 ] ]",
    )
    assert graph.names == ["Zoë", "Al"]
    assert graph.attributes["camp"] == [1, 0]
    assert graph.matrix[0, 1] == 2.5


def test_pajek_with_repeated_labels_and_several_sections(tmp_path):
    graph = read_text(
        tmp_path,
        "graph.net",
        '*Vertices 4\n1 "a b"\n2 "a b"\n*Arcs\n1 2 -2 c Red\n*Edges\n2 3 c Blue\n*Edgeslist\n4 1 3',
    )
    assert graph.names == [1, 2, 3, 4]
    assert np.triu(graph.matrix.toarray())[:3].tolist() == [
        [0, -2, 0, 1],
        [0, 0, 1, 0],
        [0, 0, 0, 1],
    ]


def test_g2o_turns_are_target_minus_source(tmp_path):
    graph = read_text(tmp_path, "poses.g2o", G2O + "EDGE_SE2 2 1 1 0 0.25 1 0 0 1 0 9\n")
    assert graph.matrix[1, 0] == pytest.approx(40 * np.exp(0.5j))
    assert graph.matrix[2, 1] == pytest.approx(9 * np.exp(-0.25j))
    assert "ignored 1 line: FIX" in graph.notes


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.g2o", G2O.replace("0.5", "0,5"), "Line 3"),
        ("a.g2o", G2O.replace(" 40", ""), "Line 3: .*10 values in place of 11"),
        ("a.g2o", "VERTEX_SE3:QUAT 0 0 0 0 0 0 0 1\n", "Line 1: .*not 2D"),
        ("a.mtx", MTX.replace("0.5", "1,5"), "Line 4: ','"),
        ("a.mtx", MTX.replace("2 3 4\n", ""), "Truncated"),
        ("a.mtx", MTX.replace("3 3 2", "3 4 2"), "must be square"),
        ("a.net", "*Vertices 2\n*Edges\n1 3\n", "Line 3: .*nodes 1 to 2"),
        ("a.net", "*Vertices 2\n*Edges\n1 2 0,5\n", "Line 3"),
        ("a.gml", "graph [\nnode [ id 1 ]\nnode [ id ? ] ]", "on line 3"),
        ("a.graphml", "<graphml>\n<graph></graphml>", "line 2"),
        ("a.npz", "PK", "damaged"),
        ("a.gpickle", "", "never loaded"),
        ("a.xlsx", "", "Save as CSV"),
        ("a.csv.gz", "1,2", "Not a gzipped file"),
    ],
)
def test_refusals(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_text(tmp_path, name, text)


@pytest.mark.parametrize("save", [np.save, np.savez])
def test_pickles_inside_arrays_are_not_loaded(tmp_path, save):
    save(tmp_path / "graph", MATRIX.astype(object))
    with pytest.raises(InputError, match="pickled objects"):
        read_graph(next(tmp_path.iterdir()))


def test_matrix_market_fractions_declared_as_integers_are_kept(tmp_path):
    assert read_text(tmp_path, "a.mtx", MTX.replace("real", "integer")).matrix[0, 1] == 0.5


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_graph(tmp_path / "absent.csv")
