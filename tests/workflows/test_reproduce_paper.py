import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import sdpstudy

SCRIPT = Path(__file__).parents[2] / "workflows" / "reproduce_paper.py"


@pytest.mark.slow
def test_one_page_shows_what_ran_and_what_was_skipped(tmp_path):
    def reproduce(*words):
        command = [sys.executable, SCRIPT, *words, "cluster=serial", "trials=3"]
        finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert not finished.stderr
        return finished.stdout

    (tmp_path / "means.csv").write_text(
        "figure,method,stage,noise,density,metric,value\n"
        "maxcut,sdp,,0.3,1.0,ari,1.0\nmaxcut,sdp,,0.35,1.0,ari,0.2\nmaxcut,sdp,,0.9,1.0,ari,0.5\n"
    )
    small = ["grid.n=40", "grid.eta=0.3,0.35", "grid.delta=0.5,1"]
    chosen = ["--only", "ssbm", "--only", "maxcut", "--only", "g53"]
    printed = reproduce("--published", "means.csv", *chosen, *small)
    assert "Skipping G53" in printed
    assert "1 of 2 published means" in printed
    folder = tmp_path / "results" / "paper"
    assert pd.read_csv(folder / "paper" / "maxcut_comparison.csv").ours.tolist() == [1, 1]
    assert "--g53 PATH" in (folder / "paper.html").read_text()

    (tmp_path / "square.txt").write_text("4 4\n1 2 1\n2 3 1\n3 4 1\n4 1 1\n")
    reproduce("--only", "g53", "--g53", "square.txt")
    assert sdpstudy.open_results(folder / "g53.zarr").cut.sel(delta=1).mean() == 4
    page = (folder / "paper.html").read_text()
    assert "--g53 PATH" not in page
    assert page.count("<img") == 5
