import os
import random
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import sdpstudy
from sdpstudy.study.backlog import Backlog
from sdpstudy.study.files import beside
from sdpstudy.study.trials import Outcome, Results

LONG = ["cluster.workers=2", "grid.pause=0.05", "trials=120"]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=30)), st.randoms())
def test_every_pending_trial_is_handed_out_once(pending, rng):
    backlog, seen = Backlog(pending), []
    while backlog:
        batch = backlog.take(rng.randint(1, 4))
        count = rng.randint(1, len(batch.trials))
        seconds = [rng.choice([1e-4, 0.1, 3.0])] * count
        results = Results.of(batch.trials, [Outcome(1, [0.0])] * count, seconds, 1)
        backlog.finish(batch, results)
        seen += results.trials.tolist()
    assert sorted(seen) == np.flatnonzero(pending).tolist()
    assert not backlog.work_left()


def test_the_command_runs_a_users_file_on_local_workers(lab):
    process = lab.start("cluster.workers=2", "grid.n=1,5", "report=true")
    status, output = lab.finish(process)
    assert status == 0, output
    for words in ("p = 0.2, 0.6", "Skipping 2 impossible", "12 of 12 trials done", "Report: "):
        assert words in output
    assert not any(noise in output for noise in ("Warning", "distributed", "Traceback"))
    assert process.pid not in {pid for pid, *_ in lab.calls()}
    lab.assert_undisturbed("grid.n=1,5")


def test_a_model_defined_in_an_unguarded_script(lab):
    script = """
        import functools, os
        from dataclasses import dataclass
        import sdpstudy, threadpoolctl

        @functools.cache
        def shared(n):
            return 10 * n

        @dataclass(frozen=True)
        class Mine(sdpstudy.Model):
            name, headline = "mine", "x"
            n: int

            @functools.cached_property
            def prepared(self):
                return shared(self.n)

            def outputs(self, options):
                return [sdpstudy.Output(name, name) for name in ("x", "pid", "threads")]

            def trial(self, streams, options):
                threads = max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
                return sdpstudy.Record({"x": self.prepared, "pid": os.getpid(), "threads": threads})

        os.environ["OPENBLAS_NUM_THREADS"] = "2"
        results = sdpstudy.run(Mine, {"n": range(1, 3)}, trials=2, report=False)
        print(results.x.values.tolist(), results.threads.max().item(), os.getpid() in results.pid)
        print(os.environ["OPENBLAS_NUM_THREADS"])
    """
    Path("script.py").write_text(textwrap.dedent(script))
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, timeout=90)
    assert (done.stdout, done.stderr) == ("[[10.0, 10.0], [20.0, 20.0]] 1.0 False\n2\n", "")


@pytest.mark.slow
def test_a_model_defined_in_a_notebook(lab):
    import nbformat
    from nbclient import NotebookClient

    cells = [
        Path("my model/toy_model.py").read_text(),
        "import sdpstudy\n"
        "sdpstudy.run(Toy, grid={'p': [0.2, 0.6]}, trials=3, report=False)\n"
        "sdpstudy.run(Toy, grid={'p': [0.2, 0.6]}, trials=6, report=False);",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=120).execute()
    assert notebook.cells[1].outputs == []
    lab.assert_undisturbed()


@pytest.mark.parametrize(
    ("fault", "arguments", "cause"),
    [
        ("raise", ["cluster=serial"], "ZeroDivisionError: no luck"),
        pytest.param(
            "hang", ["cluster=serial", "trial_timeout=1"], "ran past", marks=pytest.mark.slow
        ),
        pytest.param("raise", [], "ZeroDivisionError: no luck", marks=pytest.mark.slow),
        pytest.param("hang", ["trial_timeout=1"], "trial_timeout=1", marks=pytest.mark.slow),
        pytest.param("die", [], "killed by SIGKILL", marks=pytest.mark.slow),
        pytest.param("die", ["cluster.workers=1"], "killed by SIGKILL", marks=pytest.mark.slow),
    ],
)
def test_a_bad_trial_fails_alone_and_can_be_retried(lab, fault, arguments, cause):
    Path(fault).touch()
    status, output = lab.finish(lab.start(*arguments))
    assert status == 1
    assert "11 of 12 trials done" in output
    assert cause in output
    assert "distributed" not in output
    report = lab.command("status", str(lab.store))[1]
    assert "1 trial failed like p=0.2 trial=2" in report
    assert cause in report

    Path(fault).unlink()
    assert lab.command(lab.study, "cluster=serial")[0] == 1
    assert lab.command(lab.study, "cluster=serial", "retry_failed=true")[0] == 0
    lab.assert_undisturbed()
    with xr.open_zarr(lab.store) as plain:
        assert set(plain.traceback.values.ravel()) == {""}


