import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from sdpstudy.problems import BUILT_IN
from sdpstudy.study.config import load_study

SCRIPT = Path(__file__).parents[2] / "workflows" / "audit_bounds.py"


def test_every_kind_of_bound_has_a_valid_study():
    audits = runpy.run_path(str(SCRIPT))["AUDITS"].values()
    models = {load_study(f"+study={audit}".split()).model.name for audit in audits}
    assert models == set(BUILT_IN) - {"maxcut"}  # whose bounds are those of maxcut_graph


@pytest.mark.slow
def test_the_documented_counterexamples_reproduce(tmp_path):
    arguments = [
        "--only=eq9",
        "--only=theorem8",
        "--only",
        "theorem3",
        "trials=4",
        "cluster=serial",
    ]
    printed = subprocess.check_output([sys.executable, SCRIPT, *arguments], cwd=tmp_path, text=True)
    table = pd.read_csv(tmp_path / "results" / "audit" / "verdicts.csv")
    violated = table[table.violated > 0]
    assert set(violated.standing) == {"printed"}
    assert {"eq. (9)", "Theorem 8"} <= set(violated.source)
    assert "up to c₀ = 9.9, and 0 of 4 draws are exact" in printed
