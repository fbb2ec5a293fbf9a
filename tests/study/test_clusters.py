import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from sdpstudy.study import resources
from sdpstudy.study.config import load_study


@contextmanager
def users_cluster(workers):
    """A scheduler on loopback, with two-threaded workers that no nanny would restart."""
    where = ["--scheduler-file", "scheduler.json", "--host", "127.0.0.1"]
    where += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [["distributed.cli.dask_scheduler", "--port", "0"]]
    commands += [["distributed.cli.dask_worker", "--no-nanny", "--nthreads", "2"]] * workers
    processes = [
        subprocess.Popen([sys.executable, "-m", *command, *where], stderr=subprocess.DEVNULL)
        for command in commands
    ]
    try:
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def listening(pid):
    family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    return [c.laddr for p in family for c in p.net_connections() if c.status == "LISTEN"]


@pytest.mark.slow
def test_a_local_cluster_stays_on_loopback_and_refuses_a_client_without_the_key(lab):
    process = lab.start("grid.pause=0.1", "trials=5000")
    lab.wait_for_calls(10)
    addresses = listening(process.pid)
    assert {address.ip for address in addresses} == {"127.0.0.1"}
    probe = Path(__file__).with_name("probe.py")
    targets = [f"{ip}:{port}" for ip, port in addresses]
    answers = subprocess.check_output([sys.executable, probe, *targets], text=True).split()
    assert set(answers) == {"refused", "http"}


@pytest.mark.slow
def test_the_dashboard_is_one_option_away(lab):
    pytest.importorskip("bokeh")
    process = lab.start("grid.pause=0.1", "trials=5000", "cluster.dashboard=true")
    link = next(line for line in process.stdout if line.startswith("Dashboard")).split()[1]
    assert link.startswith("http://127.0.0.1:")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(link) as page:
        assert b"bokeh" in page.read().lower()
    assert {address.ip for address in listening(process.pid)} == {"127.0.0.1"}


@pytest.mark.slow
def test_an_existing_cluster_is_used_and_left_running(lab):
    Path("die").touch()
    with users_cluster(workers=1) as processes:
        lab.wait(Path("scheduler.json").exists)
        status, output = lab.finish(lab.start("cluster=existing", "cluster.address=scheduler.json"))
        assert (status, "11 of 12 trials done" in output) == (1, True)

        Path("die").unlink()
        script = (
            "import distributed, sdpstudy\n"
            "client = distributed.Client(scheduler_file='scheduler.json')\n"
            "sdpstudy.run('my model/toy.yaml', client=client, retry_failed=True)\n"
            "assert client.submit(abs, -1).result() == 1"
        )
        subprocess.run([sys.executable, "-c", script], check=True, timeout=90)
        assert [process.poll() for process in processes] == [None, None]
        assert psutil.Process(processes[1].pid).children() == []
    lab.assert_undisturbed()


@pytest.mark.slow
@pytest.mark.parametrize(("victim", "words"), [(1, "No workers are left"), (0, "was lost")])
def test_losing_every_worker_or_the_scheduler_ends_the_run_resumably(lab, victim, words):
    study = ["grid.pause=0.02", "trials=150"]
    with users_cluster(workers=1) as processes:
        lab.wait(Path("scheduler.json").exists)
        joining = ["cluster=existing", "cluster.address=scheduler.json", "cluster.wait=5"]
        process = lab.start(*study, *joining)
        lab.wait_for_calls(150)
        processes[victim].kill()
        status, output = lab.finish(process)
    assert status == 1
    assert words in output
    assert "To resume" in output
    assert "Traceback" not in output
    lab.run(*study)
    lab.assert_undisturbed("trials=150")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("cluster=existing", "needs cluster.address"),
        ("cluster=allocation", "inside a Slurm job"),
        ("cluster.interface=absent0", "Choose from: lo"),
    ],
)
def test_a_cluster_that_cannot_start_is_bad_input(lab, monkeypatch, arguments, words):
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    status, output = lab.command(lab.study, arguments)
    assert status == 2
    assert words in output


@pytest.mark.parametrize(("trial_bytes", "workers"), [(0, 8), (2e9, 3), (9e9, 1)])
def test_local_workers_fit_in_memory(lab, monkeypatch, trial_bytes, workers):
    monkeypatch.setattr("dask.system.CPU_COUNT", 8)
    monkeypatch.setattr("distributed.system.MEMORY_LIMIT", 10e9)
    monkeypatch.setattr(load_study([lab.study]).model, "memory_bytes", lambda _: trial_bytes)
    assert resources.local_workers(load_study([lab.study])) == workers
