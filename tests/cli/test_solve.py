import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sdpstudy import InputError
from sdpstudy.cli.solve import main

TRIANGLES = "from,to\n=1+1,$b_$\n$b_$,Zoë\nZoë,=1+1\nZoë,d\nd,e\ne,f\nf,d\nalone,alone\n"
NAMES = ["=1+1", "$b_$", "Zoë", "d", "e", "f", "alone"]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("graph.csv", TRIANGLES)


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


@pytest.fixture
def summary(capsys):
    def summary(arguments):
        assert main([*arguments.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return summary


def test_the_command_reports_what_it_read_and_proved():
    command = [sys.executable, "-m", "sdpstudy", "solve", "communities", "graph.csv"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    for text in ("7 nodes, 7 edges, 2 components", "dropped 1 self edge", "1 isolated node"):
        assert text in done.stdout
    assert ", certified" in done.stdout
    assert done.stderr == ""


def test_maxcut_is_in_cut_units(summary):
    found = summary("maxcut graph.csv")
    assert (found["nodes"], found["edges"], found["cut"]) == (7, 7, 5)
    # Each triangle relaxes to 9/4, and the bridge is cut.
    assert found["value"] <= 5.5 <= found["bound"]
    assert found["gap"] <= 1e-6


@pytest.mark.parametrize(
    "problem", ["signed -k 2", "communities", "communities --degree-correction"]
)
def test_output_keeps_names_as_text_and_can_serve_as_truth(summary, problem):
    summary(f"{problem} graph.csv --output out.csv")
    table = pd.read_csv("out.csv")
    assert table["node"].tolist() == ["'=1+1", *NAMES[1:]]
    assert table["label"].tolist() == [0, 0, 0, 1, 1, 1, -1]
    found = summary(f"{problem} graph.csv --truth out.csv")
    assert (found["errors"], found["scored_nodes"], found["ari"]) == (0, 6, 1)


@pytest.mark.parametrize(
    "text",
    [
        "Node;Camp\r\n"
        + "".join(f"{n};{c}\r\n" for n, c in zip(NAMES[::-1], "bbbBbaa", strict=True)),
        "camp\n0\n0\n1\n1\n1\n1\n1\n",
        "Far left\nFar left\nRight\nRight\nRight\nRight\nRight\n",
        "Far left\nFar left\nFar right\nFar right\nFar right\nFar right\nFar right\n",
    ],
)
def test_truth_files(summary, text):
    write("truth.txt", text)
    assert summary("communities graph.csv --truth truth.txt")["errors"] == 1


def test_truth_follows_the_largest_component(summary):
    write("graph.csv", "0 0\n1 2\n2 3\n3 4\n")
    np.save("truth.npy", [0, 0, 1, 0, 1])
    found = summary("maxcut graph.csv --largest-component --truth truth.npy")
    assert (found["nodes"], found["errors"]) == (4, 0)


def test_sync_names_components_and_scores_each_up_to_a_turn(summary):
    write("angles.csv", "a,b,-30\nc,b,60\nx,y,45\n")
    write("truth.csv", "node,angle\na,10\nb,40\nc,100\nx,245\ny,200\n")
    found = summary("sync angles.csv --angles degrees --truth truth.csv -o out.csv --plot a.svg")
    assert found["rms_error"] < 1e-3
    table = pd.read_csv("out.csv")
    assert table["component"].tolist() == [0, 0, 0, 1, 1]
    assert np.degrees(table["angle"]).tolist() == pytest.approx([0, 30, 90, 0, -45], abs=0.1)
    assert "Residuals" in Path("a.svg").read_text(encoding="utf-8")


def test_plot_draws_names_as_text(summary):
    summary("signed graph.csv --plot a.svg")
    assert "$b_$" in Path("a.svg").read_text(encoding="utf-8")


def test_not_converging_is_said(capsys):
    assert main(["communities", "graph.csv", "-k", "3", "--max-iterations", "1"]) == 0
    assert "NOT CONVERGED" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--output ./graph.csv", "already in use"),
        ("--output absent/out.csv", "folder that exists"),
        ("--plot picture.bmp", "ends in"),
        ("--truth camp", "neither a file nor a node attribute"),
        ("--truth short.txt", "2 values for 7 nodes"),
        ("--truth other.txt", "Line 2: the graph has no node 'g'"),
        ("--columns from,too", "no column 'too'"),
        ("--encoding klingon", "unknown encoding"),
    ],
)
def test_mistakes_are_refused_before_the_solve(capsys, options, message):
    write("short.txt", "0\n1\n")
    write("other.txt", "d,0\ng,1\n")
    with pytest.raises(InputError, match=message):
        main(["maxcut", "graph.csv", *options.split()])
    assert "Objective" not in capsys.readouterr().out
    assert Path("graph.csv").read_text(encoding="utf-8") == TRIANGLES


def test_truth_counted_from_another_base_is_refused():
    write("graph.csv", "1 2\n2 3\n")
    write("truth.txt", "0 0\n1 1\n2 0\n")
    with pytest.raises(InputError, match="counts from 0"):
        main(["maxcut", "graph.csv", "--truth", "truth.txt"])
