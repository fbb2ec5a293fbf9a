"""`plan` and `replay`."""

import re
from pathlib import Path

import numpy as np
import pytest

import sdpstudy
from sdpstudy.study.plan import Plan
from sdpstudy.study.store import Store


def test_plan_counts_what_is_left_and_stores_nothing(lab):
    lab.run("grid.pause=0.05", "trials=2")
    before = lab.snapshot()
    arguments = [lab.study, "grid.pause=0.05", "grid.p=0.2,0.3", "grid.n=1,5", "trials=36001"]
    status, output = lab.command("plan", *arguments, "--seconds", "0.2")
    assert status == 0
    assert "Trials left: 72,000 of 72,002" in output
    assert float(re.search(r"CPU hours: +([\d.]+)", output)[1]) >= 1  # 72,000 pauses of 0.05 s
    assert float(re.search(r"Peak memory: ([\d.]+)", output)[1]) > 0.01
    assert re.search(r"sbatch --ntasks=\d+ --mem-per-cpu=\d+M --time=\S+ slurm/launch.sh", output)
    assert lab.snapshot() == before


def test_suggested_flags_cover_the_work():
    plan = Plan(3600, np.array([100.0, 100.0]), [], peak_bytes=2.4e9)
    assert plan.cpu_seconds == 100 * 3600
    assert plan.sbatch_flags() == ["--ntasks=200", "--mem-per-cpu=4096M", "--time=0:50:00"]


def test_replay_checks_a_trial_and_returns_its_details(lab):
    results = lab.run("grid.n=3,4", "fixed_point=true", "seed=3")
    replay = sdpstudy.replay(lab.store, "my model/toy.yaml", p=0.4 + 0.2, n=4, trial=5)
    assert replay.matches
    assert replay.details["sample"][0] == results.draw.sel(p=0.6, n=4, trial=5)
    assert "late" in replay.stored

    where = ["replay", str(lab.store), lab.study, "p=.60", "n=4", "trial=5"]
    assert lab.command(*where)[0] == 0
    Store.open(lab.store, "r+").write("draw", np.array([3]), np.array([5]), np.array([9.0]))
    status, output = lab.command(*where)
    assert status == 1
    assert "draw: 9 in the store" in output


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("trial=1", "Give a value for p. Choose from: 0.2, 0.6"),
        ("p=0.3 trial=1", "no p=0.3"),
        ("p=0.2 trial=6", "no trial=6"),
        ("q=0.2 trial=1", "Unknown axis 'q'"),
    ],
)
def test_replay_names_the_valid_choices(lab, where, words):
    lab.run()
    status, output = lab.command("replay", str(lab.store), lab.study, *where.split())
    assert status == 2
    assert words in output


def test_replay_never_imports_what_a_store_names(lab):
    lab.run()
    with pytest.raises(sdpstudy.InputError, match="not a built-in model"):
        sdpstudy.replay(lab.store, p=0.2, trial=0)


def test_replaying_a_failed_trial_raises_its_error(lab):
    Path("raise").touch()
    with pytest.warns(RuntimeWarning, match="failed"):
        lab.run()
    with pytest.raises(ZeroDivisionError):
        sdpstudy.replay(lab.store, "my model/toy.yaml", p=0.2, trial=2)


@pytest.mark.slow
def test_a_built_in_trial_from_a_worker_replays_with_its_matrices(lab):
    arguments = ["+study=ssbm", "grid.n=30", "grid.eta=0.2", "grid.delta=0.4,1", "trials=2"]
    assert lab.finish(lab.start(*arguments, "report=false"))[0] == 0
    replay = sdpstudy.replay("results/ssbm.zarr", delta=0.4, trial=1)
    assert replay.matches
    assert replay.details["solution"].Z.shape == replay.details["draw"].cost.shape == (30, 30)
