import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from sdpstudy import InputError
from sdpstudy.study.catalog import choices
from sdpstudy.study.config import load_study
from sdpstudy.study.layout import check_names


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("trails=3", "Did you mean 'trials'"),
        ("+trails=3", "Did you mean 'trials'"),
        ("trials=many", "trials"),
        ("trials=0", "trials must be a positive"),
        ("trials=1,2", "trials"),
        ("grid.q=1", "Choose from: n, p, noise"),
        ("grid.p=1.2", "p must be a probability"),
        ("grid.p=nan", "finite"),
        ("grid.p=[]", "grid.p is empty"),
        ("grid.p=", "grid.p is empty"),
        ("grid.p=0:1:0.1", "must be a number"),
        ("grid.p=0.1,,0.2", "Cannot read"),
        ("grid.n=2.5", "whole number"),
        ("grid.n=0,1", "No cell of the grid is possible: n must be at least 2"),
        ("grid.weights=1,2", "model.weights"),
        ("grid.path=a.txt", "model.path"),
        ("grid=3", "grid.NAME=VALUE"),
        ("model.p=0.3", "write grid.p="),
        ("model.path=absent.txt", "no file absent.txt"),
        ("model._target_=absent.Model", "Put absent.py beside"),
        ("model._target_=toy_model.Tyo", "Did you mean 'Toy'"),
        ("model._target_=pathlib.Path", "subclasses sdpstudy.Model"),
        ("solver=mosek", "auto, clarabel, scs"),
        ("solver.tol=2", "between 0 and 1"),
        ("solver.tolerance=0.1", "solver.tol"),
        ("cluster=pbs", "allocation, existing, local, serial, slurm"),
        ("cluster.queue=long", "Unknown cluster=local key"),
        ("cluster.workers=0", "positive"),
        ("failure_probability=5", "between 0 and 1"),
        ("+study=sbbm", "Did you mean"),
        ("+study=absent/mine.yaml", "no study file"),
        ("-m", "axis"),
        ("--force", "Unknown option"),
        ("trials", "key=value"),
        ("trials=1000000000", "too large to store"),
        ("grid.p=${range:0,1,1e-9}", "a range must have"),
        ("grid.p=range(0,1,0.0001) grid.n=range(2,9000)", "too many to store"),
    ],
)
def test_bad_input_exits_2_before_any_work(lab, arguments, words):
    status, output = lab.command(lab.study, *arguments.split())
    assert status == 2
    assert words in output
    assert not Path("results").exists()


@pytest.mark.parametrize(
    "spelling",
    ["0.3,0.1,0.2", "[0.1,0.2,0.3,0.30]", "range(0.1,0.35,0.1)", "${range:0.1,0.3,0.1}"],
)
def test_spellings_of_an_axis(lab, spelling):
    assert load_study([lab.study, f"grid.p={spelling}"]).grid.axes["p"] == [0.1, 0.2, 0.3]


def test_values_take_the_type_of_their_field(lab):
    grid = load_study([lab.study, "grid.n=1e2", "grid.p=1", "model.algorithms=mean"]).grid
    assert repr((grid.axes["n"], grid.axes["p"])) == "([100], [1.0])"
    assert grid.fixed["algorithms"] == ("mean",)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("grid: {n: 10:50:10}", "base 60"),
        ("grid: [1, 2", "line 1"),
        ("- a list", "not a study"),
        ("grid: {n: 3}", "names no model"),
        ("trails: 3", "Did you mean 'trials'"),
    ],
)
def test_bad_study_files(lab, text, words):
    Path("mine.yaml").write_text(text)
    with pytest.raises(InputError, match=words):
        load_study(["+study=mine.yaml"])


def test_a_users_study_wins_over_the_built_in_of_its_name(lab):
    Path("my model/study").mkdir()
    Path("my model/toy.yaml").rename("my model/study/ssbm.yaml")
    assert load_study(["--config-dir", "my model", "study=ssbm"]).model.name == "toy"


def test_a_study_file_may_extend_a_built_in_and_choose_groups(lab):
    Path("ssbm.yaml").write_text("defaults: [ssbm, _self_]\ngrid: {n: 33}\nsolver: scs")
    study = load_study(["+study=ssbm.yaml"])
    assert (study.grid.axes["n"], study.options.solver) == ([33], "scs")
    assert len(study.grid.axes["eta"]) > 1


def test_cfg_prints_the_configuration_and_runs_nothing(lab):
    status, output = lab.command(lab.study, "cluster=slurm", "trials=7", "--cfg", "job")
    config = yaml.safe_load(output)
    assert (status, config["trials"], config["cluster"]["walltime"]) == (0, 7, "01:00:00")
    assert not lab.calls()


def test_list_describes_every_study(lab):
    lines = [line.split(maxsplit=1) for line in lab.command("list")[1].splitlines()]
    assert [name for name, _ in lines] == list(choices("study"))


@pytest.mark.parametrize("name", ["method", "rank", "trial", "status", "a b"])
def test_names_that_would_clash_are_refused(name):
    with pytest.raises(InputError, match=f"Rename '{name}'"):
        check_names([name], [], {})


@pytest.mark.parametrize(
    "arguments", [["--help"], ["list"], ["+study=ssbm", "trails=3"], ["+study=ssbm", "grid.eta=2"]]
)
def test_quick_answers_import_nothing_heavy(arguments):
    code = f"import sys, sdpstudy.cli.main as m; m.main({arguments}); print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    heavy = {"numba", "scipy.sparse", "sklearn", "cvxpy", "xarray", "zarr", "dask", "pandas"}
    assert "sdpstudy.cli.main" in output
    assert not heavy & set(output.split())
