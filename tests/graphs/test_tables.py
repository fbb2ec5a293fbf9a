"""Edge lists and matrices in delimited text give the right graph, or a refusal with its line."""

import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdpstudy import InputError, read_graph

ROWS = "Zoë,Bob,1.5\nBob,Carl,-0.25\nCarl,Zoë,2\nDora,Bob,3\n"
CLEAN = f"source,target,weight\n{ROWS}"
EDGES = {("Bob", "Zoë"): 1.5, ("Bob", "Carl"): -0.25, ("Carl", "Zoë"): 2, ("Bob", "Dora"): 3}
MATRIX = ",Zoë,Bob,Carl,Dora\nZoë,1,1.5,2,0\nBob,1.5,1,-0.25,3\nCarl,2,-0.25,1,0\nDora,0,3,0,1\n"
CYCLE = "".join(f"{i},{i % 100 + 1},1\n" for i in range(1, 101))


def edges(graph):
    entries = graph.matrix.tocoo()
    ends = [(graph.names[i], graph.names[j]) for i, j in zip(entries.row, entries.col, strict=True)]
    return {(u, v): weight for (u, v), weight in zip(ends, entries.data, strict=True) if u < v}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "graph.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_graph(path, **options)

    return read


SAVED_AS = {
    "clean": lambda text: text,
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "spaces": lambda text: text.replace(",", "  "),
    "padded": lambda text: text.replace(",", " , "),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: "sep=;\n" + text.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "title": lambda text: f"Friends of 2024,,\n,,\n{text}",
    "blank rows": lambda text: text.replace("\n", "\n\n,,\n  \n"),
    "comments": lambda text: text.replace("\n", "\n# a, b\n% c\n"),
    "trailing separators": lambda text: text.replace("\n", ",,\n"),
    "empty first column": lambda text: "," + text.replace("\n", "\n,"),
    "quoted": lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1],
    "decomposed accent": lambda text: text.replace("ë", "e\u0308", 1),
    "typographic minus": lambda text: text.replace("-", "−"),
    "no last newline": str.rstrip,
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize("text", [CLEAN, ROWS, MATRIX], ids=["header", "bare", "matrix"])
def test_the_way_of_saving_does_not_matter(read, text, save):
    assert edges(read(save(text))) == EDGES