def test_a_worker_with_another_sdpstudy_computes_nothing(lab, monkeypatch):
    monkeypatch.setattr("sdpstudy.study.trials.package_digest", lambda: b"another")
    with pytest.raises(sdpstudy.RunStopped, match="another version of sdpstudy"):
        lab.run("trial_timeout=60")
    assert not lab.calls()


def test_a_study_in_which_everything_fails_stops_early(lab):
    Path("raise-always").touch()
    with pytest.raises(sdpstudy.RunStopped, match=r"(?s)all failed.*ZeroDivisionError"):
        lab.run("trials=1000")
    assert len(lab.calls()) == 20
    Path("raise-always").unlink()
    lab.run("seed=1")  # a store with no result in it does not refuse other settings
    lab.assert_undisturbed("seed=1")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"draw": sample[0],', "", "its record lacks it"),
        ('"draw": sample[0]', '"draw": sample', r"shape \(\), but is float64 with shape \(5,\)"),
        ('"draw": sample[0]', '"draw": 1j * sample[0]', "should be real"),
        ('rng = streams("noise")', "raise SystemExit(0)", "SystemExit"),
    ],
)
def test_a_bad_record_is_a_failure_with_its_cause(lab, old, new, cause):
    source = Path("my model/toy_model.py")
    source.write_text(source.read_text().replace(old, new))
    with pytest.raises(sdpstudy.RunStopped, match=cause):
        lab.run()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "send", "arguments"),
    [
        (signal.SIGINT, os.killpg, LONG),
        (signal.SIGINT, os.killpg, ["cluster=serial", *LONG[1:]]),
        (signal.SIGTERM, os.kill, LONG),
        (signal.SIGTERM, os.killpg, [*LONG, "trial_timeout=60"]),
        (signal.SIGKILL, os.kill, LONG),
        (signal.SIGKILL, os.kill, [*LONG, "trial_timeout=60"]),
    ],
)
def test_an_interrupted_run_loses_little_and_leaves_no_process(lab, number, send, arguments):
    process = lab.start(*arguments, "trials=1000")
    lab.wait(lambda: lab.calls() and time.time() - lab.calls()[0][2] > 5)
    family = psutil.Process(process.pid).children(recursive=True)
    send(process.pid, number)
    stopped = time.time()
    status, output = lab.finish(process)
    lab.wait_until_gone(family)

    assert "Traceback" not in output
    if number != signal.SIGKILL:
        assert status == 128 + number
        assert f"To resume, run\n  python -m sdpstudy '{lab.study}' {arguments[0]}" in output
        assert "Warning" not in output
    saved = sdpstudy.open_results(lab.store).draw.to_series().dropna().index
    old = {name for _, name, at, _ in lab.calls() if at < stopped - 4.5}
    assert old
    assert old <= {f"5/{p}/{trial}" for p, trial in saved}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "sleep", lambda _: None)
        lab.run("grid.pause=0.05", "trials=1000")
    lab.assert_undisturbed("trials=1000")


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_a_running_trial(lab):
    Path("hang").touch()
    process = lab.start()
    lab.wait(lambda: any(name == "5/0.2/2" for _, name, *_ in lab.calls()))
    family = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    assert lab.finish(process)[0] == 130
    lab.wait_until_gone(family)


@pytest.mark.slow
def test_kill_9_at_random_moments_also_while_the_store_grows(lab):
    rng, draft = random.Random(0), beside(lab.store, "draft")
    lab.run()
    for attempt in range(1, 11):
        done_before = sdpstudy.open_results(lab.store).draw.count()
        process = lab.start("cluster=serial", f"trials={2000 * attempt}")
        lab.wait(lambda: not draft.exists())
        lab.wait(draft.exists)
        time.sleep(rng.uniform(0, 0.15 if attempt % 2 else 1.0))
        process.kill()
        lab.finish(process)
        assert sdpstudy.open_results(lab.store).draw.count() >= done_before
    lab.run("trials=20000")
    lab.assert_undisturbed("trials=20000")


@pytest.mark.slow
def test_a_killed_worker_an_edited_file_and_a_second_run_disturb_nothing(lab):
    process = lab.start(*LONG)
    lab.wait_for_calls(20)
    assert f"process {process.pid}" in lab.command(lab.study)[1]
    assert "Running, with" in lab.command("status", str(lab.store))[1]
    source = Path("my model/toy_model.py")
    original = source.read_text()
    source.write_text(original.replace("self.p + rng", "rng"))
    os.kill(lab.calls()[-1][0], signal.SIGKILL)
    status, output = lab.finish(process)
    assert status == 0, output
    assert "distributed" not in output
    source.write_text(original)
    lab.assert_undisturbed("trials=120")
