import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import sdpstudy
from sdpstudy import InputError, Output
from sdpstudy.study import layout
from sdpstudy.study.files import beside, locked
from sdpstudy.study.store import Store


def test_plain_xarray_reads_the_same_values(lab):
    results = lab.run("grid.n=1,4", "grid.noise=a,laplace")
    with xr.open_zarr(lab.store) as plain:
        assert plain.error.dims == ("p", "n", "noise", "trial", "algorithm")
        assert plain.error.attrs["better"] == "lower"
        assert plain.pause.item() == 0
        assert "pause" in plain.coords
        chosen = {"n": 4, "noise": "laplace", "algorithm": "spectral"}
        np.testing.assert_array_equal(plain.error.sel(chosen), results.error.sel(chosen))
    assert (results.status.sel(n=1) == 4).all()
    assert results.draw.sel(n=1).isnull().all()
    assert results.draw.sel(n=4).notnull().all()


def test_each_trial_lands_in_its_own_place(lab, monkeypatch):
    monkeypatch.setattr(layout, "CHUNK_VALUES", 8)
    results = lab.run("grid.n=3,4,7", "trials=5")
    from toy_model import Toy

    for (i, j, trial), stored in np.ndenumerate(results.draw.values):
        model = Toy(p=results.p.item(i), n=results.n.item(j))
        assert stored == model.p + model.streams(0, trial)("noise").random()
    np.testing.assert_array_equal(results.status == 2, results.draw >= 1.4)


def test_draws_are_pinned(lab):
    """If this fails, old stores no longer hold the trials that a new run would add to them."""
    results = lab.run("seed=7", "trials=2", "grid.n=9")
    assert results.draw.values.round(12).tolist() == [
        [0.637362539687, 1.035919806527],
        [1.377645459392, 1.207631640437],
    ]


def test_running_again_changes_nothing_and_starts_no_cluster(lab, monkeypatch):
    lab.run()
    before, calls = lab.snapshot(), lab.calls()
    lab.run()
    assert lab.snapshot() == before
    monkeypatch.setattr("sdpstudy.study.clusters.connect", None)
    lab.run("cluster=local")
    assert lab.calls() == calls


def test_growing_step_by_step_equals_one_run(lab):
    lab.run("trials=2")
    lab.run("grid.p=0.4,0", "grid.n=3,5")
    lab.run("grid.noise=a,normal", "fixed_point=true", "trials=1")
    whole = ["grid.p=0,0.2,0.4,0.6", "grid.n=3,5", "grid.noise=a,normal", "fixed_point=true"]
    lab.run(*whole)
    lab.assert_undisturbed(*whole)


def test_only_missing_trials_run_and_asking_for_less_deletes_nothing(lab):
    lab.run()
    lab.run("grid.p=0.2,0.3", "trials=7")
    assert len(lab.calls()) == 12 + 1 + 7
    part = lab.run("grid.p=0.3", "trials=2")
    assert dict(part.sizes) == {"trial": 2, "algorithm": 2}
    assert sdpstudy.open_results(lab.store).draw.count() == 20
    assert "2 of 2 trials done" in lab.command("status", str(lab.store))[1]


def test_a_late_output_is_filled_in_without_touching_the_others(lab):
    lab.run()
    marker = np.array([123.0])
    Store.open(lab.store, "r+").write("draw", np.array([0]), np.array([0]), marker)
    results = lab.run("fixed_point=true")
    assert results.late.notnull().all()
    assert results.draw.values[0, 0] == 123
    lab.run("fixed_point=true")
    lab.run()
    assert len(lab.calls()) == 24


def test_a_trial_that_fails_to_gain_an_output_keeps_its_results(lab):
    before = lab.run()
    Path("raise").touch()
    with pytest.warns(RuntimeWarning, match="no luck"):
        after = lab.run("fixed_point=true")
    xr.testing.assert_equal(after.drop_vars("late"), before)
    assert "no luck" in lab.command("status", str(lab.store))[1]
    Path("raise").unlink()
    lab.run("fixed_point=true")
    lab.assert_undisturbed("fixed_point=true")


def test_values_without_a_status_are_masked(lab):
    lab.run()
    Store.open(lab.store, "r+").write("status", np.array([1]), np.array([3]), np.array([0]))
    assert np.isnan(sdpstudy.open_results(lab.store).draw.values[1, 3])


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ("seed=1", "seed: 0 in the store, 1 now"),
        ("solver=scs", "solver:"),
        ("solver.tol=0.01", "solver.tol:"),
        ("model.weights=1,2", "model.weights:"),
        ("model.algorithms=mean", "model.algorithms:"),
        ("model.n=6", "model.n:"),
    ],
)
def test_unlike_trials_are_refused_with_a_command_for_a_new_store(lab, change, key):
    lab.run()
    before = lab.snapshot()
    status, output = lab.command(lab.study, change)
    assert status == 2
    assert key in output
    assert f"'{lab.study}' {change} store=results/toy-2.zarr" in output
    assert lab.snapshot() == before


def test_a_parameter_may_move_between_model_and_grid(lab):
    lab.run("model.n=6")
    lab.run("grid.n=6,7")
    lab.run("model.n=7")
    assert len(lab.calls()) == 24
    lab.assert_undisturbed("grid.n=6,7")