@pytest.mark.parametrize(
    "text",
    [
        f"FromNodeId,ToNodeId,Rating\n{ROWS}",
        f"Person,Friend,Liking\n{ROWS}",
        f"Year,2024\nsource,target,weight\n,,(kg)\n{ROWS}",
        "Id,Weight,Target,Source\n0,1.5,Bob,Zoë\n1,-.25,Carl,Bob\n2,2,Zoë,Carl\n3,3,Bob,Dora",
        ",a,b,c\n0,Zoë,Bob,1.5\n1,Bob,Carl,-0.25\n2,Carl,Zoë,2\n3,Dora,Bob,3",
        "Calls from May to June\n" + ROWS.replace(",", " ").replace(".", ","),
        ROWS.replace(",", " ").replace("\n", " # checked\n"),
        ROWS.replace("\n", ",1407470400\n"),
        MATRIX[1:],
        MATRIX.replace(",Zoë,Bob,Carl,Dora", "name,ZOË,BOB,CARL,DORA"),
        ",Zoë,Bob,Carl,Dora\nDora,0,3,0,1\nZoë,1,1.5,2,0\nCarl,2,-0.25,1,0\nBob,1.5,1,-0.25,3",
        ",Zoë,Bob,Carl,Dora\nZoë,1\nBob,1.5,1\nCarl,2,-0.25,1\nDora,,3,,1",
        MATRIX.split("\n", 1)[1],
        "\n".join(line.partition(",")[2] for line in MATRIX.split("\n")),
    ],
)
def test_other_layouts(read, text):
    assert edges(read(text)) == EDGES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10 2\n2 30", {(2, 10): 1, (2, 30): 1}),
        ("1 2\t5\n2 3\t6", {(1, 2): 5, (2, 3): 6}),
        ("1.0,2.0\n2,3", {(1, 2): 1, (2, 3): 1}),
        ("1e+05,2\n100000,3", {(2, 100000): 1, (3, 100000): 1}),
        ("007,7\n7,8", {("007", "7"): 1, ("7", "8"): 1}),
        ("NA,US\nUS,null", {("NA", "US"): 1, ("US", "null"): 1}),
        ("node1,node2\nLe Mans,Nice", {("Le Mans", "Nice"): 1}),
        ('"Lee, A",b\nb,c', {("Lee, A", "b"): 1, ("b", "c"): 1}),
        ("1 2 +\n2 3 -", {(1, 2): 1, (2, 3): -1}),
        ("from,to,time\n1,2,1999\n2,3,2004", {(1, 2): 1, (2, 3): 1}),
        ("1 2 1\n2 3 1\n1 3 -1", {(1, 2): 1, (2, 3): 1, (1, 3): -1}),
        ("0 1 1\n1 0 0\n1 0 0", {(0, 1): 1, (0, 2): 1}),
    ],
)
def test_names_and_weights(read, text, expected):
    assert edges(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no data"),
        ("source,target\n", "Line 1: there is no data"),
        ("a\nb\nc\n", "Line 3: an edge needs two nodes"),
        (CLEAN.replace("1.5", "n/a"), "Line 2: the weight in column 3 is 'n/a'"),
        (CLEAN.replace("1.5", "inf"), "Line 2: the weight in column 3 is 'inf'"),
        (CLEAN.replace("-0.25", ""), "Line 3: the weight in column 3 is missing"),
        (ROWS.replace("1.5", "n/a"), "Line 1: is this a header or an edge"),
        (CLEAN.replace("1.5", "1,5"), "Line 2: this row has more than the table's 3 cells"),
        (f"# note\n\n{CYCLE}1,2,3,4,5,6\n", "Line 103: this row has more than"),
        (f"{CYCLE}\n7\n", "Line 102: a node name is missing"),
        (f"{CYCLE}Total,all,100\n", "Line 101: 'Total' is no whole number"),
        (f'{CYCLE}"1,000",2,1\n', "Line 101: '1,000' is no whole number"),
        (f"{CYCLE}#REF!,2,1\n", "Line 101: #REF! is a spreadsheet error"),
        (f'{CYCLE}"3,2,1\n4,5,1\n', "Line 101: a quotation mark is never closed"),
        (f'{CLEAN}"Al,Bob,1\nEd",Bob,1\n', "Line 6: a node name runs over several lines"),
        (f"{CLEAN}bob,Dora,1\n", "Line 6: are 'bob' and 'Bob' one node"),
        ("#a,b\nb,#a\nb,c\n", "Line 2: '#a' would start a comment"),
        ("1;2;1.234\n2;3;12\n", "Line 1: '1.234' may have a decimal mark"),
        ("1\t2\t12\n2\t3\t1,234\n", "Line 2: '1,234' may have a decimal mark"),
        ("1 2 1407470400\n2 3 1407470900\n", "Line 1: column 3 looks like times"),
        ("from,to,km,cost\n1,2,3,4\n", "Line 1: which column holds the weight"),
        ("weight,a,b\n5,1,2\n6,2,3\n", "Line 1: which columns hold the nodes"),
        ("Liking,Friend,Person\n1.5,a,b\n2,b,c\n", "Line 1: which columns hold the nodes"),
        ("Person,Friend\na,b\nb,c\n", "Line 1: is this a header or an edge"),
        ("1 2 5 9\n2 3 5 9\n3 4 5 9\n4 1 5 9\n", "Line 1: .* may be a matrix or edges"),
        ("0 1 0 1 0 1 0 1\n" * 7, "Line 1: 7 rows of 8 numbers"),
        (MATRIX.replace("\nDora", "\nDoris"), "Line 5: the row 'Doris' has no column"),
        (MATRIX.rsplit("Dora", 1)[0], "Line 1: the column 'Dora' has no row"),
        (MATRIX.replace("1,-0.25", "1,NA"), "Line 3: the entry in column 4 is 'NA'"),
        ("4 3\n1 2 1\n2 3 1\n", "Line 1: as a Gset header this promises 3 edges, but 2"),
        ("4 2\n1 2 1\n2 5 1\n", "Line 3: the Gset header allows only the nodes 1 to 4"),
        ("99999999999 1\n1 2 1\n", "at most 10,000,000"),
        (CLEAN.encode("cp1252"), "Line 2: this is not utf-8 text.*--encoding"),
        (CLEAN.encode("utf-16"), "Line 1: this is not utf-8 text.*--encoding"),
    ],
)
def test_refusals_name_the_line_and_the_cause(read, text, message):
    with pytest.raises(InputError, match=f"graph.csv: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (CLEAN.encode("cp1252"), {"encoding": "cp1252"}, EDGES),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}, EDGES),
        (CLEAN, {"weight": "none"}, dict.fromkeys(EDGES, 1)),
        ("from,to,km,cost\n1,2,3,4\n", {"weight": "Cost"}, {(1, 2): 4}),
        ("weight,a,b\n5,1,2\n", {"columns": ["a", "b"]}, {(1, 2): 5}),
        ("9 1 2\n8 2 3\n", {"columns": ["2", "3"], "weight": "1"}, {(1, 2): 9, (2, 3): 8}),
        ("x,y\na,b\n", {"header": True}, {("a", "b"): 1}),
        ("x,y\na,b\n", {"header": False}, {("x", "y"): 1, ("a", "b"): 1}),
        ("Ann,ann\nann,b\n", {"exact_names": True}, {("Ann", "ann"): 1, ("ann", "b"): 1}),
    ],
)
def test_each_remedy_works(read, text, options, expected):
    assert edges(read(text, **options)) == expected


