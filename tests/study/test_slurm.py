"""Both routes on a real Slurm, whose two nodes are separate network namespaces."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from sdpstudy.study.files import beside

SLURM = Path(__file__).parents[2] / "slurm"
ON_CLUSTER = [str(SLURM / "local-cluster.sh"), "run"]
CAN_START = os.geteuid() == 0 and all(map(shutil.which, ["slurmctld", "slurmd", "munged", "ip"]))
REQUIRED = bool(os.environ.get("SDPSTUDY_REQUIRE_SLURM"))

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (CAN_START or REQUIRED), reason="needs root, slurm-wlm, munge and ip"),
]


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with tempfile.TemporaryDirectory() as state, pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOCAL_SLURM_DIR", state)
        patch.setenv("SDPSTUDY_PYTHON", sys.executable)
        subprocess.run([ON_CLUSTER[0], "up"], check=True)
        try:
            yield
        finally:
            subprocess.run([ON_CLUSTER[0], "down"], check=True)


def slurm(*command):
    return subprocess.check_output([*ON_CLUSTER, *map(str, command)], text=True).strip()


def queued():
    return slurm("squeue", "--noheader", "--format=%A").split()


def submit(lab, flags, *overrides):
    return slurm("sbatch", "--parsable", *flags, SLURM / "launch.sh", lab.study, *overrides)


def outcome(lab, job):
    lab.wait(lambda: not queued(), 240)
    return slurm("scontrol", "show", "job", job), Path(f"slurm-{job}.out").read_text()


def test_one_allocation_across_two_hosts(lab):
    flags = ["--nodes=2", "--ntasks-per-node=1", "--mem=2G"]
    job = submit(lab, flags, "grid.pause=0.1", "trials=120")
    lab.wait(lambda: len({network for *_, network in lab.calls()}) == 2)

    keys = beside(lab.store, "keys")
    assert [path.stat().st_mode & 0o077 for path in (keys, *keys.iterdir())] == [0, 0, 0]
    sockets = [line.split()[3] for line in slurm("ss", "-ltnpH").splitlines() if "python" in line]
    exposed = {f"10.77.0.1:{s.rpartition(':')[2]}" for s in sockets if not s.startswith("127.")}
    answers = slurm(sys.executable, Path(__file__).with_name("probe.py"), *exposed).split()
    assert answers == ["refused"] * 3  # the scheduler, and this node's nanny and worker

    os.kill(lab.calls()[-1][0], signal.SIGKILL)
    state, log = outcome(lab, job)
    assert "JobState=COMPLETED" in state, log
    assert "240 of 240 trials done" in log
    assert "Traceback" not in log
    assert not keys.exists()
    lab.assert_undisturbed("trials=120")


def test_a_job_saves_and_requeues_itself_at_the_warning_of_its_time_limit(lab, monkeypatch):
    monkeypatch.delenv("SDPSTUDY_PYTHON")
    Path(".venv/bin").mkdir(parents=True)
    Path(".venv/bin/python").write_text(f'#!/bin/sh\ntouch used\nexec "{sys.executable}" "$@"')
    Path(".venv/bin/python").chmod(0o755)
    job = submit(lab, [], "grid.pause=0.05", "trials=100")
    lab.wait_for_calls(80)
    assert len({pid for pid, *_ in lab.calls()}) == 2
    slurm("scancel", "--batch", "--signal=USR1", job)
    state, log = outcome(lab, job)
    assert "JobState=COMPLETED" in state, log
    assert "Restarts=1" in state
    assert "Requeueing" in log
    assert len(lab.calls()) < 200 + 60
    assert Path("used").exists()
    lab.assert_undisturbed("trials=100")


def test_a_job_without_progress_is_not_requeued(lab):
    job = submit(lab, ["--ntasks=1"], "grid.pause=600")
    lab.wait_for_calls(1)
    slurm("scancel", "--batch", "--signal=USR1", job)
    state, log = outcome(lab, job)
    assert "JobState=FAILED" in state
    assert "Restarts=0" in state
    assert "Raise --time" in log


def test_a_job_whose_workers_are_gone_says_so(lab):
    job = submit(lab, ["--ntasks=1"], "grid.pause=0.1", "trials=5000")
    lab.wait_for_calls(5)
    slurm("scancel", f"{job}.0")
    state, log = outcome(lab, job)
    assert "JobState=FAILED" in state
    assert "No workers are left" in log
    assert "To resume" in log


def test_cancelled_worker_jobs_are_replaced(lab):
    options = ["cluster=slurm", "cluster.workers=2", "cluster.cores=2", "cluster.interface=cable"]
    options += ["cluster.job_extra_directives=['--nodelist=n2']", "store=my results/toy.zarr"]
    lab.store = Path("my results/toy.zarr")
    process = lab.start(*options, "grid.pause=0.05", "trials=80", prefix=ON_CLUSTER)
    lab.wait_for_calls(30)
    slurm("scancel", *queued())
    status, output = lab.finish(process)
    assert status == 0, output
    assert len(list(Path("my results/toy-logs").iterdir())) == 2
    lab.wait(lambda: not queued())
    lab.assert_undisturbed("trials=80")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_worker_jobs_end_with_their_driver(lab, number):
    options = ["cluster=slurm", "cluster.workers=1", "grid.pause=0.1", "trials=5000"]
    process = lab.start(*options, prefix=ON_CLUSTER)
    lab.wait_for_calls(5)
    worker = psutil.Process(lab.calls()[0][0])
    os.killpg(process.pid, number)
    assert lab.finish(process)[0] == (130 if number == signal.SIGINT else -9)
    lab.wait_until_gone([worker])
    lab.wait(lambda: not queued())


def test_jobs_that_never_work_are_not_submitted_for_ever(lab):
    options = ["cluster=slurm", "cluster.workers=1", "cluster.job_script_prologue=['exit 1']"]
    status, output = lab.finish(lab.start(*options, prefix=ON_CLUSTER))
    assert status == 1
    assert "3 jobs in a row ended without a result" in output


def test_a_job_that_slurm_rejects_is_bad_input(lab):
    process = lab.start("cluster=slurm", "cluster.queue=absent", prefix=ON_CLUSTER)
    status, output = lab.finish(process)
    assert status == 2
    assert "nvalid partition" in output