def test_a_file_counts_by_its_content(lab):
    for name in ("é (1), copy.txt", "b.txt"):
        Path(name).write_text("1 2")
        lab.run(f"model.path={name}")
    assert len(lab.calls()) == 12
    Path("b.txt").write_text("1 3")
    with pytest.raises(InputError, match=r"model\.path"):
        lab.run("model.path=b.txt")


def test_changed_source_is_refused_only_if_a_replay_differs(lab):
    lab.run()
    source = Path("my model/toy_model.py")
    source.write_text(source.read_text() + "# a comment\n")
    lab.run()
    assert len(lab.calls()) == 13
    source.write_text(source.read_text().replace("self.p + rng", "self.p + 1.001 * rng"))
    with pytest.raises(InputError, match=r"(?s)the code has changed.*draw: "):
        lab.run("trials=7")


@pytest.mark.parametrize("damage", ["emptied", "flipped", "deleted"])
@pytest.mark.parametrize("arguments", [[], ["trials=7"]])
def test_a_damaged_chunk_is_named_and_nothing_is_overwritten(lab, damage, arguments):
    lab.run()
    chunk = lab.store / "draw/c/0/0"
    content = bytearray(chunk.read_bytes())
    content[30] ^= 1
    chunk.write_bytes(content if damage == "flipped" else b"")
    if damage == "deleted":
        chunk.unlink()
    before = lab.snapshot()
    status, output = lab.command(lab.study, *arguments)
    assert (status, lab.snapshot()) == (2, before)
    assert "damaged: 'draw'" in output


def test_a_newer_format_is_refused(lab):
    lab.run()
    metadata = json.loads((lab.store / "zarr.json").read_text())
    metadata["attributes"]["format_version"] = 2
    (lab.store / "zarr.json").write_text(json.dumps(metadata))
    before = lab.snapshot()
    with pytest.raises(InputError, match="Upgrade sdpstudy"):
        lab.run()
    assert lab.snapshot() == before


@pytest.mark.parametrize("store", ["my model", "my model/toy.yaml", "other.zarr", "."])
def test_a_path_that_holds_something_else_is_left_alone(lab, store):
    xr.Dataset({"x": ("i", [1])}).to_zarr("other.zarr", consolidated=False)
    lab.command(lab.study, "--cfg", "job")
    before = [file for file in Path().rglob("*") if "__pycache__" not in file.parts]
    with pytest.raises(InputError, match="not an sdpstudy store"):
        lab.run(f"store={store}")
    assert [file for file in Path().rglob("*") if "__pycache__" not in file.parts] == before


def test_growth_never_drops_a_users_file(lab):
    lab.run()
    (lab.store / "notes.txt").touch()
    with pytest.raises(InputError, match=r"notes\.txt"):
        lab.run("trials=7")


@pytest.mark.parametrize("state", ["draft", "between renames", "after renames"])
def test_a_half_done_swap_is_read_and_mended(lab, state):
    expected = lab.run()
    shutil.copytree(lab.store, beside(lab.store, "draft"))
    if state == "between renames":
        lab.store.rename(beside(lab.store, "previous"))
    if state == "after renames":
        beside(lab.store, "draft").rename(beside(lab.store, "previous"))
    xr.testing.assert_equal(sdpstudy.open_results(lab.store), expected)
    lab.run()
    assert len(lab.calls()) == 12
    assert os.listdir("results") == ["toy.zarr"]


def test_a_second_run_is_refused(lab):
    with locked(lab.store), pytest.raises(InputError, match=f"process {os.getpid()}"):
        lab.run()
    lab.run()


def test_a_run_on_another_host_is_respected_until_it_falls_silent(lab):
    lock = beside(lab.store, "lock")
    lock.parent.mkdir()
    lock.write_text(json.dumps({"host": "node7", "pid": 1, "job": "42", "restarts": 0}))
    with pytest.raises(InputError, match=r"node7 \(Slurm job 42\)"):
        lab.run()
    os.utime(lock, (time.time() - 100,) * 2)
    lab.run()


@pytest.mark.slow
@pytest.mark.parametrize("room", [0.3, 1.2], ids=["at the start", "while running"])
def test_a_full_disk(lab, room):
    Path("results").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", "results"]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small file system needs root")
    try:
        lab.run()
        _, used, free = shutil.disk_usage("results")
        Path("results/ballast").write_bytes(bytes(free - int(room * used)))
        status, output = lab.command(lab.study, "cluster=serial", "trials=9000")
        assert status == 1
        assert "No space left on device" in output
        assert ("Running" in output) == (room > 1)
        assert sdpstudy.open_results(lab.store).draw.count() >= 12
        Path("results/ballast").unlink()
        lab.run("trials=9000")
        lab.assert_undisturbed("trials=9000")
    finally:
        subprocess.run(["umount", "results"], check=True)


def test_a_million_trials_with_many_scores_need_few_files():
    outputs = {f"x{i}": Output(f"x{i}", "", ("algorithm", "stage") * (i < 3)) for i in range(20)}
    labels = {"algorithm": list("abcdefg"), "stage": ["before", "after"]}
    plan = layout.Layout({"a": list(range(100)), "b": list(range(50))}, 200, outputs, labels)
    chunks = [
        np.ceil(np.divide(list(plan.sizes_of(name).values()), plan.chunks_of(name))).prod()
        for name in (*outputs, *layout.BOOKKEEPING)
    ]
    assert sum(chunks) < 1900
