import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sdpstudy import analysis, check_model, open_results
from sdpstudy.streams import generator

EXAMPLE = Path(__file__).parents[2] / "workflows" / "peng_wei" / "peng_wei.py"


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(EXAMPLE))


def test_the_model_keeps_the_contract(example):
    checks = check_model(example["GaussianMixture"](n=13))
    assert [check.failure for check in checks] == [None] * 8


@pytest.mark.parametrize(("n", "k", "rank"), [(3, 2, 1), (10, 4, 2), (10, 2, 10)])
def test_repair_makes_any_factor_feasible(example, n, k, rank):
    constraint = example["PengWei"](k)
    factor = constraint.repair(generator(0).standard_normal((n, rank)))
    assert constraint.violation(factor @ factor.T) < 1e-12


@pytest.mark.slow
def test_from_init_to_a_report_on_local_workers(example, tmp_path):
    for command in (
        "init mine",
        "check +study=mine/peng_wei.yaml",
        "+study=mine/peng_wei.yaml grid.n=15 grid.separation=2,12 trials=3 cluster.workers=1",
    ):
        arguments = [sys.executable, "-m", "sdpstudy", *command.split()]
        subprocess.run(arguments, cwd=tmp_path, check=True, capture_output=True)

    results = open_results(tmp_path / "results" / "peng_wei.zarr")
    assert (results.certified == 1).all()
    assert (results.misclassified.sel(separation=12) == 0).all()
    assert np.all((2 * results.excess_risk <= results.fixed_point).sel(separation=2))
    verdicts = analysis.verdicts(results, model=example["GaussianMixture"])
    assert (verdicts.verdict.sel(bound="2k‖W‖") == "not contradicted").all()
    assert "2k‖W‖" in next(tmp_path.rglob("*.html")).read_text(encoding="utf-8")