@pytest.mark.parametrize("text", ["5 2 \n1 2 1\n4 2 -1\n", "Torus\n5,2,\n1,2,1\n4,2,-1\n"])
def test_gset_keeps_isolated_nodes(read, text):
    graph = read(text)
    assert graph.names == [1, 2, 3, 4, 5]
    assert edges(graph) == {(1, 2): 1, (2, 4): -1}


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        (f"a b {np.pi / 6}\nc b {-np.pi / 2}\n", "auto"),
        ("a b 30\nb a -30\nb c 90\n", "degrees"),
        ("i,j,Angle (deg)\na,b,30\nb,c,90\n", "auto"),
    ],
)
def test_an_angle_is_source_minus_target(read, text, unit):
    expected = {("a", "b"): np.exp(1j * np.pi / 6), ("b", "c"): 1j}
    assert edges(read(text, angles=unit)) == pytest.approx(expected)


def test_degrees_are_not_taken_for_radians(read):
    with pytest.raises(InputError, match="--angles degrees"):
        read("1 2 30\n2 3 90\n", angles="auto")


def test_what_numpy_pandas_and_networkx_write(tmp_path):
    network = nx.karate_club_graph()
    matrix = nx.to_numpy_array(network)
    frame = nx.to_pandas_edgelist(network)
    writers = [
        lambda path: nx.write_edgelist(network, path),
        lambda path: nx.write_weighted_edgelist(network, path),
        lambda path: np.savetxt(path, matrix),
        lambda path: np.savetxt(path, frame.to_numpy()),
        frame.to_csv,
        pd.DataFrame(matrix).to_csv,
        lambda path: pd.DataFrame(matrix).to_csv(path, index=False),
    ]
    for write in writers:
        write(tmp_path / "graph.txt")
        assert np.array_equal(read_graph(tmp_path / "graph.txt").matrix.toarray(), matrix)


def test_gzip(tmp_path):
    (tmp_path / "graph.CSV.GZ").write_bytes(gzip.compress(CLEAN.encode()))
    assert edges(read_graph(tmp_path / "graph.CSV.GZ")) == EDGES


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9), st.integers(-3, 3)), min_size=4),
    st.sampled_from(",;\t "),
)
def test_the_rule_for_directed_repeated_and_self_edges(tmp_path_factory, rows, separator):
    rows = [*rows, (20, 21, 1)]
    records = {}
    for u, v, weight in rows:
        if u != v and weight:
            records.setdefault((min(u, v), max(u, v)), []).append(weight)
    path = tmp_path_factory.mktemp("rule") / "graph.txt"
    path.write_text("\n".join(separator.join(map(str, row)) for row in rows))
    expected = {pair: np.mean(weights) for pair, weights in records.items() if sum(weights)}
    assert edges(read_graph(path)) == pytest.approx(expected)
