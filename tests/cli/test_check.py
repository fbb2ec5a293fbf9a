from pathlib import Path

import pytest

from sdpstudy.cli import check

EXAMPLE = Path(__file__).parents[2] / "workflows" / "peng_wei"


@pytest.mark.parametrize("study", ["ssbm_skewed", "sync"])
def test_a_built_in_study_passes(study, capsys):
    assert check.main([f"+study={study}", "grid.n=20"]) == 0
    assert "keeps the contract" in capsys.readouterr().out


def test_a_wrong_expectation_is_explained(tmp_path, capsys):
    source = (EXAMPLE / "peng_wei.py").read_text(encoding="utf-8")
    forgetful = source.replace(" + self.dimension * np.eye(self.n)", "")
    (tmp_path / "forgetful.py").write_text(forgetful, encoding="utf-8")
    (tmp_path / "study.yaml").write_text(
        "# @package _global_\nmodel: {_target_: forgetful.GaussianMixture}\ngrid: {n: 12}\n"
    )
    assert check.main([f"+study={tmp_path / 'study.yaml'}"]) == 1
    printed = capsys.readouterr().out
    assert "FAILED  the sample mean matches the expectation" in printed
    assert "not centred on the diagonal" in printed
